#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The tool keeps its released commands, flags, JSON members and metrics.
# test-report.sh compares its reports of a version 1 recording with the released ones.

. "$(dirname "$0")/../lib/lib.sh"
. "$SELFTESTS/lib/contract.sh"

recording=$SELFTESTS/host/recordings/v1.rec

flags()
{
	list_flags | assert_kept flags
}

members()
{
	list_members "$recording" | assert_kept members
}

metrics()
{
	schedprobe report "$recording" export >exported
	list_metrics exported | assert_kept metrics
}

check flags
check members
check metrics
finish
