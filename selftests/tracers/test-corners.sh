#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Corners in which a tracer could give a wrong name or number, and not say so.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

cut_stacks_are_a_loss()
{
	prepare tracers=offcpu stack_depth=8
	act kernel=stacks:10
	assert_grep 'WARNING.*stacks.truncated.*stack_depth' "$PROC/offcpu"

	# Not as the tool's child, whose waits before its exec are counted but not shown.
	start trace offcputime -K --perf-max-stack-depth 16 --comm subject
	act name=subject kernel=stacks:10 name=done
	stop
	assert_grep 'cut at the depth limit.*--perf-max-stack-depth' trace.err
	expect 'eq("cut stacks"; .losses["stacks.truncated"];
		   sum(.offcpu[] | select(.kernel_stack[-1] == "[truncated]").count))'
}

# A clock that steps back does to a wait what two CPUs' clocks that disagree do.
negative_durations_are_a_loss()
{
	address=$(grep -m 1 ' __sched_clock_offset$' /proc/kallsyms | cut -d ' ' -f 1)
	needs "an offset in the scheduler's clock" test -n "$address"
	prepare
	echo "0x$address" >/sys/module/schedprobe_fixture/parameters/clock_offset
	spawn act name=sleeper repeat=0 sleep=5
	start trace offcputime -K -p $!
	sleep 0.2
	act kernel=rewind:100
	stop
	assert_grep 'times were negative' trace.err
	expect 'eq("losses"; .losses; { "clock.negative_durations": 1 })'
}

own_mutexes_are_left_out()
{
	prepare
	start trace klockstat
	echo all >"$PROC/tracers"
	cat "$PROC/stats" "$PROC/tracers" >/dev/null
	schedprobe runqlat 0.1 1 >/dev/null
	echo 1 >"$PROC/reset"
	cat "$PROC/stats" >/dev/null
	stop
	cat "$PROC/mutex" >report
	assert_grep 'seq_read' report
	assert_no_grep '\[schedprobe\]' report
	awk '$4 == "[schedprobe]" && $2 ~ /[tT]/ { print "\"" $3 "+" }' /proc/kallsyms >own
	assert_fails grep -Ff own trace.json
}

# The second fixture comes to the addresses of the first.
lock_of_a_gone_module_borrows_no_name()
{
	needs "symbols for data" names_locks
	prepare tracers=mutex mutex_by_lock=1
	act kernel=pairs:777
	assert_grep ' 777 .* on fixture_mutex_a' "$PROC/mutex"
	rmmod schedprobe_fixture
	load_fixture
	cat "$PROC/mutex" >report
	assert_grep ' 777 .*unloaded.* on mutex#' report
	assert_no_grep fixture_mutex_a report
}

mutex_counters()
{
	schedprobe export | awk '/^schedprobe_mutex_.*_total/ { printf "%.0f ", $2 * 1e9 }'
}

mutex_counters_outlive_their_rows()
{
	prepare tracers=mutex max_rows=16 comm=locker
	for _ in 1 2 3 4; do
		# Each has rows of its own until it exits, so the table overflows.
		spawn act threads=10 name=locker kernel=pairs:100 sleep=100000
		wait_for has_threads $! S 11
		mutex_counters >>counters
		echo >>counters
	done
	assert_range "$(counter mutex.lost_events)" 1 1e9 "events without a row"
	awk '$1 < 1e12 * NR || $1 < waits || $2 < wait || $3 < hold { exit 1 }
	     { waits = $1; wait = $2; hold = $3 }' counters || fail "they fell behind: $(cat counters)"
}

# Its parent preempts it and reaps it, and then it waits for the CPU without ids.
exiting_task_stays_in_its_namespace()
{
	preempt=/sys/kernel/debug/sched/preempt
	if ! has_config PREEMPT && ! has_config PREEMPT_RT; then
		needs "full preemption" grep -q full "$preempt"
		defer "echo $(sed 's/.*(\(.*\)).*/\1/' "$preempt") >$preempt"
		echo full >"$preempt"
	fi
	prepare
	trace runqlat --pidnss --comm leaver -- act cpu=1 fifo=2 forks=1 fifo=1 name=leaver end sleep=10
	expect "no_loss, eq(\"namespaces\"; [.runqlat.groups[].id];
			    [$(readlink /proc/self/ns/pid | tr -cd 0-9)])"
}

# Nearly every tick comes inside a mutex probe, and is missed.
run_from_before_the_window_has_no_gap()
{
	prepare tracers=mutex
	keep_off_cpu1
	spawn act cpu=1 name=spinner kernel=pairs:4000000000
	await_scripts 1
	for round in 1 2 3 4 5 6; do
		trace longrun -K -t 1 --comm spinner --duration 0.06
		mv trace.json "round$round.json"
	done
	expect 'each("run"; $all[].runs[] | select(.clipped); eq("gaps"; .gap_ns; 0))'
}

# Those helpers check a vmalloc()ed destination, on some kernels under a spinlock.
probes_copy_without_checks()
{
	assert_no_grep 'copy_from_user_(nmi|nofault)|probe_user_read' "$MODULE"
	assert_grep sp_user_read "$MODULE"
}

check cut_stacks_are_a_loss
check negative_durations_are_a_loss
check own_mutexes_are_left_out
check lock_of_a_gone_module_borrows_no_name
check mutex_counters_outlive_their_rows
check exiting_task_stays_in_its_namespace
check run_from_before_the_window_has_no_gap
check probes_copy_without_checks
finish
