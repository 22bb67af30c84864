# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths and small helpers for the scripts that run on the host.

set -euo pipefail
shopt -s nullglob inherit_errexit

vm=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
top=${vm%/selftests/vm}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/schedprobe
PATH=$PATH:/usr/sbin:/sbin

# The settings of an outer make must not reach the kernel's.
unset MAKEFLAGS MFLAGS MAKELEVEL

say()
{
	echo "# $*" >&2
}

die()
{
	echo "${0##*/}: $*" >&2
	exit 2
}

digest()
{
	sha256sum | cut -c1-12
}

builds=$cache/build/${top##*/}-$(digest <<<"$top")

# locked PATH COMMAND...: run COMMAND in a subshell that alone may change PATH.
locked()
{
	mkdir -p "$(dirname "$1")"
	(
		flock -n 9 || {
			say "waiting for another run to finish with $1"
			flock 9
		}
		"${@:2}"
	) 9>"$1.lock"
}

# once PATH COMMAND...: unless PATH exists, have "COMMAND... NEW" make it under
# another name, so that nobody sees it half made.
once()
{
	[[ -e $1 ]] || locked "$1" make_once "$@"
}

make_once()
{
	[[ ! -e $1 ]] || return 0
	rm -rf "$1.new"
	"${@:2}" "$1.new"
	mv "$1.new" "$1"
}

# quietly COMMAND...: show the output only on failure.
quietly()
{
	local output

	output=$("$@" 2>&1) || {
		echo "$output" >&2
		die "failed: $*"
	}
}

# matrix quick|all: the names of the kernels.
matrix()
{
	awk -v tier="$1" \
		'/^[^#]/ && (tier == "all" || $2 == tier) { print $1 }' "$vm/kernels"
}

# declared KEY FILE...: the values of "# KEY: values" in the tests' headers.
declared()
{
	(($# < 2)) || sed -sn "1,/^[^#]/s/^# $1: *//p" "${@:2}" | paste -sd ' '
}

# guest_tests: the files of the tests that need a kernel, less those that run only by name.
guest_tests()
{
	grep -L '^# by name:' "$top"/selftests/*/test-*.sh | grep -vF "$top/selftests/host/"
}

# test_file TEST[:CASE]: its file, in whichever folder.
test_file()
{
	local name=${1%%:*} found

	name=${name##*/}
	name=${name#test-}
	found=("$top"/selftests/*/"test-${name%.sh}.sh")
	((${#found[@]} == 1)) || die "there are ${#found[@]} tests named ${name%.sh}"
	echo "${found[0]}"
}
