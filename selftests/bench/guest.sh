#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The benchmark's half in the guest: measure these rows of rows.sh.
#
# Each row works in /tmp/bench/NAME, and leaves its figure in "value" only if
# the tracer's own report proves that it saw the workload. A row whose tracer
# also reports a loss has that in "loss", and fails with its figure.

top=$(cd "$(dirname "$0")/../.." && pwd)
results=/tmp/bench
wanted=" $* "
events=${EVENTS:-40000}
proc=/proc/schedprobe
fill_rows=16384

fail()
{
	echo "$*" >error
	exit 1
}

# Workloads

redis_switches()
{
	awk '/ctxt_switches/ { n += $2 } END { print n }' "/proc/$(cat /run/redis.pid)/status"
}

start_redis()
{
	[ ! -e /run/redis.pid ] || return 0
	redis-server --bind 127.0.0.1 --save '' --daemonize yes --pidfile /run/redis.pid \
		--dir /run >/dev/null
	until redis-cli -h 127.0.0.1 set key:__rand_int__ x >/dev/null 2>&1; do
		sleep 0.1
	done
}

# One client, so that each request is a switch each way: a tracer's worst case.
redis_load()
{
	start_redis
	before=$(redis_switches)
	redis-benchmark -h 127.0.0.1 -c 1 -n $((events / 4)) -t get --csv |
		awk -F '"' -v n=$((events / 4)) '/^"GET/ { printf "%.0f %d ", n * 1e9 / $4, n }'
	echo 0 $(($(redis_switches) - before))
}

spinlock_load()
{
	[ -d /sys/module/schedprobe_fixture ] || insmod "$top/selftests/fixture/schedprobe_fixture.ko"
	act log=/dev/stdout kernel=contend:$((events * 10)) |
		jq -j --argjson n $((events * 10)) '.kernel[0] | select(.result == 0) |
			"\(.end_ns - .begin_ns) \($n) 0 0\n"' | grep .
}

# measure LOAD: sets $each to its nanoseconds for one event, and adds to
# $all_ns and $all_events what a tracer must have seen.
measure()
{
	[ "${1%:*}" != overload ] || echo -1 >/proc/sys/kernel/sched_rt_runtime_us
	case $1 in
	redis)	task=redis-server; redis_load ;;
	spinlock) spinlock_load ;;
	*:*)	task=bench-timed; benchload "${1%:*}" "$events" "${1#*:}" ;;
	*)	task=bench-timed; benchload "$1" "$events" ;;
	esac >load || fail "the workload failed"
	read -r ns count whole_ns whole_events <load
	all_ns=$((all_ns + whole_ns)) all_events=$((all_events + whole_events))
	each=$(calculate "$ns / $count")
}

# On a real clock, noise only ever adds: take the best of several.
measure_best()
{
	all_ns=0 all_events=0 best=
	for _ in $(seq "$repeats"); do
		measure "$1"
		best=$(calculate "${best:-$each} < $each ? ${best:-$each} : $each")
	done
	each=$best
}

calculate()
{
	awk "BEGIN { printf \"%.2f\n\", ($1) }"
}

# Tracers: each starts one, and sets $tracer if there is a process to stop.

cpu_ns()
{
	cat /proc/"$1"/task/*/schedstat | awk '{ n += $1 } END { printf "%.0f\n", n }'
}

# Banners are buffered, or come early. A tool is ready when it has gone quiet.
start()
{
	benchload cost cost "$@" >report 2>stderr &
	tracer=$!
	quiet=0 used=0 polls=0
	while [ "$quiet" -lt 3 ]; do
		[ $((polls += 1)) -le 1000 ] || fail "it never went quiet"
		sleep 0.2
		pid=$(grep -ls "^PPid:.$tracer\$" /proc/[0-9]*/status | cut -d / -f 3)
		[ -n "$pid" ] || fail "it ended early: $(tail -n 1 stderr)"
		last=$used used=$(cpu_ns "$pid")
		quiet=$((used - last < quiet_ns ? quiet + 1 : 0))
		grep -q '^State:.S' "/proc/$pid/status" || quiet=0
	done
}

stop()
{
	[ -n "$tracer" ] || return 0
	kill -INT "$tracer"
	wait "$tracer" || fail "it failed: $(tail -n 1 stderr)"
	tracer=
	# The peers always miss a few stacks of other tasks.
	[ ! -d /sys/module/schedprobe ] || grep -aiE 'lost|missed|dropped|skipped' stderr >loss || true
}

