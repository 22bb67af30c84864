#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# pprof output, as "go tool pprof" reads it.
# slow: it needs Go
# packages: golang-go

. "$(dirname "$0")/../lib/lib.sh"

recordings=$SELFTESTS/host/recordings

# pprof OPTION...: of the file "profile", with every node and with no complaint.
pprof()
{
	go tool pprof -unit=ns -nodefraction=0 -nodecount=0 "$@" profile >report 2>stderr
	assert_no_grep . stderr
}

stacks_and_totals()
{
	schedprobe report "$recordings/known.txt" offcputime --format pprof >profile
	pprof -top
	assert_grep '^Type: off_cpu$' report
	assert_grep '^Duration: 2s, Total samples = 4000000000ns' report
	assert_grep '^ *2000000000ns .* 2000000000ns +50.00% +schedule$' report
	assert_grep '^ *0 .* 2000000000ns +50.00% +main$' report
	assert_grep ' "a;b" &amp; \\x5c @DATA@ é$' report
	pprof -top -sample_index=events -unit=count
	assert_grep 'Total samples = 8' report
	pprof -comments
	assert_grep '^schedprobe format_version 1$' report
	assert_grep '^warning: 7 stacks did not fit' report
	pprof -raw
	assert_grep ' /usr/bin/demo 0123abcd ' report
}

wakers_and_labels()
{
	schedprobe report "$recordings/known.txt" offwaketime --format pprof >profile
	pprof -traces -tagfocus waker=writer
	assert_eq "$(awk '/^-/ { on = 1; next } on { print $NF }' report | xargs)" \
		'demo writer writer produce pipe_write -- schedule pipe_read main demo'
}

# Folded weights are rounded down to microseconds, but for klockstat's.
agrees_with_folded()
{
	for view in offcputime offwaketime wakeuptime longrun klockstat; do
		schedprobe report "$recordings/v1.rec" "$view" -f >folded
		schedprobe report "$recordings/v1.rec" "$view" --format pprof >profile
		pprof -top
		[ "$view" = klockstat ] && scale=1 || scale=1000
		assert_near "$(sed -n 's/.*Total samples = \([0-9]*\)ns.*/\1/p' report)" \
			"$(awk -v k="$scale" '{ n += $NF } END { printf "%.0f", n * k }' folded)" 0.01 "$view"
	done
}

check stacks_and_totals
check wakers_and_labels
check agrees_with_folded
finish
