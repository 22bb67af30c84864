#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# User stacks are whole and true, with and without frame pointers.

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/ustack.sh"

# ended PROGRAM MODE REGEX [OPTION...]: waits that end, in a process that is gone by the report.
ended()
{
	program=$1 mode=$2 regex=$3
	shift 3
	prepare
	trace "$@" -- "$program" "$mode" 30000 3
	assert_stack "$program$regex"
}

# blocked PROGRAM MODE REGEX [ARGUMENT...]: a wait that outlasts the trace.
blocked()
{
	program=$1 mode=$2 regex=$3
	shift 3
	prepare
	asleep "$program" "$mode" 1000000000 0 "$@"
	trace -p "$pid" 0.1
	assert_stack "$program$regex"
}

# The CFI ends with the copy, and the frame pointers lead on.
beyond_the_copy()
{
	ended ustack-fp deep ";([^ ]*;)?main;deep;(recurse;){51}inner;$SLEEP"
	trace -- ustack deep 30000 3
	assert_stack "ustack$CUT;(recurse;){10,20}inner;$SLEEP"
}

waker()
{
	prepare
	schedprobe offwaketime -Uf -- ustack pipe 300000 1 >stacks 2>stderr
	assert_stack "ustack$START;reader;_*read;--;_*write;writer;reader;main;[^ ]*;_start;ustack"
}

# Samples fall on any instruction, those of the vDSO too.
long_run()
{
	prepare
	spawn ustack spin 0 0 >said
	pid=$!
	wait_for grep -q ready said
	schedprobe longrun --format json --pid "$pid" -t 20 --duration 2 >report
	jq -r '.runs[].samples[].user_stack | select(length > 0) | reverse | ";" + join(";")' \
		report >stacks
	assert_grep "^$START;spin;clock_gettime;" stacks
	grep -Ev "^$START;spin(;|$)" stacks >others || true
	# On arm64 the PLT has no CFI, and a sample in it shows a gap.
	[ "$(uname -m)" != aarch64 ] || sed -i -E "/^$CUT;ustack\+0x[0-9a-f]+\$/d" others
	assert_no_grep . others
}

# On the way back from an interrupt, RHEL 7 overwrites the frame pointer that it has saved.
preempted()
{
	needs "CFI for the PLT, which only x86-64 has" has_config X86_64
	prepare
	for rival in first second; do
		spawn taskset 2 ustack-fp spin 0 0 >"$rival"
		wait_for grep -q ready "$rival"
	done
	schedprobe offcputime -U --format json --state R --comm ustack-fp --user-copy-us 0 0.5 >report
	jq -r '.offcpu[] | select(.ongoing | not) | ";" + (.user_stack | reverse | join(";"))' \
		report >stacks
	assert_grep . stacks
	grep -Ev "^$START;spin(;|$)" stacks >others || true
	assert_no_grep . others
}

# The tool is stopped, so the ring of copies fills up. No wait may go missing.
overload_falls_back()
{
	prepare
	begin_trace --comm ustack-fp --user-copy-kb 1 --format json
	kill -STOP "$tool"
	taskset 1 ustack-fp deep 20000 40
	kill -CONT "$tool"
	end_trace
	assert_grep 'user_copies.skipped.; raise --user-copy-kb' stderr
	jq -r '.offcpu[] | select(.user_stack[0] == "clock_nanosleep") |
	       "\(.count) ;\(.user_stack | reverse | join(";"))"' stacks >rows
	assert_eq "$(awk '{ n += $1 } END { print n }' rows)" 40 waits
	assert_grep "recurse;inner;$SLEEP" rows
	# Only on arm64 do frame pointers lead through libc.
	[ "$(uname -m)" = aarch64 ] || assert_grep ';.(skipped|truncated).;[^;]*(;clock_)?nanosleep$' rows
}

waits_in()
{
	awk -v regex="^$1\$" '$2 ~ regex { n += $1 } END { print n + 0 }' rows
}