peer()
{
	root=/peers/$1
	if [ ! -d "$root/proc" ]; then
		for dir in proc sys dev tmp; do
			mkdir -p "$root/$dir"
			mount -o rbind "/$dir" "$root/$dir"
		done
	fi
	shift
	start chroot "$root" "$@"
}

libbpf()
{
	peer libbpf "/usr/sbin/$1-libbpf"
}

bcc()
{
	headers=/peers/bcc/lib/modules/$(uname -r)
	mkdir -p "$headers"
	ln -sfn "/usr/src/linux-headers-$(uname -r)" "$headers/build"
	ln -sfn "/usr/src/$(basename /peers/bcc/usr/src/*-common*)" "$headers/source"
	peer bcc /usr/bin/python3 "/usr/sbin/$1-bpfcc"
}

module()
{
	# shellcheck disable=SC2086
	insmod "$top/schedprobe.ko" $SP_PARAMETERS "$@" || fail "insmod failed"
	sleep 0.2
}

# filled PERCENT: the default instance, with its tables this full.
filled()
{
	module max_rows=$fill_rows
	benchload rows $((fill_rows * $1 / 100))
}

ours()
{
	module tracers=none
	start schedprobe "$@"
}

json()
{
	ours "$@" --format json
}

# It looks up what tasks wait for 50 times in a trace, and at most every 200 ms.
why_json()
{
	ours why --comm "${task:-init}" --duration 1000 --format json
}

# Proofs: check_NAME looks at the report; before_NAME runs while it is tracing.

# at_least GOT WANTED WHAT
at_least()
{
	[ "$1" -ge "$2" ] || fail "$3: $1, wanted $2"
}

# A task's first and last switches end no wait and begin none.
counted()
{
	at_least "$1" $((all_events - all_events / 1000)) "$2 counted"
}

check_named()
{
	grep -aq "$task" report || fail "the report lacks $task"
}

# The peers give no counts. At any time, one of the two tasks is off the CPU.
check_covered()
{
	at_least "$(awk -v task="$task" '($1 == "-" || $1 == "target:") && $2 == task {
		getline; us += $1 } END { printf "%.0f", us }' report)" \
		$((all_ns * 9 / 10000)) "microseconds off the CPU"
}

histogram_count()
{
	awk '$2 == "->" { n += $5 } END { printf "%.0f", n }' "$1"
}

check_histogram()
{
	counted "$(histogram_count report)" "run-queue waits"
}

# The peer names the caller's caller, and puts a unit after each time.
lock_count()
{
	awk '/Avg Hold/ { on = 1 } on && $1 ~ /(pipe|vfs)_(read|write)\+/ {
		n += $3 ~ /^[0-9]+$/ ? $3 : $4 } END { printf "%.0f", n }' report
}

check_locks()
{
	counted "$(lock_count)" locks
}

check_no_locks()
{
	grep -q Caller report || fail "there is no report"
	assert_none "$(lock_count)" "uncontended locks"
}

assert_none()
{
	[ "$1" = 0 ] || fail "$2: $1, wanted none"
}

check_waits()
{
	[ -s loss ] || assert_none "$(jq '.losses | length' report)" "kinds of loss"
	counted "$(jq --arg task "$task" \
		'[(.offcpu // .offwake)[] | select(.comm == $task) | .count] | add // 0' report)" waits
}

# The workload has no event over the threshold, so plant one after it.
before_hog()
{
	benchload hog 150
	sleep 0.5
}

check_hog()
{
	task=bench-hog check_named
}

check_excluded()
{
	assert_none "$(grep -ac "$task" report)" "rows of the excluded task"
	grep -aq '(1)$' report || fail "the report lacks the selected task"
}

check_reports()
{
	cat "$proc/stats" >stats
	benchcount "$task" >counts || fail "cannot read the default instance"
	read -r offcpu offwake runqlat losses <counts
	counted "$offcpu" "offcpu's waits"
	counted "$offwake" "offwake's waits"
	counted "$runqlat" "runqlat's waits"
	assert_none "$losses" "kinds of loss"
	grep -q longrun "$proc/tracers" || fail "longrun is off"
	# There every wait is an event.
	[ "${load%:*}" != overload ] ||
		at_least "$(awk '$1 == "runqslower.overwritten" { print $2 }' stats)" \
			$((all_events * 9 / 10)) "long waits"
}

before_explained()
{
	read_clocks
}

before_recorded()
{
	read_clocks
}

check_explained()
{
	counted "$(jq --arg task "$task" \
		'[.threads[] | select(.comm == $task) | .switches] | add // 0' report)" switches
}

