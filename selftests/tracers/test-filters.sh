#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each filter, on every tracer at once: only the task that passes is reported.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

# Both wait for a signal, and then give every tracer something to see.
# cast INSIDE_STEP OUTSIDE_STEP: sets $inside and $outside.
cast()
{
	script=kernel=sleep:1,lock:a,unlock:a,spin:30,sleep:1
	spawn act "$1" name=inside stop "$script"
	inside=$!
	spawn act "$2" name=outside stop "$script"
	outside=$!
	await "$inside" T
	await "$outside" T
}

# only_inside FLAG...
only_inside()
{
	start offcpu offcputime -K "$@"
	start offwake offwaketime -K "$@"
	start runqlat runqlat -L "$@"
	start runqslower runqslower "$@" 0
	start longrun longrun -K -t 25 "$@"
	start mutex klockstat "$@"
	kill -CONT "$inside" "$outside"
	wait "$inside" "$outside"
	stop
	expect '$all | to_entries[] | .key as $tracer | .value |
		[(.offcpu, .offwake, .runq_waits, .runs, .mutex)[]?.comm, .runqlat.groups[]?.name] |
		eq($tracer; map(select(. == "inside" or . == "outside")) | unique; ["inside"])'
}

by_pid()
{
	prepare
	cast yield yield
	only_inside --pid "1,$inside"
}

by_tid()
{
	prepare
	cast yield yield
	only_inside --tid "$inside"
}

by_name()
{
	prepare
	cast yield yield
	only_inside --comm inside
}

by_cpu()
{
	prepare
	cast cpu=1 cpu=0
	only_inside --cpu 1
}

by_cgroup()
{
	make_cgroup "$1"
	prepare
	cast "join=$cgroup/below" yield
	only_inside --cgroup "$cgroup"
}

# It keeps its record in the module, so each tracer must ask the filter again.
task_that_leaves_the_filter()
{
	prepare
	script=kernel=sleep:1,lock:a,unlock:a,spin:30,sleep:1
	spawn act name=inside stop "$script"
	inside=$!
	spawn act name=inside stop name=outside "$script"
	outside=$!
	await "$inside" T
	await "$outside" T
	only_inside --comm inside
}

name_is_matched_whole()
{
	prepare
	trace offcputime -K --comm work -- act name=wor sleep=20 name=work sleep=20 \
		name=worker sleep=20 name=Work sleep=20
	expect 'eq("names"; [.offcpu[].comm] | unique; ["work"])'
}

runqslower_matches_the_start_of_a_name()
{
	prepare
	start prefix runqslower -c work 0
	start whole runqslower -c work --whole-comm 0
	act name=wor sleep=20 name=work sleep=20 name=worker sleep=20 name=rework sleep=20
	stop
	expect 'def names: [.runq_waits[].comm] | unique;
		eq("-c"; $all.prefix | names; ["work", "worker"]),
		eq("--whole-comm"; $all.whole | names; ["work"])'
}

by_kind()
{
	prepare
	start user offcputime -K -u
	start kernel offcputime -K -k
	act name=program kernel=kthread,sleep:20
	stop
	expect 'def ours: [.offcpu | named("program", "fixture").comm] | unique;
		eq("-u"; $all.user | ours; ["program"]), eq("-k"; $all.kernel | ours; ["fixture"])'
}

follow_adds_descendants()
{
	prepare
	spawn act name=parent stop threads=1 name=thread sleep=20 end \
		forks=1 name=child forks=1 name=grandchild sleep=20
	parent=$!
	await "$parent" T
	start trace offcputime -K --state S -p "$parent"
	start follow offcputime -K --state S -p "$parent" --follow
	kill -CONT "$parent"
	wait "$parent"
	stop
	expect 'def names: [.offcpu[].comm] | unique;
		eq("-p"; names; ["parent", "thread"]),
		eq("--follow"; $all.follow | names; ["child", "grandchild", "parent", "thread"])'
}

ids_are_those_of_the_callers_namespace()
{
	prepare
	spawn act name=outer pause
	await $! S
	unshare -p -f --mount-proc sh -ec '
		act name=inner touch=ready pause &
		until [ -e ready ]; do sleep 0.05; done
		echo $! >pid
		schedprobe offcputime -K --format json -p $! 0.05 >chosen.json
		schedprobe offcputime -K --format json 0.05 >trace.json'
	expect "eq(\"-p\"; [\$all.chosen.offcpu[] | [.comm, .pid]] | unique; [[\"inner\", $(cat pid)]]),
		eq(\"a task outside\"; [.offcpu | named(\"outer\") | .pid, .tid] | unique; [0])"
}

check by_pid
check by_tid
check by_name
check by_cpu
check by_cgroup1 by_cgroup "$CGROUP1"
check by_cgroup2 by_cgroup "$CGROUP2"
check task_that_leaves_the_filter
check name_is_matched_whole
check runqslower_matches_the_start_of_a_name
check by_kind
check follow_adds_descendants
check ids_are_those_of_the_callers_namespace
finish
