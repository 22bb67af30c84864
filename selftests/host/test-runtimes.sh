#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The stacks of Go, Node and Java. It takes them from PATH, so other versions can be tried.
# slow: it needs large packages, and builds Go's library in several modes
# packages: golang-go nodejs default-jdk-headless elfutils

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/snap.sh"

SOURCES=$SELFTESTS/workloads/runtimes
GO_MAIN='^runtime.goexit;runtime.main;main.main;main.Outer;main.middle'
GO_SLEEP='main.sleep;syscall.Nanosleep(;[^[;]*Syscall6?)+$'
GO_TO_C='main._Cfunc_[a-z_]*;runtime.cgocall;runtime.asmcgocall'

# launch COMMAND...: until it says that it is ready. Sets $pid.
launch()
{
	: >said
	spawn "$@" >said
	pid=$!
	wait_for grep -q ready said
}

# waits_in SYSCALL: by the name of the kernel's function.
waits_in()
{
	wait_for grep -q "$1" "/proc/$pid/wchan"
}

# go_build CGO FILE [FLAG...]
go_build()
{
	cgo=$1 file=$TMP/$2
	shift 2
	(cd "$SOURCES/go" &&
		 GO111MODULE=off CGO_ENABLED=$cgo CC=gcc \
		 go build -ldflags='-s -w' -o "$file" "$@" .)
}

# go_sleeps REGEX
go_sleeps()
{
	launch env WAIT="${way:-sleep}" ./program
	waits_in nanosleep
	expect "$@"
}

# go_program CGO [FLAG...]
go_program()
{
	cgo=$1
	shift
	go_build "$cgo" program "$@"
	go_sleeps "$GO_MAIN;$GO_SLEEP"
	expect "$GO_MAIN;main.sleep;" -f
	for task in /proc/"$pid"/task/*; do
		pid=${task##*/}
		expect '^runtime\.(goexit|mcall|mstart|morestack);[^[]*$' -r
	done
}

go_without_sections()
{
	go_build 0 program
	dd if=/dev/zero of=program bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of=program bs=1 seek=60 count=4 conv=notrunc status=none
	go_sleeps "$GO_MAIN;$GO_SLEEP"
}

# go_library MODE FILE
go_library()
{
	go_build 1 "$2" -buildmode="$1"
	gcc -I. -o program "$SOURCES/host.c" "$TMP/$2" -pthread -ldl
	go_sleeps "^_start;[^[]*;main;enter;[^[]*;main.Outer;main.middle;$GO_SLEEP" -r
	expect "^.truncated.;runtime.cgocallback[^[]*;main.Outer;main.middle;$GO_SLEEP"
}

go_plugin()
{
	go_build 1 program -tags plugins
	go_build 1 plugin.so -buildmode=plugin
	export PLUGIN="$TMP/plugin.so"
	way=plugin
	go_sleeps "$GO_MAIN;main.inPlugin;[^;]*\.Outer;[^;]*\.middle;[^;]*\.sleep;syscall.Nanosleep;"
}

go_calls_c()
{
	go_build 1 program
	launch env WAIT=c ./program
	waits_in 'pause\|sigsuspend'
	expect "$GO_MAIN;main.inC;$GO_TO_C;[^[;]*;pause$" -r
	expect '^.truncated.;runtime.asmcgocall;[^[;]*;pause$'
	way=callback
	go_sleeps "$GO_MAIN;main.throughC;$GO_TO_C;[^[]*;main.calledBack;$GO_SLEEP" -r
}

# Only the module copies the goroutine's stack too.
go_has_called_c()
{
	go_build 1 program
	"$SELFTESTS/vm/run" -f program:/program -- \
		env WAIT=naps schedprobe offcputime -fU --state S -- /program >stacks
	napping="main.napInC;$GO_TO_C;[^[]*;clock_nanosleep [0-9]+$"
	assert_grep "^program;${GO_MAIN#^};main.naps;$napping" stacks
	assert_grep "^program;runtime.goexit;main.naps.func1;$napping" stacks
}

