#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# schedprobe top, as plain text and on a terminal.
# tool: the screen does not depend on the kernel
# programs: tmux
# files: /lib/terminfo /usr/lib/locale/C.utf8
# packages: tmux ncurses-base libc-bin

. "$(dirname "$0")/../lib/lib.sh"

# Three threads that each spend all their time in one way.
start_threads()
{
	load_fixture
	spawn act name=napper pause
	napper=$!
	spawn act name=holder kernel=lock:a,sleep:0
	holder=$!
	wait_for in_state "$holder" D
	spawn act name=waiter kernel=killable:a
	waiter=$!
	wait_for in_state "$waiter" D
}

# The columns from STALL to MUTEX.
IN_IO='100\.0 +0\.0 +0\.0 +0\.0 +100\.0 +0\.0'
IN_MUTEX='100\.0 +0\.0 +0\.0 +0\.0 +0\.0 +100\.0'
ASLEEP='0\.0 +0\.0 +0\.0 +100\.0 +0\.0 +0\.0'

batch()
{
	start_threads
	schedprobe top --batch --sort mutex 0.3 3 >tables
	for row in "$IN_IO holder +fixture_sleep" "$IN_MUTEX waiter +fixture_killable" \
		   "$ASLEEP napper +.*sigsuspend"; do
		assert_eq "$(grep -cE "$row" tables)" 3 "rows like $row"
	done
	assert_eq "$(awk '$1 == "TID" { getline; printf "%s ", $1 }' tables)" \
		"$waiter $waiter $waiter " "first rows"
	assert_no_grep "$(printf '\033')" tables

	schedprobe top -d 0.1 -n 1 --no-idle --filter ER -p "$napper,$holder,$waiter" -s tid -r >table
	assert_eq "$(awk 'NR > 2 { printf "%s", $9 }' table)" waiterholder names
	assert_grep 'fixture_sleep < put' table
	assert_fails schedprobe top --sort size
	assert_grep 'give tid, pid, stall, run' stderr
}

# No time is lost or shown twice, though waits and runs cross the intervals' ends.
intervals_add_up()
{
	load_fixture
	spawn act touch=up repeat=0 spin=170 sleep=450 kernel=sleep:330
	wait_for test -e up
	schedprobe top --format json -p $! 0.2 10 >tables
	# shellcheck disable=SC2046
	set -- $(jq -s 'length, ([.[].window.length_ns] | add), ([.[].threads[] |
		.running_ns + .runq_ns + .sleeping_ns + .io_ns + .mutex_ns] | add)' tables)
	assert_eq "$1" 10 tables
	assert_near "$3" "$2" 1 "the thread's time"
}

terminal()
{
	LC_ALL=C.utf8 tmux -S "$TMP/socket" -f /dev/null "$@"
}

press()
{
	terminal send-keys "$@"
}

# look [-v] REGEX [LINE]: whether the screen, or that line of it, has this.
look()
{
	terminal capture-pane -p >screen
	if [ "$1" = -v ]; then
		[ "$(grep -cE -e "$2" screen)" = 0 ]
	else
		sed -n "${2:-1,\$}p" screen | grep -qE -e "$1"
	fi
}

see()
{
	(wait_for -t 30 look "$@") || { cat screen; false; }
}

open_top()
{
	defer "tmux -S $TMP/socket kill-server"
	terminal new-session -d -x 80 -y 24 \
		"trap : INT; stty -g >before; TERM=screen schedprobe top $*; echo status \$?; stty -g >after; sleep 600"
}

see_the_end()
{
	see "^status $1"
	wait_for test -s after
	assert_eq "$(cat after)" "$(cat before)" "the terminal's modes"
	assert_no_grep STALL screen
	[ ! -d "$PROC" ]
}

keys()
{
	start_threads
	spawn act "name=$(printf 'é\033[2J\377')" pause
	open_top -d 0.5 --user-stacks
	see "$IN_IO holder" 4
	see 'q quit' 24

	press Left Left Left Left
	see 'by mutex' 2
	see "$IN_MUTEX waiter" 4
	press r
	see -v waiter
	press r / 2 j Enter
	see ' é\\x1b\[2J\\xff' 4
	press / H O L D x BSpace Enter
	see '1 thread in' 1
	see holder 4

	press Enter
	see '^100\.0% .* uninterruptible, not woken yet'
	see '^    fixture_sleep'
	press End
	see '^    act_kernel'
	press Escape
	see 'Enter stacks' 24
	press Escape
	see waiter 4
	press Down Up Enter
	see '^    fixture_killable'

	# A thread that exits keeps its last stacks.
	kill -9 "$waiter"
	see 'It has gone' 24
	press Enter Space
	see PAUSED 2
	terminal resize-window -x 120 -y 10
	see 'TID +PID STALL' 3
	see 'q quit' 10
	terminal resize-window -x 3 -y 2
	press End Enter NPage Enter Home
	terminal resize-window -x 80 -y 24
	see 'q quit' 24
	press q
	see_the_end 0
}

interrupt()
{
	open_top
	see 'threads in' 1
	press C-c
	see_the_end 0
}

terminal_goes()
{
	open_top
	see 'threads in' 1
	terminal kill-server
	wait_for test ! -d "$PROC"
}

check batch
check intervals_add_up
check keys
check interrupt
check terminal_goes
finish
