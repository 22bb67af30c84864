#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A compiler's warning fails the tests' builds of the module, and never a user's.
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib/lib.sh"

# compile VARIABLE...: a file that draws a warning, by the module's Kbuild and 6.1's rules.
compile()
{
	mkdir -p module/compat
	cp "$TOP/Kbuild" .
	touch module/compat/Kbuild.tests module/compat/compat.h
	echo 'static int unused;' >module/main.c
	bash -c 'for part in common debian kernel; do . "$0/$part.sh"; done
		kernel_select 6.1
		kernel_make -s "$@"' "$SELFTESTS/vm" M="$PWD" "$@" module/main.o
}

users_build_goes_on()
{
	compile CONFIG_WERROR=y 2>stderr || fail "$(cat stderr)"
	assert_grep 'warning: .*unused' stderr
}

tests_build_stops()
{
	assert_fails compile KCFLAGS='-Werror -g0'
	assert_grep 'error: .*unused' stderr
}

check users_build_goes_on
check tests_build_stops
finish
