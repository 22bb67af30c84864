#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# record and export with the module. host/test-report.sh has the rest of report.
# tool: the file does not depend on the kernel
# programs: setpriv
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"
. "$(dirname "$0")/../lib/metrics.sh"

# begin FILE ARGUMENT...: start to record. Sets $!.
begin()
{
	file=$1
	shift
	spawn schedprobe record --verbose -o "$file" "$@" 2>record.err
	wait_for grep -qs ': tracing$' record.err
}

# Neither root, the module nor the program is left when the reports are made.
every_view_of_one_trace()
{
	prepare
	cp "$(command -v act)" "$(command -v schedprobe)" .
	schedprobe record --holds -o file -- ./act cpu=0 sleep=200 \
		forks=2 kernel=spin:50 repeat=3 kernel=lock:a,sleep:200,unlock:a end end \
		touch=secret-argument
	unload_module
	rm act
	chmod 755 . schedprobe
	chmod 644 file
	for view in 'offcputime -f' 'offwaketime -f' 'runqlat -P' runqslower 'longrun -t 20' klockstat
	do
		# shellcheck disable=SC2086
		env setpriv --reuid 65534 --regid 65534 --clear-groups \
			./schedprobe report file $view >"${view%% *}"
	done
	assert_grep '^act;.*main;.*nanosleep.* ([2-9][0-9]{5}|[0-9]{7,})$' offcputime
	assert_grep '^act;.*fixture_lock_a;.*;--;.*;act [0-9]+$' offwaketime
	assert_eq "$(grep -c '^pid = [1-9]' runqlat)" 3 "histograms"
	assert_grep '^[0-9:]{8} act ' runqslower
	assert_grep '^  fixture_spin$' longrun
	assert_grep " $(lock_pattern fixture_mutex_a) +act\[" klockstat
	gzip -dc file >text
	assert_no_grep 'secret-argument|ffff[0-9a-f]{12}|1844[0-9]{16}' text
}

uncontended_mutexes_cost_nothing()
{
	needs "mutex waits that show without their entries" not has_config PREEMPT_RT
	prepare
	for command in why 'record -o file'; do
		# shellcheck disable=SC2086
		schedprobe $command -K -- cat "$PROC/stats" >stats
		assert_eq "$(grep '^hooks.lock' stats | sort | xargs)" 'hooks.lock 0 hooks.lock_wait 1'
	done
	schedprobe report file klockstat >locks 2>stderr
	assert_grep 'for holds, give record --holds' stderr
}

old_file_stays_until_there_is_data()
{
	prepare
	mkdir dir
	echo precious >dir/file
	assert_fails schedprobe record -o dir/file -K -- nope
	begin dir/file -K --tracers offcpu
	kill -9 $!
	wait $! || :
	assert_eq "$(ls -A dir) $(cat dir/file)" 'file precious'

	begin dir/file -K --tracers offcpu
	kill $!
	wait $!
	schedprobe report dir/file >summary
	assert_grep "^Kernel: +$(uname -r | tr + .)," summary
	assert_grep '^Tracers: +offcpu threads$' summary
}

has_chunks()
{
	[ "$(gzip -dc "$2" 2>/dev/null | grep -c '^end$')" -ge "$1" ]
}

kill_9_keeps_the_chunks()
{
	prepare
	echo old >file
	spawn act name=sleeper pause
	begin file -K -p $! --interval 300ms
	wait_for has_chunks 4 file
	kill -9 $!
	wait $! || :
	schedprobe report file --format json >waits.json 2>stderr
	assert_grep 'file stops at 20[0-9-]+ [0-9:]+ .*, before its trace ended' stderr
	expect '$all.waits | .window.length_ns as $window
		| holds("four chunks"; $window >= 1e9 and .final),
		  holds("no time is lost"; [.offcpu[].total_ns] | add / $window | . > 0.999 and . < 1.001)'
}

full_disk_keeps_the_chunks()
{
	prepare
	mkdir small
	mount -t tmpfs -o size=32k none small
	defer 'umount small'
	assert_fails schedprobe record -K --tracers offcpu --interval 100ms -o small/file
	assert_grep 'cannot write to small/file: No space left' stderr
	schedprobe report small/file >summary 2>stderr
	assert_grep '^Chunks: +[0-9]+, from ' summary
	assert_grep 'stops at' stderr
}

# Waits of 700 ms cross every other end of a chunk.
slices_add_up()
{
	prepare
	schedprobe record -K -o file --interval 500ms -- act repeat=5 sleep=700 spin=20
	schedprobe report file --format json --comm act >whole.json
	schedprobe report file --until 2s --format json --comm act >first.json
	schedprobe report file offcputime --format json --comm act --since=2s >second.json
	expect '[$all.whole, $all.first, $all.second]
		| holds("waits"; map([.offcpu[].total_ns] | add) | .[0] == .[1] + .[2] and min > 1e9),
		  holds("windows"; map(.window.length_ns) | .[0] == .[1] + .[2]),
		  holds("whole waits"; [.[0].offcpu[] | select(.max_ns >= 7e8 and .max_ns < 7.1e8)
			| .count] | add == 5)'
}

