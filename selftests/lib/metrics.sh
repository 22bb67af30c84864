# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Checks of "schedprobe export", for tests on the host and in a guest.

# metric SERIES FILE
metric()
{
	awk -v series="schedprobe_$1" '$1 == series { print $2 }' "$2"
}

# assert_cumulative FILE: promtool does not look at this.
assert_cumulative()
{
	awk -F '[" ]' '
		/^schedprobe_runq_wait_seconds_bucket/ {
			if (last == "+Inf" || $4 < count || ($2 != "+Inf" && $2 <= last + 0))
				bad = 1
			last = $2; count = $4 + 0
		}
		/^schedprobe_runq_wait_seconds_count/ { total = $2 + 0 }
		END { exit bad || last != "+Inf" || !total || total != count }' "$1" ||
		fail "the buckets are not cumulative: $(grep runq_wait "$1")"
}
