/* SPDX-License-Identifier: GPL-2.0 */
/* How off-CPU time is added up, so that rows, loss and the rest make the whole. */
#ifndef SP_WAITS_H
#define SP_WAITS_H

#include "../core/filter.h"
#include "../core/snapshot.h"
#include "../lib/total.h"

/* The start of the tracer's local data. */
struct sp_wait_counts {
	sp_total_t left_out_ns;
};

/* What the tracer adds up while a snapshot visits the waits that are still going on. */
struct sp_ongoing_waits {
	sp_total_t left_out_ns;
	u64 longest_stuck_ns;		/* see stuck.h */
	u64 longest_killable_ns;
};

static inline struct sp_ongoing_waits *sp_ongoing_waits(struct sp_snapshot *snap,
							enum sp_tracer_id id)
{
	BUILD_BUG_ON(sizeof(struct sp_ongoing_waits) > sizeof(snap->sums[id]));
	return (void *)snap->sums[id];
}

/* Whether a wait belongs in a row. If a selected task's does not, it is noted. */
static __always_inline bool sp_wait_counts(const struct sp_instance *inst,
					   const struct sp_task *task,
					   const struct sp_wait *wait,
					   sp_total_t *left_out_ns)
{
	if (likely((task->flags & SP_TASK_PROFILED) &&
		   sp_filter_length(inst, wait->total_ns)))
		return true;
	if (task->flags & SP_TASK_MATCHED)
		*left_out_ns += wait->total_ns;
	return false;
}

static __always_inline void sp_wait_add(struct sp_wait_sum *sum,
					const struct sp_wait *wait)
{
	sum->count++;
	sp_total_add(&sum->total_ns, wait->total_ns);
	sp_total_add(&sum->runq_ns, wait->runq_ns);
	if (wait->total_ns > sum->max_ns)
		sum->max_ns = wait->total_ns;
}

void sp_wait_merge(struct sp_wait_sum *into, const struct sp_wait_sum *from);

/* Add the counters of time that is in no row. */
void sp_waits_collect(struct sp_snapshot *snap, enum sp_tracer_id id);

#endif /* SP_WAITS_H */
