#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A bad file or a stuck process costs only its own names.
# tool: the files are read in user space
# modules: fuse

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/ustack.sh"

# Each case also has a bystander, whose stack must be whole.
with_bystander()
{
	prepare
	cp "$BIN/ustack" bystander
	asleep ./bystander plain 1000000000 0
	"$@"
	assert_stack "bystander$WHOLE"
}

# overwrite FILE OFFSET SIZE
overwrite()
{
	tr '\0' '\377' </dev/zero | dd of="$1" bs=1 seek="$2" count="$3" conv=notrunc 2>/dev/null
}

# The kernel runs them all the same: it reads no sections.
damaged_programs()
{
	size=$(stat -c %s "$BIN/ustack")
	head -c $((size - 4000)) "$BIN/ustack" >shortened
	cp "$BIN/ustack" no-table
	overwrite no-table 40 8
	cp "$BIN/ustack" scribbled
	overwrite scribbled $((size - 4000)) 3000
	for program in shortened no-table scribbled; do
		chmod +x "$program"
		asleep "./$program" plain 1000000000 0
	done
	trace -u 0.1
	for program in shortened no-table scribbled; do
		assert_stack "$program;[^ ]*$SLEEP"
	done
}

odd_debug_files()
{
	for make in mkfifo 'ln -s /dev/zero' 'truncate -s 100G'; do
		dir=$(mktemp -d -p .)
		cp "$BIN/ustack-noid-split" "$dir/${make%% *}"
		$make "$dir/ustack-noid-split.dbg"
		asleep "$dir/${make%% *}" plain 1000000000 0
	done
	trace -u 0.1
	for program in mkfifo ln truncate; do
		assert_stack "$program;[^[]*\+0x[0-9a-f]+;$SLEEP"
	done
}

copy_as_nobody()
{
	cp saved "$1"
	chown nobody "$1"
}

odd_jit_maps()
{
	defer 'rm -f /tmp/perf-*.map'
	for make in mkfifo "ln -s $TMP/saved" 'truncate -s 100G' copy_as_nobody; do
		asleep ustack jit 1000000000 0
		mv "/tmp/perf-$pid.map" saved
		$make "/tmp/perf-$pid.map"
	done
	trace -u 0.1
	assert_stack "ustack$START;in_jit;.jit.;inner;$SLEEP"
	assert_no_grep 'hot loop' stacks
}

# Sets $server, which hangs the mount when it is stopped.
mount_hangfs()
{
	modprobe fuse || true
	needs FUSE has_config FUSE_FS
	mkdir mount
	spawn hangfs mount "$BIN/ustack"
	server=$!
	defer 'umount -l mount'
	wait_for test -e mount/hung
}

hung_file_system()
{
	mount_hangfs
	asleep mount/hung plain 1000000000 0
	kill -STOP "$server"
	trace -u 0.1
	assert_stack "hung;.truncated.;hung\+0x[0-9a-f]+;$SLEEP"
	assert_grep 'timed out' stderr
}

mmap_lock_is_held()
{
	mount_hangfs
	spawn ustack stuck 0 0 mount/file
	pid=$!
	wait_for in_state "$pid" T
	kill -STOP "$server"
	kill -CONT "$pid"
	wait_for in_state "$pid" D
	trace -u 0.1
	assert_stack 'ustack;.truncated.;.unknown.'
	assert_grep 'timed out' stderr
	# A helper that cannot be killed must not keep the instance.
	unload_module
}

check damaged_programs with_bystander damaged_programs
check odd_debug_files with_bystander odd_debug_files
check odd_jit_maps with_bystander odd_jit_maps
check hung_file_system with_bystander hung_file_system
check mmap_lock_is_held with_bystander mmap_lock_is_held
finish
