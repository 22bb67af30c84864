#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Mutex waits, holds and holders, against the times that the fixture takes.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

# A hold lies between the end of its lock step and the start of its unlock step
# at least, and spans both steps at most.
LOCKS='def caller: .kernel_stack[0] // "" | function;
	def by($function): .[] | select(caller == $function);
	def held($what; rows; $lock; $unlock):
		eq("\($what): holds"; sum(rows.hold.count); 1),
		between("\($what): hold"; sum(rows.hold.total_ns);
			$unlock.begin_ns - $lock.end_ns; $unlock.end_ns - $lock.begin_ns);
	def waited($what; ns; $step): ($step.kernel[0] | .end_ns - .begin_ns) as $most |
		between("\($what): wait"; ns; $most - $step.cpu_ns; $most);'

# $a is how mutex a is named. Without its symbol, that is the id that its callers have.
if names_locks; then
	LOCKS=$LOCKS' "fixture_mutex_a" as $a |'
else
	LOCKS=$LOCKS' (first((.holders, .open_locks, .mutex) | by("fixture_lock_a").lock |
		select(startswith("mutex#"))) // "none") as $a |'
fi

# hold LOCK: sets $holder, which sleeps with the lock until it is released.
hold()
{
	spawn act fifo=1 name=holder log=log.json "kernel=lock:$1,nap:0,unlock:$1"
	holder=$!
	await_scripts 1
	await "$holder" S
}

# contend NUMBER STEP: sets $waiter, which is the NUMBERth script, named by the verb.
contend()
{
	spawn act fifo=1 "name=${2%:*}" log=log.json "kernel=$2"
	waiter=$!
	await_scripts "$1"
	await "$waiter" SD
}

long_wait_and_its_holder()
{
	prepare
	start trace klockstat
	hold a
	contend 2 lock:a
	sleep 3
	release "$holder"
	wait "$waiter"
	stop
	expect "$LOCKS"'($log | script("lock")) as $step | ($log | script("holder")) as $holder | no_loss,
		one("wait"; .mutex | named("lock") | select(.lock == $a);
			eq("row"; [caller, .tid, .wait.count, .interrupted];
			   ["fixture_lock_a", $step.tid, 1, 0]),
			waited("a"; .wait.total_ns; $step), at_least("3 s"; .wait.max_ns; 3000 | ms)),
		held("a"; .mutex | named("holder") | select(caller == "fixture_lock_a");
		     $holder.kernel[0]; $holder.kernel[2]),
		one("holder"; .holders[] | select(.lock == $a);
			eq("holder"; [.tid, caller, .count]; [$holder.tid, "fixture_lock_a", 1]),
			between("its waiters"; .waited_ns; 3000 | ms; $step.wall_ns),
			between("blocked"; .blocked_ns; 3000 | ms; .waited_ns))'
}

unlocks_are_matched_by_address()
{
	prepare
	trace klockstat -- act log=log.json \
		kernel=lock:a,sleep:10,lock:b,sleep:10,unlock:a,sleep:100,unlock:b \
		kernel=lock:h,sleep:50,trylock:b,unlock:b,sleep:50,unlock:h
	expect "$LOCKS"'no_loss, ($log[0].kernel as $steps |
			held("a"; .mutex | by("fixture_lock_a"); $steps[0]; $steps[4]),
			held("b"; .mutex | by("fixture_lock_b"); $steps[2]; $steps[6])),
		($log[1].kernel as $steps |
			held("around a trylock"; .mutex | by("fixture_lock_h"); $steps[0]; $steps[5]),
			held("the trylock"; .mutex | by("fixture_trylock"); $steps[2]; $steps[3]))'
}

every_way_to_lock_counts()
{
	prepare
	trace klockstat -s 3 -- act log=log.json kernel=trylock:a,sleep:5,unlock:a \
		kernel=interruptible:a,sleep:5,unlock:a kernel=killable:a,sleep:5,unlock:a \
		kernel=io:a,sleep:5,unlock:a kernel=lock:b,trylock:b,trylock:b,unlock:b
	expect "$LOCKS"'no_loss,
		(($log[:4][] | select(.kernel[0].result == 0)) as $step |
		 ("fixture_" + $step.step[7:] | split(":")[0]) as $function |
		 held($function; .mutex | by($function); $step.kernel[0]; $step.kernel[2]),
		 one("row"; .mutex | by($function);
			eq("waits"; [.wait.count, .wait.total_ns]; [1, 0]),
			eq("frames"; [.kernel_stack[:2][] | function]; [$function, "fixture_run"]),
			eq("depth"; .kernel_stack - ["[truncated]"] | length; 3))),
		held("around failed trylocks"; .mutex | by("fixture_lock_b");
		     $log[4].kernel[0]; $log[4].kernel[3])'
}

