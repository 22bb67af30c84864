/* SPDX-License-Identifier: GPL-2.0 */
/* Makes up a timeline, on top of scene.h. Each thread's waits are added in order. */
#ifndef PLOT_H
#define PLOT_H

#include "analysis/past.h"
#include "scene.h"

static u32 switches[ARRAY_SIZE(names)];

static inline void begin_plot(u64 end_ms)
{
	begin();
	profile.end_ns = end_ms * MS;
	profile.realtime_ns = profile.end_ns;
	memset(switches, 0, sizeof(switches));
	setenv("TZ", "UTC", 1);
	tzset();
}

/* The waker has made all of its waits before this wakeup, and none of those after. */
static inline struct wait_row *sleeps(int tid, u32 state, const char *where, u64 from_ns,
				      u64 to_ns, int waker)
{
	struct wait_row row = {
		{ party(tid, where), waker == NOBODY, from_ns, to_ns - from_ns },
		.state = state, .class = state == D ? SP_WAIT_STALL : SP_WAIT_SLEEP,
		.switches = ++switches[tid], .waker_kind = SP_WAKER_HARDIRQ,
	};

	if (waker > 0) {
		row.waker_kind = SP_WAKER_TASK;
		row.waker = party(waker, "");
		row.waker_switches = switches[waker];
	} else if (waker == NOBODY) {
		row.waker_kind = SP_WAKER_STILL_BLOCKED;
	} else {
		row.class = SP_WAIT_IDLE;
		row.waker.comm = profile_add_string(&profile, "[hardirq]");
		row.waker.kstack = stack("hrtimer_wakeup __hrtimer_run_queues", 0);
	}
	return table_add(&profile.tables[TABLE_WAITS], &row);
}

static inline void is_born(int tid, const char *name, u64 ns, int parent)
{
	names[tid] = name;
	switches[tid] = UINT32_MAX;
	sleeps(tid, SP_STATE_PREEMPTED, "", ns, ns, parent)->event.task.kstack = profile_add_stack(
		&profile, (u32[]){ profile_add_mark(&profile, NEW_TASK_NAME, 0) }, 1);
}

static inline void runs_at_the_end(int tid)
{
	sleeps(tid, SP_STATE_PREEMPTED, "", profile.end_ns, profile.end_ns, NOBODY)->waker_kind =
		SP_WAKER_PREEMPTED;
}

/* Gives the profile the sums of its waits so far, as a trace has them. */
static inline void add_sums(void)
{
	past_add_sums(&profile);
	table_clear(&profile.tables[TABLE_SETTINGS]);
}

#endif /* PLOT_H */
