#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# User stacks with many processes and threads.
# slow: thousands of processes and 10,000 threads
# timeout: 3000
# memory: 2048
# one kernel: sizes do not depend on the kernel

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/ustack.sh"

anonymous_kb()
{
	awk '$1 == "Anonymous:" { kb += $2 } END { print kb }' "/proc/$tool/smaps"
}

# Two programs take turns with a few hundred process ids, and at the same addresses.
many_processes()
{
	[ "${STRESS-}" = full ] && batch=2500 || batch=250
	load_module tracers=none
	defer "echo $(cat /proc/sys/kernel/pid_max) >/proc/sys/kernel/pid_max"
	echo 700 >/proc/sys/kernel/pid_max
	mkdir a b
	cp "$BIN/ustack" a/short
	cp "$BIN/ustack-other" b/short
	begin_trace --comm short --format json
	for round in 1 2 3 4; do
		ustack storm 0 0 "$batch" a/short plain 2000 1 >/dev/null &
		ustack storm 0 0 "$batch" b/short signal 2000 1 >/dev/null
		wait $!
		note "after $((round * 2 * batch)) processes the tool has $(anonymous_kb) KiB"
	done
	end_trace
	jq -r '.offcpu[] | select(.state == "sleeping" and .user_stack[0] == "clock_nanosleep") |
	       "\(.count) ;\(.user_stack | reverse | join(";"))"' stacks >rows
	cat stderr
	jq -c .counters stacks
	assert_no_grep 'handler;outer;middle;inner|main;outer;middle;other' rows
	assert_range "$(awk '/;_start;/ { n += $1 } END { print n }' rows)" \
		$((8 * batch * 95 / 100)) $((8 * batch)) "whole stacks"
	assert_range "$(jq '.counters["symbols.files_loaded"]' stacks)" 3 8 "files loaded"
}

# With its helpers, and the process that saves.
recorder_kb()
{
	grep -ls '^schedprobe' /proc/[0-9]*/comm | sed 's/comm$/smaps/' | xargs cat |
		awk '$1 == "Anonymous:" { kb += $2 } END { print kb }'
}

recording_takes_flat_memory()
{
	load_module tracers=none
	spawn schedprobe record --verbose -o file 2>stderr
	wait_for grep -qs ': tracing$' stderr
	ustack storm 0 0 300 "$BIN/ustack" plain 2000 1 >/dev/null
	sleep 5
	early=$(recorder_kb)
	ustack storm 0 0 2700 "$BIN/ustack" plain 2000 1 >/dev/null
	late=$(recorder_kb)
	note "$early KiB after 300 execs, $late KiB after 3,000"
	assert_range "$late" 1 $((early + 4096)) KiB
	kill $!
	wait $!
	schedprobe report file -fU --comm ustack >folded
	assert_grep ';main;outer;middle;inner;' folded
}

many_threads()
{
	prepare
	spawn ustack threads 1000000000 0 10000
	pid=$!
	wait_for -t 600 in_state "$pid" Z
	wait_for -t 200 all_asleep
	started=$(now_ms)
	trace -p "$pid" --format json 0.1
	note "the report took $(($(now_ms) - started)) ms"
	assert_eq "$(jq '[.offcpu[] | select(.user_stack[2:6] == ["inner", "middle", "outer", "worker"]) |
			  .tid] | unique | length' stacks)" 10000 "threads with a whole stack"
}

all_asleep()
{
	awk '$1 == "procs_running" { exit $2 > 2 }' /proc/stat
}

check many_processes
check recording_takes_flat_memory
check many_threads
finish
