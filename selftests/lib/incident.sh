# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034
# For selftests/incidents: stage one, only then load the module, and score the answer.

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/why.sh"

TASK='\([0-9]+\)'

# diagnose [ARGUMENT...]: leaves the first paragraph of why's answer in the file "paragraph".
diagnose()
{
	[ ! -d "$PROC" ] || fail "the module was loaded before the incident"
	load_module
	began=$(now_ms)
	schedprobe why --duration 2 "$@" >answer
	took=$(($(now_ms) - began))
	read_answer
	head -n 1 joined >paragraph
	note "$(cat paragraph)"
	assert_range "$took" 2000 $((2000 + 3000 * ${SP_SLOWDOWN:-1})) "ms until the answer"
}

# names REGEX...: the answer is right only with each of these.
names()
{
	for pattern; do
		assert_grep "$pattern" paragraph
	done
}

# never REGEX: and wrong with this.
never()
{
	assert_no_grep "$1" paragraph
}

# waits_in PID REGEX: returns once the thread sleeps in such a kernel function.
waits_in()
{
	wait_for grep -qE "$2" "/proc/$1/stack"
	wait_for in_state "$1" SD
}

# thread_named PID NAME: its id.
thread_named()
{
	grep -lx "$2" "/proc/$1"/task/*/comm | cut -d / -f 5
}

# make_cgroup CONTROLLER: sets $group, and $version to 1 or 2.
make_cgroup()
{
	if grep -qsw "$1" "$CGROUP2/cgroup.controllers"; then
		echo "+$1" >"$CGROUP2/cgroup.subtree_control"
		group=$CGROUP2/jobs version=2
	else
		mkdir hierarchy
		mount -t cgroup -o "$1" cgroup hierarchy
		defer "umount $TMP/hierarchy"
		group=$TMP/hierarchy/jobs version=1
	fi
	mkdir "$group"
	defer "wait_for rmdir $group"
}

# mount_fuse: on $TMP/remote, served by $daemon.
mount_fuse()
{
	needs FUSE has_config FUSE_FS
	[ -e /dev/fuse ] || modprobe fuse
	mkdir remote
	head -c 65536 /dev/zero >contents
	spawn hangfs remote contents
	daemon=$!
	defer "umount -l $TMP/remote"
	wait_for test -e remote/file
}

# make_fs TYPE DEVICE: on $TMP/data.
make_fs()
{
	mkdir data
	if [ "$1" = xfs ]; then
		modprobe xfs
		mkfs.xfs -qfK "$2"
	else
		# Later kernels have no such module.
		modprobe -q crc32c_generic || true
		grep -qw ext4 /proc/filesystems || modprobe ext4
		mkfs.ext4 -qF -O ^metadata_csum,^64bit -E nodiscard,lazy_itable_init=0 "$2"
	fi
	mount -t "$1" "$2" data
	defer "wait_for umount $PWD/data"
}

# make_mapped_disk: /dev/dm-0, which is called "store", and fast until delay_disk.
make_mapped_disk()
{
	needs "the device mapper" modprobe dm-delay
	modprobe brd rd_nr=1 rd_size=327680
	dmsetup --noudevsync create store --table '0 655360 delay /dev/ram0 0 0'
	defer 'wait_for dmsetup --noudevsync remove store; rmmod brd'
}

# delay_disk MS
delay_disk()
{
	dmsetup --noudevsync load store --table "0 655360 delay /dev/ram0 0 $1"
	dmsetup --noudevsync --nolockfs resume store
}

# undo COMMAND: what must run before the case's tasks can be killed.
undo()
{
	# shellcheck disable=SC2064
	trap "$*" EXIT
}

suspend_disk()
{
	undo 'dmsetup --noudevsync resume store'
	dmsetup --noudevsync --nolockfs suspend store
}

# make_scsi_disk: /dev/sda, which takes one request at a time. It is fast until slow_scsi_disk.
make_scsi_disk()
{
	needs scsi_debug modprobe scsi_debug dev_size_mb=320 max_queue=1 delay=0
	modprobe sd_mod
	defer 'wait_for rmmod scsi_debug'
	wait_for test -b /dev/sda
}

# slow_scsi_disk MS
slow_scsi_disk()
{
	sync
	wait_for sh -c "echo ${1}000000 >/sys/bus/pseudo/drivers/scsi_debug/ndelay"
}
