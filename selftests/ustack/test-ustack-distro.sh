#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Our call chains agree with eu-stack's for the distribution's own programs.
# tool: unwinding by CFI is done in user space
# programs: bash python3 redis-server redis-cli eu-stack
# files: /usr/lib/python3.11
# packages: bash python3 redis-server redis-tools elfutils

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/ustack.sh"

# Both lists have a line for each frame of the main thread, innermost first: the
# file's name, the address within its page, and the function if there is one.
frames_of_eu_stack()
{
	eu-stack -1 -m -p "$pid" | sed -nE \
		's|^#[0-9]+ +0x[0-9a-f]*([0-9a-f]{3}) ([^ @]*)[^ ]* ?- .*/([^/]*)$|\3 \1 \2|p'
}

frames_of_ours()
{
	schedprobe offcputime --format json --offset -U -t "$pid" 0.1 |
		jq -r '.offcpu | max_by(.total_ns) | [.user_stack, .user_files] | transpose[] |
		       "\(.[1].file) \(.[1].file_offset) \(.[0])"' |
		while read -r file offset name; do
			case $name in "${file##*/}"+0x*) name= ;; esac
			printf '%s %03x %s\n' "${file##*/}" $((offset % 4096)) "${name%+0x*}"
		done
}

# agrees READY FRAMES COMMAND...: once it has printed READY, in at least so many frames.
agrees()
{
	ready=$1 least=$2
	shift 2
	prepare
	mkfifo never
	spawn "$@" >said
	pid=$!
	wait_for -t 200 grep -q "$ready" said
	# Redis would wake for its timers between the two looks.
	[ "$1" != redis-server ] || put_redis_to_sleep
	wait_for is_quiet
	frames_of_ours >ours
	frames_of_eu_stack >theirs
	cat ours theirs
	# To stop it, eu-stack interrupts the system call, and arm64 then steps back to restart that.
	[ "$(uname -m)" != aarch64 ] || sed -i '1s/ [0-9a-f]* / - /' ours theirs
	assert_range "$(wc -l <theirs)" "$least" 127 "frames from eu-stack"
	assert_eq "$(cut -d' ' -f1,2 ours)" "$(cut -d' ' -f1,2 theirs)" "frames"
	# In libc either tool may pick any of a function's aliases.
	assert_eq "$(sed 's/^libc\.[^ ]* [^ ]* ..*/named/' ours)" \
		  "$(sed 's/^libc\.[^ ]* [^ ]* ..*/named/' theirs)" "names"
	note "$(wc -l <ours) frames agree"
}

put_redis_to_sleep()
{
	spawn redis-cli -s socket debug sleep 1000
	wait_for grep -q nanosleep "/proc/$pid/stack"
}

is_quiet()
{
	before=$(grep ctxt_switches "/proc/$pid/status")
	sleep 0.2
	in_state "$pid" S && [ "$(grep ctxt_switches "/proc/$pid/status")" = "$before" ]
}

check bash agrees ready 15 bash -c 'a() { echo ready; read -r <>never; }; b() { a; }; c() { b; }; c; :'
check python3 agrees ready 15 python3 -uSc '
import time
def down(n):
    list(map(down, [n - 1])) if n else (print("ready"), time.sleep(1000))
down(3)'
check redis agrees '[Rr]eady to accept' 10 redis-server --port 0 --unixsocket socket --save '' \
	--enable-debug-command yes
finish
