#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Under lockdown, which lasts until the next boot: so there is one case.
# boot: schedprobe_selftest=lockdown
# config: SECURITY_LOCKDOWN_LSM
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

controls_reports_and_tool_work()
{
	switch=/sys/kernel/security/lockdown
	prepare
	# Lockdown then refuses this file, as some vendors' refuses them all.
	chmod 644 "$DEBUGFS/stats"
	echo integrity >"$switch"
	assert_grep '\[integrity\]' "$switch"

	echo all >"$PROC/tracers"
	echo sleeper >"$PROC/comm"
	trace offcputime -K -- act fifo=1 name=sleeper log=log.json \
		kernel=lock:a,unlock:a repeat=2 sleep=300
	expect 'slept_as_logged("sleeps"; .offcpu[] | in_nanosleep; $log | steps("sleep"))'
	for dir in "$PROC" "$DEBUGFS"; do
		assert_grep nanosleep "$dir/offcpu"
		assert_grep fixture_lock_a "$dir/mutex"
	done

	schedprobe doctor >report || fail "$(cat report)"
	assert_grep '^warn +debugfs .*lockdown forbids' report
	assert_grep '^ok +mutex +attaches' report
}

check controls_reports_and_tool_work
finish