check_recorded()
{
	schedprobe report file offcputime --format json --output report 2>stderr
	rm file
	check_waits
}

check_nothing()
{
	grep -qx none "$proc/tracers" || fail "tracers are on"
}

# Recipes: each prints its figure.

# The same workload with nothing loaded. Instruction counts repeat, so one for
# each boot will do.
bare()
{
	if [ "$repeats" != 1 ] || [ ! -e "/run/bare-$1" ]; then
		measure_best "$1"
		echo "$each" >"/run/bare-$1"
	fi
	cat "/run/bare-$1"
}

# compare LOAD PROOF TRACER...: sets $without and $each.
compare()
{
	load=$1 proof=$2
	shift 2
	without=$(bare "$load")
	"$@"
	measure_best "$load"
	! command -v "before_$proof" >/dev/null || "before_$proof"
	stop
	"check_$proof"
}

added()
{
	compare "$@"
	calculate "$each - $without"
}

# With all the CPU time that the tool takes after the workload, until it has ended.
all_added()
{
	task=bench-timed
	compare "$@"
	read -r ns _ <cost
	calculate "$each - $without + ($ns - $tool_ns) / $all_events"
}

slowdown()
{
	compare "$@"
	calculate "($each / $without - 1) * 100"
}

timeline_adds()
{
	compare "$1" reports module tracers=offcpu,offwake,runqlat,longrun
	rest=$each
	rmmod schedprobe
	compare "$1" reports module
	grep -q timeline "$proc/tracers" || fail "the timeline is off"
	calculate "$each - $rest"
}

# The whole file counts, with its sums and names.
timeline_bytes()
{
	# Its own waits keep it from going quiet.
	quiet_ns=100000000 ours record -o file
	measure_best "$1"
	stop
	schedprobe report file timeline --comm "$task" >waits 2>stderr
	[ ! -s stderr ] || fail "$(cat stderr)"
	counted "$(wc -l <waits)" "single waits"
	rm waits
	calculate "$(wc -c <file) / $all_events"
}

# Sets $now_ns and $tool_ns, the CPU time of the tool and its helpers so far.
read_clocks()
{
	read -r seconds _ </proc/uptime
	now_ns=$(calculate "$seconds * 1e9") tool_ns=0
	for pid in $(pidof schedprobe); do
		tool_ns=$((tool_ns + $(cpu_ns "$pid")))
	done
}

