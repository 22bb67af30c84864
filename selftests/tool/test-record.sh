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
	schedprobe record -o file -- ./act cpu=0 sleep=200 \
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

old_file_stays_until_the_end()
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

check every_view_of_one_trace
check old_file_stays_until_the_end
check unwritable_files
check full_recording_ends_the_trace
check export_follows_the_default_instance
check export_needs_the_module
finish
