#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The metric behind SchedprobeTaskStuck counts what the kernel's hung-task check does.
# shellcheck disable=SC2119

. "$(dirname "$0")/../lib/trace.sh"
. "$SELFTESTS/lib/metrics.sh"

# longest KIND: from the file "metrics".
longest()
{
	metric "longest_ongoing_seconds{kind=\"$1\"}" metrics
}

# measure: export, after the waits have lasted for a while.
measure()
{
	sleep 0.3
	schedprobe export >metrics
}

# new_window PID: start a new window, in which that process's wait has already begun.
new_window()
{
	echo "$1" >"$PROC/pid"
	measure
}

freezer()
{
	mkdir freezer
	needs "the v1 freezer" mount -t cgroup -o freezer cgroup freezer
	mkdir freezer/paused
	defer "wait_for rmdir $TMP/freezer/paused && umount $TMP/freezer"
	defer "echo THAWED >$TMP/freezer/paused/freezer.state"
}

# freeze PID
freeze()
{
	echo "$1" >freezer/paused/cgroup.procs
	wait_for is_frozen
}

# A write freezes only the tasks that can be frozen at that moment.
is_frozen()
{
	echo FROZEN >freezer/paused/freezer.state
	grep -qx FROZEN freezer/paused/freezer.state
}

thaw()
{
	echo THAWED >freezer/paused/freezer.state
}

plain_mutex_wait_is_stuck()
{
	prepare tracers=offcpu comm=waiter
	spawn act kernel=lock:a,nap:0
	await_scripts 1
	await $! S
	spawn act name=waiter kernel=lock:a
	await_scripts 2
	await $! D
	measure
	assert_range "$(longest uninterruptible)" 0.3 1000
	new_window $!
	assert_range "$(longest uninterruptible)" 0.3 1000 "a wait from before the window"
	schedprobe record -K --tracers offcpu -p $! -o file 0.3
	schedprobe report file export >metrics
	assert_range "$(longest uninterruptible)" 0.25 1000 "in a recording"
}

# is_killable NAME COMMAND...
is_killable()
{
	prepare tracers=offcpu "comm=$1"
	shift
	spawn "$@"
	await $! D
	measure
	assert_range "$(longest uninterruptible)" 0 0.29
	assert_range "$(longest killable)" 0.3 1000
	new_window $!
	assert_range "$(longest uninterruptible)" 0 0.29 "a wait from before the window"
}

# frozen_is_not_stuck NAME COMMAND...
frozen_is_not_stuck()
{
	prepare tracers=offcpu "comm=$1"
	shift
	freezer
	spawn "$@"
	await $! SD
	sleep 0.1
	freeze $!
	measure
	within=$(longest uninterruptible)
	new_window $!
	thaw
	assert_range "$within" 0 0.29
	assert_range "$(longest uninterruptible)" 0 0.29 "frozen before the window"
}

check plain_mutex_wait_is_stuck
check killable_wait_is_not is_killable subject act name=subject kernel=sleep:0
check vfork_parent_is_not is_killable vforker vforker
check frozen_at_a_signal frozen_is_not_stuck subject act name=subject pause
check frozen_while_asleep frozen_is_not_stuck subject act name=subject sleep=1000000
check frozen_in_vfork frozen_is_not_stuck vforker vforker
finish
