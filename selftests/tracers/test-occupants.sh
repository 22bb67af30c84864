#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runqslower names whoever had the CPU, however many switches and tasks there were.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

# start_victims N: so many threads, $victims, that SIGCONT makes runnable on CPU 1.
start_victims()
{
	keep_off_cpu1
	spawn act cpu=1 fifo=1 name=victim threads="$1" sleep=200000
	victims=$!
	wait_for has_threads "$victims" S $(($1 + 1))
	kill -STOP "$victims"
	wait_for has_threads "$victims" T $(($1 + 1))
}

# hog STEP...: wake the victims, and keep their CPU with these steps.
hog()
{
	act cpu=1 fifo=2 name=hog signal="$victims" "$@"
	wait_for has_threads "$victims" S "$(find "/proc/$victims/task" -maxdepth 1 -mindepth 1 | wc -l)"
}

HOG_IS_FIRST='each("wait"; .runq_waits[] | ended;
	eq("who had most of the CPU"; .ran[0].comm; "hog"),
	between("its time"; .ran[0].ran_ns; $least | ms; .length_ns),
	between("time of all"; sum(.ran[].ran_ns) + .idle_ns; 0; .length_ns))'

hog_is_named_for_every_victim()
{
	prepare
	start_victims 100
	start trace runqslower --comm victim 400000
	hog spin=500
	stop
	expect 'no_loss, eq("victims"; count(.runq_waits[] | ended); 101),
		(490 as $least | '"$HOG_IS_FIRST)"
}

# Far more turns than are kept exactly, most of them of tasks that are soon gone.
hog_is_named_through_many_switches()
{
	prepare
	start_victims 1
	start trace runqslower --comm victim 290000
	hog spin=300 threads=300 name=crowd repeat=5 yield
	stop
	expect 'no_loss, each("wait"; .runq_waits[] | ended; holds("it saw the crowd"; any(.ran[]; .comm == "crowd"))),
		(290 as $least | '"$HOG_IS_FIRST)"
}

# Nobody reads the default instance until the history has long moved on.
old_events_keep_their_occupants()
{
	prepare tracers=runqslower comm=victim runqslower_us=15000
	start_victims 1
	hog spin=20
	act cpu=1 fifo=1 repeat=1500 sleep=200
	awk '/^[0-9].*victim/ { wait = $1; getline; print $3, int(100 * $1 / wait) }' "$PROC/runqslower" >shares
	assert_eq "$(grep -cE '^hog (8[0-9]|9[0-9]|100)$' shares) $(wc -l <shares)" '2 2' "$(cat shares)"
}

check hog_is_named_for_every_victim
check hog_is_named_through_many_switches
check old_events_keep_their_occupants
finish
