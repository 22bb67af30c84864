#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The mutex tracer on rwsems, and on waits that began before it.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

# hold_and_queue HOLDER WAITER: steps of the fixture. Sets $holder and $waiter.
hold_and_queue()
{
	spawn act name=holder "kernel=$1,nap:0"
	holder=$!
	wait_for grep -q fixture_nap "/proc/$holder/stack"
	spawn act name=waiter touch=up log=log.json "kernel=$2"
	waiter=$!
	# On some kernels /proc/PID/stack ends at a return probe.
	wait_for test -e up
	wait_for in_state "$waiter" D
}

release()
{
	kill -USR1 "$holder"
	wait "$waiter"
}

# new_wait HOLDER WAITER ACCESS
new_wait()
{
	prepare
	start trace klockstat
	hold_and_queue "$1" "$2"
	sleep 0.3
	release
	stop
	expect '[.waits[] | select(.caller | startswith("fixture_'"${2%:*}"'"))] as $own |
		($log[0].kernel[0] | .end_ns - .begin_ns) as $logged |
		eq("access and count"; [$own[] | .access, .count]; ["'"$3"'", 1]),
		between("time"; $own[0].total_ns; $logged * 0.95; $logged)'
}

# earlier_wait HOLDER WAITER MARK
earlier_wait()
{
	prepare
	hold_and_queue "$1" "$2"
	schedprobe klockstat -d 0.3 >report
	release
	assert_grep "waiter.* or more$3" report
	assert_grep "fixture_${2%:*}" report
	assert_grep 'holder.* or more' report
}

check reader_behind_a_writer new_wait down_write:a down_read:a read
check writer_behind_a_reader new_wait down_read:a down_write:a write
check earlier_wait_for_a_mutex earlier_wait lock:a killable:a ''
check earlier_wait_for_an_rwsem earlier_wait down_write:a down_read:a ' \[read\]'
finish
