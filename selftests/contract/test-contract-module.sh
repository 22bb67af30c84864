#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The module keeps its released files, parameters and counters, and the tool its
# exit statuses. host/test-contract-tool.sh has the rest of the tool.
# tool: the interface does not depend on the kernel

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/contract.sh"

files()
{
	load_module
	find "$PROC" "$DEBUGFS" /sys/module/schedprobe/parameters -type f | assert_kept files
}

counters()
{
	load_module tracers=all runqlat_by=pid
	cut -d ' ' -f 1 "$PROC/stats" | assert_kept counters
	assert_grep '^format 1$' "$PROC/stats"
}

parameters()
{
	set -- tracers=offcpu,mutex max_tasks=100 max_stacks=50 max_rows=70 stack_depth=9 \
		events_kb=8 pid=1 tid=1 follow=1 comm=Name "cgroup=${CGROUP2:-$CGROUP1}" cpu=0 \
		kind=user state=S,D max_us=2000 min_us=1000 runqlat_by=tid runqlat_unit=ms \
		runqslower_us=5 longrun_us=500 longrun_samples=3 longrun_interval_us=200 \
		longrun_percpu=1 longrun_timer=1 mutex_depth=4 mutex_contended=1 mutex_by_lock=1
	load_module "$@"
	for setting; do
		read -r shown <"$PROC/${setting%=*}"
		assert_eq "$shown" "${setting#*=}" "${setting%=*}"
	done
}

# exits STATUS ARGUMENT...
exits()
{
	wanted=$1 status=0
	shift
	schedprobe "$@" >/dev/null || status=$?
	assert_eq "$status" "$wanted" "status of schedprobe $*"
}

exit_statuses()
{
	load_module tracers=none
	exits 0 runqlat --duration 0.1
	exits 1 runqlat --pid 4194303
	exits 2 runqlat --no-such-flag
	exits 42 runqlat -- sh -c 'exit 42'
	exits 126 runqlat -- /proc
	exits 127 runqlat -- no-such-program
	# shellcheck disable=SC2016
	exits 137 runqlat -- sh -c 'kill -9 $$'
}

check files
check counters
check parameters
check exit_statuses
finish
