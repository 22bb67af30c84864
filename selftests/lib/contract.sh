# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2016
# Lists of the interface, as the built tool and module show it. The files in
# contract/ hold the released ones. A later release may only add to them.

# assert_kept LIST: standard input has every line of contract/LIST.
assert_kept()
{
	cat >"$1"
	[ -s "$SELFTESTS/contract/$1" ] || fail "there are no released $1"
	! grep -vxFf "$1" "$SELFTESTS/contract/$1" || fail "these released $1 are gone"
}

# list_flags: a command and one of its flags on each line, the short with the long.
# The long one comes alone too, so that it may gain a letter.
list_flags()
{
	schedprobe --help | awk '/^  [a-z]/ { print $1 }' | while read -r command; do
		echo "$command"
		schedprobe "$command" --help |
			sed -nE "s/^ {2,6}((-., )?--[a-z0-9-]+|-.)( .*)?\$/$command \\1/p" |
			sed -E 'p; s/ -., / /' | uniq
	done
}

# list_members RECORDING: a view, the path of a JSON member and its type on each line.
list_members()
{
	for view in offcputime 'offcputime --offset' offwaketime wakeuptime runqlat 'runqlat -P' \
		    runqslower longrun klockstat 'why --comm reader'; do
		# shellcheck disable=SC2086
		schedprobe report "$1" $view --format json | jq -r --arg view "${view%% *}" '
			path(.. | values) as $path | select($path != []) |
			"\($view) \($path | map(if type == "number" then "[]" else ".\(.)" end) | add)" +
			" \(getpath($path) | type)"'
	done | grep -vE ' \.(counters|losses)\.' | sort -u
}

# list_metrics FILE: each metric with its type, and each series with its labels' names.
list_metrics()
{
	sed -nE 's/^# TYPE //p; /^schedprobe_/ { s/="[^"]*"//g; s/ .*//p }' "$1" | sort -u
}
