# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2154
# Shared by the tests that unwind their own children's stacks, on the host.

# snap stands in for the module. It is built with the unit tests, under their sanitizers.
UNIT=${SP_UNIT:-$SELFTESTS/unit/build}
flock "$UNIT.lock" make -s -C "$SELFTESTS/unit" O="$UNIT" snap || exit
BIN=$UNIT/bin
PATH=$BIN:$PATH

# expect REGEX [OPTION...]: the stack of $pid, with nothing lost.
expect()
{
	regex=$1
	shift
	timeout 100 snap "$@" "$pid" >stack 2>stderr || fail "snap failed: $(cat stderr)"
	assert_grep "$regex" stack
	assert_no_grep . stderr
}

# expect_notice NOTICE REGEX [OPTION...]: the same, with one line on stderr.
expect_notice()
{
	notice=$1 regex=$2
	shift 2
	timeout 100 snap "$@" "$pid" >stack 2>stderr || fail "snap failed: $(cat stderr)"
	assert_grep "$regex" stack
	assert_grep "$notice" stderr
	assert_eq "$(wc -l <stderr)" 1 "lines on stderr"
}
