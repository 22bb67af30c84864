#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The names of kernel threads, which can be longer than a comm.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

WORKER='kworker/u[0-9]+:[0-9]+-fixture-queue'

prepare_workers()
{
	needs "kthread_data() for modules" grep -q ' __ksymtab_kthread_data$' /proc/kallsyms
	prepare "$@"
}

# block STEP: that kind of kernel thread waits until the case ends.
block()
{
	spawn act kernel=lock:a,sleep:0
	wait_for grep -q fixture_sleep "/proc/$!/stack"
	spawn act "kernel=$1,lock:a,unlock:a"
}

# The worker goes on to other work, which must not lend its name to the first.
wait_has_the_workqueue_of_its_time()
{
	prepare_workers tracers=offcpu
	start trace offcputime -K
	act kernel=work,sleep:50
	sync
	stop
	expect 'each("wait"; .offcpu[] | within("fixture_work");
		holds("its name"; .comm | test("^'"$WORKER"'$")))'
	assert_grep " us  $WORKER \([0-9]+\)  uninterruptible" "$PROC/offcpu"
}

waiting_worker_is_found_by_its_name()
{
	prepare_workers
	block work
	wait_for sh -c 'grep -q fixture-queue /proc/[0-9]*/comm'
	name=$(cat /proc/[0-9]*/comm | grep fixture-queue)
	unload_module
	load_module tracers=none
	schedprobe record -K -o file 0.2
	schedprobe offcputime -fK --comm "$name" 0.1 >live
	schedprobe report file -fK --comm "$name" >saved
	schedprobe report file why "$name" >answer
	assert_grep "^$WORKER;.*;fixture_work;" live
	assert_grep "^$WORKER;.*;fixture_work;" saved
	assert_grep "^Cause: $WORKER \(" answer
}

long_name_is_whole()
{
	name=fixture_with_a_long_name
	load_module tracers=none
	load_fixture thread="$name"
	block kthread
	wait_for sh -c 'grep -q fixture_with /proc/[0-9]*/comm'
	needs "whole names in /proc" sh -c "grep -q $name /proc/[0-9]*/comm"
	schedprobe record -K -o file 0.2
	schedprobe report file -fK --comm "$name" >saved
	assert_grep "^$name;.*;fixture_thread;" saved
}

check wait_has_the_workqueue_of_its_time
check waiting_worker_is_found_by_its_name
check long_name_is_whole
finish
