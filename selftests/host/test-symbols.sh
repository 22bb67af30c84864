#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Unwinds and names the stacks of this test's own children.
# packages: musl-tools procps util-linux

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/snap.sh"

START='^_start;__libc_start_main;[^;]*;main'
SLEEP='nanosleep;clock_nanosleep$'
# On arm64 libc has frame pointers, which lead on past a gap.
CUT='^(.truncated.|_start;__libc_start_main;.skipped.)'
WHOLE="$START;outer;middle;inner;$SLEEP"
NAMELESS=';[^;]*split\+0x[0-9a-f]+;nanosleep'

# start PROGRAM MODE [ARGUMENT...]: until it sleeps. Sets $pid.
start()
{
	program=$1 mode=$2
	shift 2
	: >said
	spawn "$program" "$mode" 1000000000 0 "$@" >said
	pid=$!
	wait_for grep -q ready said
	wait_for in_state "$pid" SDZ
}

# stack_is PROGRAM MODE REGEX [OPTION...]
stack_is()
{
	start "$1" "$2"
	shift 2
	expect "$@"
}

leader_has_exited()
{
	start ustack threads 1
	for task in /proc/"$pid"/task/*; do
		[ "${task##*/}" = "$pid" ] || worker=${task##*/}
	done
	pid=$worker
	wait_for in_state "$pid" S
	expect "^[^[]*;worker;outer;middle;inner;$SLEEP"
}

# Prologues, epilogues, the PLT and the vDSO.
any_instruction()
{
	spawn ustack spin 0 0 >said
	pid=$!
	wait_for grep -q ready said
	expect ';spin;clock_gettime;' -n 300
	assert_eq "$(grep -Ec "$START;spin(;|$)" stack)" 300 "whole stacks"
}

# waits_for_exec PROGRAM MODE REGEX
waits_for_exec()
{
	mkfifo fifo
	defer ": <>'$TMP/fifo'"
	start "$1" "$2" fifo
	wait_for in_state "$pid" D
	expect "$3" -w ': >fifo'
}

# with_musl [FLAG...]: it has no CFI, and its function that calls main() never returns.
with_musl()
{
	main='^.truncated.;[^;]*;main' libc='(;[^[;]*)+'
	musl-gcc -O2 -D_GNU_SOURCE -fno-optimize-sibling-calls -o musl "$@" \
		"$SELFTESTS/workloads/ustack.c"
	stack_is ./musl plain "$main;outer;middle;inner$libc\$"
	stack_is ./musl signal "$main;interrupted;kill;[^;]*;handler;outer;middle;inner$libc\$"
	stack_is ./musl sort "$main;sorter;.*;.estimated.;[^;]*;compare;inner$libc\$"
	waits_for_exec ./musl spawn "$main;spawner;posix_spawn;[^[;]*\$"
	rm fifo
	waits_for_exec ./musl vfork "$main;vforker;[^[;]*\$"
}

program_is_deleted()
{
	cp "$BIN/ustack" program
	start ./program plain
	rm program
	expect "$WHOLE"
}

program_is_replaced()
{
	cp "$BIN/ustack" program
	cp "$BIN/ustack-other" other
	start ./program plain
	mv other program
	expect "$WHOLE"
}

process_is_gone()
{
	cp "$BIN/ustack" program
	start ./program plain
	expect "$WHOLE" -x "kill -9 $pid; rm program"
}

program_is_rewritten()
{
	cp "$BIN/ustack" program
	start ./program plain
	expect "^.truncated.;program\+0x[0-9a-f]+;$SLEEP" \
		-x "kill -9 $pid; until cp '$BIN/ustack-other' program 2>/dev/null; do :; done"
}

# debuglink PROGRAM
debuglink()
{
	cp "$BIN/$1" .
	start "./$1" plain
	expect "$NAMELESS"
	cp "$BIN/ustack-other" "$1.dbg"
	expect "$NAMELESS"
	mkdir .debug
	cp "$BIN/$1.syms" ".debug/$1.dbg"
	expect "$WHOLE"
}

debug_file_is_hostile()
{
	cp "$BIN/ustack-split" .
	start ./ustack-split plain
	for make in mkfifo mkdir 'ln -s /dev/zero' 'ln -s ustack-split.dbg' 'truncate -s 100G' \
		    "dd status=none count=3 if=$BIN/ustack-split.syms of=ustack-split.dbg"; do
		case $make in
		dd*)	$make ;;
		*)	$make ustack-split.dbg ;;
		esac
		expect "^[^[]*$NAMELESS"
		rm -r ustack-split.dbg
	done
}

jit_map_is_hostile()
{
	start ustack jit
	map=/tmp/perf-$pid.map
	defer "rm -f $map"
	expect "$START;in_jit;JS:hot loop;inner;$SLEEP"
	cp "$map" saved
	for make in mkfifo "ln -s $TMP/saved" "cp saved $map; truncate -s 100G" \
		    "cp saved $map; touch -d 2001-01-01"; do
		rm "$map"
		eval "$make $map"
		expect_notice "jcmd $pid Compiler.perfmap" "$START;in_jit;.jit.;inner;$SLEEP"
	done
}

jit_map_comes_late()
{
	start ustack jit
	map=/tmp/perf-$pid.map
	defer "rm -f $map"
	mv "$map" saved
	expect_notice 'written after it ran' "$START;in_jit;JS:hot loop;inner;" -l "cp saved $map"
	# Written anew in the same file, and longer than before.
	seq -f '%g 1 other' 100 >"$map"
	cat saved "$map" >longer
	expect_notice 'written after it ran' "$START;in_jit;JS:hot loop;inner;" -l "cp longer $map"
}

