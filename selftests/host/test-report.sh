#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The tool without the module: help, report as a user meets it,
# and folded output as flamegraph.pl reads it.
# packages: libdevel-nytprof-perl

. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/../lib/metrics.sh"

recordings=$SELFTESTS/host/recordings
known=$recordings/known.txt
export TZ=UTC

# refused STATUS REGEX ARGUMENT...: one line on stderr, and nothing on stdout.
refused()
{
	wanted=$1 regex=$2 status=0
	shift 2
	schedprobe report "$@" >stdout 2>stderr || status=$?
	assert_eq "$status" "$wanted" "status of report $*"
	assert_grep "^schedprobe: .*$regex" stderr
	assert_eq "$(cat stdout stderr | wc -l)" 1 "lines from report $*"
}

# rows N: a recording with so many rows.
rows()
{
	printf 'schedprobe recording 1\ntable\ttrace\t1\tcpus\n1\ntable\toffcpu\t%s\ttid\n' "$1"
	seq "$1"
	echo end
}

help_and_version()
{
	schedprobe --help >commands
	for command in offcputime offwaketime wakeuptime runqlat runqslower longrun klockstat; do
		assert_grep "^  $command " commands
		schedprobe "$command" --help >flags
		for flag in pid tid tgid comm cgroup cpu duration format output; do
			assert_grep "--$flag " flags
		done
	done
	schedprobe --version >version
	assert_grep '^schedprobe [0-9]' version
}

# Every later release must show each kept sample as its own release did.
sample()
{
	sed -n 's/^\$ //p' "$recordings/$1.expected" | while read -r view; do
		echo "\$ $view"
		# shellcheck disable=SC2086
		schedprobe report "$recordings/$1.rec" $view
	done >got
	diff "$recordings/$1.expected" got
	schedprobe report "$recordings/$1.rec" why --all --comm reader >chain 2>stderr
	assert_grep 'woken by writer' chain
	assert_no_grep 'later release' stderr
}

this_version_has_a_sample()
{
	version=$(awk '$2 == "RECORDING_VERSION" { print $3 }' "$TOP/tools/store/text.h")
	assert_eq "$(gzip -dc "$recordings/v$version.rec" | head -n 1)" "schedprobe recording $version"
}

summary()
{
	schedprobe report "$known" >text 2>stderr
	assert_grep '^Recorded on <b>host</b> at 2023-11-14 22:13:20 UTC for 2.00 secs.$' text
	assert_grep '^  offwaketime ' text
	assert_no_grep '^  (klockstat|record) ' text
	assert_grep '^schedprobe: warning: 7 stacks did not fit' stderr
}

options_go_to_the_command()
{
	wanted='demo;main;pipe_read;schedule 2000000'
	assert_eq "$(schedprobe report "$known" offcputime -f -p 10)" "$wanted"
	assert_eq "$(schedprobe report "$known" -f --comm demo)" "$wanted"
	assert_eq "$(gzip <"$known" | schedprobe report - -ft 10)" "$wanted"
	schedprobe report --format folded --output report "$known" offcputime -p 10
	assert_eq "$(cat report)" "$wanted"
}

bad_command_lines()
{
	cp "$known" file
	refused 2 'give a recording'
	refused 2 "'nope' is no command" file nope
	refused 2 "'record' is no command" file record
	refused 2 'reported whole' file offcputime 5
	refused 2 'cgroup acts while tracing' file offcputime --cgroup /
	refused 2 'min-block-time acts while tracing' file offcputime -m 100
	refused 1 'needs the mutex tracer' file klockstat
	refused 1 'runqlat-by pidns' file runqlat --pidnss
	refused 2 'would overwrite the recording' file -f --output ./file
	cmp file "$known"
}

# The sample has chunks of 1 s.
slices()
{
	file=$recordings/v2.rec
	refused 1 'outside .*v2.rec, which runs from 20.* to 20' "$file" --since 2001-01-01 --until 2001-01-02
	refused 1 'outside' "$file" why --since 2101-01-01T00:00Z
	refused 2 'since is later than --until' "$file" --since 1s --until 3s
	refused 2 'since soon: give how long ago' "$file" runqlat --since soon
	refused 2 'until needs a value' "$file" runqlat --until
	schedprobe report "$file" --since 2s >summary
	assert_grep '^Recorded on .* for [12]\.[0-9]+ secs' summary
	schedprobe report - top --since 2s <"$file" >table
	assert_grep ' reader ' table
}

