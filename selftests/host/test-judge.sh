#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# "expect" gives the same verdict in the case itself and through vm/judge.
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib/lib.sh"

# run_inner CHECKS...: a case for each, on a copy of the harness.
run_inner()
{
	mkdir -p host
	cp -R "$SELFTESTS/lib" "$SELFTESTS/run.sh" "$SELFTESTS/settings" .
	{
		echo ". '$TMP/lib/lib.sh'"
		echo 'it() { echo "{\"n\": 1}" >trace.json; expect "$1"; expect true; rm trace.json; }'
		printf "check it it '%s'\n" "$@"
		echo finish
	} >host/test-inner.sh
	./run.sh --host --no-total inner || true
}

# verdicts_are_right HOST-JUDGES FILTER
verdicts_are_right()
{
	export SP_HOST_JUDGES="$1"
	run_inner 'eq("n"; .[0].n; 2)' 'eq("n"; .[0].n; 1)' empty 'no jq at all' | "$2" >out
	assert_eq "$(sed -nE 's/^  ((not )?ok [0-9]).*/\1/p' out | xargs)" \
		'not ok 1 ok 2 not ok 3 not ok 4' cases
	assert_grep '^  # n: got \[1\], wanted \[2\]$' out
	assert_grep '^not ok 1 inner$' out
	assert_grep '^# Totals: pass:1 fail:3 skip:0$' out
}

check in_the_case verdicts_are_right '' cat
check on_the_host verdicts_are_right 1 "$SELFTESTS/vm/judge"
finish
