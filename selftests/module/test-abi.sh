#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The ABI page has every live file and counter, and no other.
# shellcheck disable=SC2119

. "$(dirname "$0")/../lib/trace.sh"

PAGE=$TOP/Documentation/ABI/testing/debugfs-schedprobe

# same WHAT: the files "documented" and "live" have the same lines.
same()
{
	sort documented >page
	sort live >module
	[ -s live ] || fail "there are no $1"
	diff page module || fail "the page differs from the $1"
}

page_has_the_files()
{
	load_module
	awk -F '[\t{},]+' '$1 == "What:" {
		if (NF == 2)
			print $2
		for (i = 3; i < NF; i++)
			print $2 $i
	}' "$PAGE" >documented
	find "$PROC" "$DEBUGFS" /sys/module/schedprobe/parameters -type f >live
	same files
	# Under lockdown, debugfs opens no others.
	assert_eq "$(stat -c %a "$DEBUGFS"/* | sort -u)" 444 "modes in debugfs"
}

page_has_the_counters()
{
	load_module tracers=all runqlat_by=pid
	awk '/^What:/ { stats = /stats$/; names = 0 }
		stats && /^$/ { names = 1 }
		names && /^\t\t[^\t]/ { for (i = 1; i <= NF; i++) print $i }' "$PAGE" >documented
	cut -d ' ' -f 1 "$PROC/stats" >live
	same counters
	assert_eq "$(counter format)" 1 format
	assert_eq "$(counter version)" "$(cat /sys/module/schedprobe/version)" version
}

check page_has_the_files
check page_has_the_counters
finish
