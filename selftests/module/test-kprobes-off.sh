#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Kprobes that are switched off still attach. Nothing may pass that off as quiet.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

KPROBES=/sys/kernel/debug/kprobes/enabled
FTRACE=/proc/sys/kernel/ftrace_enabled

# switch_off FILE: the latest kernels refuse to do that to ftrace.
switch_off()
{
	defer "echo 1 >$1"
	if [ "$1" = "$FTRACE" ]; then
		needs "kprobes that go through ftrace" has_config KPROBES_ON_FTRACE
		needs "a switch for ftrace" sh -c "echo 0 >$1"
	else
		echo 0 >"$1"
	fi
}

off_from_the_start()
{
	switch_off "$1"
	prepare tracers=mutex,longrun
	assert_grep '^tracer.mutex unavailable: kprobes are switched off' "$PROC/stats"
	assert_range "$(counter longrun.timer_cpus)" 2 1000 "CPUs that longrun samples by timer"
	assert_fails schedprobe klockstat -d 0.1
	assert_grep 'mutex tracer cannot run.*kprobes are switched off' stderr
	assert_fails schedprobe doctor
	assert_grep '^FAIL +mutex .*switched off' stdout
	assert_grep "remedy: +echo 1 > $1" stdout
}

off_in_the_middle()
{
	prepare tracers=offcpu,mutex
	start trace klockstat
	assert_eq "$(counter mutex.blind_ns)" 0 "blind time before"
	switch_off "$1"
	assert_grep '^tracer.mutex blind: kprobes are switched off' "$PROC/stats"
	assert_fails schedprobe klockstat -d 0.1
	assert_grep 'kprobes are switched off' stderr
	sleep 0.3
	echo 1 >"$1"
	stop
	assert_grep 'warning: .* ms .*kprobes were switched off' trace.err
	assert_grep '^tracer.mutex on' "$PROC/stats"
	assert_range "$(counter mutex.blind_ns)" 3e8 "$(counter window_ns)"
	assert_grep '^WARNING: .*mutex.blind_ns.*kprobes were switched off' "$PROC/mutex"
	assert_no_grep WARNING "$PROC/offcpu"
	echo 1 >"$PROC/reset"
	assert_eq "$(counter mutex.blind_ns)" 0 "blind time in a new window"
}

off_and_on_between_reads()
{
	prepare tracers=offwake legacy=1
	switch_off "$KPROBES"
	act spin=1000
	echo 1 >"$KPROBES"
	assert_range "$(counter offwake.blind_ns)" 7e8 "$(counter window_ns)"
}

forbidden_by_lockdown()
{
	needs "a kprobe that can divert a call" kernel_at_least 4 19
	prepare
	switch=/sys/module/schedprobe_fixture/parameters/forbid_kprobes
	defer "echo 0 >$switch"
	echo 1 >"$switch"

	echo offcpu,mutex,longrun >"$PROC/tracers"
	assert_grep "^tracer.mutex unavailable: the kernel's lockdown forbids" "$PROC/stats"
	assert_grep '^tracer.offcpu on' "$PROC/stats"
	assert_range "$(counter longrun.timer_cpus)" 2 1000 "CPUs that longrun samples by timer"
	assert_fails schedprobe klockstat -d 0.1
	assert_grep 'mutex tracer cannot run.*lockdown forbids kprobes' stderr
	schedprobe why 1 0.1 >report
	assert_fails schedprobe doctor
	assert_grep '^warn +lockdown .* forbids kprobes' stdout
	assert_grep '^FAIL +mutex .*lockdown forbids kprobes' stdout
	assert_grep '^ok +offcpu +attaches' stdout
}

check kprobes_off_from_the_start off_from_the_start "$KPROBES"
check ftrace_off_from_the_start off_from_the_start "$FTRACE"
check kprobes_off_in_the_middle off_in_the_middle "$KPROBES"
check ftrace_off_in_the_middle off_in_the_middle "$FTRACE"
check off_and_on_between_reads
check forbidden_by_lockdown
finish
