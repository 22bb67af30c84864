#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The default instance: its report files, its memory, and staying on for long.
# programs: setpriv
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

REPORTS='offcpu offwake runqlat runqslower longrun mutex'

# read_reports [DIR]: copy them, and "stats", to files of the same names.
read_reports()
{
	for report in $REPORTS stats; do
		cat "${1:-$PROC}/$report" >"$report"
	done
}

# rows FILE: a report with each row on one line.
rows()
{
	awk -v RS= '{ gsub(/\n/, ";"); print }' "$1"
}

# logged_us LOG STEP: the least and the most that these steps were off the CPU.
logged_us()
{
	awk -F '"(wall|cpu)_ns":' -v step="\"step\":\"$2" 'index($0, step) { wall += $2; cpu += $3 }
		END { printf "%d %d", (wall - cpu) * 0.98 / 1000, wall * 1.001 / 1000 }' "$1"
}

# assert_sleeper NAME: "offcpu" has the sleeps of "log" under this name.
assert_sleeper()
{
	cat "$PROC/offcpu" >offcpu
	# shellcheck disable=SC2046
	assert_range "$(rows offcpu | awk -v name="$1" '$3 == name && /  sleeping .*nanosleep/ {
		us += $1 } END { print us }')" $(logged_us log sleep) "the sleeps of $1"
}

plain_insmod_gives_finished_reports()
{
	load_module
	load_fixture
	spawn act name=stuck kernel=sleep:0
	stuck=$!
	await_scripts 1
	mkfifo fifo
	spawn act cpu=1 name=victim read=fifo
	await $! S
	act cpu=1 fifo=1 name=subject write=fifo kernel=spin:120 log=log repeat=5 sleep=20
	read_reports "$DEBUGFS"

	assert_sleeper subject
	rows offcpu >lines
	assert_grep "^[0-9]+ us  stuck \($stuck\)  uninterruptible .*still waiting.*fixture_sleep\+" lines
	# What was held up comes first, and each part has its longest first.
	awk '/^[0-9]+ us / { rises += NR > 2 && $1 > last; last = $1 } END { exit rises > 1 }' lines ||
		fail "the rows are not sorted"
	# No stack starts in the tracer.
	assert_no_grep 'runq=[^;]*; +[^;]*\[schedprobe\]' lines
	rows offwake >lines
	assert_no_grep 'waker: [^;]*; +[^;]*\[schedprobe\]' lines
	assert_grep ' victim .*pipe_.*waker: subject .*pipe_write' lines
	assert_grep ' subject .*nanosleep.*waker: \[hardirq\].*hrtimer_wakeup' lines
	assert_grep '^count=[1-9][0-9]* total=.* p99=' runqlat
	rows runqslower >lines
	assert_grep '^[0-9]{6,} us  victim .*; +[0-9]{6,} us  subject ' lines
	rows longrun >lines
	assert_grep '^subject\[[0-9]+\] ran_for=[0-9]{3,}\.[0-9]+ms .*fixture_spin\+' lines
	for report in $REPORTS; do
		[ "$report" = mutex ] || assert_grep ' over [0-9.]+ s$' "$report"
		assert_no_grep 'WARNING|ffff[0-9a-f]{12}|swapper/' "$report"
	done
	assert_no_grep '^[^ ]*$|^[^ ]+ .* ' stats
}

first_screen_shows_what_was_held_up()
{
	load_module
	load_fixture
	spawn act name=daemon threads=20 pause
	sleep 1
	act name=brief kernel=sleep:100
	cat "$PROC/offcpu" >offcpu
	rows offcpu | grep -E '^[0-9]+ us ' >lines
	head -n 3 lines >first
	assert_grep ' brief .*fixture_sleep' first
	assert_no_grep 'sigsuspend|  idle  ' first
	assert_grep ' daemon .*sigsuspend' lines
}

