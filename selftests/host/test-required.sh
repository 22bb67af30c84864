#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A missing kernel option or library stops the build, which names it.

. "$(dirname "$0")/../lib/lib.sh"

options='TRACEPOINTS STACKTRACE KALLSYMS PROC_FS IRQ_WORK FRAME_POINTER'

# without OPTION: preprocess the module's check, with all the others on.
without()
{
	for option in X86_64 $options; do
		[ "$option" = "$1" ] || echo "#define CONFIG_$option 1"
	done >autoconf.h
	cc -E -include autoconf.h "$TOP/module/compat/required.h"
}

a_missing_option_is_named()
{
	without nothing >/dev/null
	for missing in $options; do
		assert_fails without "$missing"
		assert_grep "needs a kernel with CONFIG_$missing" stderr
	done
}

# read_kbuild VARIABLE...: as the kernel's make would, with these set.
read_kbuild()
{
	echo 'nothing:' | make -s -f "$TOP/Kbuild" -f - src="$TOP" obj="$PWD" "$@" nothing
}

orc_without_objtool_is_refused()
{
	read_kbuild CONFIG_UNWINDER_ORC=y
	read_kbuild SKIP_STACK_VALIDATION=1
	assert_fails read_kbuild CONFIG_UNWINDER_ORC=y SKIP_STACK_VALIDATION=1
	assert_grep 'needs libelf' stderr
}

check a_missing_option_is_named
check orc_without_objtool_is_refused
finish
