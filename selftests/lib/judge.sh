# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Evaluates the checks of "expect", in the case itself or on a guest's host.

# judge LIBRARY-DIR: fails, and prints why, unless the checks in the file
# ".checks" hold for the JSON files beside it.
judge()
{
	_verdict=$(jq -nr -L "$1" "include \"expect\";
		verdict(files as \$all | \$all.log as \$log | \$all.trace | ($(cat .checks)))" \
		./*.json </dev/null) && [ -z "$_verdict" ] && return
	for _json in ./*.json; do
		printf '%s: %s\n' "$_json" "$(tail -c 1500 "$_json" | tr -d '\n')"
	done
	printf '%s\n' "${_verdict:-jq failed}"
	return 1
}
