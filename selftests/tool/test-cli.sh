#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The tool as a user meets it: errors, flags, layouts, signals, and the module's loading.
# tool: flags and layouts do not depend on the kernel
# timeout: 900
# programs: setpriv
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib/lib.sh"

# refused STATUS REGEX COMMAND...: one line on stderr, and nothing on stdout.
refused()
{
	wanted=$1 regex=$2 status=0
	shift 2
	"$@" >stdout 2>stderr || status=$?
	assert_eq "$status" "$wanted" "status of $*"
	assert_grep "^schedprobe: .*$regex" stderr
	assert_eq "$(cat stdout stderr | wc -l)" 1 "lines from $*"
}

# status_of COMMAND...
status_of()
{
	"$@" >stdout 2>stderr && echo 0 || echo $?
}

# start NAME ARGUMENT...: a run that writes NAME and NAME.err. Sets $! once it traces.
start()
{
	name=$1 command=$2
	shift 2
	rm -f "$name.err"
	spawn schedprobe "$command" --verbose "$@" >"$name" 2>"$name.err"
	wait_for grep -qs ': tracing$' "$name.err"
}

# end_run PID [SIGNAL]
end_run()
{
	kill "-${2:-INT}" "$1"
	wait "$1" || fail "the run ended with status $?"
}

# sleeper: sets $sleeper to a process that is asleep.
sleeper()
{
	spawn sleep 1000
	sleeper=$!
	wait_for grep -qx sleep "/proc/$sleeper/comm"
	wait_for in_state "$sleeper" S
}

# hog CPU: sets $! to a process that never sleeps.
hog()
{
	spawn taskset -c "$1" sh -c 'printf hog >/proc/self/comm; while :; do :; done'
	wait_for grep -q hog "/proc/$!/comm"
}

# assert_json FILTER FILE
assert_json()
{
	jq -e "$1" "$2" >/dev/null || fail "not true of $2: $1"
}

# A test machine need not have the module installed.
installed()
{
	modinfo schedprobe >/dev/null 2>&1 || skip "the module is not installed"
}

