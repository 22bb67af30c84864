#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# schedprobe why finds planted causes, and its times add up.
# tool: the analysis does not depend on the kernel
# modules: null_blk

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/why.sh"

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
	says "^Cause: .* source \\($source\\) is waiting for a timer in .*nanosleep < act_sleep" \
		"% sink \\($sink\\), waiting to read from .* in .*pipe_read < act_read" \
		"% woken by filter \\($filter\\), waiting to read from .* in .*pipe_read < act_read" \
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

# The last stage is the slow one. The shell has one child, so no race decides which wakes it.
program()
{
	status=0
	mkfifo fifo
	schedprobe why --all --output answer -- sh -c \
		'(cat fifo | act name=slow repeat=20 sleep=100 &); yes >fifo; sleep 0.1; exit 3' ||
		status=$?
	assert_eq "$status" 3 status
	cat answer
	join_lines
	assert_grep '^Cause: .* slow \([0-9]+\) is waiting for a timer' joined
	grep -A 1 '% woken by yes .*, waiting to write to the pipe' joined | grep -q '% woken by cat '
	grep -A 1 '% woken by cat .*, waiting to write to pipe' joined | grep -q '% woken by slow '
	assert_eq "$(awk '$NF == "exited" { print $6 }' answer | sort -u | xargs)" \
		'cat sh sleep slow yes' threads
}

cpu_hog()
{
	start hog cpu=0 spin=0
	hog=$!
	renice -n -10 -p "$hog"
	start victim cpu=0 spin=0
	ask $!
	says "^Cause: .* hog \\($hog\\) is taking the CPU in act_spin.* has nice -10\\." \
		'% victim \([0-9]+\), waiting for a CPU' '% taken by hog .*, running in act_spin'
}

# The holder sleeps longer without the lock than with it. The waiter spins meanwhile.
mutex_holder_asleep()
{
	load_fixture
	start holder repeat=0 kernel=lock:a,sleep:200,unlock:a sleep=250
	holder=$!
	start waiter repeat=0 kernel=killable:a,unlock:a spin=20
	ask $! "$@"
	says "^Cause: .* holder \\($holder\\) is waiting for a timer in fixture_sleep" \
		"% waiter .*, waiting for the kernel lock $(lock_pattern fixture_mutex_a) in fixture_killable" \
		"% held by holder \\($holder\\)${1:+ since fixture_lock_a}, in uninterruptible sleep in fixture_sleep"
}

slow_disk()
{
	modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=50000000
	defer 'rmmod null_blk'
	spawn dd if=/dev/nullb0 of=/dev/null bs=4096 iflag=direct
	ask $!
	says "^Cause: dd \\($!\\) is waiting in read for /dev/nullb0, on the disk nullb0" \
		'% dd .*, waiting for /dev/nullb0 in ' 'held up by the disk nullb0, woken in .* of null_blk'
	assert_grep "^ +[^ ]+ +[^ ]+ +[^ ]+ +[0-9.]+s +-  dd \\($!\\)" joined
}

# A neighbour has the CPU whenever the task does not, and is not to blame.
throttled_cgroup()
{
	make_limited_cgroup
	start neighbour cpu=0 spin=0
	start limited cpu=0 "join=$group" spin=0
	ask $!
	says "^Cause: limited \\($!\\) is throttled by the CPU limit of the cgroup $group \\(" \
		'% limited .*, waiting for a CPU in act_spin'
}

deadlock()
{
	load_fixture
	begin_asking --holds --comm bystander
	start_deadlock
	start bystander kernel=killable:a
	wait_for in_state $! D
	end_asking
	read_answer
	lock_a="the kernel lock $(lock_pattern fixture_mutex_a)"
	lock_b="the kernel lock $(lock_pattern fixture_mutex_b)"
	says "^Cause: a deadlock\\. .* right \\($right\\) waits .*, which left \\($left\\) holds" \
		"% bystander .*, still waiting for $lock_a" \
		"% held by left .* since fixture_lock_a, still waiting for $lock_b" \
		"% held by right .* since fixture_lock_b, still waiting for $lock_a" \
		'held by left .*, above'
}

