#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# schedprobe why finds planted causes, and its times add up.
# modules: null_blk

. "$(dirname "$0")/lib.sh"

# Checks the size of the file "answer", and joins its broken lines in "joined".
read_answer()
{
	cat answer
	awk 'length > 79 || NR > 24 { exit 1 }' answer || fail "the answer does not fit 80 by 24"
	awk 'NR == 1 { cause = 1 } !NF { cause = 0 }
	     /^                [^ ]/ || (cause && NR > 1) { sub(/^ +/, ""); printf " %s", $0; next }
	     { printf "%s%s", (NR > 1 ? "\n" : ""), $0 } END { print "" }' answer >joined
}

ask()
{
	schedprobe why --duration 2 "$@" >answer
	read_answer
}

# says REGEX...: the answer's first lines, less the empty one, are these.
says()
{
	number=1
	for pattern; do
		sed -n "${number}p" joined | grep -qE -e "$pattern" ||
			fail "line $number does not match '$pattern'"
		number=$((number == 1 ? 3 : number + 1))
	done
}

# start NAME STEP...: returns once it has its name. Sets $!.
start()
{
	name=$1
	shift
	spawn act "name=$name" "touch=$name.up" "$@"
	wait_for test -e "$name.up"
}

# begin_asking ARGUMENT...: returns once it traces. end_asking ends that.
begin_asking()
{
	spawn schedprobe why --verbose --duration 600 "$@" >answer 2>errors
	tool=$!
	wait_for grep -q tracing errors
}

end_asking()
{
	kill "$tool"
	wait "$tool"
}

start_pipeline()
{
	mkfifo first second
	start sink repeat=0 read=second
	sink=$!
	start filter repeat=0 read=first write=second
	filter=$!
	start source repeat=0 sleep=100 write=first
	source=$!
}

says_pipeline()
{
	says "^Cause: source \\($source\\) is waiting for a timer in .*nanosleep < act_sleep" \
		"% sink \\($sink\\), asleep in .*pipe_read < act_read" \
		"% woken by filter \\($filter\\), asleep in .*pipe_read < act_read" \
		"% woken by source \\($source\\), asleep in .*nanosleep < act_sleep" \
		'woken by a timer: hrtimer_wakeup'
}

pipeline()
{
	start_pipeline
	ask "$sink"
	says_pipeline
}

from_a_recording()
{
	start_pipeline
	schedprobe record -o trace 2
	[ ! -d "$PROC" ]
	schedprobe report trace why "$sink" >answer
	read_answer
	says_pipeline
	assert_fails schedprobe report trace why 4000000
	assert_grep 'no such thread' stderr
}

# The last stage is the slow one, and the shell's own wait is no answer.
program()
{
	status=0
	schedprobe why --output answer -- sh -c \
		'yes | cat | act name=slow repeat=20 sleep=100; exit 3' || status=$?
	assert_eq "$status" 3 status
	read_answer
	says '^Cause: slow \([0-9]+\) is waiting for a timer' \
		'% yes \([0-9]+\), asleep in .*pipe_write' '% woken by cat ' '% woken by slow '
	assert_eq "$(awk '$NF == "exited" { print $6 }' answer | sort | xargs)" 'cat sh slow yes' threads
}

cpu_hog()
{
	start hog cpu=0 spin=0
	hog=$!
	renice -n -10 -p "$hog"
	start victim cpu=0 spin=0
	ask $!
	says "^Cause: hog \\($hog\\) is taking the CPU in act_spin" \
		'% victim \([0-9]+\), waiting for a CPU' '% taken by hog .*, running in act_spin'
}

busy_waker()
{
	mkfifo pipe
	start cruncher repeat=0 spin=200 write=pipe
	start reader repeat=0 read=pipe
	ask $!
	says '^Cause: cruncher \([0-9]+\) is busy in act_spin'
}

# The holder sleeps longer without the lock than with it. The waiter spins meanwhile.
mutex_holder_asleep()
{
	load_fixture
	start holder repeat=0 kernel=lock:a,sleep:200,unlock:a sleep=250
	holder=$!
	start waiter repeat=0 kernel=killable:a,unlock:a spin=20
	ask $!
	says "^Cause: holder \\($holder\\) is waiting for a timer in fixture_sleep" \
		'% waiter .*, waiting for fixture_mutex_a in fixture_killable' \
		'% held by holder .* since fixture_lock_a, in uninterruptible sleep in fixture_sleep'
}

