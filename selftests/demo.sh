#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# "make demo", inside the guest: answer one incident, and give each tracer something to find.

set -e
cd "$(dirname "$0")/.."

title()
{
	printf '\n\n==== %s\n' "$*"
}

# show head|tail LINES COMMAND: print the command, and that end of its output.
show()
{
	printf '\n$ %s\n' "$3"
	eval "$3" >/tmp/report
	lines=$(wc -l </tmp/report)
	[ "$1" = head ] || [ "$lines" -le "$2" ] || echo "[$((lines - $2)) lines left out]"
	"$1" -n "$2" /tmp/report
	[ "$1" = tail ] || [ "$lines" -le "$2" ] || echo "[$((lines - $2)) lines left out]"
}

echo "schedprobe on Linux $(uname -r), in a virtual machine"

# A backup has a lock, and writes to a file system that was frozen for a snapshot.
modprobe -a brd crc32c_generic ext4
mkdir /data /srv
mkfs.ext4 -q /dev/ram0
mount /dev/ram0 /data
ln -s "$(command -v dd)" /tmp/backup
flock -F /srv/job.lock /tmp/backup if=/dev/zero of=/data/dump bs=1 &
backup=$!
until [ -s /data/dump ]; do sleep 0.1; done
fsfreeze -f /data
act name=deploy flock=/srv/job.lock &
sleep 1

title "A deployment hangs. Only now is the module loaded"
show head 1 'insmod schedprobe.ko'
show head 24 'schedprobe why deploy 2'
show head 24 'cat /sys/kernel/debug/schedprobe/blocked'
kill "$backup"
fsfreeze -u /data
wait

title "The module alone: read a file"
show head 1 'echo 1 >/proc/schedprobe/reset'
show head 1 'tar czf /tmp/x.tgz -C / usr/bin'
show head 30 'cat /sys/kernel/debug/schedprobe/offcpu'
show head 25 'cat /sys/kernel/debug/schedprobe/runqlat'

title "Where does tar wait?"
show tail 5 'schedprobe offcputime -f -- tar czf /tmp/x.tgz -C / usr/bin'

title "Who wakes it?"
show tail 40 'schedprobe offwaketime --comm tar -- tar czf /tmp/x.tgz -C / usr/bin'
show tail 3 'schedprobe wakeuptime -f -- tar czf /tmp/x.tgz -C / usr/bin'

hogs='stress-ng -q --cpu 4 --cpu-method loop --taskset 0 -t 1'
title "Four busy processes on one CPU: how long do they queue, and behind whom?"
show head 30 "schedprobe runqlat -- $hogs"
show head 8 "schedprobe runqslower -P 10000 -- $hogs"

title "A task that keeps its CPU, and what it is doing"
show head 30 'schedprobe longrun -b 3 -- benchload hog 300'

title "Writers that fight over one pipe's mutex"
show head 40 "schedprobe klockstat -n 4 -- sh -c '{ for i in 1 2 3; do
	dd if=/dev/zero bs=64k count=500 status=none & done; wait; } | cat >/dev/null'"

title "What is attached, and whether anything was lost"
show head 60 'cat /sys/kernel/debug/schedprobe/stats'
rmmod schedprobe
