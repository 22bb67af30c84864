#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The tool takes only the memory that its cgroup can spare, and is the first to be killed.
# tool: it sizes its buffers in user space
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/ustack.sh"

# limit_to MIB: makes the cgroup that "limited" runs in. Its parent has the limit.
limit_to()
{
	needs "the memory controller of cgroup v2" grep -sw memory "$CGROUP2/cgroup.controllers"
	echo +memory >"$CGROUP2/cgroup.subtree_control"
	group=$CGROUP2/limited
	mkdir -p "$group/below"
	defer "wait_for rmdir $group/below $group"
	echo "${1}M" >"$group/memory.max"
}

limited()
{
	sh -c 'echo $$ >"$0/below/cgroup.procs" && exec "$@"' "$group" "$@"
}

assert_no_oom()
{
	assert_grep '^oom 0$' "$group/memory.events"
}

tool_dies_first()
{
	prepare
	echo 7 >/proc/self/oom_score_adj
	begin_trace -- sh -c 'cat /proc/self/oom_score_adj >program; echo $$ >pid
			      exec ustack plain 30000 100000'
	wait_for holds_open '/ustack$'
	defer "kill $(cat pid)"
	for task in $tool $(grep -lx schedprobe-sym /proc/[0-9]*/comm | cut -d/ -f3); do
		cat "/proc/$task/oom_score_adj"
	done >scores
	assert_eq "$(sort -u scores)" 1000 "the tool's scores"
	assert_range "$(wc -l <scores)" 3 100 processes
	assert_eq "$(cat program)" 7 "the program's score"

	spawn schedprobe runqlat --verbose >/dev/null 2>plain
	wait_for grep -q tracing plain
	assert_eq "$(cat "/proc/$!/oom_score_adj")" 1000 "the score without a program"
}

buffers_shrink()
{
	prepare
	limit_to 12
	limited schedprobe offcputime -Uf -- ustack plain 30000 2 >stacks 2>stderr
	assert_stack "ustack$WHOLE"
	assert_grep 'memory is short, so mapping records get [0-9]+ KiB for each CPU' stderr
	assert_no_oom
}

too_little_is_refused()
{
	prepare
	limit_to 3
	assert_fails limited schedprobe offcputime 0.1
	assert_grep 'can spare only [0-9]+ KiB of memory' stderr
	assert_eq "$(cat stdout stderr | wc -l)" 1 lines
	assert_no_oom
}

# A perf map whose entries take 64 MiB to load.
large_symbol_table_is_left_out()
{
	prepare
	limit_to 24
	defer 'rm -f /tmp/perf-*.map'
	asleep ustack jit 1000000000 0
	yes '1 1 a' | head -c 12000000 >>"/tmp/perf-$pid.map"
	limited schedprobe offcputime -Uf -p "$pid" 0.1 >stacks 2>stderr
	assert_stack "ustack$START;in_jit;.jit.;inner;$SLEEP"
	assert_grep 'symbol tables did not fit' stderr
	assert_no_oom
}

growing_trace_ends_in_time()
{
	prepare
	limit_to 8
	spawn act cpu=0 repeat=0 yield
	spawn act cpu=0 repeat=0 yield
	limited schedprobe record -K --tracers runqslower --runqslower-us 0 --interval 1h \
		-o file 300 2>stderr
	assert_grep 'memory is running out, so the trace ends here' stderr
	assert_no_oom
	schedprobe report file >summary
	assert_grep '^Tracers: +runqslower' summary
}

check tool_dies_first
check buffers_shrink
check too_little_is_refused
check large_symbol_table_is_left_out
check growing_trace_ends_in_time
finish
