#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# schedprobe why when a parent exits, or a cgroup is made anew, during the trace.

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/why.sh"

# The child stays through several drains, and starts a thread once it is an orphan.
orphan_born_in_the_trace()
{
	schedprobe why -K --all -- sh -c '
		(act name=orphan repeat=25 sleep=100 end threads=1 name=late sleep=1 end touch=over &)
		until [ -e over ]; do sleep 0.5; done' >answer
	assert_grep ' orphan \([0-9]+\)( exited)?$' answer
	assert_grep ' late \([0-9]+\) exited$' answer
}

orphan_that_sleeps_all_through()
{
	spawn sh -c 'act name=orphan touch=up pause & wait'
	parent=$!
	wait_for test -e up
	defer "kill -9 $(pidof orphan)"
	begin_asking -K --all --follow -p "$parent"
	kill "$parent"
	wait_for has_exited "$parent"
	end_asking
	assert_grep ' orphan \([0-9]+\)$' answer
}

# The old cgroup's throttled time is no baseline for the new one's.
throttled_after_a_restart()
{
	make_limited_cgroup
	limit=$(ls "$group/cpu.max" "$group/cpu.cfs_quota_us" 2>/dev/null || :)
	act "join=$group" spin=3000
	begin_asking -K --cgroup "$group"
	wait_for rmdir "$group"
	mkdir "$group"
	echo 10000 >"$limit"
	start limited "join=$group" spin=0
	sleep 2
	end_asking
	read_answer
	says "^Cause: limited \\($!\\) is throttled by the CPU limit of the cgroup $group \\("
}

# The bystander only has the time that the limit leaves.
throttled_and_gone_before_the_end()
{
	make_limited_cgroup
	start bystander cpu=1 spin=0
	start limited cpu=1 "join=$group" spin=0
	limited=$!
	begin_asking -K "$limited"
	sleep 2
	kill "$limited"
	wait_for rmdir "$group"
	mkdir "$group"
	end_asking
	read_answer
	says "^Cause: limited \\($limited\\) is throttled by the CPU limit of the cgroup $group \\("
}

check orphan_born_in_the_trace
check orphan_that_sleeps_all_through
check throttled_after_a_restart
check throttled_and_gone_before_the_end
finish
