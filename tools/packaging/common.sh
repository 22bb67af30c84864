# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034
# What installing and packaging share. They run on RHEL 7 too.

set -eu
umask 022

top=$(cd "$(dirname "$0")/../.." && pwd)
packaging=$top/tools/packaging
version=$(sed -n 's/^#define SP_VERSION[[:space:]]*"\(.*\)"$/\1/p' "$top/module/uapi.h")
PATH=$PATH:/usr/sbin:/sbin

# The settings of an outer make must not reach the kernel's, or a package's.
unset MAKEFLAGS MFLAGS MAKELEVEL

say()
{
	echo "schedprobe: $*" >&2
}

die()
{
	say "$@"
	exit 1
}

have()
{
	command -v "$1" >/dev/null
}

# copy_sources DIR PATH...: copy from the checkout, without what a build left in it.
copy_sources()
(
	to=$1
	shift
	cd "$top"
	find "$@" -name '.*' -prune -o \
		-type f ! -name '*.[od]' ! -name '*.ko' ! -name '*.mod' ! -name '*.mod.c' \
		! -name '*.tidy' ! -name '*~' ! -path tools/schedprobe -print |
	while read -r file; do
		mode=644
		[ ! -x "$file" ] || mode=755
		install -D -m $mode "$file" "$to/$file"
	done
)