as_nobody()
{
	env setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

is_loaded()
{
	[ -d /sys/module/schedprobe ]
}

is_unused()
{
	[ "$(cat /sys/module/schedprobe/refcnt)" = 0 ]
}

usage_errors()
{
	refused 2 "unknown command 'nope'" schedprobe nope
	refused 2 'unknown .*--nope' schedprobe offcputime --nope
	refused 2 'unknown .*-Z' schedprobe offcputime -fZ
	refused 2 '-p needs a value' schedprobe offcputime -p
	refused 2 "unexpected argument '2'" schedprobe offcputime 1 2
	refused 2 'duration 1w: .*seconds.*unit' schedprobe offcputime 1w
	refused 2 'keep 0: .*days.* from 1s to 10000d' schedprobe record --dir history --keep 0
	refused 2 'duration 0:' schedprobe offcputime 0
	refused 2 'pid 1,x:' schedprobe offcputime -p 1,x
	refused 2 'at most 64 ids' schedprobe offcputime -p "$(seq -s, 65)"
	refused 2 'exclude each other' schedprobe offcputime -U -K
	refused 2 'above the maximum' schedprobe offcputime -m 9 -M 8
	refused 2 'state Q:' schedprobe offcputime --state Q
	refused 2 'comm is empty' schedprobe offcputime --comm ''
	refused 2 'give a program' schedprobe offcputime --
	refused 2 'cannot go with' schedprobe offcputime -p 1 -- true
	refused 2 'no format .*text, json' schedprobe runqlat --format folded
	refused 2 'from 0 to 512' schedprobe longrun -b 513
	refused 2 'acq_ or hld_' schedprobe klockstat -S acq_min
	refused 2 '\\x1b' schedprobe "$(printf '\033[2J')"
}

refused_filters()
{
	load_module tracers=none
	echo precious >report
	refused 1 'pid 4194303: no such process' schedprobe offcputime -p 1,4194303 --output report
	assert_eq "$(cat report)" precious
	refused 1 'tid 4194303: no such thread' schedprobe runqlat -t 4194303
	refused 1 'cgroup /nowhere: no such' schedprobe runqlat -c /nowhere
	refused 1 'cgroup /proc: not a cgroup' schedprobe runqlat -c /proc
	refused 1 'cpu 99999: no such CPU' schedprobe longrun --cpu 99999
	refused 1 'cpu x: .*list' schedprobe longrun --cpu x
	refused 1 'cannot write to /nowhere/x' schedprobe runqlat --output /nowhere/x -- touch ran
	refused 1 'No space left' schedprobe offcputime -K 0.1 --output /dev/full
	[ ! -e ran ] || fail "the program ran without a trace"
}

not_root()
{
	cp "$(command -v schedprobe)" .
	chmod 755 . schedprobe
	refused 1 'needs root' as_nobody ./schedprobe runqlat 1 1
	load_module tracers=none
	refused 1 'needs root' as_nobody ./schedprobe runqlat 1 1
}

no_module()
{
	mkdir empty
	: >empty/modules.dep
	refused 1 'not found.*make install' \
		unshare -m sh -c "mount --bind empty /lib/modules/$(uname -r) && schedprobe offcputime 1"
}

module_without_instances()
{
	load_module tracers=none
	mkdir empty
	refused 1 'does not match this tool.*rmmod' \
		unshare -m sh -c "mount --bind empty $PROC && schedprobe offcputime 1"
}

unloads_what_it_loaded()
{
	installed
	start report runqlat
	assert_eq "$(cat "$PROC/tracers")" none
	end_run $!
	! is_loaded || fail "still loaded after a run"
	refused 1 'no such process' schedprobe runqlat -p 4194303
	! is_loaded || fail "still loaded after an error"
	hog 0
	hog 0
	schedprobe runqslower 0 | head -n 3 >/dev/null
	! is_loaded || fail "still loaded after a broken pipe"
}

leaves_the_module_to_others()
{
	load_module tracers=none
	schedprobe runqlat 0.1 1
	is_loaded || fail "it unloaded what it had not loaded"
	unload_module

	installed
	start report runqlat
	echo offcpu >"$PROC/tracers"
	end_run $!
	is_loaded || fail "it unloaded the module under the default instance"
	unload_module

	start first runqlat
	first=$!
	start second runqlat
	end_run "$first"
	end_run $!
	assert_grep '^count=' second
}

signals_end_the_trace()
{
	load_module tracers=none
	sleeper
	for signal in INT TERM HUP; do
		start report offcputime -K -p "$sleeper"
		end_run $! "$signal"
		assert_grep "^    - +sleep \\($sleeper\\)$" report
	done
}

# The tool cannot go on until somebody reads its output.
window_ends_on_time()
{
	load_module tracers=none
	mkfifo pipe
	spawn schedprobe runqlat -d 0.1 --format json --output pipe
	wait_for grep -q fifo_open "/proc/$!/stack"
	sleep 3
	cat pipe >report
	assert_json '.window.length_ns | . >= 1e8 and . < 3e9' report
}

kill_9_leaves_nothing()
{
	load_module tracers=none
	start report offwaketime -- sh -c 'echo $$ >pid; exec sleep 1000'
	wait_for test -s pid
	defer "kill $(cat pid)"
	kill -9 $!
	wait_for is_unused
	unload_module
}

exit_status()
{
	load_module tracers=none
	assert_eq "$(status_of schedprobe offcputime -K -- true)" 0
	assert_eq "$(status_of schedprobe runqlat -- sh -c 'exit 42')" 42
	assert_grep '^count=' stdout
	assert_eq "$(status_of schedprobe runqlat -- sh -c 'kill -9 $$')" 137
	refused 127 'cannot run nope: No such file' schedprobe offcputime -f -- nope
	refused 126 'cannot run /proc: Permission' schedprobe offcputime -f -- /proc
	assert_eq "$(status_of schedprobe runqlat -d 0.1 -- sh -c 'sleep 1; exit 3')" 3

	spawn schedprobe offcputime -fK -- sh -c 'echo $$ >pid; exec sleep 1000' >report
	wait_for test -s pid
	wait_for grep -qx sleep "/proc/$(cat pid)/comm"
	wait_for in_state "$(cat pid)" S
	kill $!
	wait $! && status=0 || status=$?
	assert_eq "$status" 143 "status after SIGTERM"
	assert_grep '^sleep;.*nanosleep' report
}

program_and_descendants()
{
	load_module tracers=none
	sleeper
	schedprobe offcputime --format json --output report -- \
		sh -c '(sleep 0.3; :); echo "$1"; ls /proc/$$/fd >files' - --duration >out
	assert_eq "$(cat out)" --duration "the program's output"
	assert_json '[.offcpu[].comm] - ["sh", "sleep", "ls"] == []' report
	assert_json "all(.offcpu[]; .pid != $sleeper)" report
	assert_json '[.offcpu[] | select(.comm == "sleep") | .total_ns] | add >= 2.9e8' report
	sh -c '(:); echo; ls /proc/$$/fd >usual' >out
	assert_eq "$(xargs <files)" "$(xargs <usual)" "the program's open files"
}

links_run_commands()
{
	load_module tracers=none
	ln -s "$(command -v schedprobe)" runqlat
	./runqlat 0.1 1 >report
	assert_grep '^Tracing run queue latency\.\.\. Hit Ctrl-C to end\.$' report
}

hostile_names()
{
	load_module tracers=none
	mkfifo never
	spawn sh -c 'printf "a;\033[2J\n\"\\\\\377 1" >/proc/self/comm; read -r _ <never'
	task=$!
	wait_for grep -aq 2J "/proc/$task/comm"
	wait_for in_state "$task" S
	name='a;\x1b[2J\x0a"\x5c\xff 1'

	schedprobe offcputime -K 0.1 --comm "$name" >text
	grep -qF -e "-                $name ($task)" text || fail "the name is not in the text"
	schedprobe offcputime -K 0.1 -p "$task" --format json >report
	assert_eq "$(jq -r '.offcpu[].comm' report)" "$name"
	schedprobe offwaketime -fK 0.1 -p "$task" >folded
	assert_eq "$(cut -d ';' -f 1 folded)" 'a\x3b\x1b[2J\x0a"\x5c\xff\x201'
	assert_no_grep '[^ -~]' text
}

pid_namespace()
{
	load_module tracers=none
	unshare -pf --mount-proc sh -c '
		sleep 1000 &
		echo $! >inner
		until grep -q "^State:.S" /proc/$!/status && grep -qx sleep /proc/$!/comm; do :; done
		schedprobe offcputime -K 0.2 -p $! --format json >chosen
		schedprobe offcputime -K 0.2 --format json >all'
	assert_json "[.offcpu[] | [.comm, .pid]] | unique == [[\"sleep\", $(cat inner)]]" chosen
	assert_json '[.offcpu[] | select(.comm == "kthreadd") | .pid] | unique == [0]' all
}

offcputime_flags()
{
	load_module tracers=none
	sleeper
	schedprobe offcputime 0.25 -p "$sleeper" -d >report
	assert_eq "$(head -n 1 report)" \
		"Tracing off-CPU time (us) of PID $sleeper by user + kernel stack for 0.25 secs."
	assert_grep '^    --$' report
	assert_range "$(awk '/^        [0-9]+$/ { print $1 }' report)" 250000 60000000
	assert_no_grep 'ffff|sp_' report

	schedprobe offcputime -fKs -t "$sleeper" --duration 0.1 >report
	assert_grep '^sleep;.*nanosleep\+0x[0-9a-f]+;.* [0-9]+$' report
	schedprobe offcputime -fU -p "$sleeper" 0.1 >report
	assert_grep '^sleep;.*nanosleep' report
	assert_no_grep schedule report
	schedprobe offcputime -fK -p "$sleeper" --perf-max-stack-depth 2 0.1 >report
	assert_grep '^sleep;\[truncated\];[^;]+;[^;]+$' report
	schedprobe offcputime -fK -p "$sleeper" --state D 0.1 >report
	assert_no_grep . report
	schedprobe offcputime -fK -p "$sleeper" -M 1000 0.1 >report
	assert_no_grep . report

	schedprobe offcputime -fKk 0.1 >report
	assert_grep '^kthreadd;' report
	assert_no_grep '^sleep;' report
	schedprobe offcputime -fKu --state 1 0.1 >report
	assert_grep '^sleep;' report
	assert_no_grep '^kthreadd;' report
}

loss_names_the_flag()
{
	load_module tracers=none
	schedprobe offcputime -fK --max-rows 1 --stack-storage-size 1 -- \
		sh -c 'for i in $(seq 40); do sleep 0.01 & done; wait' >report 2>stderr
	assert_grep '\[lost\]' report
	assert_grep '^schedprobe: warning: .*raise --stack-storage-size$' stderr
	schedprobe offcputime -fK --max-tasks 1 0.1 >report 2>stderr
	assert_grep '^schedprobe: warning: [0-9.]+ ms could not .*raise --max-tasks$' stderr
}

waker_layouts()
{
	load_module tracers=none
	pipeline='{ sleep 0.5; echo; } | cat >/dev/null'
	schedprobe offwaketime -K -- sh -c "$pipeline" >report
	assert_grep '^    waker:           sh [0-9]+$' report
	assert_grep '^    --               --$' report
	assert_grep '^    target:          cat [0-9]+$' report
	schedprobe offwaketime -fK -- sh -c "$pipeline" >report
	assert_grep '^cat;.*pipe_read;.*;--;.*pipe_write;.*;sh [0-9]+$' report
	assert_grep '^sleep;.*;--;.*;\[(hard|soft)irq\] [0-9]+$' report
	schedprobe wakeuptime -fu -- sh -c "$pipeline" >report
	assert_grep '^sh;.*pipe_write;.*;cat [0-9]+$' report
	assert_no_grep preempted report
}

runqlat_flags()
{
	load_module tracers=none
	hog 0
	hog 0
	busy=$!
	schedprobe runqlat -mT 0.3 3 >report
	assert_eq "$(grep -c '^     msecs               : count     distribution$' report)" 3
	assert_eq "$(grep -c '^[0-9][0-9]:[0-9][0-9]:[0-9][0-9]$' report)" 3
	schedprobe runqlat 0.2 3 --format json | jq -s . >report
	assert_json 'map(.final) == [false, false, true] and
		.[0].window.end_ns == .[1].window.start_ns' report

	schedprobe runqlat -P -p "$busy" -d 0.5 >report
	assert_eq "$(grep '^pid' report)" "pid = $busy"
	schedprobe runqlat -L --nanoseconds -t "$busy" -d 0.5 >report
	assert_eq "$(grep '^tid' report)" "tid = $busy"
	assert_grep '^count=[1-9].* p99=[0-9]+ns .*comm=hog$' report
	schedprobe runqlat --cpus -p "$busy" -d 0.5 >report
	assert_eq "$(grep '^cpu' report)" "cpu = 0"
	schedprobe runqlat --pidnss -d 0.5 >report
	assert_grep "^pidns = $(readlink /proc/self/ns/pid | tr -dc 0-9)$" report
	schedprobe runqlat --cgroups -d 0.5 >report
	assert_grep '^cgroup = /' report
}

runqslower_streams()
{
	load_module tracers=none
	hog 0
	other=$!
	hog 0
	busy=$!
	start report runqslower 500 -Pr -c hog
	wait_for grep -qE "^[0-9:]{8} hog +$busy +[0-9]+ hog +$other$" report
	end_run $!
	assert_eq "$(head -n 2 report)" "Tracing run queue latency higher than 500 us
TIME     COMM             TID           LAT(us) PREV COMM        PREV TID"
	assert_grep "^    ran:   hog +$other +[0-9]+$" report
	assert_eq "$(awk '/^[0-9]/ { print $2 }' report | sort -u)" hog
}

longrun_streams()
{
	load_module tracers=none
	hog 0
	busy=$!
	start report longrun -t 20 -b 3 -i 2 -p --pid "$busy"
	wait_for grep -qE "^hog\\[$busy\\] ran_for=[0-9]+\\.[0-9]{2}ms bt_seq=[1-9][0-9]* " report
	end_run $!
	assert_grep '^  [^ ]' report
	assert_no_grep 'bt_kept=([4-9]|[0-9]{2})' report
	schedprobe longrun -f -t 20 --duration 1 >report
	assert_grep '^hog;.* [0-9]+$' report
	schedprobe longrun -fk -t 20 --duration 1 >report
	assert_no_grep '^hog;' report
}

klockstat_picks_a_lock_by_name()
{
	needs CONFIG_KALLSYMS_ALL names_locks
	load_module tracers=none
	schedprobe klockstat -L module_mutex --format json -- cat /proc/modules | tail -n 1 >report
	assert_json '[.mutex[].lock] | unique == ["module_mutex"]' report
}

klockstat_flags()
{
	load_module tracers=none
	writes='for i in 1 2 3 4 5; do echo; done | cat >/dev/null'
	schedprobe klockstat -c pipe_write -S hld_count -n 1 -s 2 -- sh -c "$writes" >report
	assert_grep '^ {34}Caller   Avg Spin  Count   Max spin Total spin$' report
	assert_grep '^ {34}Caller   Avg Hold  Count   Max hold Total hold$' report
	assert_eq "$(awk '$1 ~ /pipe_write\+0x/ && NF == 5 { print $3 }' report | xargs)" '5 5'
	assert_eq "$(awk 'NF == 1' report | wc -l)" 2 "outer frames"
	schedprobe klockstat -P -- sh -c "$writes" >report
	assert_grep '^ +cat\[[0-9]+\]( +[0-9]+){4}$' report
	schedprobe klockstat -f -- sh -c "$writes" >report
	assert_grep '^sh;[a-z_]*pipe_write\+0x[0-9a-f]+;\[hold\] [0-9]+$' report

	schedprobe klockstat --contended -T -i 0.5 -d 0.9 >report
	assert_range "$(grep -c 'Total spin' report)" 1 2
	assert_no_grep 'Total hold' report
}

one_report_formats()
{
	load_module tracers=none
	sleeper
	schedprobe offwaketime -K --tgid "$sleeper" --format flamegraph --output page 0.1
	assert_grep '^\[1,"[a-z_]*nanosleep",""\]' page
	schedprobe offcputime -K -p "$sleeper" --format pprof 0.1 | gzip -dc >profile
	assert_grep nanosleep profile
	refused 2 'holds one report' schedprobe klockstat -i 1 --format pprof
}

check usage_errors
check refused_filters
check not_root
check no_module
check module_without_instances
check unloads_what_it_loaded
check leaves_the_module_to_others
check signals_end_the_trace
check window_ends_on_time
check kill_9_leaves_nothing
check exit_status
check program_and_descendants
check links_run_commands
check hostile_names
check pid_namespace
check offcputime_flags
check loss_names_the_flag
check waker_layouts
check runqlat_flags
check runqslower_streams
check longrun_streams
check klockstat_flags
check klockstat_picks_a_lock_by_name
check one_report_formats
finish
