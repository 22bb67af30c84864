#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A kernel without kprobes loses the mutex tracer, and nothing else.
# config: !KPROBES
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib/trace.sh"

mutex_says_why()
{
	load_module tracers=all
	assert_grep '^tracer.mutex unavailable: .*CONFIG_KPROBES' "$PROC/stats"
	assert_eq "$(grep -c '^tracer\..* unavailable' "$PROC/stats")" 1 "tracers that cannot run"
	assert_grep CONFIG_KPROBES "$PROC/mutex"

	assert_fails schedprobe klockstat -d 0.1
	assert_grep 'mutex tracer cannot run on this kernel: .*CONFIG_KPROBES' stderr
	assert_fails schedprobe doctor
	assert_grep '^FAIL +mutex +cannot attach: .*CONFIG_KPROBES' stdout
	assert_grep '^ok +longrun +attaches' stdout
}

the_others_work()
{
	load_module tracers=none
	load_fixture
	start trace offwaketime -K
	start runq runqlat --comm sleeper
	start runs longrun -K --comm sleeper
	act fifo=2 name=sleeper log=log.json repeat=10 sleep=20 end kernel=spin:300
	spawn act name=dozer touch=ready repeat=0 sleep=50
	wait_for test -e ready
	schedprobe why --kernel-stacks-only --duration 0.5 $! >answer
	stop
	assert_grep '^No stall: nothing holds dozer ' answer
	assert_grep 'woken by a timer' answer
	expect 'no_loss,
		slept_as_logged("sleeps"; .offwake | named("sleeper") | in_nanosleep; $log | steps("sleep")),
		each("sleep"; .offwake | named("sleeper") | in_nanosleep;
			holds("a timer ends it"; .waker | calls("hrtimer_wakeup"))),
		at_least("run-queue waits"; $all.runq.runqlat.count; 10),
		at_least("samples in the spin"; count($all.runs.runs[].samples[] | within("fixture_spin")); 3)'
}

check mutex_says_why
check the_others_work
finish
