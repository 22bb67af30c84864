#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Reloads and CPU hotplug under load.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

load_the_machine()
{
	spawn act forks=2 repeat=0 sleep=1 spin=1
	spawn act series=0 sleep=1
	spawn act threads=2 repeat=0 kernel=lock:a,sleep:1,unlock:a
}

read_reports()
{
	for report in offcpu offwake runqlat runqslower longrun mutex stats; do
		cat "$PROC/$report" >"$report"
		[ -s "$report" ] || fail "$report is empty"
	done
}

sleeper_is_right()
{
	trace offcputime -K -- act cpu=1 fifo=1 log=log.json repeat=2 sleep=300
	expect 'slept_as_logged("sleeps"; .offcpu[] | in_nanosleep; $log[])'
}

reloads()
{
	prepare
	load_the_machine
	for parameters in '' 'tracers=all longrun_timer=1' 'tracers=all legacy=1' \
			  'max_tasks=4 max_rows=4 max_stacks=4 events_kb=1 runqslower_us=0'; do
		unload_module
		# shellcheck disable=SC2086
		load_module $parameters
		read_reports
	done
	sleeper_is_right
}

# Such a descriptor does not hold the module, and can be opened again.
path_descriptor_outlives_the_module()
{
	for dir in "$PROC" "$DEBUGFS"; do
		load_module
		spawn act "grab=$dir/stats" touch=ready pause
		wait_for rm ready 2>/dev/null
		assert_grep '^tracer' "/proc/$!/fd/9"
		unload_module
		assert_eq "$(cat "/proc/$!/fd/9" 2>/dev/null)" '' "what is left of $dir"
	done
}

set_cpu1()
{
	echo "$1" >/sys/devices/system/cpu/cpu1/online
}

allow_hotplug()
{
	needs "CPU hotplug" test -e /sys/devices/system/cpu/cpu1/online
	defer 'echo 1 >/sys/devices/system/cpu/cpu1/online'
}

hotplug()
{
	allow_hotplug
	prepare tracers=all longrun_timer=1
	load_the_machine
	start across offcputime -K --comm sleeper
	spawn act fifo=1 name=sleeper log=across-log.json repeat=40 sleep=20
	sleeper=$!
	for _ in 1 2; do
		set_cpu1 0
		read_reports
		set_cpu1 1
	done
	wait "$sleeper"
	stop
	expect 'slept_as_logged("sleeps"; $all.across.offcpu[] | in_nanosleep; $all["across-log"][])'
}

cpu_that_comes_later_is_traced()
{
	allow_hotplug
	prepare
	set_cpu1 0
	start trace offcputime -K --comm late
	start runs longrun -K --timer --comm late
	set_cpu1 1
	# Cpusets learn of it a moment later.
	wait_for taskset 2 true
	act cpu=1 fifo=1 name=late log=log.json kernel=spin:150 repeat=2 sleep=300
	set_cpu1 0
	stop
	expect 'no_loss, slept_as_logged("sleeps"; .offcpu[] | in_nanosleep; $log | steps("sleep")),
		at_least("samples on CPU 1"; count($all.runs.runs[] | select(.cpu == 1).samples[] |
						   within("fixture_spin")); 2)'
}

offline_cpu_has_no_run()
{
	allow_hotplug
	prepare tracers=longrun
	set_cpu1 0
	sleep 0.3
	cat "$PROC/longrun" >report
	assert_no_grep 'cpu=1 .*still running' report
}

check reloads
check path_descriptor_outlives_the_module
check hotplug
check cpu_that_comes_later_is_traced
check offline_cpu_has_no_run
finish
