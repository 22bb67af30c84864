#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Hangs that begin before the module is loaded, and need no particular driver.
# icount: yes
# programs: flock
# modules: fuse
# packages: util-linux

. "$(dirname "$0")/../lib/incident.sh"

# file_lock VERB: of act.
file_lock()
{
	start backup "$1=job.lock" touch=locked sleep=1000000
	holder=$!
	wait_for test -e locked
	start deploy "$1=job.lock"
	waits_in $! 'flock|setlk|lock_file'
	diagnose $!
	names "^Cause: deploy \\($!\\) waits for the lock on $TMP/job.lock, which backup \\($holder\\)" \
		'has held for at least (1\.9|2\.)' 'asleep in .*nanosleep'
}

# user_lock KIND NAME
user_lock()
{
	spawn holdup "$1"
	wait_for test -e ready
	diagnose $!
	names "^Cause: waiter $TASK waits for the $2 in use_cache" '4 threads' \
		"which owner \\($(thread_named $! owner)\\) has held" 'nanosleep < refresh_cache'
	never deadlock
}

lock_of_its_own()
{
	spawn holdup own
	wait_for test -e ready
	diagnose $!
	names "^Cause: waiter $TASK is .*waiting for a lock in .*queue_lock" 'not known'
	never 'timer|deadlock'
}

user_deadlock()
{
	spawn convoy deadlock
	wait_for test -e ready
	diagnose $!
	names '^Cause: a deadlock\.' 'pthread mutex locks in' 'pthread mutex locks\+0x[0-9a-f]+ in'
	for owner in $(thread_named $! worker); do
		names "which worker \\($owner\\) h"
	done
}

# kernel_lock HOLDER WAITER NAME [VERB]: two steps of the fixture.
kernel_lock()
{
	load_fixture
	start holder "kernel=$1,sleep:0"
	holder=$!
	waits_in "$holder" fixture_sleep
	start waiter "kernel=$2"
	waits_in $! "fixture_${2%:*}"
	diagnose $!
	names "^Cause: waiter \\($!\\) waits in write for the kernel lock $(lock_pattern "$3")" \
		"which holder \\($holder\\) ${4:-has held}" 'in fixture_sleep'
	assert_grep "^2 waiting: holder \\($holder\\) " "$PROC/blocked"
}

read_rwsem()
{
	needs "rwsems that record a reader" not has_config PREEMPT_RT
	needs "rwsems that record a reader" kernel_at_least 4 20
	kernel_lock down_read:a down_write:a fixture_rwsem_a '(may hold|has held .*) \(inferred\)'
}

# The reader faults on a file whose daemon has stopped, and a writer queues behind it.
mmap_lock()
{
	mount_fuse
	start app map=remote/file touch=mapped pause map=contents
	app=$!
	wait_for test -e mapped
	waits_in "$app" sigsuspend
	kill -STOP "$daemon"
	start agent "peek=$app"
	agent=$!
	waits_in "$agent" 'fuse|filemap_fault'
	kill -USR1 "$app"
	waits_in "$app" 'down_write|vm_mmap'
	spawn cat "/proc/$app/cmdline"
	waits_in $! 'down_read|access_remote_vm'
	diagnose $!
	names "^Cause: cat \\($!\\) waits in [a-z0-9]+ for the mmap_lock of app \\($app\\)" \
		"which agent \\($agent\\)" "hangfs \\($daemon\\) is still stopped"
}

# frozen_cgroup VERSION
frozen_cgroup()
{
	if [ "$1" = 1 ]; then
		make_cgroup freezer
		set -- FROZEN THAWED freezer.state
	else
		group=$CGROUP2/jobs
		needs "cgroup v2" test -n "$CGROUP2"
		mkdir "$group"
		defer "wait_for rmdir $group"
		needs "the freezer of cgroup v2" test -e "$group/cgroup.freeze"
		set -- 1 0 cgroup.freeze
	fi
	start job "join=$group" touch=joined repeat=0 spin=2 sleep=50
	wait_for test -e joined
	undo "echo $2 >$group/$3"
	echo "$1" >"$group/$3"
	sleep 0.2
	diagnose $!
	names "^Cause: job \\($!\\) is frozen with the cgroup $group\\."
}

full_pipe()
{
	mkfifo pipe
	spawn sh -c 'exec act name=shipper sleep=1000000 <pipe'
	reader=$!
	spawn sh -c 'exec yes >pipe'
	waits_in $! pipe_write
	diagnose $!
	names "^Cause: yes \\($!\\) waits to write to the pipe $TMP/pipe, which is full" \
		"reader is shipper \\($reader\\)"
}

fuse_daemon()
{
	mount_fuse
	kill -STOP "$daemon"
	wait_for in_state "$daemon" T
	spawn cat remote/file
	waits_in $! fuse
	diagnose $!
	names "^Cause: cat \\($!\\) waits" "the mount $TMP/remote" "hangfs \\($daemon\\) is still stopped"
}

# From a socket to a file lock, from there to a pipe, and on to a kernel mutex.
mixed_chain()
{
	load_fixture
	mkfifo pipe
	start root kernel=lock:a,sleep:0
	root=$!
	waits_in "$root" fixture_sleep
	spawn sh -c 'exec act name=shipper kernel=killable:a <pipe'
	shipper=$!
	spawn sh -c 'exec flock -F job.lock yes >pipe'
	waits_in $! pipe_write
	waits_in "$shipper" fixture_killable
	start server listen=socket flock=job.lock
	server=$!
	wait_for test -S socket
	start client ask=socket
	waits_in "$server" flock
	diagnose $!
	names "^Cause: client \\($!\\) waits to read from the socket socket, whose other end is server" \
		'job.lock, which yes' 'reader is shipper' "which root \\($root\\) has held"
}

whole_host()
{
	load_fixture
	start keeper kernel=lock:a,sleep:0
	waits_in $! fixture_sleep
	keeper=$!
	start backup flock=job.lock touch=locked sleep=1000000
	wait_for test -e locked
	for number in 1 2 3; do
		start "queued$number" kernel=killable:a
		waits_in $! fixture_killable
	done
	start deploy flock=job.lock
	waits_in $! flock
	diagnose
	names "^Cause: queued[123] .* which keeper \\($keeper\\) has held" "4 of the host's 5"
	assert_grep '^ +1 +[0-9.]+s  the lock on .*job.lock: backup' answer

	cat "$PROC/blocked" >blocked
	assert_eq "$(sed -n 's/^\([0-9]*\) waiting: \([a-z]*\) .*/\1 \2/p' blocked | xargs)" \
		'4 keeper 1 backup' 'the roots in "blocked"'
	schedprobe top -b -n 1 -d 0.5 >listing
	assert_grep " deploy .*: lock on $TMP/job.lock\$" listing
}

check flock file_lock flock
check posix_lock file_lock lockf
check pthread_mutex user_lock mutex 'pthread mutex cache_lock'
check pi_mutex user_lock pi 'PI mutex cache_lock'
check pthread_rwlock user_lock rwlock 'pthread rwlock table_lock'
check lock_of_its_own
check user_deadlock
check kernel_mutex kernel_lock lock:a killable:a fixture_mutex_a
check kernel_rwsem kernel_lock down_write:a down_read:a fixture_rwsem_a
check read_rwsem
check mmap_lock
check frozen_cgroup_v1 frozen_cgroup 1
check frozen_cgroup_v2 frozen_cgroup 2
check full_pipe
check fuse_daemon
check mixed_chain
check whole_host
finish
