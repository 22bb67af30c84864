#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The test library itself: what must fail does, and cases leave nothing behind.
# one kernel: the library does not depend on the kernel

. "$(dirname "$0")/../lib/lib.sh"

# inner BODY: run a test of one case on a copy of the harness, into "out".
inner()
{
	mkdir -p lib
	cp "$SELFTESTS/lib/lib.sh" "$SELFTESTS/lib/excuse.awk" lib
	cp "$SELFTESTS/run.sh" "$SELFTESTS/settings" .
	echo 'planted fault' >lib/splats
	# shellcheck disable=SC2016
	printf '%s\n' '. "$(dirname "$0")/lib.sh"' "it() { $1; }" 'check it' finish >lib/test-inner.sh
	SP_KERNEL=this SP_HOST_JUDGES='' SP_ALLOW_SKIPS='' ./run.sh >out || echo "run.sh failed" >>out
}

fails()
{
	inner "$@"
	assert_grep '^0 passed, 1 failed$' out
	assert_grep '^run.sh failed$' out
}

declared_skip()
{
	inner 'needs "what is there" true; needs "a feature" false; false'
	assert_grep 'ok 1 it # SKIP needs a feature$' out
	assert_no_grep 'run.sh failed' out
}

cleans_up()
{
	inner "spawn sleep 1000; echo \$! >$TMP/pid; defer 'touch $TMP/deferred'; assert_near 101 100 2"
	assert_grep '^1 passed, 0 failed$' out
	has_exited "$(cat pid)" || fail "the spawned process is still there"
	[ -e deferred ] || fail "the deferred command did not run"
}

first_lines_of_faults_match()
{
	for line in 'WARNING: CPU: 0 PID: 1 at f' '[ BUG: Invalid wait context ]' \
		    '[ INFO: possible recursive locking detected ]' 'BUG: KASAN: use-after-free' \
		    'rcu: INFO: rcu_preempt detected stalls' 'watchdog: BUG: soft lockup'; do
		echo "[    1.000000] $line"
	done >faults
	assert_eq "$(grep -vEf "$SELFTESTS/lib/splats" faults)" '' "lines that pass"
}

# faults_in_dump SYMBOL...: how many faults an unwinder's warning with these counts as.
faults_in_dump()
{
	{
		echo "[ 1.0] WARNING: kernel stack regs at 5b3e5e99 in sh:36 has bad 'bp' value 25ad"
		printf '[ 1.1] cf852eb3: ffffffff81089abf (%s+0x7f/0xd0)\n' "$@"
	} | awk -f "$SELFTESTS/lib/excuse.awk" | grep -cEf "$SELFTESTS/lib/splats" || true
}

only_the_kernels_own_unwinding_is_excused()
{
	assert_eq "$(faults_in_dump arch_stack_walk arch_rethook_trampoline stack_trace_save)" 0
	assert_eq "$(faults_in_dump sp_x86_save arch_rethook_trampoline sp_stack_save_here)" 1
	assert_eq "$(faults_in_dump arch_stack_walk sp_switch stack_trace_save)" 1
}

check failed_command fails 'false; true'
check failure_in_a_pipeline fails 'assert_near 103 100 2 | cat'
check empty_number fails 'assert_range "" 0 1'
check kernel_fault fails 'echo planted fault >/dev/kmsg'
check first_lines_of_faults_match
check only_the_kernels_own_unwinding_is_excused
check undeclared_skip fails 'skip why'
check declared_skip
check cleans_up
finish
