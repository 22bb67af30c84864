#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Long runs and their samples, against spins that the fixture times.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

RUNS='def end_ns: .start_ns + .length_ns;
	def covering($spin): .runs[] | ended | select(.start_ns <= $spin.begin_ns and $spin.end_ns <= end_ns);
	def during($spin): .start_ns as $start | .samples[] |
		select($start + .offset_ns | $spin.begin_ns < . and . < $spin.end_ns);'

is_rt()
{
	uname -v | grep -q PREEMPT_RT
}

# spin_on_each_cpu INTERVAL_MS FLAG...
spin_on_each_cpu()
{
	prepare
	interval=$1
	shift
	start trace longrun -K -b 512 -i "$interval" --comm spinner "$@"
	# A timer misses the periods in which another emulated CPU has its turn.
	reader=$!
	kill -STOP "$reader"
	act fifo=90 cpu=0 name=spinner \
		repeat="$(nproc)" sleep=20 log=log.json kernel=spin:300 sleep=20 hop
	kill -CONT "$reader"
	stop
	expect "$RUNS $interval as \$interval |"' no_loss, eq("CPUs"; [.runs[].cpu] | unique; [range(.host.cpus)]),
		(($log | script("spinner")) as $step | $step.kernel[0] as $spin |
		 one("run"; covering($spin);
			eq("task"; [.comm, .tid, .kthread, .sampled, .clipped];
			   ["spinner", $step.tid, false, true, false]),
			between("samples"; .samples_taken; (300 - 2 * tick / 1e6) / $interval - 1;
				.length_ns / ($interval | ms) + 2),
			eq("order"; [.samples[].offset_ns]; [.samples[].offset_ns] | unique),
			at_least("kernel mode"; .kernel_ns; .length_ns - tick - ($interval | ms)),
			at_least("samples that start in the spin";
				 count(during($spin) | select(.kernel_stack[0] == "fixture_spin"));
				 0.9 * count(during($spin))),
			each("sample"; during($spin);
				holds("it has the callers"; calls("fixture_run") and (.user_mode | not)))))'
}

run_has_its_length()
{
	prepare
	trace longrun -K -t 150 -- act fifo=90 cpu=1 name=spinner log=log.json \
		kernel=sleep:20,spin:200,sleep:20,spin:10,sleep:20
	expect "$RUNS"'($log | script("spinner").kernel) as $steps |
		one("run"; covering($steps[1]);
			between("start"; .start_ns; $steps[0].end_ns - (4 | ms); $steps[1].begin_ns),
			between("end"; end_ns; $steps[1].end_ns; $steps[2].begin_ns + (5 | ms))),
		each("run"; .runs[]; at_least("length"; .length_ns; 150 | ms))'
}

# start_hog: a FIFO task, $hog, that spins on CPU 1 until it is killed.
start_hog()
{
	keep_off_cpu1
	spawn act cpu=1 fifo=99 name=hog touch=ready spin=0
	hog=$!
	wait_for test -e ready
}

task_that_never_yields()
{
	prepare
	start_hog
	start trace longrun -K --comm hog
	wait_for grep -q '"ongoing":true' trace.json
	# Under PREEMPT_RT the hog stalls RCU. That may delay the exit, but no report.
	kill $!
	wait_for grep -q '"final":true' trace.json
	kill -KILL "$hog"
	wait $!
	expect '.reports[0].window.start_ns as $start |
		each("run"; .runs[] | select(.ongoing);
			eq("task"; [.comm, .cpu]; ["hog", 1]), at_least("start"; .start_ns; $start),
			at_least("samples"; .samples | length; 1),
			at_least("user mode"; .user_ns; .length_ns - 10 * tick))'
}

# The hog's record, up to its samples, from the instance that is open as 3.
drain_hog()
{
	echo drain ongoing >&3
	cat <&3 >snapshot
	od -An -v -tx1 snapshot | tr -d '\n' | grep -oE " 68 6f 67 00( ..){84}"
}