# Each part is compared with the scheduler's sums or the workload's own clock.
times_add_up()
{
	load_fixture
	mkfifo go
	# Another busy CPU's turn could fall between the kernel's reading of the clock and ours.
	read -r self _ </proc/self/stat
	taskset -p 1 "$self" >/dev/null
	start rival cpu=0 read=go spin=400 pause
	start subject cpu=0 log=log pause spin=300 sleep=300 kernel=sleep:300 write=go spin=400 \
		touch=half pause kernel=lock:a,unlock:a touch=over pause
	subject=$!
	wait_for in_state "$subject" S
	read -r ran_before queued_before _ <"/proc/$subject/schedstat"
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
	wait_for in_state "$subject" S
	end_asking
	read -r ran queued _ <"/proc/$subject/schedstat"

	# shellcheck disable=SC2046
	set -- $(jq -r --slurpfile log log '
		def own(step): $log[] | select(.step | startswith(step)) | .kernel[0] |
			       .end_ns - .begin_ns;
		.window.length_ns, (.threads | length),
		(.threads[0] | .running_ns + .runq_ns + .sleeping_ns + .io_ns + .mutex_ns,
		 .running_ns, .runq_ns, .io_ns, .mutex_ns),
		own("kernel=sleep"), own("kernel=lock")' answer)
	assert_eq "$2" 1 threads
	assert_near "$3" "$1" 1 "the sum of the parts"
	assert_near "$4" $((ran - ran_before)) 10 running
	assert_near "$5" $((queued - queued_before)) 15 "waiting for a CPU"
	# Its own clock includes the wait for a CPU afterwards.
	assert_range "$6" 290000000 $(($8 * 11 / 10)) uninterruptible
	assert_range "$7" 290000000 $(($9 * 11 / 10)) "waiting for the mutex"
}

# After any subject a bare number is the duration, and so is a first word with a unit.
subjects_and_durations()
{
	start app threads=2 name=helper pause
	for arguments in "app 0.3" "-p $! 0.3" "--comm app 0.3" "$! 300ms" "300ms -p $!"; do
		# shellcheck disable=SC2086
		schedprobe why -K --contended $arguments >answer
		assert_grep "^No stall: nothing holds the 3 threads of app \\($!\\) up" answer
		assert_grep 'THREAD, over 3[0-9][0-9]ms' answer
	done
}

hostile_file_name()
{
	file=$(printf 'a\033[2J\nCause: %%s"b')
	start holder "flock=$file" touch=locked pause
	wait_for test -e locked
	start waiter "flock=$file"
	load_module
	ask $!
	cat "$PROC/blocked" >blocked
	schedprobe top -b -n 1 -d 0.3 >listing
	for output in joined blocked listing; do
		assert_grep 'lock on .*/a.x1b\[2J.x0aCause: %s"b' "$output"
	done
	schedprobe why --format json $! 0.3 >trace.json
	expect 'eq("object"; .chains[0].object.name | sub(".*/"; ""); "a\\x1b[2J\\x0aCause: %s\"b")'
}

bad_input()
{
	assert_fails schedprobe why 4000000
	assert_grep 'no process 4000000' stderr
	assert_fails schedprobe why nginx 0.1
	assert_grep 'no such thread.*nginx' stderr
	assert_fails schedprobe why 0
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
check mutex_holder_asleep
check where_a_mutex_was_taken mutex_holder_asleep --holds
check convoy_asleep futex_convoy sleep 'are waiting for a timer in'
check slow_disk
check throttled_cgroup
check deadlock
check times_add_up
check subjects_and_durations
check hostile_file_name
check bad_input
finish
