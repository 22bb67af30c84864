#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each flag of bcc's tools works, or is refused with advice: bcc-flags is the table.

. "$(dirname "$0")/../lib/lib.sh"

recording=$SELFTESTS/host/recordings/v2.rec
off=offcputime,offwaketime,wakeuptime
all=$off,runqlat,runqslower,klockstat

# holds COMMAND ARGUMENTS VERDICT DETAIL
# shellcheck disable=SC2086
holds()
{
	source=$recording status=0
	[ "$3" != live ] || source=missing
	schedprobe report "$source" "$1" $2 >stdout 2>stderr || status=$?
	case $3:$status in
	changes:0)	schedprobe report "$source" "$1" >other && ! cmp -s other stdout ;;
	as:0)		schedprobe report "$source" "$1" $4 >other && cmp -s other stdout ;;
	live:1)		grep -q 'missing.*No such file' stderr ;;
	prints:0)	grep -qE -e "$4" stdout ;;
	refused:2)	grep -qE -e "$4" stderr ;;
	*)		false ;;
	esac
}

flags_of()
{
	set -f
	sed "/^[^ ]* .*|/!d; /^#/d; s/^OFF/$off/; s/^ALL/$all/" "$SELFTESTS/host/bcc-flags" |
		sed -nE "s/^([^ ]*,)?$1(,[^ ]*)? //p" >rows
	assert_grep . rows
	while IFS='|' read -r arguments rest; do
		echo "$rest" | {
			read -r verdict detail
			holds "$1" "$arguments" "$verdict" "$detail" 2>/dev/null ||
				echo "$1 $arguments|$rest: status $status, $(cat stderr)"
		}
	done <rows >broken
	[ ! -s broken ] || fail "$(cat broken)"
}

links_run_commands()
{
	for command in $(echo "$all" | tr , ' '); do
		for link in "$command" "$command.py" "$command-bpfcc" "$command-libbpf" \
			    "bpf-$command" "bcc.$command"; do
			ln -s "$(command -v schedprobe)" "$link"
			"./$link" --help >help
			assert_grep "^Usage: schedprobe $command " help
		done
	done
	ln -s "$(command -v schedprobe)" runqlat-old
	./runqlat-old --help >help
	assert_grep '^Usage: schedprobe COMMAND ' help
}

for command in $(echo "$all" | tr , ' '); do
	check "flags_of_$command" flags_of "$command"
done
check links_run_commands
finish
