#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Allocations fail in turn: every one with STRESS=full, else every seventh.
# slow: hundreds of loads on the slowest kernel
# timeout: 3000
# boot: kmemleak=on
# memory: 2048
# config: FAILSLAB FAULT_INJECTION_STACKTRACE_FILTER DEBUG_KMEMLEAK

. "$(dirname "$0")/../lib/lib.sh"

SMALL='max_tasks=256 max_stacks=64 max_rows=64'
faults=/sys/kernel/debug/failslab
leaks=/sys/kernel/debug/kmemleak

# Only what a module's code asks for, directly or not, is to fail.
prepare_faults()
{
	echo 0 >"$faults"/verbose
	echo N >"$faults"/ignore-gfp-wait
	echo 0xffffffffa0000000 >"$faults"/require-start
	echo 0xffffffffff000000 >"$faults"/require-end
	# The count is shared with other kinds of fault, which are to match nothing.
	for other in "${faults%/*}"/fail_*/require-end; do
		echo 1 >"$other"
	done
	echo scan=off >"$leaks"
	echo clear >"$leaks"
}

# each_fails AFTERWARDS ARG...: run failnth with these, then that command.
each_fails()
{
	afterwards=$1 n=1 refused=0
	shift
	while result=$(failnth "$n" "$@") && $afterwards && [ "$result" != unreached ]; do
		case $result in
		survived)	;;
		*memory*)	refused=$((refused + 1)) ;;
		*)		fail "allocation $n: $result" ;;
		esac
		[ "${STRESS-}" = full ] && n=$((n + 1)) || n=$((n + 7))
	done
	assert_eq "$result" unreached "the end"
	note "about $n allocations; $refused failures gave ENOMEM"
	assert_range "$refused" 1 "$n" "refusals"
}

unload_if_loaded()
{
	[ ! -d /sys/module/schedprobe ] || unload_module
	[ ! -e "$PROC" ] && [ ! -e "$DEBUGFS" ]
}

no_hook_is_left()
{
	! grep '^hooks\..* [^0]' "$PROC/stats"
}

# kmemleak reports what is five seconds old, and the same in two scans.
assert_no_leak()
{
	unload_if_loaded
	sleep 6
	echo scan >"$leaks"
	echo scan >"$leaks"
	cat "$leaks" >found
	assert_no_grep 'unreferenced' found
}

at_load()
{
	prepare_faults
	each_fails unload_if_loaded load "$MODULE" "$SMALL"
	assert_no_leak
}

at_the_start_of_an_instance()
{
	prepare_faults
	load_module tracers=none
	# shellcheck disable=SC2086
	each_fails no_hook_is_left write "$PROC/instance" 'hello 5' tracers=all user_stacks=1 \
		cpu=0 $SMALL start 'drain ongoing' default
	assert_no_leak
}

check at_load
check at_the_start_of_an_instance
finish
