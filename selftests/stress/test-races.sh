#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Races between CPUs. These cases compare counts, and never times.
#
# QEMU can run stale code on one CPU while another patches the kernel. So probes
# are attached and removed only while the machine is quiet.
# parallel: CPUs that take turns seldom race
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib/trace.sh"

# on_both_cpus STEP...: as "on0" and "on1", at the same time.
on_both_cpus()
{
	act cpu=0 name=on0 "$@" &
	other=$!
	act cpu=1 name=on1 "$@"
	wait "$other"
}

one_mutex_from_both_cpus()
{
	prepare
	start trace klockstat
	on_both_cpus kernel=pairs:20000
	stop
	expect 'no_loss, (("on0", "on1") as $comm |
		[.mutex | named($comm) | within("fixture_pairs")] |
		eq("waits and holds of \($comm)"; [sum(.[].wait.count), sum(.[].hold.count)];
		   [20000, 20000]))'
}

# Each CPU stores the same new stacks as the other.
same_stacks_from_both_cpus()
{
	prepare
	start trace offcputime -K -m 0 --state D
	on_both_cpus kernel=stacks:200
	stop
	expect 'no_loss, all_stacks(200; .offcpu | named("on0")),
		all_stacks(200; .offcpu | named("on1"))'
}

read_until_told()
{
	until [ -e enough ]; do
		for report in offcpu offwake runqlat runqslower longrun mutex stats; do
			cat "$PROC/$report" >/dev/null
		done
	done
}

# The private instances keep every probe attached, and must not notice anything.
settings_change_under_readers()
{
	prepare tracers=all
	start trace offcputime -K -m 0 --state D --comm counted
	start wakers offwaketime -K --comm nobody
	start locks klockstat --comm nobody
	start runs longrun -K --comm nobody
	spawn read_until_told
	reader=$!
	spawn act series=0 threads=2 kernel=lock:a,sleep:1,unlock:a
	churn=$!
	spawn act name=counted kernel=stacks:300
	counted=$!
	for setting in reset=1 max_tasks=16 max_rows=8 max_stacks=8 runqslower_us=0 events_kb=1 \
		       runqlat_by=tid mutex_by_lock=1 max_tasks=1000 reset=1; do
		echo "${setting#*=}" >"$PROC/${setting%=*}"
		sleep 0.1
	done
	touch enough
	kill "$churn"
	wait "$reader"
	wait "$counted"
	stop
	assert_eq "$(counter unwind.mismatched)" 0 "wrong stacks"
	expect 'no_loss, eq("waits"; sum(.offcpu[] | within("fixture_doze").count); 600)'
}

check one_mutex_from_both_cpus
check same_stacks_from_both_cpus
check settings_change_under_readers
finish
