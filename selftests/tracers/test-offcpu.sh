#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Off-CPU time, against what the workloads measure themselves.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

sleeps_add_up()
{
	prepare
	trace offcputime -K -- act fifo=1 name=sleeper log=log.json repeat=20 sleep=50
	expect 'no_loss,
		slept_as_logged("sleeps"; .offcpu | named("sleeper") | in_nanosleep; $log[]),
		one("stack"; .offcpu | named("sleeper") | in_nanosleep;
			eq("ids"; [.tid, .pid]; [$log[0].tid, $log[0].tid]),
			between("longest"; .max_ns; 0.999 * ($log | map(least_ns) | max);
				1.001 * ($log | map(most_ns) | max)),
			between("queued"; .runq_ns; 1; .total_ns),
			holds("it starts in the scheduler"; .kernel_stack[0] | test("^_*schedule")))'
}

waits_are_clipped_to_the_window()
{
	prepare
	spawn act fifo=1 name=through kernel=sleep:0
	await_scripts 1
	await $! D
	spawn act fifo=1 name=before log=log.json kernel=nap:0
	before=$!
	await_scripts 2
	await "$before" S

	start trace offcputime -K
	release "$before"
	spawn act fifo=1 name=after log=log.json kernel=nap:0
	after=$!
	await_scripts 2
	await "$after" S
	sleep 0.1
	stop
	release "$after"

	expect 'def in_nap: select(.state == "sleeping") | within("fixture_nap");
		.window as $window | no_loss,
		one("wait all through"; .offcpu | named("through");
			eq("through"; [.total_ns, .ongoing, .state, calls("fixture_sleep")];
			   [$window.length_ns, true, "uninterruptible", true])),
		(($log | script("before")) as $step | ($step.kernel[0].end_ns - $window.start_ns) as $ns |
		 one("wait from before"; .offcpu | named("before") | in_nap;
			eq("ongoing"; .ongoing; false),
			between("before"; .total_ns; $ns - $step.cpu_ns; $ns))),
		(($log | script("after")) as $step | ($window.end_ns - $step.kernel[0].begin_ns) as $ns |
		 one("wait at the end"; .offcpu | named("after") | in_nap;
			eq("ongoing"; .ongoing; true),
			between("after"; .total_ns; $ns - $step.cpu_ns; $ns)))'
}

states_are_told_apart()
{
	prepare
	start trace offcputime -K --comm subject
	start blocked offcputime -K --comm subject --state D,T
	start preempted offcputime -K --comm subject --state 0
	spawn act name=subject cpu=0 kernel=nap:20,sleep:20 cpu=1 stop
	await $! T
	stop
	expect 'def states(rows): [rows.state] | unique;
		eq("nap"; states(.offcpu[] | within("fixture_nap")) - ["preempted"]; ["sleeping"]),
		eq("sleep"; states(.offcpu[] | within("fixture_sleep")) - ["preempted"];
		   ["uninterruptible"]),
		eq("at the end"; states(.offcpu[] | select(.ongoing)); ["stopped"]),
		eq("--state D,T"; states($all.blocked.offcpu[]); ["stopped", "uninterruptible"]),
		eq("--state 0"; states($all.preempted.offcpu[]); ["preempted"])'
}

idle_workers_are_not_uninterruptible()
{
	needs "an idle state for workers" grep -q '(kworker.*) I ' /proc/[0-9]*/stat
	prepare
	start blocked offcputime -K --state D
	trace offcputime -K --state I 0.1
	stop
	expect 'def for_work: select(.kernel_stack | map(function | select(test("schedule") | not)) |
				     .[0] == "worker_thread");
		each("idle worker"; .offcpu[] | for_work; eq("state"; .state; "idle")),
		none("idle worker"; $all.blocked.offcpu[] | for_work | select(.ongoing))'
}

time_is_split_at_the_wakeup()
{
	prepare
	keep_off_cpu1
	mkfifo fifo
	start trace offcputime -K --comm sleeper
	spawn act cpu=1 fifo=1 name=sleeper read=fifo
	sleeper=$!
	await "$sleeper" S
	act cpu=1 fifo=2 name=hog log=log.json sleep=100 write=fifo spin=100
	wait "$sleeper"
	stop
	expect 'one("read"; .offcpu[] | select(any(.kernel_stack[]; test("pipe_(read|wait)")));
		at_least("queued"; .runq_ns; 0.999 * ($log | steps("spin").wall_ns)),
		at_least("blocked"; .total_ns - .runq_ns; 0.999 * ($log | steps("sleep").wall_ns)))'
}

