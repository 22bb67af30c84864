#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The controls and module parameters, against Documentation/settings.md.
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

# put NAME TEXT: in one write, with printf's escapes.
put()
{
	printf '%b' "$2" >value
	dd if=value of="$PROC/$1" bs=16k 2>stderr
}

# takes NAME TEXT SHOWN
takes()
{
	put "$1" "$2" || fail "$1 refused '$2': $(cat stderr)"
	read -r shown <"$PROC/$1"
	assert_eq "$shown" "$3" "$1 after '$2'"
}

# refuses NAME TEXT ERRNO
refuses()
{
	case $3 in
	EINVAL)		message='Invalid argument' ;;
	ERANGE)		message='out of range' ;;
	E2BIG)		message='too long' ;;
	ESRCH)		message='No such process' ;;
	ENOENT)		message='No such file' ;;
	ENOTDIR)	message='Not a directory' ;;
	EOPNOTSUPP)	message='not supported' ;;
	ENOMEM)		message='allocate memory' ;;
	esac
	read -r before <"$PROC/$1"
	! put "$1" "$2" || fail "$1 took '$2'"
	read -r said <stderr
	case $said in
	*"$message"*)	;;
	*)		fail "$1 refused '$2' with '$said', not $3" ;;
	esac
	read -r after <"$PROC/$1"
	assert_eq "$after" "$before" "$1 after the refused '$2'"
}

# The settings of the default instance, as NAME|DEFAULT|RANGE.
documented()
{
	awk -F ' *[|] *' '/^## Private/ { exit }
		$2 ~ /^[A-Z]/ { of_settings = $2 == "Setting" }
		of_settings && $2 ~ /^`[a-z]/ {
			gsub(/`/, "")
			for (i = split($2, names, ", "); i; i--)
				print names[i] "|" (split($3, values, ", ") > 1 ? values[i] : $3) "|" $4
		}' "$TOP/Documentation/settings.md" | sed 's/ 1 day$/ 86400000000/'
}

