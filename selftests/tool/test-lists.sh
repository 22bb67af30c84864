#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Lists and names as people type them, and filters that select nothing.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

# twins: sets $first and $second.
twins()
{
	spawn act name=twin pause
	first=$!
	spawn act name=twin pause
	second=$!
	wait_for grep -qx twin "/proc/$first/comm"
	wait_for grep -qx twin "/proc/$second/comm"
}

# lines CONTROL LINE...: one open file, and a write for each line.
lines()
{
	control=$1
	shift
	for line; do
		/bin/echo "$line" || echo "$control refused $line" >&2
	done >"$PROC/$control"
}

flags_take_spaces_and_lines()
{
	prepare
	twins
	for list in "$first $second" "$(printf ' %s\r\n' "$first" "$second")" "$first, $second,"; do
		trace offcputime -K -p "$list" --state 'S D' --cpu '0 1' 0.05
		expect "eq(\"pids\"; [.offcpu[].pid] | unique; [$first, $second])"
	done
	trace offcputime -K -p "$first" --state S --state D --cpu 0 --cpu 1 0.05
	expect "eq(\"repeated flags\"; [.offcpu[].pid] | unique; [$first])"
	schedprobe record -K --tracers 'offcpu, runqlat' --cpu "$(seq 0 1)" -o file 0.05
	schedprobe report file runqlat >/dev/null
	schedprobe klockstat --contended -S 'acq_total hld_count' -d 0.05 >/dev/null
}

unquoted_id_is_no_duration()
{
	prepare
	twins
	assert_fails timeout -s KILL 5 schedprobe offcputime -K -p "$first" "$second"
	assert_grep "$second is another process named twin.*quotes" stderr
}

controls_add_up_the_lines_of_one_open()
{
	prepare
	twins
	lines pid "$first" "$second"
	assert_eq "$(cat "$PROC/pid")" "$first,$second"
	lines pid "$second"
	assert_eq "$(cat "$PROC/pid")" "$second" "after another open"
	lines tid "$first" 4194305 "$second" 2>stderr
	assert_grep 'No such process' stderr
	assert_eq "$(cat "$PROC/tid")" "$first,$second" "around a refused line"
	lines cpu 0 1
	lines state S '' D
	lines tracers offcpu runqslower
	lines min_us 5 7
	assert_eq "$(cat "$PROC/cpu" "$PROC/state" "$PROC/tracers" "$PROC/min_us" | xargs)" \
		'0,1 S,D offcpu,runqslower 7'
	{ env printf twin; /bin/echo; } >"$PROC/comm"
	assert_eq "$(cat "$PROC/comm")" twin "a name whose newline came apart"
}

long_name_means_the_one_that_was_cut()
{
	name=a_name_of_more_than_fifteen_bytes
	prepare tracers=offcpu
	spawn act "name=$name" pause
	wait_for grep -q a_name "/proc/$!/comm"
	trace offcputime -K --comm "$name" 0.05
	expect "eq(\"pids\"; [.offcpu[].pid] | unique; [$!])"
	trace top -f "$name" 0.05 1
	expect "eq(\"top\"; [.threads[].pid]; [$!])"
	assert_fails schedprobe offcputime --comm "$name,another" 0.05
	assert_grep "one name, not a list" stderr
	echo "$name" >"$PROC/comm"
	assert_grep "a_name_of_more_ \\($!\\)" "$PROC/offcpu"
}

# says PATTERN COMMAND...
says()
{
	pattern=$1
	shift
	schedprobe "$@" >stdout 2>stderr || fail "$*: $(cat stderr)"
	assert_grep "$pattern" stderr
}

tool_names_a_filter_that_selected_nothing()
{
	make_cgroup "$CGROUP1"
	prepare
	twins
	says 'no task matched --comm nobody' offcputime -K --comm nobody 0.05
	says "no task matched --cgroup $cgroup" runqlat --cgroup "$cgroup" -d 0.05
	says 'no task matched --pid 1 --comm twin' offcputime -K -p 1 --comm twin 0.05
	says 'nothing matched --state T' offcputime -K -p "$first" --state T 0.05
	says 'no mutex matched --caller nobody' klockstat --contended -c nobody -d 0.05
	says 'no thread matched --filter nobody' top -f nobody 0.05 1
	schedprobe record -K --tracers offcpu -o file 0.05
	says 'no task matched --comm nobody in file' report file offcputime --comm nobody
	says 'nothing matched --state T' report file offcputime --comm twin --state T
	assert_fails schedprobe report file why --comm nobody
	assert_grep 'no such thread.*--comm nobody' stderr

	# These tasks match, and have nothing to show.
	schedprobe runqslower --comm twin --duration 0.05 >stdout 2>stderr
	assert_no_grep matched stderr
	schedprobe runqlat -p "$first" -d 0.05 >stdout 2>stderr
	assert_no_grep matched stderr
}

reports_name_a_filter_that_selected_nothing()
{
	prepare tracers=offcpu,runqlat comm=twin kind=user
	assert_grep '^WARNING: no task has matched comm=twin kind=user$' "$PROC/offcpu"
	assert_eq "$(counter filters.unmatched)" 1
	says 'no task has matched' export
	twins
	assert_no_grep matched "$PROC/runqslower"
	assert_eq "$(counter filters.unmatched)" 0
	await "$first" S
	await "$second" S
	echo T >"$PROC/state"
	assert_grep '^WARNING: nothing has matched state=T$' "$PROC/offcpu"
	assert_no_grep matched "$PROC/runqlat"
}

check flags_take_spaces_and_lines
check unquoted_id_is_no_duration
check controls_add_up_the_lines_of_one_open
check long_name_means_the_one_that_was_cut
check tool_names_a_filter_that_selected_nothing
check reports_name_a_filter_that_selected_nothing
finish