report_of_a_tracer_that_is_off_tells_how()
{
	load_module tracers=offcpu
	load_fixture
	assert_eq "$(counter tracer.mutex)" off
	sed -n 's/^ *\(echo .*\)/\1/p' "$PROC/mutex" >advice
	sh -e advice
	assert_eq "$(cat "$PROC/tracers")" offcpu,mutex

	spawn act name=holder kernel=lock:b,sleep:30,unlock:b,lock:a,nap:0
	await_scripts 1
	await $! S
	spawn act name=waiter kernel=killable:a
	lock_a=$(lock_pattern fixture_mutex_a)
	wait_for grep -qE "$lock_a .*awaited by waiter" "$PROC/mutex"
	read_reports
	assert_grep "$lock_a .*held by holder" mutex
	assert_grep '^ +[0-9]{8,} +1 +[0-9]{8,} +[0-9]{8,}  fixture_lock_b\+' mutex
}

idle_task_is_in_no_report()
{
	prepare tracers=all runqslower_us=0 runqlat_by=tid longrun_us=1000
	start trace offwaketime -K -m 0
	sleep 0.5
	stop
	read_reports
	for report in $REPORTS; do
		assert_no_grep 'swapper|\(0\)|\[0\]|tid = 0' "$report"
	done
	expect '.window.length_ns as $window |
		each("row"; .offwake[]; between("time"; .total_ns; 0; $window),
			holds("no idle task"; .tid > 0 and (.comm + .waker.comm | contains("swapper") | not)))'
}

reports_need_no_debugfs()
{
	load_module
	unshare -m sh -ec "mount --make-rprivate /; umount -l ${DEBUGFS%/*}; test ! -e $DEBUGFS
		act fifo=1 name=sleeper log=log sleep=20
		cat $PROC/offcpu >report
		schedprobe offcputime -K -f -- act name=traced sleep=20 >folded"
	assert_grep ' sleeper ' report
	assert_grep '^traced;.*nanosleep' folded
}