sleeper_changes_cpu()
{
	prepare
	trace offcputime -K -m 0 -- act fifo=1 name=hopper log=log.json repeat=100 hop sleep=1
	expect '.window.length_ns as $window | no_loss,
		slept_as_logged("sleeps"; .offcpu[] | in_nanosleep; $log | steps("sleep")),
		between("all waits"; sum(.offcpu[].total_ns); 1; $window),
		at_least("moves"; sum(.offcpu[] | select(.state != "sleeping").count); 100),
		each("row"; .offcpu[]; between("longest"; .max_ns; 0; .total_ns),
				       between("queued"; .runq_ns; 0; .total_ns))'
}

length_filter_is_in_microseconds()
{
	prepare
	trace offcputime -K -m 15000 -M 50000 -- \
		act fifo=1 log=log.json repeat=5 sleep=1 sleep=20 sleep=20 sleep=100
	expect 'slept_as_logged("sleeps"; .offcpu[] | in_nanosleep; $log[] | select(.step == "sleep=20"))'
}

process_or_thread()
{
	prepare
	spawn act threads=3 pause
	pid=$!
	wait_for has_threads "$pid" S 4
	for task in "/proc/$pid/task"/*; do
		[ "${task##*/}" = "$pid" ] || tid=${task##*/}
	done
	start thread offcputime -K -t "$tid"
	start leader offcputime -K -t "$pid"
	trace offcputime -K -p "$pid" 0.05
	stop
	expect "eq(\"threads of -p\"; [.offcpu[].tid] | unique | length; 4),
		eq(\"processes of -p\"; [.offcpu[].pid] | unique; [$pid]),
		eq(\"-t\"; \$all.thread.offcpu[] | [.tid, .pid]; [$tid, $pid]),
		eq(\"-t of the leader\"; \$all.leader.offcpu[].tid; $pid)"
}

each_wait_has_the_name_of_its_time()
{
	prepare
	trace offcputime -K -- act fifo=1 log=log.json name=first sleep=300 name=second \
		sleep=300 sleep=300 exec act log=log.json sleep=300 sleep=300 sleep=300
	expect 'eq("threads"; [.offcpu[].tid] | unique; [$log[0].tid]),
		(("first", "second", "act") as $comm |
		 slept_as_logged($comm; .offcpu | named($comm) | in_nanosleep;
				 $log | steps("sleep") | select(.comm == $comm)))'
}

deep_stack_is_cut_and_marked()
{
	prepare
	trace offcputime -K --state D --perf-max-stack-depth 10 -- act kernel=stacks:1
	expect 'one("stack"; .offcpu[] | within("fixture_doze");
		eq("end"; .kernel_stack[9:]; ["fixture_zero", "[truncated]"]))'
}

# Every instance sees the same waits, and all but one have too little room.
full_tables_lose_no_time()
{
	prepare
	set -- offcputime -K -m 0 --state D --comm many
	start trace "$@"
	start tasks "$@" --max-tasks 1
	start rows "$@" --max-rows 4
	start stacks "$@" --stack-storage-size 4
	start tiny "$@" --max-tasks 1 --max-rows 1 --stack-storage-size 1
	start wakers offwaketime -K -m 0 --state D --comm many --max-rows 4
	act threads=3 name=many kernel=sleep:100 name=done end name=many kernel=stacks:100 name=done
	stop
	assert_no_grep raise trace.err
	assert_grep 'raise --max-tasks' tasks.err
	assert_grep 'raise --max-rows' rows.err
	assert_grep 'raise --stack-storage-size' stacks.err
	expect 'sum(.offcpu[].total_ns) as $total | no_loss, all_stacks(100; .offcpu[]),
		near("time with few rows of wakers"; sum($all.wakers.offwake[].total_ns); $total; 0.1),
		(("tasks", "rows", "stacks", "tiny") as $name | $all[$name] |
		 near("time with few \($name)"; sum(.offcpu[].total_ns); $total; 0.1),
		 at_least("[lost] with few \($name)";
			  count(.offcpu[] | select(.comm == "[lost]" or calls("[lost]"))); 1))'
}

check sleeps_add_up
check waits_are_clipped_to_the_window
check states_are_told_apart
check idle_workers_are_not_uninterruptible
check time_is_split_at_the_wakeup
check sleeper_changes_cpu
check length_filter_is_in_microseconds
check process_or_thread
check each_wait_has_the_name_of_its_time
check deep_stack_is_cut_and_marked
check full_tables_lose_no_time
finish
