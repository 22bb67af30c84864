#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Run the selftests on the running kernel, and print KTAP.
#
# Usage: run.sh [--slow] [--allow-skips] [--host] [TEST[:CASE]...]
#
# This loads modules: run it in a guest (vm/run) or on a machine that may crash.
# --host runs host/test-*.sh instead, which load nothing.

here=$(cd "$(dirname "$0")" && pwd)
slow='' total=1

die()
{
	echo "run.sh: $*" >&2
	exit 2
}

header()
{
	sed -n "1,/^[^#]/s/^# $1: *//p" "$2"
}

while :; do
	case ${1-} in
	--slow)		slow=1 ;;
	--allow-skips)	export SP_ALLOW_SKIPS=1 ;;
	--host)		export SP_HOST=1 ;;
	--no-total)	total= ;;
	-*)		die "usage: run.sh [--slow] [--allow-skips] [--host] [TEST[:CASE]...]" ;;
	*)		break ;;
	esac
	shift
done
[ -n "${SP_HOST-}" ] || [ "$(id -u)" = 0 ] || die "the selftests load modules: run them as root"

if [ $# = 0 ]; then
	for file in "$here"/*/test-*.sh; do
		case ${SP_HOST-}:${file#"$here"/} in
		1:host/*)	;;
		1:*|:host/*)	continue ;;
		esac
		[ -z "$(header 'by name' "$file")" ] || continue
		[ -z "$slow" ] && [ -n "$(header slow "$file")" ] && continue
		set -- "$@" "${file##*/}"
	done
fi

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
default_limit=$(sed -n 's/^timeout=//p' "$here/settings")
passed=0 failed=0 skipped=0 number=0

# run_file FILE: its KTAP, indented. A file that stops short of its plan, or
# fails without saying so, gets one more failed case.
run_file()
{
	limit=$(header timeout "$1")
	{
		timeout $((${limit:-$default_limit} * ${SP_SLOWDOWN:-1})) sh "$1" </dev/null 2>&1
		echo $? >"$work/status"
	} | tee "$work/output" | awk '{ print "  " $0; fflush() }'
	status=$(cat "$work/status")
	if ! grep -q '^1\.\.[1-9]' "$work/output" ||
	   { [ "$status" != 0 ] && ! grep -q '^not ok ' "$work/output"; }; then
		echo "not ok - $name ran no case or did not finish (status $status)" |
			tee -a "$work/output" | sed 's/^/  /'
	fi
}

echo "KTAP version 1"
echo "# kernel ${SP_KERNEL:+$SP_KERNEL: }$(uname -r)"
echo "1..$#"
for test; do
	name=${test%%:*}
	name=${name##*/}
	name=${name#test-}
	name=${name%.sh}
	case $test in
	*:*)	export SP_CASE="${test#*:}" ;;
	*)	export SP_CASE= ;;
	esac
	for file in "$here"/*/"test-$name.sh"; do
		[ -e "$file" ] || die "there is no test $name"
	done

	run_file "$file"
	bad=$(grep -c '^not ok ' "$work/output")
	skips=$(grep -c '^ok .* # SKIP' "$work/output")
	passed=$((passed + $(grep -c '^ok ' "$work/output") - skips))
	failed=$((failed + bad)) skipped=$((skipped + skips)) number=$((number + 1))
	[ "$bad" = 0 ] || printf 'not '
	echo "ok $number $name"
done

echo "# Totals: pass:$passed fail:$failed skip:$skipped"
[ -z "$total" ] || echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
