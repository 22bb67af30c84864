#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Look-ups while tasks exit and locks are freed. STRESS=full makes it 10,000 of each.
# parallel: CPUs that take turns seldom race
# config: KASAN
# timeout: 900

. "$(dirname "$0")/../lib/lib.sh"

# "waitN" only ever waits for what "holdN" has, and each is a new process every few times.
no_false_holder()
{
	wanted=200
	[ "${STRESS-}" != full ] || wanted=10000
	load_module
	load_fixture
	for slot in $(seq 10 25); do
		spawn act "name=hold$slot" series=0 repeat=3 "kernel=offer:$slot"
		spawn act "name=wait$slot" series=0 repeat=3 "kernel=accept:$slot"
	done
	for slot in 26 27; do
		spawn act "name=hold$slot" series=0 "flock=file$slot" sleep=500
		spawn act "name=hold$slot" series=0 "flock=file$slot" sleep=700
	done

	: >looks
	until [ "$(grep -cE '^ +(wait|hold)[0-9]+ ' looks)" -ge "$wanted" ]; do
		# shellcheck disable=SC2046
		cat $(yes "$PROC/blocked" | head -n 20) >>looks
	done
	awk '/ waiting: / { above[0] = $3 }
	     /^ +[a-z]/ {
		depth = index($0, $1) - 1
		above[depth] = $1
		if ($1 !~ /^(wait|hold)[0-9]+$/ || $0 !~ /fixture_accept|for lock on/)
			next
		holder = above[depth - 2]
		if (holder == "hold" substr($1, 5))
			right++
		else if (holder ~ /^(mutex#|rwsem#|lock$)/)
			unknown++
		else if (/holder inferred/)
			print "wrongly inferred under " holder ":" $0
		else
			print "false under " holder ":" $0
	     }
	     END { print right + 0, "right,", unknown + 0, "without a holder" }' looks >verdict
	note "$(grep -c '^Tasks' looks) rounds: $(tail -n 1 verdict)"
	assert_no_grep under verdict
	assert_range "$(awk '{ print $1 }' verdict)" $((wanted / 2)) 1000000 "holders that were found"
}

check no_false_holder
finish
