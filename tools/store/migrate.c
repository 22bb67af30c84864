// SPDX-License-Identifier: GPL-2.0
#include "store/migrate.h"

static void add_mutex_totals(struct profile *chunk)
{
	total_t waits = 0, wait_ns = 0, hold_ns = 0;
	const struct mutex_row *row;

	table_for_each(row, &chunk->tables[TABLE_MUTEX]) {
		waits += row->wait.count;
		wait_ns += row->wait.total_ns;
		hold_ns += row->hold.total_ns;
	}
	profile_set_counter(chunk, "mutex.waits", SP_COUNTER_TOTAL, "", waits);
	profile_set_counter(chunk, "mutex.wait_ns", SP_COUNTER_TOTAL, "", wait_ns);
	profile_set_counter(chunk, "mutex.hold_ns", SP_COUNTER_TOTAL, "", hold_ns);
}

/* Killable and frozen waits were not told apart from the others. */
static void add_longest_stuck(struct profile *chunk)
{
	const struct offcpu_row *row;
	u64 ns = 0;

	table_for_each(row, &chunk->tables[TABLE_OFFCPU]) {
		if (row->ongoing && row->state == SP_STATE_UNINTERRUPTIBLE)
			ns = max_u64(ns, row->sum.max_ns);
	}
	profile_set_counter(chunk, "offcpu.longest_stuck_ns", SP_COUNTER_GAUGE, "", ns);
}

/*
 * Such a file is a whole trace in one chunk, so it needs no clipping, and 0 is
 * right for the columns that it lacks. Some counters did not exist yet.
 */
void migrate_version_1(struct profile *chunk)
{
	if (chunk->tracers & BIT(SP_TRACER_MUTEX))
		add_mutex_totals(chunk);
	if (chunk->tracers & BIT(SP_TRACER_OFFCPU))
		add_longest_stuck(chunk);
}
