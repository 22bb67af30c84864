#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Readers that get no CPU time, and traces that end while RCU stands still.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

# So many stacks that a report takes a throttled reader minutes.
make_rows()
{
	act kernel=stacks:2000
}

# Makes $cgroup, whose tasks get a 250th of a CPU once throttle is called.
make_group()
{
	needs "CPU limits for cgroups" has_config CFS_BANDWIDTH
	if grep -qsw cpu "$CGROUP2/cgroup.controllers"; then
		echo +cpu >"$CGROUP2/cgroup.subtree_control"
		make_cgroup "$CGROUP2"
	else
		make_cgroup "$CGROUP1"
	fi
	defer unthrottle
}

limit_to()
{
	if [ -e "$cgroup/cpu.max" ]; then
		echo "$1 250000" >"$cgroup/cpu.max"
	else
		echo 250000 >"$cgroup/cpu.cfs_period_us"
		echo "$2" >"$cgroup/cpu.cfs_quota_us"
	fi
}

throttle()
{
	limit_to 1000 1000
}

unthrottle()
{
	limit_to max -1
}

# stall SCRIPT: run it throttled, as $stalled. It starts with one long system call.
stall()
{
	mkfifo "go$((stalls += 1))"
	spawn sh -c "echo 0 >$cgroup/cgroup.procs; exec 4<$PROC/offcpu; read -r _ <go$stalls; $1"
	stalled=$!
	wait_for grep -qx "$stalled" "$cgroup/cgroup.procs"
	await "$stalled" S
}

let_go()
{
	throttle
	for fifo in go*; do
		echo >"$fifo"
	done
	sleep 5
}

# promptly COMMAND: it ends while the readers are still at their work.
promptly()
{
	spawn sh -c "$1"
	wait_for -t 10 has_exited $!
	wait $! || fail "failed: $1"
}

stalled_readers_hold_nobody_up()
{
	make_group
	prepare tracers=offcpu
	exec 3<>"$PROC/instance"
	for command in 'hello 5' tracers=offcpu start; do
		echo "$command" >&3
	done
	make_rows
	stall 'read -r _ <&4; : >first'
	stall 'echo drain ongoing >&3; : >second'
	let_go

	promptly "cat $PROC/stats $PROC/tracers $PROC/runqlat >others"
	assert_grep '^tasks.used' others
	promptly "rmmod schedprobe_fixture"
	promptly "insmod $SELFTESTS/fixture/schedprobe_fixture.ko"
	if has_config HOTPLUG_CPU; then
		defer 'echo 1 >/sys/devices/system/cpu/cpu1/online'
		promptly 'cd /sys/devices/system/cpu/cpu1; echo 0 >online; echo 1 >online'
	fi
	promptly "echo 1 >$PROC/reset"
	assert_fails ls first
	assert_fails ls second

	unthrottle
	wait_for test -e first
	wait_for test -e second
}

cpu_ms()
{
	read -r ns _ <"/proc/$1/schedstat"
	echo $((ns / 1000000))
}

# What a killed reader still does is nothing beside the report.
killed_reader_gives_up()
{
	needs "each task's CPU time" test -e /proc/self/schedstat
	make_group
	prepare tracers=offcpu
	make_rows
	sh -c "read -r _ <$PROC/offcpu; read -r ns _ </proc/self/schedstat; echo \$ns" >whole

	# Its parent does not reap it, so that its time can still be read.
	spawn sh -c "act join=$cgroup stop exec cat $PROC/offcpu >/dev/null & exec sleep 1000"
	wait_for grep -q . "$cgroup/cgroup.procs"
	read -r reader <"$cgroup/cgroup.procs"
	await "$reader" T
	throttle
	kill -CONT "$reader"
	wait_for -t 600 test -e "/proc/$reader/fd/3"
	sleep 2
	before=$(cpu_ms "$reader")
	kill -KILL "$reader"
	unthrottle
	await "$reader" Z
	assert_range $(($(cpu_ms "$reader") - before)) 0 $(($(cat whole) / 4000000)) \
		"milliseconds of CPU time after the kill"
}

# No grace period ends while a CPU spins with preemption off.
start_hog()
{
	keep_off_cpu1
	spawn act cpu=1 fifo=99 name=hog kernel=spin:5000,spin:5000,spin:5000 touch=hog-ended
	await_scripts 1
}

next_trace_starts_beside_a_hog()
{
	# A longer spin would be reported as a lockup.
	needs "a kernel without lockdep, to trace mutexes twice in 15 s" not has_config PROVE_LOCKING
	prepare
	start first klockstat
	start_hog
	stop
	assert_eq "$(counter hooks.lock) $(counter hooks.awaiting_rcu)" '0 1'
	trace klockstat -- act kernel=pairs:10
	assert_fails ls hog-ended
	expect 'at_least("locks"; sum(.holds[].count); 10)'

	wait_for test -e hog-ended
	wait_for not grep -q mutex_ /sys/kernel/debug/kprobes/list
}

module_stays_while_it_could_not_go()
{
	needs "a kernel without lockdep, to end one trace and run another in 15 s" \
		not has_config PROVE_LOCKING
	load_fixture
	start first runqlat
	start_hog
	stop
	assert_grep 'the module stays loaded' first.err
	trace runqlat -- act sleep=10
	assert_fails ls hog-ended
	expect 'at_least("waits"; .runqlat.count; 1)'
	wait_for test -e hog-ended
}

stalls=0
check stalled_readers_hold_nobody_up
check killed_reader_gives_up
check next_trace_starts_beside_a_hog
check module_stays_while_it_could_not_go
finish
