#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# schedprobe why on tasks that are busy, gone, or stuck since before the trace.

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/why.sh"

busy_waker()
{
	mkfifo pipe
	start cruncher repeat=0 spin=200 write=pipe
	start reader repeat=0 read=pipe
	ask $!
	says '^Cause: .* cruncher \([0-9]+\) is busy in act_spin'
}

mutex_never_released()
{
	load_fixture
	start waiter pause kernel=killable:a
	waiter=$!
	begin_asking --holds "$waiter"
	start holder kernel=lock:a,sleep:0
	wait_for in_state $! D
	kill -USR1 "$waiter"
	wait_for in_state "$waiter" D
	sleep 2
	end_asking
	read_answer
	says '^Cause: .* holder \([0-9]+\) is still in uninterruptible sleep in fixture_sleep' \
		"% waiter .*, still waiting for the kernel lock $(lock_pattern fixture_mutex_a)" \
		'% held by holder .* since fixture_lock_a'
}

# By the end, the cgroup no longer lists it.
throttled_and_gone()
{
	make_limited_cgroup
	schedprobe why -- act name=limited "join=$group" spin=2000 >answer
	read_answer
	says "^Cause: limited .* is throttled by the CPU limit of the cgroup $group \\("
}

deadlock_before_the_trace()
{
	load_fixture
	start_deadlock
	ask --duration 0.5 "$left"
	says '^Cause: a deadlock' '100% left .*, still waiting for .* in fixture_killable'
	assert_grep "held by right \\($right\\).* still waiting for " joined
}

stuck_child()
{
	spawn sh -c 'act name=child touch=up stop; :'
	wait_for test -e up
	defer "kill -9 $(pidof child)"
	ask --duration 0.5 $!
	says '^Cause: .* child \([0-9]+\) is still stopped' "% sh \\($!\\), still asleep in do_wait" \
		'% for its child child '
}

# Whatever they do, the times of threads that live all through add up to the window.
every_thread_adds_up()
{
	start crowd threads=8 repeat=0 spin=3 sleep=5 yield hop
	wait_for grep -q '^Threads:.9' "/proc/$!/status"
	schedprobe why --format json $! 1 >answer
	assert_eq "$(jq -c '.window.length_ns as $all | [.threads[] |
		(.running_ns + .runq_ns + .sleeping_ns + .io_ns + .mutex_ns) / $all |
		select(. > 0.99 and . < 1.01)] | length' answer)" 9 "threads that add up"
}

check busy_waker
check mutex_never_released
check convoy_busy futex_convoy spin 'are busy in'
check throttled_and_gone
check deadlock_before_the_trace
check stuck_child
check every_thread_adds_up
finish
