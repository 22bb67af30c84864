# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034
# The library of every test-*.sh. Documentation/testing.md describes it.

SELFTESTS=$(cd "$(dirname "$0")/.." && pwd)
TOP=${SELFTESTS%/*}
MODULE=$TOP/schedprobe.ko
PROC=/proc/schedprobe
DEBUGFS=/sys/kernel/debug/schedprobe
CGROUP1=$(awk '$3 == "cgroup" && $4 ~ /cpuacct|name=test/ { print $2; exit }' /proc/mounts)
CGROUP2=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)
SP_KERNEL=${SP_KERNEL:-$(uname -r)}
PATH=${SP_TOOLS:-$TOP/tools}:$SELFTESTS/bin:$PATH
export LC_ALL=C

# Starting a program is slow under emulation. So the library does what it can in
# the shell, and takes static programs where the guest has them.
_cat=${SP_STATIC-}cat _sleep=${SP_STATIC-}sleep _tar=${SP_STATIC-}tar

_test=${0##*/test-}
_test=${_test%.sh}
_cases=0
_failures=0
_state=$(mktemp -d)
chmod 755 "$_state"

# Inside a case

# note TEXT...: a diagnostic that is shown even if the case passes.
note()
{
	printf '%s\n' "$*" >>"$_state/notes"
}

# fail TEXT...: also from a pipeline or $(...), which exit alone would not end.
fail()
{
	printf '%s\n' "$*" >>"$_state/failed"
	exit 1
}

# skip REASON...: for want of something that vm/run always provides. So this
# fails the case, except on a test machine with --allow-skips.
skip()
{
	printf '%s\n' "$*" >"$_state/skipped"
	exit 0
}

# needs FEATURE COMMAND...: unless the command succeeds, skip for lack of FEATURE.
needs()
{
	_feature=$1
	shift
	"$@" >/dev/null 2>&1 && return
	echo "needs $_feature" >"$_state/lacking"
	exit 0
}

# has_config OPTION: whether the kernel was built with CONFIG_OPTION.
has_config()
{
	_config=${SP_CONFIG:-/boot/config-$(uname -r)}
	if [ -e "$_config" ]; then
		grep -q "^CONFIG_$1=[ym]" "$_config"
	else
		zcat /proc/config.gz | grep -q "^CONFIG_$1=[ym]"
	fi
}

# kernel_at_least MAJOR MINOR: for a feature that shows in no other way.
kernel_at_least()
{
	IFS=.- read -r _major _minor _ </proc/sys/kernel/osrelease
	[ $((_major * 1000 + _minor)) -ge $(($1 * 1000 + $2)) ]
}

# not COMMAND...: "!" for the command of "needs" or "wait_for".
not()
{
	! "$@"
}

# defer COMMAND: run this shell text when the case ends, the last one first.
defer()
{
	_later=
	[ ! -s "$_state/deferred" ] || _later=$("$_cat" "$_state/deferred")
	printf '%s\n%s\n' "$*" "$_later" >"$_state/deferred"
}

# spawn COMMAND...: run it in the background until the case ends. Sets $!.
spawn()
{
	"$@" &
	echo $! >>"$_state/spawned"
}

# wait_for [-t SECONDS] COMMAND...: poll until it succeeds; fail after 60 s.
wait_for()
{
	_limit=60
	if [ "$1" = -t ]; then
		_limit=$2
		shift 2
	fi
	_read_clock
	_limit=$((_limit * ${SP_SLOWDOWN:-1}))
	_deadline=$((_now + _limit * 1000)) _began=$_now
	until "$@"; do
		_read_clock
		[ "$_now" -lt "$_deadline" ] || fail "not true after $_limit s: $*"
		# Frequent polls would slow down what takes long anyway.
		case $(((_now - _began) / 200)) in
		0)	"$_sleep" 0.05 ;;
		[1-4])	"$_sleep" 0.2 ;;
		*)	"$_sleep" 0.5 ;;
		esac
	done
}

