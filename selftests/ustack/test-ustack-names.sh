#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Names of user frames outlive processes and files, and are found in containers.
# tool: naming is done in user space
# programs: unshare
# packages: util-linux
# modules: overlay

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/ustack.sh"

NAMELESS="(;[^;]*\+0x[0-9a-f]+){4};$SLEEP"

across_exec()
{
	prepare
	trace -- ustack exec 30000 2 "$BIN/ustack-other" plain 30000 2
	assert_stack "ustack$START;before_exec;inner;$SLEEP"
	assert_stack "ustack-other$START;outer;middle;other;$SLEEP"
}

dlopen_and_dlclose()
{
	prepare
	trace -- ustack dlopen 30000 2 "$BIN/libustack-first.so" "$BIN/libustack-second.so"
	assert_stack "ustack$START;in_libraries;enter;in_first;inner;$SLEEP"
	assert_stack "ustack$START;in_libraries;enter;in_second;inner;$SLEEP"
}

# The module has rules for the first library when the second takes its addresses.
library_is_replaced_after_long()
{
	prepare
	trace --format json -- ustack dlopen 30000 150 "$BIN/libustack-first.so" \
		"$BIN/libustack-second.so"
	for name in first second; do
		assert_range "$(jq "[.offcpu[] | select(.user_stack | index(\"in_$name\")) | .count] |
				    add" stacks)" 75 150 "waits in the $name"
	done
}

# Its one wait ends with its death, when /proc has nothing more to say.
older_process_exits()
{
	prepare
	cp "$BIN/ustack" old
	asleep ./old plain 1000000000 0
	begin_trace --comm old
	wait_for holds_open '/old$'
	kill -STOP "$tool"
	kill "$pid"
	wait "$pid" || true
	rm old
	kill -CONT "$tool"
	end_trace
	assert_stack "old$WHOLE"
}

# replaced_before_the_trace PROGRAM
replaced_before_the_trace()
{
	prepare
	cp "$BIN/$1" program
	cp "$BIN/ustack-other" other
	asleep ./program plain 1000000000 0
	mv other program
	trace -p "$pid" 0.1
	assert_stack "program$WHOLE"
}

# One inode holds two programs in turn, of which the first has no build id.
rewritten_between_runs()
{
	prepare
	cp "$BIN/ustack-noid" program
	trace -- sh -c "./program plain 30000 2; sleep 3; cp $BIN/ustack-other program
			./program signal 30000 2"
	assert_stack "program$WHOLE"
	assert_stack "program$START;interrupted;kill;[^;]*;handler;outer;middle;other;$SLEEP"
}

# gone_for_good COMMAND: the tool is stopped while the program comes, goes and is replaced.
gone_for_good()
{
	prepare
	cp "$BIN/ustack" program
	begin_trace --comm program
	kill -STOP "$tool"
	./program plain 30000 2
	sleep 0.5
	$1 program
	cp "$BIN/ustack-other" program
	sleep 2
	kill -CONT "$tool"
	end_trace
	assert_stack "program;.truncated.;program\+0x[0-9a-f]+;$SLEEP"
}

gone_but_has_build_id()
{
	prepare
	cp "$BIN/ustack-split" program
	begin_trace --comm program --format json --offset
	asleep ./program plain 1000000000 0
	wait_for holds_open '/program$'
	rm program
	kill "$pid"
	wait "$pid" || true
	end_trace
	assert_eq "$(jq -r '[.offcpu[].user_files[] | select(.file | endswith("/program")) |
			     .build_id] | unique[]' stacks)" "$(cat "$BIN/ustack.id")" "build id"
}

debug_file_by_link()
{
	prepare
	cp "$BIN/ustack-split" .
	trace -- ./ustack-split plain 30000 2
	assert_stack "ustack-split;[^[]*$NAMELESS"
	cp "$BIN/ustack-split.syms" ustack-split.dbg
	trace -- ./ustack-split plain 30000 2
	assert_stack "ustack-split$WHOLE"
}

# make_root DIR: a container with /app/server, which is stripped. Sets $debug to its debug file's path.
make_root()
{
	mkdir -p "$1/app" "$1/tmp"
	cp "$BIN/ustack-split" "$1/app/server"
	for library in /lib64/ld-linux-* /lib/ld-linux-* /lib/*-linux-gnu/libc.so.6 /lib64/libc.so.6; do
		[ -e "$library" ] || continue
		mkdir -p "$1${library%/*}"
		cp "$library" "$1$library"
	done
	debug=/usr/lib/debug/.build-id/$(sed 's|..|&/|' "$BIN/ustack.id").debug
	mkdir -p "$1${debug%/*}"
}

# contained MOUNT ARGUMENT...: the server, on a file system that only its namespace has.
contained()
{
	mount=$1
	shift
	mkdir -p root
	exec unshare --mount --pid --fork --kill-child sh -c \
		"$mount && exec chroot root /app/server $*"
}

TMPFS='mount -t tmpfs none root && cp -a image/. root'

# in_container MOUNT MODE REGEX: the container is gone when the report is made.
in_container()
{
	prepare
	make_root image
	cp "$BIN/ustack-split.syms" image/symbols
	ln -s /symbols "image$debug"
	mkdir upper work
	begin_trace --comm server
	(contained "$1" "$2" 100000 30)
	end_trace
	assert_stack "server$3"
}

on_overlayfs()
{
	modprobe overlay || true
	needs overlayfs has_config OVERLAY_FS
	in_container 'mount -t overlay -o lowerdir=image,upperdir=upper,workdir=work none root' \
		plain "$WHOLE"
}

# The overlay shows the inode number of the lower file, and perf that of the upper one.
copied_up_on_overlayfs()
{
	modprobe overlay || true
	needs overlayfs has_config OVERLAY_FS
	in_container 'mount -t overlay -o lowerdir=image,upperdir=upper,workdir=work none root &&
		      touch root/app/server' plain "$WHOLE"
}

# The link means a path in the container. Only the host has the file there.
link_stays_in_container()
{
	prepare
	make_root image
	cp "$BIN/ustack-split.syms" outside
	ln -s "$TMP/outside" "image$debug"
	ln -s "../../../../../../..$TMP/outside" image/app/ustack-split.dbg
	begin_trace --comm server
	(contained "$TMPFS" plain 100000 30)
	end_trace
	assert_stack "server;[^[]*$NAMELESS"
}

jit()
{
	prepare
	defer 'rm -f /tmp/perf-*.map'
	trace -- ustack jit 100000 20
	assert_stack "ustack$START;in_jit;JS:hot loop;inner;$SLEEP"
}

# By then the process is gone, and all its waits are drained.
jit_map_comes_late()
{
	prepare
	defer 'rm -f /tmp/perf-*.map'
	asleep ustack jit 100000 0
	mv "/tmp/perf-$pid.map" saved
	trace -p "$pid" --offset 0.5
	assert_stack "ustack.*;in_jit[^;]*;.jit.;inner.*"
	assert_grep "jcmd $pid Compiler.perfmap" stderr
	begin_trace -p "$pid"
	sleep 2
	kill "$pid"
	sleep 6
	cp saved "/tmp/perf-$pid.map"
	end_trace
	assert_stack "ustack$START;in_jit;JS:hot loop;inner;$SLEEP"
	assert_no_grep ';.jit.;' stacks
	assert_no_grep jcmd stderr
}

# Each chunk of a recording has the names that were there at its end.
jit_map_comes_between_chunks()
{
	prepare
	defer 'rm -f /tmp/perf-*.map'
	asleep ustack jit 300000 0
	mv "/tmp/perf-$pid.map" saved
	spawn sh -c "sleep 5; cp saved /tmp/perf-$pid.map"
	schedprobe record -o recording -p "$pid" 9 2>stderr
	assert_no_grep 'jcmd|warning' stderr
	schedprobe report recording offcputime -Uf --state S >stacks
	assert_stack "ustack$START;in_jit;JS:hot loop;inner;$SLEEP"
	assert_eq "$(grep -c ';.jit.;' stacks)" 1 "stacks without the name"
	assert_near "$(awk '{ us += $NF } END { print us }' stacks)" 9000000 5 "time asleep"
}

code_was_moved()
{
	prepare
	trace -- ustack-large huge 100000 30
	assert_stack "ustack-large$START;on_huge_pages;$CHAIN"
}

# The records of its exec are lost, so the shell's mappings must not be used.
records_are_lost()
{
	prepare
	begin_trace --comm ustack
	kill -STOP "$tool"
	asleep taskset 1 sh -c 'ustack flood 0 0 10000; exec ustack plain 1000000000 0'
	kill -CONT "$tool"
	end_trace
	assert_stack "ustack$WHOLE"
	assert_grep 'mapping records were lost' stderr
}

# Only records from that CPU can name a process that the tool never saw alive.
cpu_comes_back()
{
	online=/sys/devices/system/cpu/cpu1/online
	needs "CPU hotplug" test -e "$online"
	prepare
	begin_trace --comm ustack
	defer "echo 1 >$online"
	echo 0 >"$online"
	echo 1 >"$online"
	sleep 2
	wait_for in_state "$tool" S
	kill -STOP "$tool"
	taskset 2 ustack plain 30000 2
	kill -CONT "$tool"
	end_trace
	assert_stack "ustack$WHOLE"
}

check across_exec
check dlopen_and_dlclose
check library_is_replaced_after_long
check older_process_exits
check replaced replaced_before_the_trace ustack
check replaced_without_build_id replaced_before_the_trace ustack-noid
check rewritten_between_runs
check gone_for_good gone_for_good rm
check overwritten_unseen gone_for_good touch
check gone_but_has_build_id
check debug_file_by_link
check debug_file_in_container in_container "$TMPFS" plain "$WHOLE"
check on_overlayfs
check copied_up_on_overlayfs
check link_stays_in_container
check jit
check jit_in_container in_container "$TMPFS && mkdir root/proc && mount -t proc none root/proc" \
	jit "$START;in_jit;JS:hot loop;inner;$SLEEP"
check jit_map_comes_late
check jit_map_comes_between_chunks
check code_was_moved
check records_are_lost
check cpu_comes_back
finish
