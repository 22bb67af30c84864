#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Very many processes, threads and stacks, with the sizes as they come.
# slow: thousands of forks and 12,000 threads take minutes under emulation
# timeout: 3000
# memory: 2048
# one kernel: sizes do not depend on the kernel
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/sane.sh"

# Many processes, of which a tenth exec, and then a known sleeper.
short_processes()
{
	[ "${STRESS-}" = full ] && processes=15000 || processes=2000
	prepare tracers=offcpu,offwake,runqlat,longrun
	enable_aslr
	baseline=$(counter tasks.used)
	trace offcputime -- sh -ec "
		act forks=2 name=short series=$((processes * 9 / 20)) kernel=stacks:1
		act forks=2 name=short series=$((processes / 20)) kernel=stacks:1 exec act sleep=1.5
		act fifo=1 name=sleeper log=log.json repeat=20 sleep=50"
	wait_for counter_is tasks.used -le $((baseline + 20))
	assert_eq "$(counter tasks.lost_events) $(counter offcpu.lost_ns)" '0 0' 'losses by default'
	cat "$PROC/offcpu" >default
	assert_grep sleeper default

	# The rows of the others would take long to send to the host.
	tr '{' '\n' <trace.json >rows
	grep -c '^"comm":"short"' rows >count.json
	grep '^"comm":"sleeper"' rows | sed 's/^/{/; s/}.*/}/' >trace.json
	assert_no_grep 'raise --(max-|stack)' trace.err
	expect 'slept_as_logged("sleeps"; .[] | in_nanosleep; $log[]),
		at_least("rows of the short ones"; $all.count[0]; '"$processes)"
}

side_threads_are()
{
	grep -q "^Threads:.$(($1 + 1))\$" /proc/"$pid"/status
}

# A thread can be preempted in one of exit's RCU read sections. With KASAN, its wait
# behind 12,000 others then counts as a stall, so most of them end in batches.
thin_out()
{
	for left in $(seq 11500 -500 1000); do
		head -c 500 /dev/zero >exits
		wait_for side_threads_are "$left"
	done
}

# The first trace sees them start, and the second finds them asleep.
twelve_thousand_threads()
{
	limit=/proc/sys/kernel/threads-max
	defer "echo $(cat "$limit") >$limit"
	[ "$(cat "$limit")" -gt 20000 ] || echo 20000 >"$limit"
	start_witness
	prepare tracers=offcpu
	spawn schedprobe offcputime -K --verbose --state S --comm thread >early 2>early.err
	early=$!
	wait_for grep -q tracing early.err
	mkfifo exits
	spawn sh -c 'ulimit -n 20000 && exec act threads=12000 name=thread read=exits'
	pid=$!
	wait_for -t 1200 side_threads_are 12000
	wait_for -t 600 has_threads "$pid" S 12001
	schedprobe offcputime -K -p "$pid" 0.1 >late 2>late.err
	cat "$PROC/offcpu" >default
	kill "$early"
	wait "$early"
	for report in early late default; do
		assert_eq "$(grep -oE ' thread \([0-9]+' "$report" | sort -u | wc -l)" 12000 \
			"threads in the $report report"
	done
	assert_no_grep lost early.err
	assert_no_grep lost late.err
	! has_config KASAN || thin_out
	kill "$pid"
	wait_for -t 600 counter_is tasks.used -lt 1000
	assert_sane
}

five_thousand_stacks()
{
	prepare
	trace offcputime -K -m 0 --state D -- act kernel=stacks:5000
	expect 'no_loss, all_stacks(5000; .offcpu[])'
}

# These have some 28 frames.
room_for_stacks_by_default()
{
	prepare tracers=offcpu,offwake,runqlat,longrun state=D comm=act
	act kernel=stacks:12000
	assert_range "$(counter stacks.stored)" 12000 16384 stacks
	assert_eq "$(counter stacks.lost) $(counter offcpu.lost_ns)" '0 0' losses
}

check short_processes
check twelve_thousand_threads
check five_thousand_stacks
check room_for_stacks_by_default
finish
