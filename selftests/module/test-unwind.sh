#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Cached stacks against the kernel's unwinder: a million with STRESS=full.
# Only x86 has a cache.
# config: X86_64
# shellcheck disable=SC2119

. "$(dirname "$0")/../lib/trace.sh"

mode=/sys/module/schedprobe/parameters/unwind_cache
tracing=/sys/kernel/debug/tracing

assert_cache_is_on()
{
	assert_eq "$(counter unwind.cache_on)" 1 unwind.cache_on
}

# Somebody else's return probes, on functions that tasks sleep in.
add_kretprobes()
{
	defer "echo 0 >$tracing/events/kprobes/enable; echo >$tracing/kprobe_events"
	echo 'r64:slept do_nanosleep' >>"$tracing"/kprobe_events
	echo 'r64:polled do_sys_poll' >>"$tracing"/kprobe_events
	echo 1 >"$tracing"/events/kprobes/enable
}

has_checked()
{
	rmmod schedprobe_fixture
	load_fixture
	act threads=2 repeat=5 kernel=lock:a,sleep:1,unlock:a,stacks:5
	sleep "$pause"
	counter_is unwind.mismatched -gt 0 || counter_is unwind.checked -ge "$1"
}

cached_stacks_are_exact()
{
	[ "${STRESS-}" = full ] && stacks=1000000 pause=5 || stacks=5000 pause=0.2
	prepare tracers=all unwind_cache=check
	assert_cache_is_on
	add_kretprobes
	spawn stress-ng -q --temp-path . --switch 2 --pipe 1 --futex 1 --sem 1 --msg 1 --poll 1 \
		--sockpair 1 --udp 1 --fork 1 --yield 1 --sleep 1 --sleep-max 4 \
		--timer 1 --timer-freq 200 --fault 1
	wait_for -t 7200 has_checked "$stacks"
	cat "$PROC/stats" >stats
	note "$(awk '/^unwind\./ { n[$1] = $2 } END { printf "%d stacks, %.1f%% cached, %d compared",
		n["unwind.stacks"], 100 * n["unwind.cached"] / n["unwind.stacks"], n["unwind.checked"] }' stats)"
	assert_grep '^unwind.mismatched 0$' stats
	assert_grep '^unwind.cache_on 1$' stats
}

some_are_always_compared_and_it_can_be_turned_off()
{
	prepare tracers=offcpu
	assert_cache_is_on
	# Each CPU counts for itself, and on a slow kernel a shorter sleep can end before it begins.
	act cpu=1 repeat=1500 sleep=2
	assert_range "$(counter unwind.checked)" 1 $(($(counter unwind.cached) / 1024)) compared

	echo off >"$mode"
	cached=$(counter unwind.cached)
	act name=uncached repeat=20 sleep=1
	assert_eq "$(counter unwind.cached) $(counter unwind.cache_on)" "$cached 0"
	grep -A 8 ' uncached ' "$PROC/offcpu" >report
	assert_grep nanosleep report
}

# From one reading, since both counters move on.
uncached()
{
	awk '{ n[$1] = $2 } END { print n["unwind.stacks"] - n["unwind.cached"] }' "$PROC/stats"
}

# An idle CPU takes the timer's interrupt on its interrupt stack.
handlers_are_cached()
{
	prepare tracers=offwake unwind_cache=check
	act cpu=1 repeat=20 sleep=1
	missed=$(uncached)
	act cpu=1 name=timed repeat=1000 sleep=1
	assert_range $(($(uncached) - missed)) 0 200 \
		"stacks that the kernel unwound"
	assert_eq "$(counter unwind.mismatched)" 0 "wrong stacks"
	grep -A 24 ' timed ' "$PROC/offwake" >report
	assert_grep hrtimer_wakeup report
}

# Each drain frees the stacks of a small store, and their ids go to others.
freed_stacks_are_forgotten()
{
	prepare unwind_cache=check
	schedprobe offcputime -K --stack-storage-size 16 --output report 2>stderr -- \
		act repeat=6 kernel=stacks:3 sleep=1100 kernel=sleep:1100 sleep=1100
	assert_range "$(counter unwind.checked)" 20 100000 compared
	assert_eq "$(counter unwind.mismatched)" 0 "wrong stacks"
}

# With two trampolines in one place, the kernel's unwinder can leave one in a stack.
trampoline_is_not_taken_for_a_caller()
{
	prepare tracers=offcpu unwind_cache=check
	defer "echo nop >$tracing/current_tracer; echo >$tracing/set_ftrace_filter"
	echo do_nanosleep >"$tracing"/set_ftrace_filter
	add_kretprobes
	echo function_graph >"$tracing"/current_tracer
	for probed in 1 0 1 0; do
		echo "$probed" >"$tracing"/events/kprobes/enable
		act repeat=5 sleep=1
	done
	assert_eq "$(counter unwind.mismatched)" 0 "wrong stacks"
}

# The ORC data of the graph tracer's return path is wrong at one instruction. The
# kernel's warning about it would fail the case.
samples_under_the_graph_tracer()
{
	needs ORC has_config UNWINDER_ORC
	prepare
	assert_cache_is_on
	defer "echo nop >$tracing/current_tracer; echo >$tracing/set_ftrace_filter"
	echo 'ksys_read ksys_write vfs_read vfs_write' >"$tracing"/set_ftrace_filter
	echo function_graph >"$tracing"/current_tracer
	spawn taskset 2 dd bs=1 if=/dev/zero of=/dev/null
	schedprobe longrun -K --timer --cpu 1 -t 1 -i 0.5 --duration 5 >report
	assert_grep return_to_handler report
}

check cached_stacks_are_exact
check some_are_always_compared_and_it_can_be_turned_off
check handlers_are_cached
check freed_stacks_are_forgotten
check trampoline_is_not_taken_for_a_caller
check samples_under_the_graph_tracer
finish