# A few copies give the rules for all the waits after them.
short_waits_are_whole()
{
	needs "rules for user frames, which only x86-64 has" has_config X86_64
	prepare
	schedprobe offcputime -U --format json --state S -- ustack turns 300 15000 | tail -n 1 >report
	jq -r '.offcpu[] | "\(.count) ;\(.user_stack | reverse | join(";"))"' report >rows
	cat rows
	all=$(waits_in '.*')
	first=$(waits_in "$START;takes_turns;first_caller;nap_once;$SLEEP")
	second=$(waits_in "$START;takes_turns;second_caller;nap_once;$SLEEP")
	assert_range $((first + second)) $((all * 9 / 10)) 15000 "whole stacks"
	assert_near "$second" $((2 * first)) 2 "waits of the second caller"
	assert_range "$(jq '.counters["user_copies.taken"]' report)" 2 $((all / 10)) copies
}

# Or each copy that it reads would make two more.
the_tool_causes_no_copies()
{
	prepare
	schedprobe offwaketime --format json --comm schedprobe-sym --user-copy-us 0 0.5 >report
	assert_eq "$(jq -c '[(.offwake | length > 0), .counters["user_copies.taken"]]' report)" \
		'[true,0]' "waits, and copies"
}

no_secret_is_saved()
{
	prepare
	schedprobe record -o saved -- ustack secret 30000 3 open-sesame
	schedprobe report saved offcputime -Uf >stacks 2>stderr
	assert_stack "ustack$START;with_secret;$CHAIN"
	zcat saved >unpacked
	assert_no_grep 'sesame|736573616d65' unpacked
}

thirty_two_bits()
{
	needs "32-bit x86 programs" has_config IA32_EMULATION
	prepare
	schedprobe offcputime --format json -- ustack-i386 >report
	jq -r '.offcpu[] | select(.comm == "ustack-i386" and .state == "sleeping") |
	       "stack:" + (.user_stack | join(";"))' report >stacks
	assert_grep '^stack:' stacks
	assert_no_grep '^stack:(.*;|[^[])' stacks
}

# before_exec MODE REGEX: its child waits for a FIFO. One wait goes on, and then has ended.
before_exec()
{
	prepare
	mkfifo fifo
	defer ": <>'$TMP/fifo'"
	asleep ustack "$1" 1000000000 0 fifo
	trace -p "$pid" 0.1
	assert_stack "ustack$START;$2"
	begin_trace -p "$pid"
	sleep 0.1
	: >fifo
	wait_for in_state "$pid" S
	end_trace
	assert_stack "ustack$START;$2"
}

check cfi ended ustack plain "$WHOLE"
check still_blocked blocked ustack plain "$WHOLE"
check leader_has_exited blocked ustack threads ";[^[]*;worker;$CHAIN" 2
check forked ended ustack fork "$START;in_child;$CHAIN"
check debug_frame ended ustack-frame plain "$WHOLE"
check mini_debug_info ended ustack-mini plain "$WHOLE"
check signal ended ustack signal "$START;interrupted;kill;[^;]*;handler;$CHAIN"
check altstack blocked ustack altstack "$START;on_own_stack;kill;[^;]*;handler;$CHAIN"
check altstack_after_the_wait ended ustack altstack "$START;on_own_stack;kill;[^;]*;handler;$CHAIN"
check absent_page ended ustack hole "$START;with_a_hole;$CHAIN"
check posix_spawn before_exec spawn 'spawner(;[^[;]*)+'
check vfork before_exec vfork 'vforker;(__)?vfork'
check demangled ended ustack mangled "$START;demo::Queue::pop\(int\);demo::pool::park;demo::task::wait;inner;$SLEEP"
check depth_limit ended ustack plain ";.truncated.;inner;$SLEEP" --perf-max-stack-depth 3
check beyond_the_copy
check short_wait_marks_a_gap ended ustack-fp leaf ';([^ ]*;)?main;in_leaf;.skipped.;leaf' --user-copy-us 60000000
check short_wait_shows_no_junk ended ustack-fp junk ';.truncated.;clobbering_leaf' --user-copy-bytes 0
check short_waits_are_whole
check waker
check long_run
check preempted
check overload_falls_back
check the_tool_causes_no_copies
check no_secret_is_saved
check thirty_two_bits
finish