defaults_and_ranges_are_as_documented()
{
	load_module
	assert_eq "$(cat "$PROC/tracers")" offcpu,offwake,runqlat,runqslower,longrun,timeline
	takes tracers none none
	documented | grep -v '^tracers' >settings
	assert_range "$(wc -l <settings)" 20 100 "documented settings"
	while IFS='|' read -r name default range; do
		read -r first <"$PROC/$name"
		# An automatic size shows the number in effect, which "auto" brings back.
		[ "$default" = auto ] || assert_eq "$first" "$default" "the default of $name"
		case $range in
		[0-9]*' to '*[0-9])
			takes "$name" "${range% to *}" "${range% to *}"
			takes "$name" "${range#* to }" "${range#* to }"
			refuses "$name" $((${range#* to } + 1)) ERANGE
			[ "${range% to *}" = 0 ] || refuses "$name" $((${range% to *} - 1)) ERANGE
			takes "$name" "$default" "$first"
		esac
	done <settings
}

values_as_people_type_them()
{
	load_module tracers=none
	takes min_us '  100 \r\n' 100
	takes min_us 2ms 2000
	takes min_us '3 S' 3000000
	takes min_us 1d 86400000000
	takes min_us '\n' 0
	takes kind '\tKernel\r\n' kernel
	takes state 'd, s\n' S,D
	takes state '\n' R,S,D,I,T
	takes follow 'On\n' 1
	takes pid " 1, $$\r\n" "1,$$"
	takes pid '\r\n' ''
	takes cpu '0-0\n' 0
	takes comm ' Web Content \r\n' 'Web Content'
	takes comm 'voil\0303\0240\n' 'voil\xc3\xa0'
	takes comm 'a\\x0ab\n' 'a\x0ab'
	takes tracers ' OffCPU , RUNQLAT\r\n' offcpu,runqlat,runqslower
}

bad_values_get_a_fitting_error()
{
	load_module tracers=none min_us=10 max_us=20 comm=kept pid=1 cpu=0
	for text in ten 1.5 10ns ms -1 '1 2' 0x10 '1\0000x'; do
		refuses min_us "$text" EINVAL
	done
	refuses min_us 18446744073709551616 ERANGE
	refuses max_us 213503983d ERANGE
	refuses min_us 21 EINVAL
	refuses max_us 9 EINVAL
	refuses max_tasks '\n' EINVAL
	refuses tracers offcpu,nonsense EINVAL
	refuses state D,X EINVAL
	refuses kind users EINVAL
	refuses follow 2 EINVAL
	refuses cpu 1-0 EINVAL
	refuses cpu 0,99999 ERANGE
	refuses comm "$(printf %4096s '')" E2BIG
	refuses pid "$(yes 1 | head -n 65)" E2BIG
	refuses pid 1,4194305 ESRCH
	refuses tid 4194305 ESRCH
	refuses pid init EINVAL
	refuses cgroup /no/such/path ENOENT
	refuses cgroup /proc ENOTDIR
	dmesg | tail -n 40 >log
	assert_grep 'schedprobe: min_us' log
}

hierarchy_without_a_controller_is_refused()
{
	mkdir named
	mount -t cgroup -o none,name=schedprobe cgroup named
	defer "umount $TMP/named"
	load_module tracers=none
	refuses cgroup "$TMP/named" EOPNOTSUPP
}

tables_that_cannot_fit_are_refused()
{
	awk '$1 == "MemTotal:" { exit $2 > 1200000 }' /proc/meminfo || skip "there is too much memory"
	load_module tracers=offcpu,offwake,runqlat,mutex
	spawn act name=sleeper pause
	refuses max_tasks 4194304 ENOMEM
	await $! S
	cat "$PROC/offcpu" >report
	assert_grep sleeper report
}

every_setting_is_a_parameter()
{
	set -- tracers=offcpu,mutex max_tasks=100 max_stacks=50 max_rows=70 stack_depth=9 \
		events_kb=8 pid=1 tid=1,$$ follow=1 comm=Name "cgroup=${CGROUP2:-$CGROUP1}" cpu=0 \
		kind=user state=S,D max_us=2000 min_us=1000 runqlat_by=tid runqlat_unit=ms \
		runqslower_us=5 longrun_us=500 longrun_samples=3 longrun_interval_us=200 \
		longrun_percpu=1 longrun_timer=1 mutex_depth=4 mutex_contended=1 mutex_by_lock=1 \
		waits_kb=2048
	assert_eq "$(printf '%s\n' "$@" | cut -d= -f1 | sort)" "$(documented | cut -d'|' -f1 | sort)"
	load_module "$@"
	for setting; do
		read -r shown <"$PROC/${setting%=*}"
		assert_eq "$shown" "${setting#*=}" "${setting%=*}"
	done
	assert_eq "$(counter tasks.capacity) $(counter offcpu_rows.capacity)" '100 70' capacities
}

bad_parameter_fails_the_load()
{
	for parameters in tracers=nonsense max_tasks=0 pid=4194305 'min_us=2 max_us=1' \
			  unwind_cache=perhaps; do
		# shellcheck disable=SC2086
		assert_fails insmod "$MODULE" $parameters
		[ ! -e "$PROC" ] || fail "$parameters left $PROC behind"
		dmesg | tail -n 5 >log
		assert_grep "${parameters%%=*}" log
	done
}

# Whether the report has a wait of a task that has gone.
remembers()
{
	grep -q visitor "$PROC/offcpu"
}

only_a_change_starts_a_new_window()
{
	load_module tracers=offcpu
	act name=visitor sleep=20
	remembers || fail "the wait is missing"
	remembers || fail "reading reset the report"
	takes min_us 0 0
	refuses min_us never EINVAL
	! put reset never || fail "reset took any word"
	remembers || fail "a write that changed nothing reset the report"
	takes min_us 1 1
	! remembers || fail "a change did not reset the report"
	act name=visitor sleep=20
	remembers || fail "tracing did not go on after a change"
	put reset '1\n'
	! remembers || fail "reset did not"
	assert_eq "$(cat "$PROC/min_us")" 1 "min_us after a reset"
}

check defaults_and_ranges_are_as_documented
check values_as_people_type_them
check bad_values_get_a_fitting_error
check hierarchy_without_a_controller_is_refused
check tables_that_cannot_fit_are_refused
check every_setting_is_a_parameter
check bad_parameter_fails_the_load
check only_a_change_starts_a_new_window
finish
