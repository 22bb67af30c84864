# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034
# Shared by test-ustack*.sh. Stacks are matched in folded form, outermost first.

BIN=$SELFTESTS/bin
# libc's debug file is not in the guest, so only its exported functions have names.
START=';_start;__libc_start_main;[^;]*;main'
SLEEP='(__)?nanosleep;clock_nanosleep'
# On arm64 libc has frame pointers, which lead on past a gap.
CUT=';(.truncated.|_start;__libc_start_main;.skipped.)'
CHAIN="outer;middle;inner;$SLEEP"
WHOLE="$START;$CHAIN"

prepare()
{
	enable_aslr
	load_module tracers=none
}

# asleep COMMAND...: run a ustack workload until it sleeps. Sets $pid.
asleep()
{
	: >said
	spawn "$@" >said
	pid=$!
	wait_for grep -q ready said
	wait_for in_state "$pid" SDZ
}

# trace OPTION...: leaves the files "stacks" and "stderr".
trace()
{
	timeout 300 schedprobe offcputime -U --format folded --state S,D "$@" >stacks 2>stderr ||
		fail "offcputime $* failed: $(cat stderr)"
	sed -i '/^ready$/d' stacks
}

# begin_trace OPTION..., end_trace: the same, around other commands. Sets $tool.
begin_trace()
{
	: >stderr
	spawn schedprobe offcputime -U --format folded --state S,D --verbose "$@" >stacks 2>stderr
	tool=$!
	wait_for grep -q tracing stderr
}

end_trace()
{
	kill -TERM "$tool"
	wait_for -t 200 has_exited "$tool"
	wait "$tool" || fail "offcputime failed: $(cat stderr)"
}

# holds_open REGEX: whether the tool has such a file open.
holds_open()
{
	for link in /proc/"$tool"/fd/*; do
		readlink "$link"
	done | grep -Eq "$1"
}

# assert_stack REGEX: for a whole line without its weight.
assert_stack()
{
	cat stderr
	assert_grep "^$1 [0-9]+\$" stacks
}