# KASAN sees it if the last drain looks at the task. The trace stops well before
# the hog has had the 950 ms after which the kernel would end its run.
stopped_run_outlives_its_task()
{
	prepare
	keep_off_cpu1
	# So would the lockup detector's thread, every 4 s.
	watchdog=/proc/sys/kernel/watchdog
	if [ -e "$watchdog" ]; then
		defer "echo $(cat "$watchdog") >$watchdog"
		echo 0 >"$watchdog"
	fi
	spawn act cpu=1 fifo=99 name=hog stop spin=0
	hog=$!
	await "$hog" T
	# With KASAN, starting a program beside the hog would take too long.
	spawn act stop signal="$hog" sleep=150
	await $! T
	exec 3<>"$PROC/instance"
	for command in 'hello 5' tracers=longrun comm=hog start; do
		echo "$command" >&3
	done
	kill -CONT $!
	wait $!
	echo stop >&3
	drain_hog >running
	kill -KILL "$hog"
	wait "$hog" || true
	sleep 1
	assert_eq "$(drain_hog)" "$(cat running)" "the run after its task has gone"
}

interrupts_off_is_a_gap()
{
	prepare
	trace longrun -K "$@" -- act fifo=90 cpu=1 name=spinner log=log.json \
		kernel=sleep:20,spin:100,irqoff:200,spin:100,sleep:20
	expect "$RUNS"'($log | script("spinner").kernel[2]) as $off |
		one("run"; covering($off);
			between("gaps"; .gap_ns; 189 | ms; (200 | ms) + 2 * tick),
			(.start_ns as $start |
			 first(.samples[] | select($start + .offset_ns > $off.begin_ns + (200 | ms))) // {} |
			 at_least("gap before the next sample"; .gap_ns; 189 | ms)))'
}

# The kernel skips the probe of a tick that comes inside another kprobe's handler.
missed_ticks_are_no_gap()
{
	# A gap reads up to a tick short, or two where the clock stops with the ticks.
	kernel_at_least 4 10 && least=45 || least=41
	prepare tracers=mutex
	trace longrun -K -t 20 -- act fifo=90 cpu=1 name=spinner log=log.json \
		kernel=sleep:20,pairs:100000,irqoff:50,pairs:100000,sleep:20
	# The other CPU's turn can make the step longer than it was asked to be.
	expect '($log | script("spinner").kernel[2]) as $off |
		between("gaps"; sum(.runs[] | ended | .gap_ns); '"$least"' | ms;
			$off.end_ns - $off.begin_ns + (5 | ms))'
}

few_samples_cover_the_whole_run()
{
	prepare
	trace longrun -K -b 8 -i 4 -- act fifo=90 cpu=1 name=spinner log=log.json \
		kernel=sleep:20,spin:600,sleep:20
	expect "$RUNS"'one("run"; covering($log | script("spinner").kernel[1]);
		between("kept"; .samples | length; 4; 8), at_least("taken"; .samples_taken; 148),
		between("first"; .samples[0].offset_ns; 0; 2 * tick),
		between("last"; .samples[-1].offset_ns; .length_ns - 2 * tick; .length_ns))'
}

modes_and_starvation()
{
	prepare
	keep_off_cpu1
	start trace longrun -K
	act cpu=1 fifo=90 name=alone log=log.json kernel=sleep:20 spin=200 kernel=spin:200
	spawn act cpu=1 touch=ready spin=0
	wait_for test -e ready
	act cpu=1 fifo=90 name=bully log=log.json kernel=sleep:20,spin:200
	stop
	# The kernel can end a run in user mode, to let a task that it starves have a turn.
	expect "$RUNS"'last($log | script("alone")).kernel[0] as $spin |
		one("run"; covering($spin); ([$spin.begin_ns - .start_ns, (200 | ms)] | min) as $user |
			between("user mode"; .user_ns; $user - (12 | ms); $user + (12 | ms)),
			eq("both modes"; .user_ns + .kernel_ns; .length_ns),
			between("samples in user mode"; count(.samples[] | select(.user_mode));
				$user / (10 | ms) - 2; $user / (10 | ms) + 2),
			(.start_ns as $start | each("sample"; .samples[];
				select($start + .offset_ns > $spin.begin_ns) | eq("mode"; .user_mode; false)))),
		one("run"; covering($log | script("bully").kernel[1]);
			between("starved"; .starved_ns; .length_ns - 2 * tick; .length_ns))'
}