diff_finds_the_new_wait()
{
	prepare
	schedprobe record -o before -- act repeat=5 sleep=100
	schedprobe record -o after -- act repeat=5 sleep=100 kernel=sleep:300
	schedprobe diff before after --state D --format json >diff.json
	expect '$all.diff.changes[0]
		| holds("the place"; .kernel_frames == ["fixture_sleep"] and .state == "uninterruptible"),
		  holds("the size"; .base_ns_per_s == 0 and .change_ns_per_s > 6e8 and .ns_per_s < 7.7e8)'
}

free_kb()
{
	df -k "$1" | awk 'NR == 2 { print $4 }'
}

history_leaves_room_on_its_disk()
{
	prepare
	mkdir disk
	mount -t tmpfs -o size=400k none disk
	defer 'umount disk'
	head -c 320k /dev/zero >disk/other
	spawn schedprobe record -K --tracers offcpu --interval 100ms --dir disk/history
	wait_for sh -c 'ls disk/history/schedprobe-00000020-* 2>/dev/null'
	assert_fails schedprobe record --dir disk/history
	assert_grep 'another schedprobe is recording' stderr
	schedprobe report disk/history --since 200ms >summary 2>stderr
	assert_no_grep 'stops at' stderr
	kill $!
	wait $!
	assert_range "$(free_kb disk)" 20 40 "KiB left"
	assert_fails ls disk/history/schedprobe-00000001-*
	schedprobe report disk/history -f >folded
	assert_grep '^init;' folded
}

unwritable_files()
{
	prepare
	assert_fails schedprobe record -o /nowhere/file -- touch ran
	assert_grep 'cannot write to /nowhere/file: No such file' stderr
	[ ! -e ran ] || fail "it traced with nowhere to save"

	mkdir full
	mount -t tmpfs -o size=4k none full
	defer 'umount full'
	echo precious >full/file
	assert_fails schedprobe record -K -o full/file 0.1
	assert_grep 'cannot write to full/file: No space left' stderr
	assert_eq "$(ls -A full) $(cat full/file)" 'file precious'
}

full_recording_ends_the_trace()
{
	prepare
	spawn act cpu=0 repeat=0 sleep=0.1
	schedprobe record -K --tracers runqslower --runqslower-us 0 --max-size 1 -o file 2>stderr
	assert_grep 'recording is full.*raise --max-size' stderr
	schedprobe report file runqslower 0 >waits
	assert_range "$(grep -c ' act ' waits)" 1000 100000 "saved waits"
}

export_follows_the_default_instance()
{
	prepare tracers=all longrun_us=20000 longrun_samples=0
	act repeat=20 sleep=1 kernel=spin:25 end forks=2 kernel=lock:a,sleep:100,unlock:a
	spawn act kernel=sleep:0
	await $! D
	sleep 0.2
	schedprobe export -o first
	cp "$PROC/stats" .
	schedprobe export >second

	assert_cumulative first
	assert_range "$(metric 'events_total{tracer="longrun"}' first)" 20 1000 "long runs"
	assert_range "$(metric mutex_hold_seconds_total first)" 0.2 1000 "hold time"
	assert_range "$(metric 'longest_ongoing_seconds{kind="killable"}' first)" 0.2 1000
	assert_range "$(awk '$1 == "offcpu.sleeping_ns" { printf "%.9f", $2 / 1e9 }' stats)" \
		"$(metric 'offcpu_seconds_total{state="sleeping"}' first)" \
		"$(metric 'offcpu_seconds_total{state="sleeping"}' second)" "sleep in stats"
	assert_range "$(metric 'offcpu_seconds_total{state="sleeping"}' first)" 0.02 100000
	assert_eq "$(cut -d ' ' -f 1 first | cksum)" "$(cut -d ' ' -f 1 second | cksum)" "series"
	assert_no_grep '"act' first
}

export_needs_the_module()
{
	echo precious >file
	assert_fails schedprobe export -o file
	assert_grep 'not loaded; run modprobe schedprobe' stderr
	assert_eq "$(cat file)" precious
}

sleeps_of()
{
	sed -n 's/^voluntary_ctxt_switches:.//p' "/proc/$1/status"
}

# On a busy CPU, to read one event at once would cause the next.
history_reads_events_in_batches()
{
	load_module tracers=none
	spawn act cpu=1 name=victim spin=0
	spawn schedprobe record --verbose -K --tracers runqslower --comm victim --dir history \
		2>record.err
	recorder=$!
	wait_for grep -qs ': tracing$' record.err
	began=$(date +%s) before=$(sleeps_of "$recorder")
	act cpu=1 fifo=1 name=hog repeat=100 spin=2 sleep=10
	# Unasked, it wakes five times a second.
	assert_range $(($(sleeps_of "$recorder") - before)) 0 \
		$((10 * ($(date +%s) - began + 2))) "wakeups of the recorder"
	kill "$recorder"
	wait "$recorder"
	schedprobe report history runqslower 1000 --format json >trace.json
	expect 'between("waits behind the hog";
		[.runq_waits[] | select(any(.ran[]; .comm == "hog"))] | length; 50; 200)'
}

check every_view_of_one_trace
check uncontended_mutexes_cost_nothing
check old_file_stays_until_there_is_data
check kill_9_keeps_the_chunks
check full_disk_keeps_the_chunks
check slices_add_up
check diff_finds_the_new_wait
check history_leaves_room_on_its_disk
check history_reads_events_in_batches
check unwritable_files
check full_recording_ends_the_trace
check export_follows_the_default_instance
check export_needs_the_module
finish