# Sets $bytes and the clocks. It does not poll, since each process is in the history too.
await_chunk()
{
	benchload written /run/history
	read_clocks
	bytes=$(cat /run/history/* | wc -c)
}

# At its defaults, from the end of its short first chunk, for most of a minute.
record_history()
{
	start_redis
	redis-benchmark -h 127.0.0.1 -c 1 -n 100000000 -t get -q >/dev/null &
	client=$!
	module tracers=none
	mkdir -m 700 /run/history
	benchload cost cost schedprobe record --dir /run/history 2>stderr &
	tracer=$!
	await_chunk
	first_ns=$now_ns first_tool_ns=$tool_ns first_bytes=$bytes
	while [ "$(calculate "$now_ns - $first_ns < 40e9")" = 1.00 ]; do
		await_chunk
	done
	calculate "($bytes - $first_bytes) / 1e6 * 86400e9 / ($now_ns - $first_ns)" \
		>/run/history-size
	calculate "($tool_ns - $first_tool_ns) * 1e3 / ($now_ns - $first_ns)" >/run/history-tool
	kill $client
	stop
	schedprobe report /run/history offcputime --comm redis-server --format json >sums
	cat /run/history/* >history
	at_least "$(jq '[.offcpu[].count] | add' sums)" 100000 "waits of the server"
}

# history size|tool|question TIMES: the last is about one minute, in so many of them.
history()
{
	[ -e /run/history-tool ] || record_history
	if [ "$1" != question ]; then
		cat "/run/history-$1"
		return
	fi
	for _ in $(seq "$2"); do
		echo /run/history/*
	done | xargs cat >file
	benchload cost cost schedprobe report file why redis-server --since 1m >answer 2>stderr
	mv answer report
	rm file
	task=redis-server check_named
	read -r ns _ <cost
	calculate "$ns / 1e6"
}

# All tasks' CPU time from the tool's exec to that of the program it traces.
startup()
{
	usage=/cgroup1/cpuacct.usage
	[ "$1" = unloaded ] || module tracers=none
	read -r before <$usage
	[ "$1" = loaded ] || insmod "$top/schedprobe.ko" tracers=none
	schedprobe offcputime --output report -- sh -c "read n <$usage; echo \$n; sleep 1" \
		>after 2>stderr || fail "it failed: $(tail -n 1 stderr)"
	task="sleep" check_named
	calculate "($(cat after) - $before) / 1e6"
}

# report time|memory tool|file ROWS: the reader's whole cost, drains included.
report()
{
	kept=/run/report-$2-$3
	if [ ! -e "$kept" ]; then
		if [ "$2" = tool ]; then
			ours offcputime -f
			benchload rows "$3"
			stop
		else
			module tracers=offcpu max_rows=$(($3 * 2))
			benchload rows "$3"
			benchload cost cost cat "$proc/offcpu" >report
		fi
		at_least "$(grep -aoE '\brow[0-9]+' report | sort -u | wc -l)" "$3" rows
		rm report
		cp cost "$kept"
	fi
	read -r ns kib <"$kept"
	case $1 in
	time)	calculate "$ns / 1e6" ;;
	memory)	calculate "$kib / 1024" ;;
	esac
}

# VmallocUsed leaves out pages that are only mapped, as each CPU's are.
kernel_kib()
{
	awk '/^(VmallocUsed|SUnreclaim|Percpu):/ { n += $2 }
	     / \[schedprobe\] vmap$/ { n += $2 / 1024 - 4 }
	     END { print n }' /proc/meminfo /proc/vmallocinfo
}

# kernel_memory TRACER...: what that takes in the kernel, with the buffers of perf events.
kernel_memory()
{
	kib=$((-$(kernel_kib)))
	# With many CPUs, why's looks at their kernel threads keep it from going quiet.
	quiet_ns=100000000 "$@"
	kib=$((kib + $(kernel_kib)))
	while read -r range _ _ _ _ mapped; do
		[ "$mapped" != 'anon_inode:[perf_event]' ] ||
			kib=$((kib + (0x${range#*-} - 0x${range%-*}) / 1024))
	done <"/proc/${pid:-self}/maps"
	stop
	calculate "$kib / 1024"
}

start_crowd()
{
	benchload crowd "$1" &
	crowd=$!
	until grep -q "^Threads:.$1\$" /proc/$crowd/status; do
		sleep 0.1
	done
}

stop_crowd()
{
	kill "$crowd"
	wait "$crowd" 2>/dev/null || true
}

# drain THREADS: the module's work for one drain, beside so many threads that stay blocked.
drain()
{
	start_crowd "$1"
	module tracers=none
	exec 3<>"$proc/instance"
	for command in 'hello 5' tracers=all start 'drain ongoing'; do
		echo "$command" >&3
	done
	at_least "$(tr '\0' '\n' <&3 | grep -ac bench-crowd)" "$1" "rows of the crowd"
	benchload drains 20 <&3 || fail "the drains failed"
	exec 3<&-
	stop_crowd
}

# stretch THREADS: the longest that the CPU cannot be had while instances find so
# many blocked threads, report them in every way, and end.
stretch()
{
	start_crowd "$1"
	module tracers=all
	benchload meter sh -ec "cd $proc; echo 1 >reset
		cat offcpu offwake runqlat runqslower longrun mutex stats
		exec 3<>instance
		for command in 'hello 5' tracers=all user_stacks=1 start 'drain ongoing'; do
			echo \$command >&3
		done
		cat <&3 >/dev/null" >report 2>stderr ||
		fail "it failed: $(tail -n 1 stderr)"
	stop_crowd
	at_least "$(grep -ac bench-crowd report)" $(($1 * 2)) rows
	rm report
	cat stderr
}

# On a real clock, an emulated tool takes tens of milliseconds to follow our polling.
group()
{
	case $* in
	*--icount*)	repeats=1 quiet_ns=10000000; export REST=1 ;;
	*)		repeats=5 quiet_ns=100000000; unset REST ;;
	esac
}

row()
{
	name=$1
	case $wanted in
	*" $name "*)	shift 3 ;;
	*)		return ;;
	esac
	mkdir -p "$results/$name"
	cd "$results/$name" || exit
	(
		set -e
		tracer=
		trap '[ -z "$tracer" ] || { kill -INT "$tracer"; wait "$tracer"; }' EXIT
		"$@" >figure
		mv figure value
	)
	[ ! -d /sys/module/schedprobe ] || rmmod schedprobe
	echo "# $name: $(cat value 2>/dev/null || cat error)"
}

mkdir -p "$results"
. "$top/selftests/bench/rows.sh"