# Sets $_now.
_read_clock()
{
	read -r _now _ </proc/uptime
	_now=$((${_now%.*} * 1000 + 1${_now#*.}0 - 1000))
}

# now_ms: time since boot, in steps of 10 ms.
now_ms()
{
	_read_clock
	echo "$_now"
}

# in_state PID LETTERS: whether the task's state is one of these.
in_state()
{
	while read -r _key _letter _; do
		[ "$_key" = State: ] || continue
		case $2 in *"$_letter"*) return 0 ;; esac
		break
	done 2>/dev/null <"/proc/$1/status" || true
	return 1
}

# has_exited PID
has_exited()
{
	! in_state "$1" RSDTtI
}

# enable_aslr: guests boot without it, for speed.
enable_aslr()
{
	defer "echo $(cat /proc/sys/kernel/randomize_va_space) >/proc/sys/kernel/randomize_va_space"
	echo 2 >/proc/sys/kernel/randomize_va_space
}

# names_locks: whether static locks have symbols, as with CONFIG_KALLSYMS_ALL.
names_locks()
{
	has_config KALLSYMS_ALL
}

# lock_pattern SYMBOL: how reports name that lock.
lock_pattern()
{
	names_locks && echo "$1" || echo '(mutex|rwsem)#[0-9a-f]+'
}

# load_module [PARAMETER...]
load_module()
{
	# shellcheck disable=SC2086
	insmod "$MODULE" ${SP_PARAMETERS-} "$@" || fail "insmod schedprobe.ko $* failed"
}

unload_module()
{
	rmmod schedprobe || fail "rmmod schedprobe failed"
}

# load_fixture [PARAMETER...]
load_fixture()
{
	insmod "$SELFTESTS/fixture/schedprobe_fixture.ko" "$@" || fail "cannot load the fixture"
}

# assert_eq GOT WANTED [WHAT]
assert_eq()
{
	[ "$1" = "$2" ] || fail "${3:-value}: got '$1', wanted '$2'"
}

# assert_range GOT LOW HIGH [WHAT]: numbers, fractions too; ends included.
assert_range()
{
	awk -v got="$1" -v low="$2" -v high="$3" 'BEGIN {
		number = "^-?[0-9]+([.][0-9]+)?(e[-+]?[0-9]+)?$"
		exit !(got ~ number && low ~ number && high ~ number &&
		       got + 0 >= low + 0 && got + 0 <= high + 0)
	}' || fail "${4:-value}: got '$1', wanted $2 to $3"
}

# assert_near GOT WANTED PERCENT [WHAT]
assert_near()
{
	[ -n "$2" ] || fail "${4:-value}: there is nothing to compare '$1' with"
	# shellcheck disable=SC2046
	assert_range "$1" $(awk -v n="$2" -v p="$3" \
		'BEGIN { printf "%f %f", n * (1 - p / 100), n * (1 + p / 100) }') \
		"${4:-value} (within $3% of $2)"
}

# assert_grep REGEX FILE: an extended regular expression.
assert_grep()
{
	grep -aqE -e "$1" "$2" && return
	head -n 60 "$2"
	fail "no match for '$1' in $2"
}

# assert_no_grep REGEX FILE
assert_no_grep()
{
	[ -r "$2" ] || fail "cannot read $2"
	! grep -aE -m 10 -e "$1" "$2" || fail "unwanted match for '$1' in $2"
}

# assert_fails COMMAND...: leaves its output in the files "stdout" and "stderr".
assert_fails()
{
	! "$@" >stdout 2>stderr || fail "should have failed: $*"
}

# expect CHECKS: a jq program over the checks of expect.jq. Its input is
# trace.json, $log is log.json, and $all.NAME is NAME.json.
#
# jq is slow under emulation, so a guest of vm/run only saves the files, and its
# host judges them after the case. Do not use "expect" as a condition.
expect()
{
	printf '%s\n' "$1" >.checks
	if [ -n "${SP_HOST_JUDGES-}" ]; then
		"$_tar" -cf "$_state/archive" .checks ./*.json || fail "there is no JSON to check"
		{
			printf '# expect: '
			gzip -1 <"$_state/archive" | base64 -w 0
			echo
		} >>"$_state/expected"
	else
		. "$SELFTESTS/lib/judge.sh"
		judge "$SELFTESTS/lib" || fail "a check of \"expect\" failed"
	fi
}

# At the top level of a test

# check NAME [COMMAND...]: run one case, by default the function NAME, in a
# subshell with "set -e" and in an empty directory of its own, $TMP.
check()
{
	_case=$1
	[ $# = 1 ] || shift
	# shellcheck disable=SC2254
	case $_case in
	${SP_CASE:-*})	;;
	*)		return 0 ;;
	esac

	TMP=$_state/$((_cases += 1))
	mkdir "$TMP"
	for _file in notes failed skipped lacking expected deferred spawned; do
		: >"$_state/$_file"
	done
	_read_clock
	_started=$_now
	[ -n "${SP_HOST-}" ] || echo "selftest $_test:$_case $$.$_started" >/dev/kmsg

	# In the background, so that the time limit's signal is handled at once.
	(
		set -e
		cd "$TMP"
		_check_needs
		"$@"
	) >"$_state/log" 2>&1 &
	_running=$!
	wait "$_running"
	_status=$?
	_running=
	[ "$_status" = 0 ] || [ -s "$_state/failed" ] ||
		echo "a command failed with status $_status" >"$_state/failed"
	_end_case
}

# finish: the last line of every test.
finish()
{
	echo "1..$_cases"
	rm -rf "$_state"
	[ "$_failures" = 0 ]
	exit
}

# Internals

_needed_programs=$(sed -n '1,/^[^#]/s/^# programs: *//p' "$0")
_needed_arguments=$(sed -n '1,/^[^#]/s/^# boot: *//p' "$0")
_needed_options=$(sed -n '1,/^[^#]/s/^# config: *//p' "$0")

_check_needs()
{
	for _word in $_needed_options; do
		case $_word in
		!*)	needs "a kernel without CONFIG_${_word#!}" not has_config "${_word#!}" ;;
		*)	needs "CONFIG_$_word" has_config "$_word" ;;
		esac
	done
	for _word in $_needed_programs; do
		command -v "$_word" >/dev/null || skip "needs the program $_word"
	done
	for _word in $_needed_arguments; do
		grep -qwF -e "$_word" /proc/cmdline || skip "needs the boot argument $_word"
	done
}

