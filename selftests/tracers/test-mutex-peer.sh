#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Mutex counts on a real workload, beside those of libbpf-tools.
# slow: the peer takes long to load under emulation
# packages: libbpf-tools
# programs: klockstat
# one kernel: the peer is bookworm's, for its own kernel
# config: DEBUG_INFO_BTF
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

# The peer counts rw-semaphores too, so this compares one mutex: a pipe's, on
# the writer's side. It shows a stack from the caller's caller on.
counts_agree()
{
	prepare
	mkfifo pipe
	spawn sh -c 'gzip <pipe >/dev/null'
	spawn act stop exec tar -b 1 -cf pipe -C "$TOP" tools schedprobe.ko
	tar=$!
	await "$tar" T
	spawn klockstat -p "$tar" -s 2 >peer 2>&1
	peer=$!
	wait_for -t 300 grep -q nanosleep "/proc/$peer/wchan"
	start trace klockstat -p "$tar" -s 3
	kill -CONT "$tar"
	wait "$tar"
	kill -INT "$peer"
	wait "$peer"
	stop

	awk '/Avg Hold/ { exit } $1 ~ /(vfs|sync)_write\+/ && NF > 4 { n += $4 } END { print n + 0 }' \
		peer >peer.json
	note "the peer counted $(cat peer.json) acquisitions"
	expect 'no_loss, at_least("acquisitions"; $all.peer[0]; 1000),
		([.mutex[] | select(.kernel_stack[0] | contains("pipe_write"))] |
		 eq("waits and holds"; [sum(.[].wait.count), sum(.[].hold.count)];
		    [$all.peer[0], $all.peer[0]]))'
}

check counts_agree
finish