# every_way_to_wait_counts [FLAG]
every_way_to_wait_counts()
{
	prepare
	start trace klockstat "$@"
	hold h
	ways='lock interruptible killable' scripts=1 waiters=
	act log=io kernel=io:a
	! grep -q '"result":0' io || ways="$ways io"
	for way in $ways; do
		contend $((scripts += 1)) "$way:h"
		waiters="$waiters $waiter"
	done
	release "$holder"
	# shellcheck disable=SC2086
	wait $waiters
	stop
	expect "$LOCKS ($# > 0) as \$contended |"' no_loss,
		(($log[] | select(.comm != "holder")) as $step |
		 [.mutex | named($step.comm) | select(caller | startswith("fixture_"))] |
		 eq("counts"; [sum(.[].wait.count), sum(.[].hold.count)];
		    [1, if $contended then 0 else 1 end]),
		 one("wait of \($step.comm)"; .[] | select(.wait.count > 0);
			eq("caller"; caller | rtrimstr("_h"); "fixture_" + $step.comm),
			holds("the lock has an id"; .lock | test("^mutex#[0-9a-f]{1,12}$")),
			waited($step.comm; .wait.total_ns; $step))),
		eq("ids"; [.mutex[] | select(caller | startswith("fixture_")).lock] - [""] |
		   unique | length; 1),
		if $contended then none("uncontended lock"; .mutex | named("holder") |
					select(caller == "fixture_lock_h")) else empty end'
}

signal_ends_a_wait()
{
	prepare
	start trace klockstat
	hold a
	contend 2 interruptible:a
	sleep 0.1
	release "$waiter"
	contend 2 killable:a
	kill -KILL "$waiter"
	wait_for has_exited "$waiter"
	release "$holder"
	stop
	expect "$LOCKS"'no_loss,
		one("wait"; .mutex | by("fixture_interruptible");
			waited("a"; .wait.total_ns; $log | script("interruptible"))),
		(("fixture_interruptible", "fixture_killable") as $function |
		 eq($function; .mutex | by($function) | [.wait.count, .interrupted, .hold.count];
		    [1, 1, 0])),
		none("open lock"; .open_locks[] | select(.lock == $a))'
}

still_held_and_awaited()
{
	prepare
	start trace klockstat
	hold a
	contend 2 lock:a
	stop
	release "$holder"
	wait "$waiter"
	expect "$LOCKS"'.window.end_ns as $now | [.open_locks[] | select(.lock == $a)] |
		eq("open"; map([.kind, .comm, .activity, .clipped, caller]) | sort;
		   [["awaited", "lock", "blocked", false, "fixture_lock_a"],
		    ["held", "holder", "blocked", false, "fixture_lock_a"]]),
		(.[] | .comm as $comm | ($log | script($comm)) as $step |
		 ($now - $step.kernel[0].begin_ns) as $most |
		 between(.kind; .length_ns; $most - $step.cpu_ns; $most))'
}

held_before_the_trace()
{
	prepare
	hold a
	start trace klockstat
	start open klockstat
	open=$!
	contend 2 lock:a
	stop "$open"
	release "$holder"
	wait "$waiter"
	stop
	expect "$LOCKS"'none("hold"; .mutex | named("holder") | select(caller | test("fixture|^$"))),
		(.window.length_ns as $window |
		 each("row"; .mutex[]; between("hold"; .hold.max_ns; 0; $window))),
		waited("a"; sum(.mutex | by("fixture_lock_a").wait.total_ns); $log | script("lock")),
		eq("holder"; .holders[] | select(.lock == $a) | [.comm, .kernel_stack];
		   ["holder", ["[unknown]"]]),
		($all.open | .window.length_ns as $window |
		 one("holder"; .open_locks | named("holder");
			eq("open"; [.kind, .clipped]; ["held", true]),
			between("length"; .length_ns; 1; $window)))'
}