# Prologues and epilogues. The signal that preempts it would come on another stack.
go_at_any_instruction()
{
	go_build 0 program
	launch env WAIT=spin GODEBUG=asyncpreemptoff=1 ./program
	expect "$GO_MAIN;main.spin;main.count" -n 300
	grep -Ev "$GO_MAIN;main.spin(;main.count)*$|^runtime.(morestack|mcall)" stack >odd || true
	assert_no_grep . odd
}

# Its table is gone, and libc keeps its names.
go_table_is_damaged()
{
	go_build 1 program
	at=$(readelf -SW program | sed -nE 's/.* \.gopclntab +[A-Z]+ +[^ ]+ ([^ ]+) .*/\1/p')
	cp program damaged
	# The runtime does not read the number of functions.
	printf '\377\377' | dd of=damaged bs=1 seek=$((0x$at + 12)) conv=notrunc status=none
	launch env WAIT=c ./damaged
	waits_in 'pause\|sigsuspend'
	expect '^.truncated.;(.*;)?damaged\+0x[0-9a-f]+;([^;]*;)?pause$' -r
}

# agrees_with_eu_stack: in the number of frames.
agrees_with_eu_stack()
{
	assert_eq "$(tr ';' '\n' <stack | wc -l)" "$(eu-stack -1 -p "$pid" | grep -c '^#')" frames
}

# node_waits [OPTION...]
node_waits()
{
	launch node "$@" -e 'console.log("ready"); setTimeout(() => {}, 1e9)'
	waits_in poll
	expect '^[^[]*;node::Start\(int, char\*\*\);[^[]*;uv_run;[^[]*epoll_p?wait$'
}

node_as_shipped()
{
	node_waits
	agrees_with_eu_stack
}

node_on_huge_pages()
{
	node_waits --use-largepages=silent
	grep -Eq '^0[^ ]* r-xp 0* 00:00 0 *$' "/proc/$pid/maps" || note "this Node moved no code"
}

node_with_perf_map()
{
	launch node --perf-basic-prof --interpreted-frames-native-stack -e '
		function inner() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) }
		setTimeout(function outer() { console.log("ready"); inner() })'
	defer "rm -f /tmp/perf-$pid.map"
	waits_in futex
	expect '^[^[]*;uv_run;.*outer .*inner .*FutexEmulation'
	assert_no_grep estimated stack
}

java_map_comes_late()
{
	javac -d . "$SOURCES/Waiter.java"
	launch java -XX:+PreserveFramePointer -Xcomp -XX:TieredStopAtLevel=1 -XX:-Inline \
		-XX:CompileCommand=quiet '-XX:CompileCommand=compileonly,Waiter::*' Waiter
	java=$pid
	defer "rm -f /tmp/perf-$java.map /tmp/.java_pid$java"
	pid=$(grep -lx waiter /proc/"$java"/task/*/comm | cut -d/ -f5)
	waits_in futex
	expect_notice "jcmd $java Compiler.perfmap" ';(.jit.;)+Unsafe_Park;'
	expect_notice 'written after it ran' \
		'^[^[]*;.*Waiter.outer\(\);[^;]*Waiter.inner\(\);.*;Unsafe_Park;' \
		-l "jcmd $java Compiler.perfmap >jcmd"
}

check go_static go_program 0
check go_with_cgo go_program 1
check go_linked_by_gold go_program 1 -buildmode=pie -ldflags="-s -w -extldflags=-fuse-ld=gold"
check go_pie go_program 0 -buildmode=pie
check go_pie_with_cgo go_program 1 -buildmode=pie
check go_without_sections
check go_c_shared go_library c-shared library.so
check go_c_archive go_library c-archive library.a
check go_plugin
check go_calls_c
check go_has_called_c
check go_at_any_instruction
check go_table_is_damaged
check node_as_shipped
check node_on_huge_pages
check node_with_perf_map
check java_map_comes_late
finish
