#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Long runs on a CPU without a tick.
# boot: nohz_full=1
# config: NO_HZ_FULL
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

timer_interrupts_on_cpu1()
{
	awk '$1 == "LOC:" || $NF == "arch_timer" { print $3 }' /proc/interrupts
}

# Whether CPU 1 has fewer than 20 timer interrupts in a second.
is_tickless()
{
	before=$(timer_interrupts_on_cpu1)
	sleep 1
	[ $(($(timer_interrupts_on_cpu1) - before)) -lt 20 ]
}

start_hog()
{
	keep_off_cpu1
	spawn act cpu=1 name=hog touch=ready spin=0
	wait_for test -e ready
	wait_for is_tickless
}

default_instance_starts_no_timer()
{
	load_module
	start_hog
	assert_grep hog "$PROC/longrun"
}

tool_samples_by_timer()
{
	load_module tracers=none
	start_hog
	trace longrun -K --comm hog --duration 1
	expect 'at_least("samples"; [.runs[] | select(.cpu == 1).samples_taken] | max; 10)'
	wait_for is_tickless
}

check default_instance_starts_no_timer
check tool_samples_by_timer
finish
