#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A host with many CPUs and little memory, most of which is taken.
# one kernel: it needs a boot of its own
# cpus: 32
# memory: 512
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

available_mib()
{
	awk '$1 == "MemAvailable:" { print int($2 / 1024) }' /proc/meminfo
}

# leave_available MIB: take the rest, in a way that the kernel cannot reclaim.
leave_available()
{
	if [ ! -d ballast ]; then
		mkdir ballast
		mount -t tmpfs -o size=100% ballast ballast
		defer 'umount ballast'
	fi
	while excess=$(($(available_mib) - $1)) && [ "$excess" -gt 0 ]; do
		fallocate -l "$(((excess + 1) / 2))M" "$(mktemp -p ballast)"
	done
}

assert_unharmed()
{
	dmesg >kernel.log
	assert_no_grep 'oom-kill|Out of memory|allocation failure|vmalloc error' kernel.log
}

sizes_follow_a_small_host()
{
	load_module
	assert_eq "$(counter tasks.capacity) $(cat "$PROC/max_tasks")" '16384 16384'
	assert_eq "$(counter memory.shrunk_bytes)" 0
	echo 40000 >"$PROC/max_tasks"
	echo 1 >"$PROC/reset"
	assert_eq "$(counter tasks.capacity)" 40000
	echo Auto >"$PROC/max_tasks"
	assert_eq "$(counter tasks.capacity)" 16384
}

tool_shrinks_and_says_so()
{
	load_module tracers=none
	leave_available 89
	spawn act name=sleeper repeat=0 sleep=20
	schedprobe why $! 1 >answer 2>why.err || fail "why failed: $(cat why.err)"
	assert_grep sleeper answer
	schedprobe record --output all.rec 1 2>record.err || fail "record failed: $(cat record.err)"
	for file in why.err record.err; do
		assert_grep 'memory is short, so the tables take [0-9]+ KiB' "$file"
	done
	trace report all.rec offcputime
	expect 'between("memory"; .counters["memory.bytes"]; 1; 89 * 1048576 / 4),
		at_least("waits"; sum(.offcpu | named("sleeper").count); 40)'
	assert_unharmed
}

default_instance_shrinks_and_says_so()
{
	leave_available 80
	load_module tracers=all
	assert_range "$(counter memory.bytes)" 1 $((80 * 1048576 / 4))
	assert_grep 'Memory was short' "$PROC/offcpu"
	assert_unharmed
	assert_grep 'schedprobe: memory is short' kernel.log
}

# Each CPU's part is small, and only the whole is too much.
too_much_is_refused_whole()
{
	load_module tracers=none
	leave_available 89
	assert_fails schedprobe runqslower --events-kb 4096
	assert_grep 'cannot spare the memory' stderr
	assert_eq "$(wc -l <stderr)" 1 lines
	echo 4096 >"$PROC/events_kb"
	assert_fails sh -c "echo runqslower >$PROC/tracers"
	assert_eq "$(cat "$PROC/tracers")" none
	assert_unharmed
}

last_memory_is_left_to_the_host()
{
	load_module tracers=none
	leave_available 20
	assert_fails schedprobe why 1 1
	assert_grep 'cannot spare' stderr
	assert_unharmed
}

tool_outlasts_a_short_moment()
{
	load_module tracers=none
	leave_available 20
	schedprobe why 1 1 >answer &
	wait_for grep -qs nanosleep "/proc/$!/wchan"
	kill -STOP $!
	rm ballast/*
	kill -CONT $!
	wait $! || fail "the tool gave up"
	assert_grep 'THREAD, over 1' answer
}

check sizes_follow_a_small_host
check tool_shrinks_and_says_so
check default_instance_shrinks_and_says_so
check too_much_is_refused_whole
check last_memory_is_left_to_the_host
check tool_outlasts_a_short_moment
finish
