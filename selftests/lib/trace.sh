# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2119
# lib.sh, and what the tests of the tracers share. See Documentation/testing.md.

. "$(dirname "$0")/../lib/lib.sh"

# prepare [PARAMETER...]: load both modules, by default with no tracer on.
prepare()
{
	[ -d /sys/devices/system/cpu/cpu1 ] || skip "needs two CPUs"
	# shellcheck disable=SC2086
	load_module tracers=none ${MODULE_PARAMETERS-} "$@"
	load_fixture
}

# keep_off_cpu1: keep the case, and all that it starts, on CPU 0.
keep_off_cpu1()
{
	read -r _self _ </proc/self/stat
	taskset -p 1 "$_self" >/dev/null
}

# trace COMMAND ARG...: run the tool, into trace.json and trace.err.
trace()
{
	_command=$1
	shift
	schedprobe "$_command" --format json "$@" >trace.json 2>trace.err ||
		fail "schedprobe $_command $*: status $?: $(cat trace.err)"
}

_is_tracing()
{
	[ -s "$1.err" ] && grep -q 'schedprobe: tracing' "$1.err" && return
	! has_exited "$2" || fail "the trace '$1' did not start: $(cat "$1.err")"
	return 1
}

# start NAME COMMAND ARG...: start the tool, into NAME.json and NAME.err. Sets $!.
start()
{
	_name=$1 _command=$2
	shift 2
	spawn schedprobe "$_command" --verbose --format json "$@" >"$_name.json" 2>"$_name.err"
	_traces="${_traces-} $!"
	wait_for _is_tracing "$_name" $!
}

# stop [PID]: end that trace, or all that are left.
stop()
{
	_ending=${1:-$_traces}
	_left=
	for _pid in $_traces; do
		[ "$_pid" = "${1:-$_pid}" ] || _left="$_left $_pid"
	done
	_traces=$_left
	# shellcheck disable=SC2086
	kill $_ending
	for _pid in $_ending; do
		wait "$_pid" || fail "a trace ended with status $?: $(cat ./*.err)"
	done
}

# counter NAME: its value in the "stats" file.
counter()
{
	awk -v name="$1" '$1 == name { print $2; found = 1 } END { exit !found }' "$PROC/stats" ||
		fail "stats has no $1"
}

# counter_is NAME OPERATOR NUMBER: for polling.
counter_is()
{
	test "$(counter "$1")" "$2" "$3"
}

# await PID LETTERS: wait for the task to be in one of these states.
await()
{
	wait_for in_state "$1" "$2"
}

# await_scripts N: wait until so many scripts run in the fixture.
await_scripts()
{
	wait_for _scripts_are "$1"
}

_scripts_are()
{
	read -r _scripts </sys/module/schedprobe_fixture/parameters/scripts
	[ "$_scripts" = "$1" ]
}

# has_threads PID LETTERS N: whether N of its threads are in these states.
has_threads()
{
	[ "$(find "/proc/$1/task" -maxdepth 2 -name stat -exec cat {} + |
	     grep -c ") [$2] ")" = "$3" ]
}

# release PID: end its pause or nap, and wait for it to finish.
release()
{
	kill -USR1 "$1"
	wait "$1"
}

# make_cgroup ROOT: sets $cgroup to a new one, which has another, "below".
make_cgroup()
{
	needs "that version of cgroups" test -n "$1"
	cgroup=$1/schedprobe-test
	mkdir -p "$cgroup/below"
	defer "wait_for rmdir $cgroup/below && wait_for rmdir $cgroup"
}