only_root_reads()
{
	load_module
	# As on hosts that have opened debugfs up.
	defer "chmod $(stat -c %a "${DEBUGFS%/*}") ${DEBUGFS%/*}"
	chmod 755 "${DEBUGFS%/*}"
	for file in "$PROC/offcpu" "$PROC/instance" "$PROC/comm" "$PROC/blocked" "$DEBUGFS/offcpu" \
		    "$DEBUGFS/stats" "$DEBUGFS/blocked"; do
		assert_fails nsenter -S 65534 -G 65534 cat "$file"
		assert_grep 'Permission denied|not permitted' stderr
	done
}

# As in a container, where root passes every file's mode.
root_needs_its_capability()
{
	load_module
	for file in offcpu instance comm; do
		assert_fails env setpriv --bounding-set -sys_admin sh -c ": <>$PROC/$file"
		assert_grep 'not permitted' stderr
	done
}

names_may_hold_any_bytes()
{
	# Every wait is an event, and on a slow kernel hundreds come before the report is read.
	prepare tracers=all runqslower_us=0 runqlat_by=tid longrun_us=5000 events_kb=1024
	name=$(printf 'a\n\033[2J\\\377\t;z')
	start trace offcputime -K --comm 'a\x0a\x1b[2J\x5c\xff\x09;z'
	spawn act "name=$name" threads=1 kernel=sleep:5,spin:10,sleep:5,lock:a,nap:0
	wait_for grep -q fixture_nap "$PROC/offcpu"
	read_reports
	stop
	for report in $REPORTS; do
		assert_grep 'a\\x0a\\x1b\[2J\\x5c\\xff\\x09;z' "$report"
		assert_no_grep '[^ -~]' "$report"
	done
	expect 'eq("names"; [.offcpu[].comm] | unique; ["a\\x0a\\x1b[2J\\x5c\\xff\\x09;z"])'
}

frames_of_an_unloaded_module_have_no_address()
{
	prepare tracers=all longrun_us=20000 comm=visitor
	act name=visitor kernel=lock:a,sleep:10,spin:80,unlock:a
	rmmod schedprobe_fixture
	read_reports
	for report in offcpu offwake longrun mutex; do
		assert_grep '\[unloaded\]' "$report"
		assert_no_grep 'ffff[0-9a-f]{12}|fixture' "$report"
	done
}

vmalloc_bytes()
{
	sed -n 's/.* pages=\([0-9]*\).*/\1/p' /proc/vmallocinfo |
		awk -v kb="$(awk '/^KernelPageSize/ { print $2; exit }' /proc/self/smaps)" \
			'{ pages += $1 } END { printf "%d", pages * kb * 1024 }'
}

memory_is_bounded()
{
	limit=$(((16 + $(nproc)) << 20))
	for tracers in offcpu,offwake,runqlat,longrun all; do
		[ "$tracers" != all ] || limit=$((limit + (8 << 20)))
		before=$(vmalloc_bytes)
		load_module tracers="$tracers"
		assert_range "$(counter memory.bytes)" 1000000 "$limit" "memory.bytes with $tracers"
		assert_eq "$(counter tasks.capacity)" 32768
		# The module's own code is in this too.
		code=$(cat /sys/module/schedprobe/coresize)
		assert_range $(($(vmalloc_bytes) - before - code)) 1000000 "$limit" "vmalloc with $tracers"
		unload_module
	done
	load_module tracers=none
	for command in offwaketime runqlat longrun klockstat; do
		schedprobe "$command" --format json --duration 0.01 --comm none >"$command.json"
	done
	expect "\$all[] | between(.command; .counters[\"memory.bytes\"]; 1; $limit)"
}

merged_rows_keep_the_longest_wait()
{
	prepare tracers=offcpu max_tasks=$(($(find /proc/[0-9]*/task -maxdepth 1 | wc -l) + 100))
	baseline=$(counter tasks.used)
	for ms in 20 500 20 20; do
		act threads=30 name=short kernel="sleep:$ms"
		wait_for counter_is tasks.used -le $((baseline + 10))
	done
	rows "$PROC/offcpu" | grep ' uninterruptible .*fixture_sleep' >lines
	assert_grep 'short \(exited\) .* max=5[0-9]{5}us' lines
}

exited_threads_are_merged()
{
	prepare tracers=offcpu,offwake max_tasks=$(($(find /proc/[0-9]*/task -maxdepth 1 | wc -l) + 100))
	baseline=$(counter tasks.used)
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		act threads=30 name=short kernel=stacks:1
		wait_for counter_is tasks.used -le $((baseline + 10))
	done
	act fifo=1 name=sleeper log=log repeat=5 sleep=20
	assert_sleeper sleeper
	rows offcpu | grep ' uninterruptible .*fixture_doze' >lines
	assert_eq "$(cut -d ' ' -f 4,5,9 lines)" 'short (exited) count=300'
	assert_eq "$(counter tasks.lost_events) $(counter offcpu.lost_ns)" '0 0' losses
}

# later_tasks_find_room SETTING
later_tasks_find_room()
{
	prepare tracers=offcpu "$1=32" comm=subject
	act name=subject kernel=stacks:300
	# Room is made in the background.
	wait_for is_shown_again
	cat "$PROC/offcpu" >offcpu
	assert_grep "^WARNING: .*raise $PROC/$1" offcpu
	assert_grep '\[lost\]' offcpu
}

# has_all_sleeps REPORT STACKS: the fixture sleeps twice for each stack. An exit can add a few.
has_all_sleeps()
{
	cat "$PROC/$1" >"$1"
	assert_eq "$(counter "$1.lost_ns")" 0 "loss in $1"
	assert_range "$(grep 'subject .* uninterruptible ' "$1" |
			awk -F count= '{ n += $2 } END { print n }')" \
		     $(($2 * 2)) $(($2 * 2 + 5)) "sleeps in $1"
}

full_stacks_lose_no_time()
{
	prepare tracers=offcpu,offwake max_stacks=64 comm=subject state=S,D
	act name=subject kernel=nap:3000,stacks:300
	wait_for is_shown_again
	for report in offcpu offwake; do
		has_all_sleeps "$report" 300
		rows "$report" >lines
		assert_grep 'subject .*fixture_nap' lines
	done
}

# Room is made from 240 rows on.
full_rows_give_up_their_stacks_first()
{
	prepare tracers=offcpu,runqlat max_rows=256 comm=subject state=S,D
	act name=subject kernel=stacks:243
	wait_for counter_is offcpu_rows.used -lt 240
	has_all_sleeps offcpu 243
	assert_eq "$(grep -c ^WARNING "$PROC/runqlat")" 0 "warnings in runqlat"
	assert_grep "^WARNING: .*offcpu.dropped_stacks .*raise $PROC/max_rows" offcpu
}

