#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A kernel that lacks a required option stops the build, which names it.

. "$(dirname "$0")/../lib.sh"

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

check a_missing_option_is_named
finish
