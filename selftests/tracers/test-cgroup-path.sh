#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A cgroup filter follows its path, as across a restart of a service.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

# visit NAME CGROUP: a task that joins, and sleeps three times at once.
visit()
{
	act "join=$2" "name=$1" repeat=3 sleep=5
}

# sleeps NAME: how many the default instance has counted.
sleeps()
{
	awk -v name="$1" '$3 == name && / sleeping / { sub(/.*count=/, ""); n += $1 }
		END { print n + 0 }' "$PROC/offcpu"
}

made_anew()
{
	make_cgroup "$1"
	prepare tracers=offcpu "cgroup=$cgroup"
	start trace offcputime -K --state S --cgroup "$cgroup"
	visit before "$cgroup"
	wait_for rmdir "$cgroup/below"
	wait_for rmdir "$cgroup"
	mkdir -p "$cgroup/below"
	visit after "$cgroup"
	visit below "$cgroup/below"
	stop
	expect '[.offcpu[]] as $rows | "before", "after", "below" | . as $name |
		eq($name; [$rows[] | select(.comm == $name).count] | add; 3)'
	assert_eq "$(sleeps before) $(sleeps after) $(sleeps below)" '3 3 3' "sleeps in the report"
	wait_for rmdir "$cgroup/below"
	wait_for rmdir "$cgroup"
	echo 1 >"$PROC/reset"
	mkdir -p "$cgroup/below"
	visit reset "$cgroup"
	assert_eq "$(sleeps reset)" 3 "sleeps after a reset while it was gone"
}

# Names that begin alike, or are the same in another place.
only_that_path()
{
	make_cgroup "$1"
	set -- a/eight_ch a/eight_chars a/eight_c b/eight_ch b/a/eight_ch eight_ch
	for path; do
		mkdir -p "$cgroup/$path"
	done
	defer "wait_for find $cgroup/a $cgroup/b $cgroup/eight_ch -depth -type d -exec rmdir {} +"
	ln -s "$cgroup/a" link
	prepare tracers=offcpu "cgroup=$TMP/link/./eight_ch/"
	visit inside "$cgroup/$1"
	shift
	for path in "$@" a; do
		visit outside "$cgroup/$path"
	done
	assert_eq "$(sleeps inside) $(sleeps outside)" '3 0' "sleeps in the report"
	echo "${cgroup%/*}" >"$PROC/cgroup"
	visit anywhere "$cgroup/a"
	assert_eq "$(sleeps anywhere)" 3 "sleeps below the root"
}

check made_anew_in_cgroup1 made_anew "$CGROUP1"
check made_anew_in_cgroup2 made_anew "$CGROUP2"
check only_that_path_in_cgroup1 only_that_path "$CGROUP1"
check only_that_path_in_cgroup2 only_that_path "$CGROUP2"
finish