# A new task's first wait has no stack, and those of different names do not merge.
long_row_keeps_its_stack()
{
	prepare tracers=offcpu max_rows=256 cpu=1 state=R,D
	keep_off_cpu1
	# shellcheck disable=SC2046
	act cpu=1 fifo=1 name=subject kernel=sleep:300 \
		$(seq 1000 | sed 's/.*/name=new& forks=1 end sleep=1/')
	wait_for counter_is offcpu_rows.used -lt 240
	cat "$PROC/offcpu" >offcpu
	assert_grep '\[lost\]' offcpu
	rows offcpu >lines
	assert_grep 'subject \((exited|[0-9]+)\) .*fixture_sleep' lines
}

has_logged_sleeps()
{
	[ "$(grep -sc '"sleep=20"' log)" = "$1" ]
}

# The threads stay, and need more rows than there are. Preemptions would have too many stacks.
many_threads_lose_no_wait()
{
	prepare tracers=offcpu,offwake max_rows=256 comm=subject state=S,D
	for batch in $(seq 20); do
		spawn act name=subject log=log threads=10 kernel=nap:20 sleep=20 pause
		wait_for has_logged_sleeps $((10 * batch))
	done
	# These differ only if a step slept twice: in a page fault, or after a stray wakeup.
	least=$(grep -c '"sleep=20".*"slept":[1-9]' log)
	most=$(awk -F '"slept":' '/"sleep=20"/ { n += $2 } END { print n }' log)
	for report in offcpu offwake; do
		cat "$PROC/$report" >"$report"
		assert_no_grep '^WARNING|\[lost\]' "$report"
		assert_grep ' subject \(merged\) ' "$report"
		assert_range "$(rows "$report" | grep ' sleeping .*nanosleep' |
				awk -F count= '{ n += $2 } END { print n }')" \
			     "$least" "$most" "sleeps in $report"
	done
}

is_shown_again()
{
	act name=subject sleep=50
	grep -q nanosleep "$PROC/offcpu"
}

# Both traces see all that the task ran, which is the rest of their windows.
time_adds_up_with_what_is_left_out()
{
	prepare
	spawn act stop repeat=20 kernel=sleep:1,nap:1 end touch=finished pause
	subject=$!
	await "$subject" T
	start trace offcputime -K -m 0 -p "$subject"
	start some offcputime -K -m 0 -p "$subject" --state D
	kill -CONT "$subject"
	wait_for test -e finished
	await "$subject" S
	stop
	expect 'def on_cpu: .window.length_ns - sum(.offcpu[].total_ns) -
			.counters["offcpu.left_out_ns"] - .counters["offcpu.left_out_ongoing_ns"];
		between("time on the CPU"; on_cpu; 1; .window.length_ns),
		at_least("left out"; $all.some.counters["offcpu.left_out_ns"]; 20 | ms),
		near("time on the CPU with a filter"; $all.some | on_cpu; on_cpu; 0.1)'
}

latest_events_are_kept()
{
	prepare tracers=runqslower runqslower_us=0 events_kb=1 comm=subject
	spawn act cpu=0 name=subject repeat=100 sleep=1 end forks=1 sleep=50 touch=finished pause
	wait_for test -e finished
	cat "$PROC/runqslower" >report
	assert_grep '^[1-9][0-9]+ older events were overwritten; raise .*events_kb' report
	latest=$(sed -n 's/.* us  subject (\([0-9]*\)).*ago=.*/\1/p' report | grep -vxc $!)
	assert_range "$latest" 1 100 "events of the last task"
}

check plain_insmod_gives_finished_reports
check first_screen_shows_what_was_held_up
check report_of_a_tracer_that_is_off_tells_how
check idle_task_is_in_no_report
check reports_need_no_debugfs
check only_root_reads
check root_needs_its_capability
check names_may_hold_any_bytes
check frames_of_an_unloaded_module_have_no_address
check memory_is_bounded
check exited_threads_are_merged
check merged_rows_keep_the_longest_wait
check full_rows_make_room later_tasks_find_room max_rows
check many_threads_lose_no_wait
check full_stacks_make_room later_tasks_find_room max_stacks
check full_stacks_lose_no_time
check full_rows_give_up_their_stacks_first
check long_row_keeps_its_stack
check time_adds_up_with_what_is_left_out
check latest_events_are_kept
finish