two_hundred_waiters()
{
	prepare
	start trace klockstat
	hold a
	spawn act forks=2 threads=100 name=waiter kernel=killable:a
	waiter=$!
	await_scripts 201
	wait_for waiters_sleep 200
	release "$holder"
	wait "$waiter"
	stop
	expect "$LOCKS"'no_loss, ([.mutex | by("fixture_killable")] |
		eq("waits, holds, threads"; [sum(.[] | select(.lock == $a).wait.count),
			sum(.[].hold.count), (map(.tid) | unique | length)]; [200, 200, 200]))'
}

waiters_sleep()
{
	[ "$(cat /proc/[0-9]*/task/*/stat 2>/dev/null | grep -c '(waiter) D ')" = "$1" ]
}

counts_are_exact_on_every_cpu()
{
	prepare
	trace klockstat -- sh -c 'for cpu in $(seq 0 $(($(nproc) - 1))); do
		act cpu=$cpu kernel=pairs:5000 &
	done; wait'
	expect "$LOCKS"'no_loss, (5000 * .host.cpus) as $n | [.mutex | by("fixture_pairs")] |
		eq("waits and holds"; [sum(.[].wait.count), sum(.[].hold.count)]; [$n, $n])'
}

holder_runs_and_is_preempted()
{
	prepare
	keep_off_cpu1
	start trace klockstat
	spawn act cpu=1 name=holder kernel=lock:a,busy:0,unlock:a
	holder=$!
	wait_for sh -c 'act log=/dev/stdout kernel=trylock:a | grep -q "result.:-"'
	spawn act name=waiter log=log.json kernel=lock:a
	waiter=$!
	await_scripts 2
	act cpu=1 fifo=1 name=hog log=log.json sleep=200 spin=200 sleep=200
	release "$holder"
	wait "$waiter"
	stop
	expect "$LOCKS"'one("holder"; .holders | named("holder") | select(.lock == $a);
		at_least("running"; .running_ns; 350 | ms),
		at_least("runnable"; .runnable_ns; 0.999 * ($log | steps("spin").wall_ns)),
		near("all three"; .running_ns + .runnable_ns + .blocked_ns; .waited_ns; 0.1),
		between("its waiter"; .waited_ns; 600 | ms; $log | script("waiter").wall_ns))'
}

# It has the lock again before the waiter runs: on old kernels, by the fast path.
holder_barges_past_a_sleeper()
{
	prepare
	start trace klockstat
	spawn act cpu=1 fifo=2 name=holder kernel=lock:a,nap:0,unlock:a,lock:a,sleep:500,unlock:a
	holder=$!
	await_scripts 1
	await "$holder" S
	spawn act cpu=1 fifo=1 name=waiter kernel=lock:a
	waiter=$!
	await_scripts 2
	await "$waiter" D
	release "$holder"
	wait "$waiter"
	stop
	expect "$LOCKS"'[.holders | named("holder") | select(.lock == $a)] |
		at_least("blocked"; sum(.[].blocked_ns); 500 | ms),
		between("running"; sum(.[].running_ns); 0; 3 * tick)'
}

# One trace sees the waiter go to sleep, and the other finds it asleep. Both leave out
# preemptions, which can really come in a trampoline.
other_stacks_have_no_trampolines()
{
	prepare
	start trace klockstat
	start early offwaketime -K --state D
	hold a
	contend 2 lock:a
	start late offcputime -K --state D -t "$waiter"
	release "$holder"
	wait "$waiter"
	stop
	expect 'one("wait"; $all.early.offwake | named("lock") | within("fixture_lock_a");
			holds("the stack is whole"; calls("fixture_run") and calls("vfs_write")),
			holds("the waker unlocks"; .waker | .comm == "holder" and calls("fixture_run"))),
		one("wait"; $all.late.offcpu[] | within("fixture_lock_a");
			holds("the stack is whole"; calls("fixture_run") and calls("vfs_write"))),
		none("frame"; $all.early.offwake[], $all.early.offwake[].waker, $all.late.offcpu[] |
		     .kernel_stack | select(. != ["[unknown]"])[] | select(test("trampoline|rethook|kretprobe|unknown")))'
}

check long_wait_and_its_holder
check unlocks_are_matched_by_address
check every_way_to_lock_counts
check every_way_to_wait_counts
check contended_has_waits_alone every_way_to_wait_counts --contended
check signal_ends_a_wait
check still_held_and_awaited
check held_before_the_trace
check two_hundred_waiters
check counts_are_exact_on_every_cpu
check holder_runs_and_is_preempted
check holder_barges_past_a_sleeper
check other_stacks_have_no_trampolines
finish
