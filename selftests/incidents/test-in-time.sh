#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Incidents that only the order of events explains: one spike, a build, the past, and the GIL.
# by name: it takes minutes
# icount: yes
# programs: fsfreeze make mkfs.ext4 python3
# files: /usr/lib/python3.11/encodings
# modules: brd ext4 crc32c_generic
# packages: e2fsprogs make python3 util-linux

. "$(dirname "$0")/../lib/incident.sh"

MOMENT='from [0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{3}'

# answer COMMAND...: as diagnose, for any command line of the tool.
answer()
{
	schedprobe "$@" >answer
	read_answer
	head -n 1 joined >paragraph
	note "$(cat paragraph)"
}

# start_server HOW MS
start_server()
{
	load_module
	spawn spike "$1" "$2"
	server=$!
	wait_for test -e ready
}

# names_spike DOING
names_spike()
{
	names "^Cause: worker $TASK waits for the lock index_lock in look_up, which refresher $TASK" \
		"refresher $TASK is $1 in .*rebuild_index" "one wait of (2[89]|30)[0-9]ms, $MOMENT"
	never 'client|by sums'
}

# one_spike HOW DOING
one_spike()
{
	start_server "$1" 12000
	answer why "$server" 20
	names_spike "$2"
}

worst_wait()
{
	start_server sleep 2000
	answer why --worst "$server" 4
	names_spike 'waiting for a timer'
	assert_no_grep client joined
}

# The module's memory has no user stacks.
lock_a_moment_ago()
{
	start_server sleep 2000
	sleep 4
	for form in "$server" "--worst $server"; do
		# shellcheck disable=SC2086
		answer why $form --since 1m
		names "^Cause: worker $TASK waits for .*, which refresher $TASK holds" \
			"one wait of (2[89]|30)[0-9]ms, $MOMENT"
		assert_no_grep exited joined
	done
}

# The server is real-time, because a wait for the tool's own CPU time would be a true spike.
pause_of_a_client()
{
	load_module
	spawn act fifo=1 exec spike never 2000
	server=$!
	wait_for test -e ready
	answer why --worst "$server" 4
	names '^No stall: '
	answer why "$server" 2
	names '^No stall: '
}

spike_in_a_history()
{
	start_server sleep 70000
	schedprobe record --dir history 140
	answer report history why spike 2>stderr
	assert_no_grep 'not recorded' stderr
	names_spike 'waiting for a timer'
	answer report history why --worst spike --since 80s --until 60s
	names_spike 'waiting for a timer'
	answer report history why --worst spike --since 50s
	names '^No stall: '
}

# build JOBS: three steps in a row, and a longer one beside them.
build()
{
	cat >Makefile <<-END
		all: link docs
		compile: ; act name=compile sleep=3000
		archive: compile ; act name=archive sleep=2000
		link: archive ; act name=link sleep=1000
		docs: ; act name=docs sleep=4500
	END
	load_module
	schedprobe record -o build.rec -- make -s "$1"
	answer why -- make -s "$1"
	names "^Cause: make $TASK waits .*until compile $TASK wakes it"
	never 'docs|by sums'
	assert_no_grep '% .*docs' joined

	schedprobe report build.rec why make --format json >trace.json
	# shellcheck disable=SC2016
	expect '.critical_path | ([.parts[] | select(.comm != "make")] | group_by(.comm) |
			map({ key: .[0].comm, value: sum(.[].total_ns) }) | from_entries) as $steps |
		eq("sum of the parts"; sum(.parts[].total_ns); .total_ns),
		between("compile"; $steps.compile; 2970 | ms; 3030 | ms),
		between("archive"; $steps.archive; 1980 | ms; 2020 | ms),
		between("link"; $steps.link; 990 | ms; 1010 | ms),
		between("docs"; $steps.docs // 0; 0; 30 | ms)'
}

frozen_two_minutes_ago()
{
	needs brd modprobe brd rd_nr=1 rd_size=32768
	defer 'rmmod brd'
	make_fs ext4 /dev/ram0
	load_module
	start logger repeat=200 append=data/log sleep=20
	logger=$!
	undo 'fsfreeze -u data 2>/dev/null || true'
	fsfreeze -f data
	sleep 3
	fsfreeze -u data
	wait "$logger"
	sleep 120

	for form in "$logger" "--worst $logger" ''; do
		# shellcheck disable=SC2086
		answer why $form --since 3m
		names "^Cause: logger \\($logger\\) is waiting .*the file system $TMP/data was frozen" \
			"until fsfreeze $TASK thawed it" "one wait of (2\\.9|3\\.0)[0-9]s, $MOMENT"
	done
	assert_grep '^  for: .*ext4 on ram0, which was frozen' "$PROC/stalls"
}

gil()
{
	cat >gil.py <<-END
		import _thread, time
		def name(text):
		    with open(f"/proc/self/task/{_thread.get_native_id()}/comm", "w") as comm:
		        comm.write(text)
		def crunch():
		    name("cruncher")
		    while True:
		        pass
		def serve():
		    name("responder")
		    open("ready", "w").close()
		    while True:
		        time.sleep(0.001)
		_thread.start_new_thread(crunch, ())
		_thread.start_new_thread(serve, ())
		time.sleep(1000)
	END
	spawn python3 -S gil.py
	wait_for test -e ready
	diagnose -t "$(thread_named $! responder)"
	names "^Cause: responder $TASK waits .*cruncher $TASK" "cruncher $TASK is busy"
	never 'timer|by sums'
}

check lock_held_asleep one_spike sleep 'waiting for a timer'
check lock_held_busy one_spike spin busy
check worst_wait
check lock_a_moment_ago
check pause_of_a_client
check spike_in_a_history
check build build -j
check build_with_a_job_server build -j2
check frozen_two_minutes_ago
check gil
finish
