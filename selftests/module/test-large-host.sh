#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Default sizes on a host that has room for more threads than most.
# one kernel: it needs a boot of its own
# slow: 18,000 threads take long to start
# cpus: 17
# memory: 2048

. "$(dirname "$0")/../lib/trace.sh"

sizes_follow_the_cpus()
{
	load_module
	assert_eq "$(counter tasks.capacity)" $((17 * 2048))
}

has_all_threads()
{
	grep -q "^Threads:.$(($2 + 1))\$" "/proc/$1/status"
}

sizes_follow_the_threads()
{
	echo 100000 >/proc/sys/kernel/threads-max
	spawn sh -c 'ulimit -p 100000; exec act cpu=0 threads=18000 pause'
	wait_for -t 300 has_all_threads $! 18000
	load_module tracers=runqlat
	assert_range "$(counter tasks.capacity)" 36000 37000
}

check sizes_follow_the_cpus
check sizes_follow_the_threads
finish
