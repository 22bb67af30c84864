# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2016
# trace.sh, and a check that the numbers are still right after rough treatment.

. "$(dirname "$0")/../lib/trace.sh"

# start_witness: a task that sleeps from before the window until the case ends.
start_witness()
{
	spawn act name=witness pause
	await $! S
}

# The default instance is read as it stands: a change would start a new one.
# It and a new trace have a known sleeper right, and the witness fills its window.
assert_sane()
{
	rm -f ./*.json
	trace offcputime -K -- act cpu=1 fifo=1 name=sleeper log=log.json repeat=10 sleep=20
	_began=$(now_ms)
	cat "$PROC/offcpu" >report
	# A task is measured when the read comes to it, and the window when that ends.
	awk -v ms=$(($(now_ms) + 10 - _began)) '
	     NR == 1 { printf "{\"window_ns\": %.0f, \"read_ns\": %.0f}\n", $(NF - 1) * 1e9, ms * 1e6 }
	     $2 == "us" { comm = $3; ns = $1 * 1000; count = substr($6, 7) }
	     $2 == "us" && comm == "witness" || /nanosleep/ && comm == "sleeper" {
		printf "{\"comm\": \"%s\", \"count\": %d, \"total_ns\": %.0f}\n", comm, count, ns
		comm = ""
	     }' report >default.json
	expect 'slept_as_logged("a new trace"; .offcpu | named("sleeper") | in_nanosleep; $log[]),
		slept_as_logged("the default one"; $all.default | named("sleeper"); $log[]),
		between("the witness"; sum($all.default | named("witness").total_ns);
			$all.default[0] | .window_ns - .read_ns; $all.default[0].window_ns + (1 | ms))'
}
