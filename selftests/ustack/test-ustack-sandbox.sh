#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The rights of the process that parses users' files, and which tasks count as the tool's own.
# programs: setpriv
# packages: util-linux

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/ustack.sh"

# Sets $worker to the process, other than the program, that has the program mapped.
find_worker()
{
	worker=$(grep -l "$BIN/ustack\$" /proc/[0-9]*/maps 2>/dev/null | cut -d/ -f3 | grep -vx "$pid")
}

worker_has_no_rights()
{
	prepare
	begin_trace --comm ustack
	asleep ustack plain 30000 100000
	wait_for find_worker
	cat "/proc/$worker/status" >status
	assert_eq "$(grep -cE '^Cap(Inh|Prm|Eff):.0+$' status)" 3 "empty sets of capabilities"
	assert_grep '^Seccomp:.2$' status
	assert_no_grep '^(Uid|Gid|Groups):.*\<(0|65534)\>' status
	assert_fails env setpriv --reuid 65534 --regid 65534 --clear-groups sh -c "kill -0 $worker"
	end_trace
	assert_stack "ustack$WHOLE"
	[ ! -e "/proc/$worker" ] || fail "the worker outlived the tool"
}

root_only_program_has_names()
{
	prepare
	mkdir -m 700 private
	cp "$BIN/ustack-split" private
	cp "$BIN/ustack-split.syms" private/ustack-split.dbg
	chmod 700 private/*
	trace -- private/ustack-split plain 30000 2
	assert_stack "ustack-split$WHOLE"
}

stays_root_and_parses_nothing()
{
	prepare
	env setpriv --bounding-set -setuid --inh-caps -setuid \
		schedprobe offcputime -f -- ustack plain 30000 2 >stacks 2>stderr
	assert_stack 'ustack;.truncated.;libc[^;]*\+0x[0-9a-f]+;.*nanosleep.*'
	assert_no_grep ';main;' stacks
	assert_grep 'files were not parsed.*CAP_SETUID' stderr
}

# namesake NAME
namesake()
{
	prepare
	cp "$BIN/ustack" "$1"
	trace -- sh -c "./$1 plain 30000 2; :"
	assert_stack "$1$WHOLE"
}

# It is a child of the tool, as the helpers are.
program_is_no_helper()
{
	prepare
	cp "$BIN/ustack" schedprobe-sym
	trace -- ./schedprobe-sym fork 30000 2
	assert_stack "schedprobe-sym$START;in_child;$CHAIN"
}

check worker_has_no_rights
check root_only_program_has_names
check stays_root_and_parses_nothing
check named_like_a_helper namesake schedprobe-sym
check named_like_the_program_before_exec namesake schedprobe-exec
check program_is_no_helper
finish
