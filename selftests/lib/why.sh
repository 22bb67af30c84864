# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Shared by test-why*.sh.

# Checks the size of the file "answer", and joins its broken lines in "joined".
read_answer()
{
	cat answer
	awk 'length > 79 || NR > 24 { exit 1 }' answer || fail "the answer does not fit 80 by 24"
	join_lines
}

join_lines()
{
	awk 'NR == 1 { cause = 1 } !NF { cause = 0 }
	     /^                [^ ]/ || (cause && NR > 1) { sub(/^ +/, ""); printf " %s", $0; next }
	     { printf "%s%s", (NR > 1 ? "\n" : ""), $0 } END { print "" }' answer >joined
}

ask()
{
	schedprobe why --duration 2 "$@" >answer
	read_answer
}

# says REGEX...: the answer's first lines, less the empty one, are these.
says()
{
	number=1
	for pattern; do
		sed -n "${number}p" joined | grep -qE -e "$pattern" ||
			fail "line $number does not match '$pattern'"
		number=$((number == 1 ? 3 : number + 1))
	done
}

# start NAME STEP...: returns once it has its name. Sets $!.
start()
{
	name=$1
	shift
	spawn act "name=$name" "touch=$name.up" "$@"
	wait_for test -e "$name.up"
}

# begin_asking ARGUMENT...: returns once it traces. end_asking ends that.
begin_asking()
{
	spawn schedprobe why --verbose --duration 600 "$@" >answer 2>errors
	tool=$!
	wait_for grep -q tracing errors
}

end_asking()
{
	kill "$tool"
	wait "$tool"
}

# make_limited_cgroup [QUOTA_US [PERIOD_US]]: sets $group.
make_limited_cgroup()
{
	needs "CPU limits for cgroups" has_config CFS_BANDWIDTH
	if grep -qsw cpu "$CGROUP2/cgroup.controllers"; then
		group=$CGROUP2/limited
		echo +cpu >"$CGROUP2/cgroup.subtree_control"
	else
		group=$CGROUP1/limited
	fi
	mkdir "$group"
	defer "rmdir $group"
	if [ -e "$group/cpu.max" ]; then
		echo "${1:-10000} ${2:-100000}" >"$group/cpu.max"
	else
		echo "${2:-100000}" >"$group/cpu.cfs_period_us"
		echo "${1:-10000}" >"$group/cpu.cfs_quota_us"
	fi
}

start_deadlock()
{
	start left kernel=lock:a,nap:0,killable:b
	left=$!
	start right kernel=lock:b,nap:0,killable:a
	right=$!
	wait_for grep -q fixture_nap "/proc/$left/stack"
	wait_for grep -q fixture_nap "/proc/$right/stack"
	kill -USR1 "$left" "$right"
	wait_for in_state "$left" D
	wait_for in_state "$right" D
}

# futex_convoy MODE CAUSE
futex_convoy()
{
	spawn convoy "$1"
	wait_for test -e ready
	ask $!
	says "^Cause: .* in a convoy of [456] threads\. worker .* $2 .*$1_with_lock" \
		'% worker .*, waiting for the .*locks in .*futex_wait < take_turns' '% handed around by worker'
	assert_grep ' 41 idle threads' joined
	assert_no_grep pool joined
}