# A kernel thread may wake up on the CPU at any time, so a second trace says who waited.
lone_task_starves_nobody()
{
	prepare
	keep_off_cpu1
	start waits runqslower 1000
	trace longrun -K -t 30 --comm alone -- act cpu=1 fifo=90 name=alone repeat=10 \
		kernel=sleep:20,spin:40,sleep:20
	stop
	expect "$RUNS"'def waited_in($run): $all.waits.runq_waits[] | select(.cpu == 1 or .migrated) |
			([end_ns, ($run | end_ns)] | min) - ([.start_ns, $run.start_ns] | max) | select(. > 0);
		eq("sampled runs"; count(.runs[] | ended | select(any(.samples[]; calls("fixture_spin"))));
		   10),
		each("run"; .runs[] | ended; . as $run |
			between("starved"; .starved_ns; 0; sum(waited_in($run) + tick) + tick / 2))'
}

kernel_threads_and_bound_tasks()
{
	prepare
	start kthreads longrun -K -k
	start bound longrun -K -p
	act name=free kernel=spin:150,sleep:10 cpu=1 kernel=sleep:10 name=bound \
		kernel=sleep:10,spin:150 kernel=kthread,spin:150
	stop
	expect 'def ours: [.runs[] | select(any(.samples[]; calls("fixture_spin"))).comm] | unique;
		eq("-k"; $all.kthreads | ours; ["fixture"]),
		each("run"; $all.kthreads.runs[]; eq("kthread"; .kthread; true)),
		eq("-p"; $all.bound | ours; ["bound", "fixture"])'
}

timer_interrupts_on_cpu1()
{
	awk '$1 == "LOC:" || $NF == "arch_timer" { print $3 }' /proc/interrupts
}

timer_stops_on_an_idle_cpu()
{
	# A periodic tick would run the timer, and the count would say nothing of it.
	wait_for -t 10 grep -q 'hres_active *: 1' /proc/timer_list
	prepare
	keep_off_cpu1
	start trace longrun -K -i 0.5
	act cpu=1 spin=200
	began=$(now_ms) before=$(timer_interrupts_on_cpu1)
	sleep 0.5
	count=$(($(timer_interrupts_on_cpu1) - before)) length=$(($(now_ms) - began))
	stop
	# A timer that went on would give two each millisecond. Under PREEMPT_RT a
	# tick can wake a thread, which starts the timer for one more.
	is_rt && most=$((length * 3 / 4)) || most=$((length / 4))
	assert_range "$count" 0 "$most" "timer interrupts in $length ms"
}

overrun_is_counted()
{
	prepare
	start roomy longrun -K -t 5 -b 0 --comm spinner
	start trace longrun -K -t 5 -b 0 --comm spinner --events-kb 1
	reader=$!
	kill -STOP "$reader"
	await "$reader" T
	act cpu=1 name=spinner repeat=40 kernel=spin:5,sleep:1
	kill -CONT "$reader"
	stop
	assert_grep 'raise --events-kb' trace.err
	expect 'sum(.reports[].losses["longrun.lost_events"] // 0) as $lost |
		at_least("runs"; count($all.roomy.runs[] | ended); 40), at_least("lost"; $lost; 1),
		eq("shown and lost"; count(.runs[] | ended) + $lost; count($all.roomy.runs[] | ended))'
}

check spin_by_tick spin_on_each_cpu 10
check spin_by_timer spin_on_each_cpu 10 --timer
# With KASAN, taking a sample takes longer than 0.9 ms.
check spin_faster_than_the_tick spin_on_each_cpu "$(has_config KASAN && echo 3 || echo 0.9)"
check run_has_its_length
check task_that_never_yields
check stopped_run_outlives_its_task
check gap_by_tick interrupts_off_is_a_gap
check gap_by_timer interrupts_off_is_a_gap --timer
check missed_ticks_are_no_gap
check few_samples_cover_the_whole_run
check modes_and_starvation
check lone_task_starves_nobody
check kernel_threads_and_bound_tasks
check timer_stops_on_an_idle_cpu
check overrun_is_counted
finish
