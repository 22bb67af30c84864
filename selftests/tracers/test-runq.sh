#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Waits for a CPU: histograms, and the long ones as events.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

# A stopped task waits for no CPU, so traces can start and end without a race.
# spawn_stopped STEP...: sets $subject, which does the steps when it is resumed.
spawn_stopped()
{
	spawn act name=subject stop "$@" touch=finished stop
	subject=$!
	await "$subject" T
}

resume()
{
	kill -CONT "$subject"
	wait_for test -e finished
	await "$subject" T
}

# The scheduler dates a preemption from the wakeup that causes it, and the probe
# from the switch. So these waits are long, and CPU 0 sleeps meanwhile, because
# its turn could fall between the two.
preemptions_agree_with_schedstat()
{
	prepare
	keep_off_cpu1
	spawn_stopped cpu=1 fifo=2 sleep=700 spin=600
	start trace runqlat -t "$subject"
	reader=$!
	kill -STOP "$reader"
	spawn act cpu=1 fifo=3 touch=ready repeat=30 sleep=40 spin=60
	wait_for test -e ready
	read -r _ delay0 count0 <"/proc/$subject/schedstat"
	kill -CONT "$subject"
	sleep 2
	wait_for test -e finished
	await "$subject" T
	read -r _ delay1 count1 <"/proc/$subject/schedstat"
	kill -CONT "$reader"
	stop
	expect "no_loss, at_least(\"waits\"; .runqlat.count; 5),
		eq(\"count\"; .runqlat.count; $((count1 - count0))),
		near(\"time\"; .runqlat.total_ns; $((delay1 - delay0)); 1)"
}

switches_of()
{
	awk '/ctxt_switches/ { n += $2 } END { print n }' "/proc/$1/status"
}

# Ordinary tasks, which the tick preempts. schedstat misses a preemption on the way to a stop.
two_hogs_wait_once_for_each_switch()
{
	prepare
	keep_off_cpu1
	spawn act cpu=1 spin=0
	spawn_stopped cpu=1 spin=300
	start trace runqlat -t "$subject"
	count0=$(switches_of "$subject")
	resume
	stop
	# Not sooner: a task that shows as stopped can have one more turn to come.
	count1=$(switches_of "$subject")
	expect "no_loss, at_least(\"waits\"; .runqlat.count; 5),
		near(\"count\"; .runqlat.count; $((count1 - count0)); 1)"
}

histogram_agrees_with_the_events()
{
	prepare
	spawn act cpu=1 spin=0
	spawn_stopped repeat=100 hop sleep=1 spin=1 end
	start trace runqlat -t "$subject"
	start intervals runqlat -t "$subject" --cpus 0.1
	start events runqslower -t "$subject" --events-kb 256 0
	resume
	stop
	expect '([$all.events.runq_waits[] | ended.length_ns] | sort) as $waits | ($waits | length) as $n |
		def percentile($p): $waits[($n * $p / 1000 | ceil) - 1];
		at_least("waits"; $n; 100), ($all[] | no_loss),
		(.runqlat |
		 eq("sums"; [.count, .total_ns, .max_ns]; [$n, ($waits | add), $waits[-1]]),
		 near("p50"; .p50_ns; percentile(500); 7), near("p99"; .p99_ns; percentile(990); 7),
		 near("p99.9"; .p999_ns; percentile(999); 7),
		 eq("bucket total"; sum(.buckets[].count); $n),
		 (.buckets[] as $b | eq("bucket \($b.low)"; $b.count;
			count($waits[] / 1000 | floor | select($b.low <= . and . <= $b.high))))),
		([$all.intervals.reports[].runqlat] |
		 at_least("intervals with waits"; count(.[] | select(.count > 0)); 2),
		 eq("sums of the intervals"; [sum(.[].count), sum(.[].total_ns)]; [$n, ($waits | add)]),
		 eq("CPUs"; [.[].groups[] | select(.count > 0).id] | unique[:2]; [0, 1]),
		 eq("count of the CPUs"; sum(.[].groups[].count); $n))'
}

histogram_for_each_of_200_processes()
{
	prepare
	trace runqlat -P -- act forks=200 log=log.json spin=2
	expect 'no_loss, eq("processes"; $log | length; 200), (.runqlat |
		eq("processes without one"; [$log[].tid] - [.groups[] | select(.count > 0).id]; []),
		eq("histograms"; .groups | length; 201),
		eq("their sums"; [sum(.groups[].count), sum(.groups[].total_ns)]; [.count, .total_ns]))'
}

histograms_by_thread_and_cgroup()
{
	# The tool prefers the hierarchy of the cpu controller.
	root=$(awk '$3 == "cgroup" && $4 ~ /(^|,)cpu(,|$)/ { print $2; exit }' /proc/mounts)
	make_cgroup "${root:-$CGROUP2}"
	prepare
	spawn_stopped join="$cgroup" threads=3 log=log.json sleep=10 end
	start trace runqlat -p "$subject" -L
	start processes runqlat -p "$subject" -P
	start cgroups runqlat -p "$subject" --cgroups
	resume
	stop
	expect "eq(\"threads\"; [.runqlat.groups[].id] | sort; [\$log[].tid, $subject] | unique),
		eq(\"processes\"; \$all.processes.runqlat.groups[] | [.id, .name, .count];
		   [$subject, \"subject\", .runqlat.count]),
		one(\"cgroup\"; \$all.cgroups.runqlat.groups[] | select(.name == \"$cgroup\");
			at_least(\"waits\"; .count; 3))"
}

histogram_by_pid_namespace()
{
	prepare
	trace runqlat --pidnss -- unshare -p -f sh -c 'act sleep=10; readlink /proc/self/ns/pid >inner'
	inner=$(tr -cd 0-9 <inner) outer=$(readlink /proc/self/ns/pid | tr -cd 0-9)
	expect "eq(\"namespaces\"; [.runqlat.groups[].id] | sort; [$inner, $outer] | sort)"
}

long_wait_names_who_had_the_cpu()
{
	prepare
	keep_off_cpu1
	mkfifo one two
	start trace runqslower --comm victim 100000
	spawn act cpu=1 fifo=1 name=victim log=log.json read=one kernel=spin:0
	victim=$!
	await "$victim" S
	spawn act cpu=1 fifo=2 name=second log=log.json read=two kernel=spin:150
	await $! S
	# Both readers become runnable, and this one has the CPU first.
	act cpu=1 fifo=3 name=first log=log.json kernel=spin:0 write=one write=two kernel=spin:50
	wait "$victim"
	stop
	expect 'def spun($comm): last($log | script($comm)).kernel[0];
		one("event"; .runq_waits[] | ended | select(.state == "sleeping");
			eq("the wait"; [.cpu, .clipped, .migrated, .idle_ns]; [1, false, false, 0]),
			between("start"; .start_ns; first($log | script("first")).kernel[0].end_ns;
				spun("first").begin_ns),
			between("end"; .start_ns + .length_ns; spun("second").end_ns;
				spun("victim").begin_ns),
			at_least("first"; .ran | named("first").ran_ns; 50 | ms),
			at_least("second"; .ran | named("second").ran_ns; 150 | ms),
			eq("order"; [.ran[].ran_ns]; [.ran[].ran_ns] | sort | reverse),
			near("time of all"; sum(.ran[].ran_ns); .length_ns; 1),
			holds("the last of them"; .prev.tid as $tid | any(.ran[]; .tid == $tid)))'
}

# The child is born on the CPU that its parent goes on using.
# The parent then sleeps, so that the wait ends before the trace does.
new_task_waits_from_its_birth()
{
	prepare
	keep_off_cpu1
	trace runqslower 50000 -- act cpu=1 fifo=1 exec \
		sh -c 'true & exec act name=parent spin=100 sleep=10'
	expect 'one("event"; .runq_waits | named("sh") | ended;
		at_least("length"; .length_ns; 100 | ms), at_least("its parent"; .ran[0].ran_ns; 100 | ms))'
}

moved_task_is_marked()
{
	prepare
	keep_off_cpu1
	spawn act cpu=1 fifo=1 name=victim stop stop
	victim=$!
	await "$victim" T
	start trace runqslower --comm victim 50000
	spawn act cpu=1 fifo=2 name=hog signal="$victim" spin=0
	await "$victim" R
	sleep 0.1
	taskset -p 1 "$victim" >/dev/null
	await "$victim" T
	stop
	expect 'one("event"; .runq_waits[] | ended;
		eq("the wait"; [.cpu, .migrated, .ran[0].comm]; [1, true, "hog"]))'
}

# The kernel keeps 5% of the CPU from real-time tasks.
starving_task_is_shown_before_it_runs()
{
	prepare
	keep_off_cpu1
	spawn act cpu=1 fifo=1 name=victim touch=waiting pause
	victim=$!
	wait_for test -e waiting
	await "$victim" S
	start trace runqslower -t "$victim"
	spawn act cpu=1 fifo=2 name=hog touch=ready spin=0
	wait_for test -e ready
	kill -USR1 "$victim"
	wait_for grep -q victim trace.json
	stop
	expect '.window.end_ns as $now | each("event"; .runq_waits[]; eq("ongoing"; .ongoing; true)),
		one("last event"; .reports[-1].runq_waits[];
			eq("end"; .start_ns + .length_ns; $now),
			eq("who has the CPU"; .ran[0].comm; "hog"),
			between("its time"; .ran[0].ran_ns; 0.94 * .length_ns; .length_ns))'
}

overrun_is_counted()
{
	prepare
	spawn_stopped repeat=200 sleep=1 end
	start histogram runqlat -t "$subject"
	start trace runqslower -t "$subject" --events-kb 1 0
	reader=$!
	kill -STOP "$reader"
	await "$reader" T
	resume
	kill -CONT "$reader"
	stop
	assert_grep 'raise --events-kb' trace.err
	expect 'sum(.reports[].losses["runqslower.lost_events"] // 0) as $lost |
		at_least("lost"; $lost; 1), at_least("shown"; .runq_waits | length; 1),
		eq("shown and lost"; count(.runq_waits[] | ended) + $lost; $all.histogram.runqlat.count)'
}

check preemptions_agree_with_schedstat
check two_hogs_wait_once_for_each_switch
check histogram_agrees_with_the_events
check histogram_for_each_of_200_processes
check histograms_by_thread_and_cgroup
check histogram_by_pid_namespace
check long_wait_names_who_had_the_cpu
check new_task_waits_from_its_birth
check moved_task_is_marked
check starving_task_is_shown_before_it_runs
check overrun_is_counted
finish
