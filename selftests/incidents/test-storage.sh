#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Incidents of disks and file systems.
# by name: it takes minutes
# icount: yes
# programs: dd dmsetup fsfreeze mkfs.ext4 mkfs.xfs
# modules: brd dm-delay loop scsi_debug sd_mod ext4 xfs crc32c_generic
# packages: dmsetup e2fsprogs xfsprogs util-linux
# memory: 1536
# timeout: 900

. "$(dirname "$0")/../lib/incident.sh"

STORE='the disk dm-0 \(store\)'

ps_hangs()
{
	make_mapped_disk
	make_fs ext4 /dev/dm-0
	dd if=/dev/zero of=data/table bs=64k count=1 oflag=direct
	start app map=data/table touch=mapped pause map=app.up
	app=$!
	wait_for test -e mapped
	waits_in "$app" sigsuspend
	suspend_disk
	start agent "peek=$app"
	agent=$!
	waits_in "$agent" filemap_fault
	kill -USR1 "$app"
	waits_in "$app" 'down_write|vm_mmap'
	spawn ps >/dev/null
	waits_in $! 'down_read|access_remote_vm'
	diagnose $!
	names "^Cause: ps \\($!\\) waits in read for the mmap_lock of app \\($app\\)" \
		"which agent \\($agent\\)" "$TMP/data/table" "$STORE, which is suspended"
	assert_grep '^[0-9]+ waiting: ext4 on dm-0' "$PROC/blocked"
}

# frozen TYPE
frozen()
{
	[ -b /dev/ram0 ] || { modprobe brd rd_nr=1 rd_size=327680 && defer 'rmmod brd'; }
	make_fs "$1" /dev/ram0
	start backup flock=job.lock repeat=0 append=data/a sleep=20
	backup=$!
	wait_for test -s data/a
	undo 'fsfreeze -u data'
	fsfreeze -f data
	wait_for in_state "$backup" D
	start deploy flock=job.lock
	waits_in $! flock
	diagnose $!
	names "^Cause: deploy \\($!\\) .* which backup \\($backup\\) has held" \
		"the file system $TMP/data is frozen"
}

frozen_under_a_loop_device()
{
	[ -b /dev/ram0 ] || { modprobe brd rd_nr=1 rd_size=327680 && defer 'rmmod brd'; }
	modprobe loop
	make_fs ext4 /dev/ram0
	truncate -s 48M data/image
	losetup /dev/loop0 data/image
	defer 'losetup -d /dev/loop0'
	mkdir volume
	(cd volume && make_fs ext4 /dev/loop0)
	start logger repeat=0 append=volume/data/log fsync=volume/data/log sleep=20
	logger=$!
	wait_for test -s volume/data/log
	undo 'fsfreeze -u data'
	fsfreeze -f data
	sleep 0.5
	diagnose "$logger"
	names "^Cause: logger \\($logger\\) .* left to kworker/[^ ]*-loop0" \
		"the file system $TMP/data is frozen"
}

# hung_disk TYPE
hung_disk()
{
	make_mapped_disk
	make_fs "$1" /dev/dm-0
	act append=data/log fsync=data/log
	suspend_disk
	start logger append=data/log fsync=data/log
	waits_in $! fsync
	diagnose $!
	names "^Cause: logger \\($!\\) is waiting in fsync for $TMP/data/log" "$STORE, which is suspended"
}

refaults()
{
	make_mapped_disk
	make_fs ext4 /dev/dm-0
	dd if=/dev/zero of=data/index bs=1M count=32 oflag=direct
	delay_disk 5
	make_cgroup memory
	echo 8M >"$group/memory.max"
	start search "join=$group" map=data/index scan touch=warm repeat=0 scan
	wait_for test -e warm
	diagnose $!
	names "^Cause: search \\($!\\) is short of memory" "the cgroup $group \\(8 MiB\\)"
}

host_short_of_memory()
{
	make_scsi_disk
	make_fs ext4 /dev/sda
	dd if=/dev/zero of=data/index bs=1M count=250 oflag=direct
	slow_scsi_disk 2
	free=$(awk '$1 == "MemAvailable:" { print int($2 / 1024) }' /proc/meminfo)
	start hoard "grow=$((free - 150))" touch=full pause
	wait_for test -e full
	start search map=data/index scan touch=warm repeat=0 scan
	wait_for test -e warm
	diagnose $!
	names "^Cause: search \\($!\\) is short of memory" 'the whole host'
}

dirty_pages()
{
	make_scsi_disk
	make_fs ext4 /dev/sda
	slow_scsi_disk 100
	defer "echo $(cat /proc/sys/vm/dirty_ratio) >/proc/sys/vm/dirty_ratio"
	echo 8000000 >/proc/sys/vm/dirty_bytes
	spawn dd if=/dev/zero of=data/dump bs=64k
	dirtier=$!
	start logger repeat=0 append=data/log sleep=5
	waits_in $! balance_dirty_pages
	diagnose $!
	names "^Cause: logger \\($!\\) is throttled" 'dirty pages' 'the disk sda' \
		"dd \\($dirtier\\) dirties most"
	never timer
}

# inode_lock TYPE
inode_lock()
{
	make_mapped_disk
	make_fs "$1" /dev/dm-0
	delay_disk 100
	spawn dd if=/dev/zero of=data/table bs=4k oflag=direct,append conv=notrunc
	holder=$!
	wait_for test -s data/table
	start updater repeat=0 append=data/table sleep=5
	diagnose $!
	names "^Cause: updater \\($!\\) waits in write for the inode lock of $TMP/data/table" \
		"which dd \\($holder\\)" "$STORE"
	never 'timer|kworker'
}

# busy_disk TYPE
busy_disk()
{
	make_scsi_disk
	make_fs "$1" /dev/sda
	slow_scsi_disk 20
	spawn dd if=/dev/sda of=/dev/null bs=128k iflag=direct
	loader=$!
	start logger repeat=0 append=data/log fsync=data/log
	diagnose $!
	names "^Cause: logger \\($!\\) is waiting in fsync for $TMP/data/log" 'the disk sda' \
		"dd \\($loader\\) loads it too"
}

check ps_hangs
check frozen_ext4 frozen ext4
check frozen_xfs frozen xfs
check frozen_under_a_loop_device
check hung_ext4 hung_disk ext4
check hung_xfs hung_disk xfs
check refaults
check host_short_of_memory
check dirty_pages
check inode_lock_ext4 inode_lock ext4
check inode_lock_xfs inode_lock xfs
check busy_ext4 busy_disk ext4
check busy_xfs busy_disk xfs
finish
