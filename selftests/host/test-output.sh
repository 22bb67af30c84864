#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What --output does to files, for any user. tool/test-output-root.sh has the cases for root.

. "$(dirname "$0")/../lib/lib.sh"

known=$SELFTESTS/host/recordings/known.txt

# save FILE
save()
{
	schedprobe report "$known" offcputime -f --output "$1"
}

new_files_are_private()
{
	umask 0
	save report
	schedprobe report --output summary "$known"
	assert_eq "$(stat -c %a report summary | xargs)" '600 600'
}

metrics_are_public()
{
	umask 077
	schedprobe report "$known" export --output metrics
	assert_eq "$(stat -c %a metrics)" 644
}

own_file_keeps_its_mode()
{
	echo old >report
	chmod 640 report
	save report
	assert_grep schedule report
	assert_eq "$(stat -c %a report)" 640
}

failed_write_keeps_the_old_file()
{
	mkdir dir
	echo precious >dir/report
	(ulimit -f 1 && ! schedprobe report "$known" --format flamegraph --output dir/report) 2>stderr
	assert_eq "$(ls -A dir) $(head -c 20 dir/report)" 'report precious'
	assert_grep 'cannot write to dir/report: File too large' stderr
}

own_links_are_followed()
{
	mkdir -p real/below
	ln -s real/below relative
	ln -s "$TMP/real" absolute
	ln -s ../report real/below/dangling
	save relative/dangling
	assert_grep schedule real/report
	: >real/report
	save absolute//./below/../below/dangling
	assert_grep schedule real/report
	[ -L real/below/dangling ] || fail "the link was replaced"
}

bad_paths()
{
	ln -s loop loop
	: >file
	for case in 'loop:levels of symbolic' 'file/x:Not a dir' 'none/x:No such' 'none/:No such' \
		    '.:Is a dir' '/:Is a dir' "$(printf %0300d 0):too long"; do
		assert_fails save "${case%:*}"
		assert_grep "cannot write to .*${case#*:}" stderr
	done
}

open_files_are_written_in_place()
{
	save /dev/null
	save /dev/stdout | cat >piped
	assert_grep schedule piped
	echo first >log
	save /dev/fd/3 3>>log
	assert_eq "$(cat log)" "$(echo first; cat piped)"
	mkfifo fifo
	spawn save fifo
	cmp fifo piped
}

check new_files_are_private
check metrics_are_public
check own_file_keeps_its_mode
check failed_write_keeps_the_old_file
check own_links_are_followed
check bad_paths
check open_files_are_written_in_place
finish