mutex_never_released()
{
	load_fixture
	start waiter pause kernel=killable:a
	waiter=$!
	begin_asking "$waiter"
	start holder kernel=lock:a,sleep:0
	wait_for in_state $! D
	kill -USR1 "$waiter"
	wait_for in_state "$waiter" D
	sleep 2
	end_asking
	read_answer
	says '^Cause: holder \([0-9]+\) is still in uninterruptible sleep in fixture_sleep' \
		'% waiter .*, still waiting for fixture_mutex_a' '% held by holder .* since fixture_lock_a'
}

# futex_convoy MODE CAUSE
futex_convoy()
{
	spawn convoy "$1"
	wait_for test -e ready
	ask $!
	says "^Cause: a convoy of [456] threads at a futex; worker .* $2 .*$1_with_lock" \
		'% worker .*, waiting for a lock in .*futex_wait < take_turns' '% handed around by worker'
	assert_grep ' 41 idle threads' joined
	assert_no_grep pool joined
}

slow_disk()
{
	modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=50000000
	defer 'rmmod null_blk'
	spawn dd if=/dev/nullb0 of=/dev/null bs=4096 iflag=direct
	ask $!
	says "^Cause: dd \\($!\\) is waiting for a disk's interrupt" \
		'% dd .*, in uninterruptible sleep in ' "woken by a disk's interrupt: .* of null_blk"
	assert_grep "^ +[^ ]+ +[^ ]+ +[^ ]+ +[0-9.]+s +-  dd \\($!\\)" joined
}

make_limited_cgroup()
{
	if grep -qsw cpu "$CGROUP2/cgroup.controllers"; then
		group=$CGROUP2/limited
		echo +cpu >"$CGROUP2/cgroup.subtree_control"
		set -- cpu.max
	else
		group=$CGROUP1/limited
		set -- cpu.cfs_quota_us
	fi
	mkdir "$group"
	defer "rmdir $group"
	[ -e "$group/$1" ] || skip "no CPU limits for cgroups"
	echo 10000 >"$group/$1"
}

# A neighbour has the CPU whenever the task does not, and is not to blame.
throttled_cgroup()
{
	make_limited_cgroup
	start neighbour cpu=0 spin=0
	start limited cpu=0 "join=$group" spin=0
	ask $!
	says "^Cause: limited \\($!\\) is throttled by the CPU limit of the cgroup $group\\.\$" \
		'% limited .*, waiting for a CPU in act_spin'
}

# The cgroup no longer lists it, but the idle CPU tells.
throttled_and_gone()
{
	make_limited_cgroup
	schedprobe why -- act name=limited "join=$group" spin=2000 >answer
	read_answer
	says '^Cause: limited .* is throttled by a CPU limit, it seems'
}

start_deadlock()
{
	start left kernel=lock:a,nap:0,killable:b
	left=$!
	start right kernel=lock:b,nap:0,killable:a
	right=$!
	wait_for grep -q fixture_nap "/proc/$left/stack"
	wait_for grep -q fixture_nap "/proc/$right/stack"
	kill -USR1 "$left" "$right"
	wait_for in_state "$left" D
	wait_for in_state "$right" D
}

deadlock()
{
	load_fixture
	begin_asking --comm bystander
	start_deadlock
	start bystander kernel=killable:a
	wait_for in_state $! D
	end_asking
	read_answer
	says "^Cause: a deadlock: right \\($right\\) waits for left \\($left\\), which waits for it" \
		'% bystander .*, still waiting for fixture_mutex_a' \
		'% held by left .* since fixture_lock_a, still waiting for fixture_mutex_b' \
		'% held by right .* since fixture_lock_b, still waiting for fixture_mutex_a' \
		'held by left .*, above'
}

deadlock_before_the_trace()
{
	load_fixture
	start_deadlock
	ask --duration 0.5 "$left"
	says '^Cause: (perhaps )?a deadlock' '100% left .*, still waiting for .* in fixture_killable'
	assert_grep "right \\($right\\).* still waiting for " joined
}

