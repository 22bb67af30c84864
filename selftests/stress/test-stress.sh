#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Rough treatment. This is the short form; "make stress" sets STRESS=full.
# programs: unshare
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/sane.sh"

if [ "${STRESS-}" = full ]; then
	loads=500 rounds=40 processes=20000 half_soak_s=900
else
	loads=3 rounds=1 processes=100 half_soak_s=2
fi
tracing=/sys/kernel/debug/tracing
reports='offcpu offwake runqlat runqslower longrun mutex blocked stalls stats'

# pick WORD...: one of them, by a seeded sequence, in $picked.
seed=${SEED:-1}
pick()
{
	seed=$(((seed * 1103515245 + 12345) % 2147483648))
	shift $((seed / 65536 % $#))
	picked=$1
}

# The load's seven processes are nice, which leaves the test over half of a CPU.
load_the_machine()
{
	spawn sh -ec 'renice -n 10 -p $$ >/dev/null
		exec stress-ng -q --temp-path . --switch 1 --pipe 1 --fork 1 --futex 1'
	load=$!
	spawn act threads=2 repeat=0 sleep=2 spin=0.2
	threads=$!
}

end_the_load()
{
	kill "$load" || fail "stress-ng ended early"
	kill "$threads" || fail "act ended early"
	wait "$load" "$threads" || true
}

# With KASAN the reader is hardly ever idle, so it is as nice as the load.
start_reader()
{
	files=$(for report in $reports; do echo "$PROC/$report $DEBUGFS/$report"; done)
	# shellcheck disable=SC2086
	spawn sh -c 'renice -n 10 -p $$; while sleep 0.2; do cat "$@"; done' - $files >/dev/null 2>&1
}

kill_a_tool()
{
	pick offcputime offwaketime runqlat 'runqslower 0' 'longrun -t 1 -i 1' klockstat \
		why 'why --since 1s' timeline
	# shellcheck disable=SC2086
	schedprobe $picked >/dev/null 2>&1 &
	pick 0 0.01 0.03 0.1 0.2 0.4 0.8
	sleep "$picked"
	kill -KILL $! 2>/dev/null || true
	wait $! 2>/dev/null || true
}

reloads()
{
	start_witness
	load_the_machine
	start_reader
	for _ in $(seq "$loads"); do
		pick '' '' tracers=all 'tracers=all legacy=1' longrun_timer=1 \
			'max_tasks=8 max_rows=8 max_stacks=8 runqslower_us=0'
		# shellcheck disable=SC2086
		load_module $picked
		# These stay open, and half read, across the unloading.
		exec 3<"$PROC/offwake" 4<>"$PROC/tracers"
		read -r _ <&3
		kill_a_tool
		wait_for -t 300 rmmod schedprobe 2>/dev/null
		! read -r _ <&4 2>/dev/null || fail "a control outlived the module"
		exec 3<&- 4<&-
	done
	end_the_load
	prepare tracers=offcpu
	assert_sane
}

set_one()
{
	pick tracers=all tracers=offcpu,offwake,runqlat,longrun max_tasks=16 max_tasks=32768 \
		max_rows=32 max_rows=0 max_stacks=16 max_stacks=16384 events_kb=1 runqslower_us=0 \
		runqlat_by=tid runqlat_by=cgroup longrun_us=200 longrun_interval_us=1000 \
		mutex_depth=8 mutex_by_lock=1 reset=1
	echo "${picked#*=}" >"$PROC/${picked%=*}"
}

toggle_cpu1()
{
	echo 0 >/sys/devices/system/cpu/cpu1/online
	set_one
	echo 1 >/sys/devices/system/cpu/cpu1/online
}

use_a_module()
{
	act threads=3 kernel=lock:a,spin:2,sleep:1,unlock:a,stacks:20
	rmmod schedprobe_fixture
	load_fixture
}

# ftrace's return probes and graph tracer, on the functions that we probe.
probe_the_same()
{
	echo 'r:woke try_to_wake_up' >>"$tracing"/kprobe_events
	echo 'p:unlocks mutex_unlock' >>"$tracing"/kprobe_events
	echo function_graph >"$tracing"/current_tracer
	echo 1 | tee "$tracing"/events/kprobes/enable >"$tracing"/events/sched/sched_switch/enable
	set_one
	kill_a_tool
	stop_probing
}

stop_probing()
{
	echo 0 >"$tracing"/events/enable
	echo nop >"$tracing"/current_tracer
	echo >"$tracing"/kprobe_events
}

run_peers()
{
	perf record -q -a -g -e sched:sched_switch -e sched:sched_waking -o /dev/null -- sleep 2
	[ -e /sys/kernel/btf/vmlinux ] || return 0
	runqlat 2 1 >peer
	assert_grep usecs peer
}

upheaval()
{
	defer 'echo 1 >/sys/devices/system/cpu/cpu1/online'
	defer "stop_probing; echo >$tracing/set_ftrace_filter"
	# Before the load, since the kernel looks up the name of every function for each word.
	echo 'mutex_lock* mutex_unlock try_to_wake_up schedule' >"$tracing"/set_ftrace_filter
	start_witness
	prepare tracers=all
	echo check >/sys/module/schedprobe/parameters/unwind_cache
	load_the_machine
	start_reader
	spawn schedprobe offwaketime >/dev/null 2>&1
	for _ in $(seq "$rounds"); do
		set_one
		toggle_cpu1
		use_a_module
		probe_the_same
	done
	[ "${STRESS-}" != full ] || run_peers
	assert_eq "$(counter unwind.mismatched)" 0 "wrong stacks"
	echo 32768 >"$PROC/max_tasks"
	echo 16384 >"$PROC/max_stacks"
	echo 0 >"$PROC/max_rows"
	end_the_load
	assert_sane
}

reused_pids()
{
	limit=/proc/sys/kernel/pid_max
	defer "echo $(cat "$limit") >$limit"
	start_witness
	prepare tracers=offcpu,offwake,runqlat,longrun
	baseline=$(counter tasks.used)
	echo 340 >"$limit"
	act forks=2 series=$((processes / 2)) name=short sleep=0.1
	wait_for counter_is tasks.used -le $((baseline + 20))
	cat "$PROC/offcpu" >report
	assert_eq "$(counter tasks.lost_events) $(counter offcpu.lost_ns)" '0 0' losses
	# On a preemptible kernel the long form fills the table, so that some rows merge early.
	assert_eq "$(awk '$3 == "act" && $4 ~ /exited|merged/ { sub("count=", "", $6); n = $6 }
			  /new task/ { new += n } /^$/ { n = 0 } END { print new }' report)" \
		$((processes + 2)) "first waits"
	assert_sane
}

# On one CPU, or the tool's turn can fall between the kernel's reading of the clock and ours.
exec_from_a_thread()
{
	keep_off_cpu1
	start_witness
	prepare tracers=offcpu
	trace offcputime -K -- act threads=1 name=before sleep=20 exec \
		act fifo=1 name=after log=log.json repeat=5 sleep=200
	expect 'no_loss, slept_as_logged("sleeps"; .offcpu | named("after") | in_nanosleep; $log[]),
		one("wait after"; .offcpu | named("after") | in_nanosleep;
			eq("ids"; [.tid, .pid]; [$log[0].tid, $log[0].tid])),
		one("wait before"; .offcpu | named("before") | in_nanosleep;
			holds("it has its own id"; .tid != .pid))'
	assert_sane
}

vmalloc_kb()
{
	awk '/schedprobe/ { n += $2 } END { print int(n / 1024) }' /proc/vmallocinfo
}

# KASAN holds back freed objects, by tens of MiB, until their cache is shrunk.
slab_kb()
{
	for shrink in /sys/kernel/slab/*/shrink; do
		[ ! -e "$shrink" ] || echo 1 >"$shrink"
	done
	awk '$1 == "SUnreclaim:" { print $2 }' /proc/meminfo
}

memory()
{
	echo "$(counter memory.bytes) $(vmalloc_kb)"
}

has_memory()
{
	[ "$(memory)" = "$1" ]
}

# churn SECONDS: at their end, still under load, the module has not grown.
churn()
{
	load_the_machine
	end=$(($(now_ms) + $1 * 1000))
	while [ "$(now_ms)" -lt "$end" ]; do
		act series=10 kernel=stacks:20
		for report in $reports; do
			cat "$PROC/$report" >/dev/null
		done
	done
	# The worker can have a buffer for a moment. A leak would stay.
	wait_for has_memory "$before"
	assert_range "$(counter tasks.used)" 1 1000 "task records"
	end_the_load
}

soak()
{
	start_witness
	prepare tracers=all
	before=$(memory)
	churn "$half_soak_s"
	# The kernel's own caches take minutes to fill.
	if [ "${STRESS-}" = full ]; then
		halfway=$(slab_kb)
		churn "$half_soak_s"
		last=$(slab_kb)
		note "slab: $halfway KiB halfway, $last KiB at the end"
		assert_range "$last" 0 $((halfway * 11 / 10)) "KiB of slab"
	fi
	assert_eq "$(counter tasks.lost_events) $(counter unwind.mismatched)" '0 0' faults
	assert_sane
}

# Both nobody's root and the real one, in a user namespace, have no powers here.
user_namespaces_get_nothing()
{
	needs "user namespaces" unshare -r true
	load_module
	for file in "$PROC"/* "$DEBUGFS"/*; do
		echo "! (exec 3<$file) && ! (exec 3>>$file) || exit 1"
	done >/tmp/try-all
	defer 'rm /tmp/try-all'
	unshare -r sh /tmp/try-all 2>/dev/null || fail "root's namespace opened a file"
	nsenter -S 65534 -G 65534 sh /tmp/try-all 2>/dev/null || fail "nobody opened a file"
	! sh /tmp/try-all 2>/dev/null || fail "the real root is refused too"
}

check reloads
check upheaval
check reused_pids
check exec_from_a_thread
check soak
check user_namespaces_get_nothing
finish
