#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Who ends a wait: a task, an interrupt, or nobody yet.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

timer_wakeup_is_not_the_hogs()
{
	prepare
	keep_off_cpu1
	spawn act cpu=1 name=hog touch=ready spin=0
	wait_for test -e ready
	trace offwaketime -K -- act cpu=1 fifo=1 name=sleeper log=log.json \
		repeat=5 sleep=20 kernel=nap:20
	expect 'no_loss,
		slept_as_logged("sleeps"; .offwake[] | in_nanosleep; $log | steps("sleep")),
		each("sleep"; .offwake[] | in_nanosleep;
			eq("waker"; [.waker_kind, .waker.comm, .waker.tid]; ["hardirq", "[hardirq]", 0]),
			holds("the handler is in the stack"; .waker | calls("hrtimer_wakeup"))),
		each("nap"; .offwake[] | select(.state == "sleeping") | within("fixture_nap");
			eq("waker"; [.waker_kind, .waker.comm]; ["softirq", "[softirq]"]),
			holds("the handler is in the stack"; .waker | calls("call_timer_fn") or
			      calls("run_timer_softirq")))'
}

loopback_wakeup_is_the_senders()
{
	prepare
	mkfifo requests
	spawn sh -c 'exec nc -l -p 7000 >/dev/null <>requests'
	server=$!
	wait_for grep -q ':1B58 ' /proc/net/tcp /proc/net/tcp6 2>/dev/null
	start trace offwaketime -K
	mkfifo lines
	spawn sh -c 'exec nc 127.0.0.1 7000 <>lines'
	client=$!
	wait_for grep -q ':1B58 01 ' /proc/net/tcp
	act repeat=5 sleep=300 await="$server" await="$client" write=lines end sleep=300
	stop
	expect 'at_least("wakeups by the client";
		sum(.offwake[] | select(.tid == '"$server"' and .waker_kind == "task" and
					.waker.tid == '"$client"' and (.waker | calls("tcp_v4_rcv"))).count); 5)'
}

interrupted_code_is_not_in_the_wakers_stack()
{
	prepare
	keep_off_cpu1
	spawn act cpu=1 kernel=busy:0
	await_scripts 1
	trace offwaketime -K -- act cpu=1 fifo=1 repeat=5 sleep=20
	expect 'each("sleep"; .offwake[] | in_nanosleep | .waker;
		holds("it is the handler alone"; calls("hrtimer_wakeup") and (calls("fixture_run") | not)))'
}

waker_on_another_cpu()
{
	prepare
	keep_off_cpu1
	# One for each read: on old kernels, closing a pipe wakes whoever reads it again.
	mkfifo one two three
	start trace offwaketime -K
	start wakeups wakeuptime --comm B
	start offcpu offcputime -K --comm B
	spawn act cpu=1 name=C touch=ready spin=0
	wait_for test -e ready
	spawn act cpu=1 fifo=1 name=B log=log.json read=one read=two read=three touch=done pause
	b=$!
	await "$b" S
	act name=A log=log.json sleep=20 await="$b" write=one \
		sleep=20 await="$b" write=two sleep=20 await="$b" write=three
	wait_for test -e 'done'
	await "$b" S
	stop
	expect 'def in_read: select(.state == "sleeping" and any(.kernel_stack[]; test("pipe_(read|wait)")));
		slept_as_logged("reads"; .offwake | named("B") | in_read; $log | steps("read")),
		each("read"; .offwake, $all.wakeups.offwake | named("B") | ended | select(.state == "sleeping");
			eq("waker"; [.waker_kind, .waker.comm, .waker.tid];
			   ["task", "A", first($log | named("A")).tid]),
			holds("the stack is the write"; .waker | any(.kernel_stack[]; test("pipe_write")))),
		near("time beside offcputime"; sum(.offwake | named("B") | in_read | .total_ns);
		     sum($all.offcpu.offcpu[] | in_read | .total_ns); 0.1),
		one("pause"; .offwake | named("B") | select(.ongoing);
			eq("waker"; [.waker_kind, .waker.comm]; ["still blocked", "[still blocked]"])),
		each("preemption"; .offwake | named("C") | select(.state == "preempted");
			eq("waker"; [.waker_kind, .waker.comm]; ["preempted", "[preempted]"]))'
}

# The second signal finds its target awake, and wakes nothing.
first_waker_counts()
{
	prepare
	keep_off_cpu1
	spawn act cpu=1 fifo=1 name=sleeper kernel=nap:0
	sleeper=$!
	await_scripts 1
	await "$sleeper" S
	start trace offwaketime -K -p "$sleeper"
	spawn act cpu=1 fifo=2 touch=ready spin=0
	hog=$!
	wait_for test -e ready
	sh -c "printf first >/proc/self/comm; kill -USR1 $sleeper"
	sh -c "printf second >/proc/self/comm; kill -KILL $sleeper"
	kill "$hog"
	wait_for has_exited "$sleeper"
	stop
	expect 'one("nap"; .offwake[] | within("fixture_nap"); eq("waker"; .waker.comm; "first"))'
}

cgroup_chooses_the_sleeper()
{
	make_cgroup "${CGROUP2:-$CGROUP1}"
	prepare
	mkfifo fifo
	start trace offwaketime -K --cgroup "$cgroup"
	start wakeups wakeuptime --cgroup "$cgroup"
	spawn act name=sleeper_in join="$cgroup" touch=first read=fifo
	wait_for test -e first
	act name=waker_out await=$! write=fifo
	wait $!
	spawn act name=sleeper_out touch=second read=fifo
	wait_for test -e second
	act name=waker_in join="$cgroup" await=$! write=fifo
	wait $!
	stop
	expect '., $all.wakeups |
		eq("the waker outside"; .offwake | named("sleeper_in") | select(.state == "sleeping") |
		   .waker.comm; "waker_out"),
		none("task outside"; .offwake | named("sleeper_out", "waker_out"))'
}

check timer_wakeup_is_not_the_hogs
check loopback_wakeup_is_the_senders
check interrupted_code_is_not_in_the_wakers_stack
check waker_on_another_cpu
check first_waker_counts
check cgroup_chooses_the_sleeper
finish