jit_map_without_nstgid()
{
	contain='unshare --map-root-user --pid --fork --kill-child --mount-proc'
	# shellcheck disable=SC2086
	needs "user namespaces" $contain true
	# shellcheck disable=SC2016,SC2086
	spawn $contain sh -c 'exec <"$0" && mount -t tmpfs none /tmp && cat >/tmp/ustack &&
		chmod +x /tmp/ustack && { sleep 1000 & /tmp/ustack jit 1000000000 0; }' \
		"$BIN/ustack" >said
	wait_for grep -q ready said
	pid=$(pgrep -x -P "$(pgrep -P $!)" ustack)
	wait_for in_state "$pid" S
	export NO_NSTGID=1
	expect "$START;in_jit;JS:hot loop;inner;$SLEEP"
}

# The real client, with a directory for a server. Sets $served.
serve_debug_file()
{
	served=server/buildid/$(cat "$BIN/ustack.id")/debuginfo
	mkdir -p "${served%/*}"
	cp "$BIN/ustack-split.syms" "$served"
	export DEBUGINFOD_URLS="file://$TMP/server" DEBUGINFOD_CACHE_PATH="$TMP/cache"
	export FAKE_ROOT="$TMP"
	start ustack-split plain
}

debuginfod_as_configured()
{
	serve_debug_file
	unset DEBUGINFOD_URLS
	expect_notice 'names a server' "$NAMELESS" -g
	mkdir -p etc/debuginfod
	echo "file://$TMP/nothing" >etc/debuginfod/first.urls
	echo "file://$TMP/server" >etc/debuginfod/second.urls
	expect "$WHOLE" -g
}

# The server answers only once the stack has been walked.
debuginfod_holds_nothing_up()
{
	serve_debug_file
	rm "$served"
	mkfifo "$served"
	expect "$WHOLE" -g -l "cat '$BIN/ustack-split.syms' >$served"
}

debuginfod_only_if_asked()
{
	serve_debug_file
	expect "$NAMELESS"
	[ ! -e cache ] || fail "debuginfod was asked"
	expect "$WHOLE" -g
}

debuginfod_is_not_from_path()
{
	printf '#!/bin/sh\n: >"%s/ran"\n' "$TMP" >debuginfod-find
	chmod +x debuginfod-find
	PATH=$TMP:$PATH
	debuginfod_only_if_asked
	[ ! -e ran ] || fail "it ran the program in PATH"
}

no_sandbox_no_parsing()
{
	start ustack plain
	NO_SECCOMP=1 snap "$pid" >stack 2>stderr
	assert_grep '^.truncated.;libc[^;]*\+0x[0-9a-f]+$' stack
	assert_grep 'files were not parsed.*seccomp' stderr
	assert_eq "$(wc -l <stderr)" 1 warnings
}

check cfi stack_is ustack plain "$WHOLE"
check debug_frame stack_is ustack-frame plain "$WHOLE"
check mini_debug_info stack_is ustack-mini plain "$WHOLE"
check several_segments stack_is ustack-segments plain "$WHOLE"
check code_was_moved stack_is ustack-large huge "$START;on_huge_pages;outer;middle;inner;$SLEEP"
check remote stack_is ustack plain "$WHOLE" -r
check remote_has_run stack_is ustack plain "$CUT;((inner;)?nanosleep;)?clock_nanosleep$" -R
check signal stack_is ustack signal "$START;interrupted;kill;[^;]*;handler;outer;middle;inner;$SLEEP"
check altstack stack_is ustack altstack "$START;on_own_stack;kill;[^;]*;handler;outer;" -r
check altstack_is_not_copied stack_is ustack altstack '^.truncated.;kill;[^;]*;handler;outer;'
check demangled stack_is ustack mangled ';main;demo::Queue::pop\(int\);demo::pool::park;demo::task::wait;'
check mangled stack_is ustack mangled ';main;_ZN4demo5Queue3popEi;' -M
check depth_limit stack_is ustack plain "^.truncated.;inner;$SLEEP" -d 3
check beyond_the_copy stack_is ustack deep "$CUT;(recurse;){10,20}inner;$SLEEP"
check junk_by_cfi stack_is ustack-fp junk "$START;in_junk;clobbering_leaf$"
check junk_by_chain stack_is ustack-fp junk '^.truncated.;clobbering_leaf$' -f
check leaf_by_cfi stack_is ustack-fp leaf "$START;in_leaf;calls_leaf;leaf$"
check leaf_by_chain stack_is ustack-fp leaf ';main;in_leaf;.skipped.;leaf$' -f
check no_chain stack_is ustack leaf "$CUT;leaf$" -f
check posix_spawn waits_for_exec ustack spawn "$START;spawner(;[^[;]*)+\$"
check vfork waits_for_exec ustack vfork "$START;vforker;vfork\$"
check musl with_musl
check musl_static with_musl -static
check leader_has_exited
check any_instruction
check program_is_deleted
check program_is_replaced
check process_is_gone
check program_is_rewritten
check debuglink_by_build_id debuglink ustack-split
check debuglink_by_crc debuglink ustack-noid-split
check debug_file_is_hostile
check jit_map_is_hostile
check jit_map_comes_late
check jit_map_without_nstgid
check debuginfod_only_if_asked
check debuginfod_as_configured
check debuginfod_holds_nothing_up
check debuginfod_is_not_from_path
check no_sandbox_no_parsing
finish