_unloaded()
{
	[ ! -d "/sys/module/$1" ] || rmmod "$1" 2>/dev/null
}

_clean_up()
{
	while read -r _pid; do
		kill -9 "$_pid" 2>/dev/null
	done <"$_state/spawned"
	while read -r _pid; do
		has_exited "$_pid" || (wait_for -t 20 has_exited "$_pid")
	done <"$_state/spawned"
	# shellcheck disable=SC1091
	[ ! -s "$_state/deferred" ] || (cd "$TMP" && . "$_state/deferred")
	[ -z "${SP_HOST-}" ] || return 0

	for _module in schedprobe schedprobe_fixture; do
		_unloaded "$_module" || (wait_for -t 20 _unloaded "$_module")
	done
	if [ -n "${SP_HOST_JUDGES-}" ]; then
		# The host has the whole log from the console.
		dmesg -c
	else
		# If the mark has scrolled out, all that is left belongs to this case.
		dmesg | awk -v mark="$$.$_started" '$NF == mark { n = 0; next } { line[n++] = $0 }
			END { for (i = 0; i < n; i++) print line[i] }'
	fi >"$_state/dmesg"
	if awk -f "$SELFTESTS/lib/excuse.awk" "$_state/dmesg" |
	   grep -m 1 -A 60 -Ef "$SELFTESTS/lib/splats"; then
		echo "the kernel reported a fault" >>"$_state/failed"
	fi
}

_end_case()
{
	_clean_up >>"$_state/log" 2>&1
	_read_clock
	_directive=" # $((_now - _started)) ms"
	if [ -s "$_state/lacking" ]; then
		_directive=" # SKIP $(cat "$_state/lacking")"
	elif [ -s "$_state/skipped" ] && [ -n "${SP_ALLOW_SKIPS-}" ]; then
		_directive=" # SKIP $(cat "$_state/skipped")"
	elif [ -s "$_state/skipped" ]; then
		echo "undeclared skip on $SP_KERNEL: $(cat "$_state/skipped")" >>"$_state/failed"
	fi

	[ ! -s "$_state/expected" ] || "$_cat" "$_state/expected"
	[ ! -s "$_state/notes" ] || sed 's/^/# /' "$_state/notes"
	if [ -s "$_state/failed" ]; then
		tail -n 150 "$_state/log" | awk '{ print "# " $0 }' - "$_state/failed"
		echo "not ok $_cases $_case"
		_failures=$((_failures + 1))
	else
		echo "ok $_cases $_case$_directive"
	fi
	rm -rf "$TMP"
}

_interrupted()
{
	if [ -n "${_running-}" ]; then
		echo "$_running" >>"$_state/spawned"
		echo "interrupted, or past the test's time limit" >>"$_state/failed"
		_end_case
	fi
	_failures=1
	finish
}

trap _interrupted INT TERM
echo "KTAP version 1"
echo "# Subtest: $_test"