diffs()
{
	schedprobe diff "$recordings/v2.rec" "$recordings/v2.rec" >text
	assert_grep '^Nothing waits more or less' text
	schedprobe diff "$recordings/v1.rec" "$known" --rows 1 >text 2>stderr
	assert_grep '^\.\.\. and [0-9]+ smaller changes' text
	assert_fails schedprobe diff "$known"
	assert_grep 'give two recordings' stderr
}

bad_files()
{
	echo precious >report
	gzip <"$known" | head -c 300 >short
	sed '1s/1/3/' "$known" | gzip >newer
	rows 9000 | gzip >bomb
	truncate -s 1025M huge
	refused 1 'cannot open nope: No such file' nope
	refused 1 'is a directory with no history' .
	refused 1 'is empty' /dev/null
	refused 1 'is not a recording' /dev/zero
	refused 1 'short is cut short' short -f --output report
	refused 1 'newer has format version 3.*later schedprobe' newer
	refused 1 'huge is over 1024 MiB' huge
	refused 1 'bomb unpacks to more than 1 MiB' --max-size 1 bomb
	schedprobe report --max-size 2 bomb >/dev/null
	assert_eq "$(cat report)" precious
}

progress_on_a_terminal_only()
{
	rows 20000 >file
	slowly='{ head -n 10000 file; sleep 1; tail -n +10001 file; } | schedprobe report - >report'
	script -qec "$slowly" /dev/null >terminal
	assert_grep 'Loading: [0-9]+ rows' terminal
	sh -c "$slowly" 2>stderr
	assert_no_grep . stderr
}

pprof_spares_the_terminal()
{
	assert_fails script -qec "schedprobe report '$known' --format pprof" /dev/null
	assert_grep 'is binary; give --output' stdout
}

flamegraph_pl_reads_folded()
{
	schedprobe report "$known" offcputime -f >folded
	perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl --countname us folded >svg 2>stderr
	assert_no_grep . stderr
	assert_grep '<title>all \(4,000,000 us' svg
	assert_grep '<title>schedule \(2,000,000 us' svg
	assert_grep '<title>pool\\x2012 \(1,000,000 us' svg
	assert_grep '<title>&quot;a\\x3bb&quot; .* \(1,000,000 us' svg
}

# 5 waits just under 1 us, 10 of 1 us, 200 of 3 us and one of a minute.
exported_buckets()
{
	schedprobe report "$known" export >metrics
	assert_cumulative metrics
	for bucket in 1e-06:5 2e-06:15 4e-06:215 16.777216:215 +Inf:216; do
		assert_eq "$(metric "runq_wait_seconds_bucket{le=\"${bucket%:*}\"}" metrics)" \
			"${bucket#*:}" "bucket ${bucket%:*}"
	done
	assert_eq "$(metric runq_wait_seconds_sum metrics)" 60.000615000
	assert_eq "$(metric 'offcpu_seconds_total{state="sleeping"}' metrics)" 3.000000000
	assert_eq "$(metric 'lost_total{stat="stacks.lost"}' metrics)" 7
	assert_eq "$(metric 'events_total{tracer="runqslower"}' metrics)" 41 "kept and overwritten"
	assert_eq "$(metric 'longest_ongoing_seconds{kind="runq"}' metrics)" 0.030000000
	assert_no_grep 'demo|mutex_' metrics
}

check help_and_version
for file in "$recordings"/v*.rec; do
	name=$(basename "$file" .rec)
	check "sample_$name" sample "$name"
done
check this_version_has_a_sample
check summary
check options_go_to_the_command
check bad_command_lines
check slices
check diffs
check bad_files
check progress_on_a_terminal_only
check pprof_spares_the_terminal
check flamegraph_pl_reads_folded
check exported_buckets
finish