user_deadlock()
{
	spawn convoy deadlock
	wait_for test -e ready
	ask $!
	says '^Cause: perhaps a deadlock; worker .* is still waiting for a lock in .* < take_both'
	assert_grep 'also worker .*, still waiting for a lock' joined
}

stuck_child()
{
	spawn sh -c 'act name=child touch=up stop; :'
	wait_for test -e up
	defer "kill -9 $(pidof child)"
	ask --duration 0.5 $!
	says '^Cause: child \([0-9]+\) is still stopped' "% sh \\($!\\), still asleep in do_wait" \
		'% for its child child '
}

# Each part is compared with the workload's own clock.
times_add_up()
{
	load_fixture
	mkfifo go
	start rival cpu=0 read=go spin=400 pause
	start subject cpu=0 log=log pause spin=300 sleep=300 kernel=sleep:300 write=go spin=400 \
		touch=half pause kernel=lock:a,unlock:a touch=over pause
	subject=$!
	wait_for in_state "$subject" S
	begin_asking --format json "$subject"
	kill -USR1 "$subject"
	wait_for test -e half
	start holder kernel=lock:a,nap:0,sleep:300
	holder=$!
	wait_for grep -q fixture_nap "/proc/$holder/stack"
	kill -USR1 "$subject"
	wait_for in_state "$subject" D
	kill -USR1 "$holder"
	wait_for test -e over
	end_asking

	# shellcheck disable=SC2046
	set -- $(jq -r --slurpfile log log '
		def own(step; value): [$log[] | select(.step | startswith(step)) | value] | add;
		.window.length_ns, (.threads | length),
		(.threads[0] | .running_ns + .runq_ns + .sleeping_ns + .io_ns + .mutex_ns,
		 .running_ns + .runq_ns, .runq_ns, .io_ns, .mutex_ns),
		own("spin"; .wall_ns), own("spin"; .wall_ns - .cpu_ns),
		(own("kernel=sleep"; .kernel[0] | .end_ns - .begin_ns)),
		(own("kernel=lock"; .kernel[0] | .end_ns - .begin_ns))' answer)
	assert_eq "$2" 1 threads
	assert_near "$3" "$1" 1 "the sum of the parts"
	assert_range "$4" "$8" $(($8 + 300000000)) "running or runnable"
	assert_range "$5" $(($9 * 3 / 4)) "$4" "waiting for a CPU"
	assert_near "$6" "${10}" 20 uninterruptible
	assert_near "$7" "${11}" 20 "waiting for the mutex"
}

# Whatever they do, the times of threads that live all through add up to the window.
every_thread_adds_up()
{
	start crowd threads=8 repeat=0 spin=3 sleep=5 yield hop
	wait_for grep -q '^Threads:.9' "/proc/$!/status"
	schedprobe why --format json $! 1 >answer
	assert_eq "$(jq -c '.window.length_ns as $all | [.threads[] |
		(.running_ns + .runq_ns + .sleeping_ns + .io_ns + .mutex_ns) / $all |
		select(. > 0.99 and . < 1.01)] | length' answer)" 9 "threads that add up"
}

bad_input()
{
	assert_fails schedprobe why
	assert_grep 'give a process' stderr
	assert_fails schedprobe why 4000000
	assert_grep 'no process 4000000' stderr
	assert_fails schedprobe why nginx
	assert_grep 'give ids above 0' stderr
	assert_fails schedprobe why 1 -- true
	assert_grep 'not both' stderr
	assert_fails schedprobe why --comm nobody --duration 0.1
	assert_grep 'no such thread' stderr
}

check pipeline
check from_a_recording
check program
check cpu_hog
check busy_waker
check mutex_holder_asleep
check mutex_never_released
check convoy_asleep futex_convoy sleep 'are waiting for a timer in'
check convoy_busy futex_convoy spin 'are busy in'
check slow_disk
check throttled_cgroup
check throttled_and_gone
check deadlock
check deadlock_before_the_trace
check user_deadlock
check stuck_child
check times_add_up
check every_thread_adds_up
check bad_input
finish
