#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Private instances: many at once, apart from each other, and gone with their tool.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

nothing_is_attached()
{
	awk '/^hooks\./ { seen = 1; users += $2 } END { exit !seen || users }' "$PROC/stats"
}

# On one CPU, or a tool's turn can fall between the kernel's reading of the clock and ours.
sixteen_run_beside_the_default()
{
	keep_off_cpu1
	prepare tracers=offcpu
	for i in $(seq 16); do
		start "job$i" offcputime -K --comm "job$i" --max-tasks 1000 --stack-storage-size 1000 \
			--max-rows 1000
		set -- "$@" "name=job$i" sleep=100
	done
	assert_fails schedprobe offcputime 0.1
	assert_grep '16' stderr
	act fifo=1 log=log.json "$@"
	cat "$PROC/offcpu" >default
	# None of this is theirs.
	echo 1 >"$PROC/reset"
	echo none >"$PROC/tracers"
	stop
	assert_grep 'job1\b' default
	assert_grep job16 default
	nothing_is_attached || fail "hooks are left: $(cat "$PROC/stats")"
	expect 'range(1; 17) | "job\(.)" as $comm | $all[$comm] | no_loss,
		eq("names"; [.offcpu[].comm] | unique; [$comm]),
		slept_as_logged($comm; .offcpu[] | in_nanosleep;
				$log | steps("sleep") | select(.comm == $comm))'
}

killed_tool_leaves_nothing_on()
{
	prepare
	nothing_is_attached || fail "tracers=none attached a hook: $(cat "$PROC/stats")"
	for command in offwaketime klockstat 'longrun --timer'; do
		# shellcheck disable=SC2086
		start "${command% *}" $command
		set -- "$@" $!
	done
	! nothing_is_attached || fail "stats shows no hook"
	assert_fails rmmod schedprobe
	kill -KILL "$@"
	wait_for nothing_is_attached
	wait_for rmmod schedprobe
}

check sixteen_run_beside_the_default
check killed_tool_leaves_nothing_on
finish
