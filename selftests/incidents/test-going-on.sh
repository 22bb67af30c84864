#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Slow and stuck servers, which need no particular driver; and healthy ones.
# by name: it takes minutes
# icount: yes
# programs: redis-server redis-cli
# packages: redis-server redis-tools

. "$(dirname "$0")/../lib/incident.sh"

busier_task()
{
	start hog cpu=1 spin=0
	hog=$!
	renice -n -10 -p "$hog"
	start victim cpu=1 spin=0
	diagnose $!
	names "^Cause: victim \\($!\\) waits for a CPU" "hog \\($hog\\) is taking the CPU" \
		'pinned to CPU 1, while CPU 0 is idle'
}

cpu_quota()
{
	make_limited_cgroup
	start batch "join=$group" cpu=1 spin=0
	batch=$!
	start api "join=$group" cpu=1 repeat=0 spin=0.5 sleep=20
	diagnose $!
	names "^Cause: api \\($!\\) is throttled by the CPU limit of the cgroup $group" \
		'10 ms in every 100 ms' "batch \\($batch\\) spends"
}

quota_spent_outside_the_filter()
{
	make_limited_cgroup
	mkdir "$group/app"
	defer "rmdir $group/app"
	start shipper "join=$group" cpu=0 spin=0
	start app "join=$group/app" cpu=1 repeat=0 spin=0.2 sleep=20
	diagnose --cgroup "$group/app"
	names "app \\($!\\) is throttled by the CPU limit of the cgroup $group "
	never spends
}

quota_reached_but_rival_to_blame()
{
	make_limited_cgroup 30000
	start indexer "join=$group" cpu=0 spin=0
	start cruncher cpu=1 spin=0
	cruncher=$!
	renice -n -15 -p "$cruncher"
	start api "join=$group" cpu=1 spin=0
	diagnose $!
	names "cruncher \\($cruncher\\) is taking the CPU"
}

# RHEL 7 counts throttled time while the tool starts, and little of it later.
quota_with_a_short_period()
{
	make_limited_cgroup 2000 10000
	start render "join=$group" cpu=1 spin=0
	load_module
	schedprobe why $! >answer
	read_answer
	assert_grep "^Cause: render \\($!\\) is throttled by the CPU limit of the cgroup $group" joined
	assert_no_grep pinned joined
}

memory_high()
{
	make_cgroup memory
	needs "memory.high that throttles" kernel_at_least 5 4
	echo 16M >"$group/memory.high"
	start leak "join=$group" repeat=0 grow=1 sleep=1
	waits_in $! over_high
	diagnose $!
	names "^Cause: leak \\($!\\) is throttled" "memory.high limit of the cgroup $group \\(16 MiB\\)"
	never timer
}

# softirq_storm STEP...: what the victim does.
softirq_storm()
{
	load_fixture
	start victim cpu=1 "$@"
	victim=$!
	start flooder cpu=1 kernel=storm:0
	diagnose "$victim"
	names '^Cause: .*interrupts, which take [0-9]+% of CPU 1' 'the softirq TASKLET'
}

start_redis()
{
	spawn redis-server --save '' --enable-debug-command yes --loglevel warning
	server=$!
	wait_for redis-cli ping
}

redis_keys()
{
	start_redis
	redis-cli debug populate 150000
	spawn redis-cli -r -1 -i 0.01 keys '*nothing*' >/dev/null
	spawn redis-cli -r -1 -i 0.005 get key:1 >/dev/null
	sleep 0.5
	diagnose $!
	names "^Cause: redis-cli \\($!\\) waits to read from the connection to 127.0.0.1:6379" \
		"redis-server \\($server\\) is busy in .*keysCommand"
	never network
}

idle_server()
{
	start_redis
	spawn redis-cli -r -1 -i 0.1 ping >/dev/null
	diagnose redis-server
	names "^No stall: nothing holds .*redis-server \\($server\\) up\\."
}

# start_prefork MODE
start_prefork()
{
	spawn prefork "$1"
	master=$!
	wait_for test -e ready
}

semaphore()
{
	start_prefork semaphore
	diagnose worker
	names "^Cause: worker $TASK waits .*for the System V semaphore [0-9]+:0, which holder" \
		"holder $TASK is still stopped"
	ask "$master"
	assert_no_grep 'cycle|more are still stopped' joined
}

# event_loop CLIENTS: the second is not accepted.
event_loop()
{
	start migrate flock=db.lock touch=locked pause
	holder=$!
	wait_for test -e locked
	start_prefork stuck
	for _ in $(seq "$1"); do
		spawn prefork ask
		waits_in $! 'ep_poll|epoll_wait'
	done
	diagnose $!
	names "^Cause: client \\($!\\) waits to read from the connection to 127.0.0.1:7100 \\(inferred" \
		"db.lock, which migrate \\($holder\\) has held"
}

# accept_lock [SUBJECT]
accept_lock()
{
	start_prefork idle
	diagnose "$@"
	names '^No stall:'
	ask "$master"
	assert_grep '^No stall:.* its children wait for work' joined
}

nothing()
{
	start api repeat=0 spin=2 sleep=5
	diagnose $!
	names "^No stall: nothing holds api \\($!\\) up\\. It runs [0-9]+% of the time" 'its own timer'
}

quiet_host()
{
	diagnose
	names '^No stall: nothing holds .* of this host up\.'
}

check busier_task
check cpu_quota
check quota_spent_outside_the_filter
check quota_reached_but_rival_to_blame
check quota_with_a_short_period
check memory_high
check softirq_storm_and_busy_task softirq_storm spin=0
check softirq_storm_and_light_task softirq_storm repeat=0 spin=1 sleep=5
check redis_keys
check idle_server
check semaphore
check event_loop event_loop 1
check accept_queue event_loop 2
check accept_lock accept_lock prefork
check accept_lock_and_host accept_lock
check nothing
check quiet_host
finish
