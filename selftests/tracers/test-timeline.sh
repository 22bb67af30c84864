#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Single waits: in a trace, in the module's memory, and in the file "stalls".
# programs: unshare
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib/trace.sh"

# ping_pong N [STEP [STEP]]: two tasks wake each other N times, each after that step of its own.
ping_pong()
{
	mkfifo ping pong
	exec 5<>ping 6<>pong
	act name=left "repeat=$1" ${2:+"$2"} write=ping read=pong &
	act name=right "repeat=$1" ${3:+"$3"} read=ping write=pong
	wait $!
}

each_wait_is_there_in_order()
{
	prepare
	trace timeline -K -- act fifo=1 log=log.json sleep=300 sleep=500 sleep=400
	expect 'no_loss, eq("gaps"; .gaps; []),
		([.waits[] | in_nanosleep] as $waits | eq("sleeps"; $waits | length; 3),
		 (range(3) as $i | [$log | steps("sleep")][$i] as $step |
		  between("sleep \($i)"; $waits[$i].length_ns;
			  0.999 * ($step | least_slept_ns); 1.001 * ($step | most_ns)))),
		eq("numbers"; [.waits[].switches] | . == [range(.[0]; .[0] + length)]; true)'
}

waits_add_up_to_the_sums()
{
	prepare
	spawn schedprobe record --verbose -K --interval 0.2 -o file 2>errors
	wait_for grep -q tracing errors
	tool=$!
	# An answer that came at once could spare the other task its wait.
	ping_pong 300 sleep=2
	kill "$tool"
	wait "$tool"
	schedprobe report file timeline --comm right --format json >trace.json
	schedprobe report file offwaketime --comm right --format json >sums.json
	expect 'eq("gaps"; .gaps; []), at_least("waits"; .waits | length; 300),
		eq("time"; sum(.waits[].length_ns); sum($all.sums.offwake[].total_ns)),
		eq("time behind left"; sum(.waits[] | select(.waker.comm == "left").length_ns);
		   sum($all.sums.offwake[] | select(.waker.comm == "left").total_ns))'
}

wakeup_names_the_wakers_latest_wait()
{
	prepare
	start trace timeline -K
	# On one CPU they could preempt each other in place of sleeping.
	ping_pong 100 cpu=0 cpu=1
	stop
	expect '[.waits | named("left")] as $left |
		[.waits | named("right") | select(.waker.comm == "left")] as $woken |
		at_least("wakeups"; $woken | length; 50),
		none("wakeup outside the run that it names"; $woken[] | . as $wait |
		     $left[] | select(.switches == $wait.waker_switches) |
		     select(.start_ns + .length_ns > $wait.start_ns + $wait.length_ns))'
}

# The queues are too small for the short waits, but have room for the kernel's own long ones.
full_queue_costs_the_short_waits_and_says_so()
{
	prepare
	start trace timeline -K --waits-kb 32
	tool=$!
	kill -STOP "$tool"
	ping_pong 1000
	act name=late sleep=1200
	kill -CONT "$tool"
	stop
	assert_grep 'the timeline lacks some .* under' trace.err
	expect 'no_loss, at_least("gaps"; .gaps | length; 1),
		one("long wait"; .waits | named("late") | in_nanosleep;
		    at_least("length"; .length_ns; 1100 | ms))'
}

# stall MS: "waiter" waits so long for a mutex, which "holder" has. Sets $waiter.
stall()
{
	spawn act name=holder "kernel=lock:a,nap:0,sleep:$1,unlock:a"
	holder=$!
	wait_for grep -q fixture_nap "/proc/$holder/stack"
	act name=waiter cpu=0 log=log.json kernel=lock:a,unlock:a &
	waiter=$!
	wait_for grep -q fixture_lock "/proc/$waiter/stack"
	kill -USR1 "$holder"
	wait "$waiter"
}

stall_outlasts_floods()
{
	prepare tracers=timeline waits_kb=512
	# The slower a look at the waits, the longer until the next.
	stall $((2000 * ${SP_SLOWDOWN:-1}))
	ping_pong 300
	# More than one CPU's ring holds.
	act cpu=0 threads=25 repeat=5 sleep=1500
	cat "$PROC/stalls" >report
	awk -v RS= '$3 == "waiter"' report >first
	assert_grep "^[0-9]{7,8} us  waiter \\($waiter\\)  uninterruptible  began=20.*Z ago=" first
	assert_grep '^  waker: holder ' first
	assert_grep "^  for: $(lock_pattern 'fixture_[a-z_]+')" first
	assert_no_grep nanosleep first

	# Idle sleeps of that length have been overwritten, and it says so.
	assert_range "$(awk '$2 == "1s" { print $6 }' report)" 0 7.5 "reach of idle sleeps"
	assert_eq "$(awk '$2 == "1s" { print $3 }' report)" \
		"$(awk 'NR == 1 { print $(NF - 1) }' report)" "reach of stalls"
}

past_of_a_task_that_has_exited()
{
	prepare tracers=timeline
	stall $((600 * ${SP_SLOWDOWN:-1}))
	trace why "$waiter" --since 1m
	mv trace.json why.json
	assert_eq "$(counter hooks.sched)" 1 "users of the scheduler's hook"
	trace timeline --since 1m --comm waiter -m 100ms
	expect '($log[-1].kernel[0] | .end_ns - .begin_ns) as $waited |
		one("wait"; .waits[]; between("length"; .length_ns; 0.98 * $waited; 1.001 * $waited),
		    eq("waker"; .waker.comm; "holder")),
		($all.why.chains[0] | eq("chain"; [.hops[] | [.link, .comm]];
					    [["start", "waiter"], ["holder", "holder"]]),
		 between("length in the answer"; .wait.length_ns; 0.98 * $waited; 1.001 * $waited))'
}

past_is_refused_with_its_cause()
{
	prepare
	assert_fails schedprobe why --since 1m
	assert_grep 'timeline tracer is off' stderr
	echo timeline >"$PROC/tracers"
	assert_fails schedprobe why --since 2h --until 1h
	assert_grep 'remembers nothing before' stderr
	assert_fails schedprobe timeline --since 1m --cpu 0
	assert_grep 'cannot apply to the past' stderr
	needs "PID namespaces" has_config PID_NS
	assert_fails unshare -pf schedprobe why --since 1m
	assert_grep 'outside any PID namespace' stderr
}

memory_is_within_its_budget()
{
	load_module tracers=offwake max_rows=1024
	without=$(counter memory.bytes)
	echo timeline >"$PROC/tracers"
	assert_range $(($(counter memory.bytes) - without)) $((7 << 20)) $((8 << 20)) bytes
}

check each_wait_is_there_in_order
check waits_add_up_to_the_sums
check wakeup_names_the_wakers_latest_wait
check full_queue_costs_the_short_waits_and_says_so
check stall_outlasts_floods
check past_of_a_task_that_has_exited
check past_is_refused_with_its_cause
check memory_is_within_its_budget
finish
