#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The tool on old hosts: built against RHEL 7's glibc and elfutils, and static.
# slow: fetches a tool chain, and builds the tool twice
# timeout: 3600

. "$(dirname "$0")/../lib/lib.sh"

chain=${XDG_CACHE_HOME:-$HOME/.cache}/schedprobe/glibc-2.17
triplet=x86_64-conda-linux-gnu
sysroot=$chain/$triplet/sysroot

fetch_chain()
{
	[ ! -e "$chain/.complete" ] || [ ! -e "$chain/include/seccomp.h" ] || return 0
	needs "micromamba, which Debian does not package" command -v micromamba
	flock "$chain.lock" micromamba create -qy -p "$chain" --override-channels -c conda-forge \
		sysroot_linux-64=2.17 gcc_impl_linux-64=7.5 elfutils=0.176 zlib xz ncurses \
		libseccomp=2.3
	touch "$chain/.complete"
}

links_against_glibc_2_17()
{
	fetch_chain
	# conda-forge has no libiberty. RHEL keeps its headers in no subdirectory.
	mkdir libiberty
	cp /usr/include/libiberty/*.h "$(gcc -print-file-name=libiberty.a)" libiberty
	make -s -j"$(nproc)" -C "$TOP/tools" O="$TMP/build" WERROR=1 \
		CC="$chain/bin/$triplet-gcc --sysroot=$sysroot" \
		CPPFLAGS="-isystem $chain/include -isystem $TMP/libiberty" \
		LDFLAGS="-L$chain/lib -L$TMP/libiberty -Wl,-rpath-link,$chain/lib \
			 -Wl,-dynamic-linker,$sysroot/lib64/ld-linux-x86-64.so.2"
	objdump -T build/schedprobe | grep -o 'GLIBC_[0-9.]*' | sort -uV >versions
	assert_eq "$(echo GLIBC_2.17 | sort -V - versions | tail -n 1)" GLIBC_2.17 "newest symbol"

	# Under that very C library, with every symbol bound.
	assert_eq "$(basename "$(realpath "$sysroot/lib64/libc.so.6")")" libc-2.17.so
	LD_BIND_NOW=1 LD_LIBRARY_PATH=$sysroot/lib64:$chain/lib build/schedprobe --version >version
	assert_grep '^schedprobe [0-9]' version

	# These libraries make other system calls, and load code, which the sandbox must allow for.
	"$chain/bin/$triplet-gcc" --sysroot="$sysroot" -std=gnu11 -D_GNU_SOURCE \
		-isystem "$chain/include" \
		-L"$chain/lib" -Llibiberty -Wl,-rpath-link,"$chain/lib" \
		-Wl,-dynamic-linker,"$sysroot/lib64/ld-linux-x86-64.so.2" -o snap \
		-I"$TOP" -I"$TOP/tools" "$SELFTESTS/unit/symbols/snap.c" build/symbols/*.o \
		build/lib/util.o build/lib/dict.o -ldw -lelf -liberty -llzma -lseccomp -lz
	spawn sleep 1000
	wait_for grep -qx sleep "/proc/$!/comm"
	wait_for in_state $! S
	LD_LIBRARY_PATH=$sysroot/lib64:$chain/lib ./snap $! >stack
	assert_grep '^[^[]*;__libc_start_main;[^[]*nanosleep$' stack
}

static_tool_traces_alone()
{
	make -s -j"$(nproc)" -C "$TOP/tools" O="$TMP/build" STATIC=1 WERROR=1 \
		LDFLAGS=-Wl,--fatal-warnings
	readelf -l build/schedprobe >segments
	assert_no_grep 'INTERP|DYNAMIC' segments

	# The root that it runs in has no other file.
	# shellcheck disable=SC2016
	"$SELFTESTS/vm/run" -f "$TMP/build/schedprobe:/bare/schedprobe" -- '
		set -e
		insmod schedprobe.ko tracers=none
		for dir in proc sys dev; do
			mkdir /bare/$dir
			mount -o rbind /$dir /bare/$dir
		done
		chroot /bare /schedprobe offcputime -f -- /schedprobe runqlat 0.5 1' >report
	assert_grep '^count=[0-9]' report
	assert_grep '^schedprobe;_start;.*;trace_run;.*;schedule.* [0-9]+$' report
}

check links_against_glibc_2_17
check static_tool_traces_alone
finish
