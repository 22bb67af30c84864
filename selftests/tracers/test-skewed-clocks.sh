#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Without a TSC that it trusts, the scheduler has a clock for each CPU, and they disagree.
# one kernel: it needs a boot of its own
# slow: it needs a boot of its own
# boot: notsc
# shellcheck disable=SC2016,SC2119

. "$(dirname "$0")/../lib/trace.sh"

negative_durations_are_a_loss()
{
	prepare
	trace offcputime -K -- act repeat=2000 hop sleep=0.3
	assert_grep 'times were negative' trace.err
	expect '.window.length_ns as $window | at_least("loss"; .losses["clock.negative_durations"]; 1),
		each("row"; .offcpu[]; between("time"; .total_ns; 0; 2 * $window))'
}

check negative_durations_are_a_loss
finish
