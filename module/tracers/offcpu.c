// SPDX-License-Identifier: GPL-2.0
/* Off-CPU time by thread, state and stacks. */
#include "stuck.h"
#include "waits.h"

#define OFFCPU_KEY	offsetof(struct sp_offcpu_row, sum)

struct offcpu_local {
	struct sp_wait_counts counts;
	sp_total_t state_ns[SP_NR_STATES];	/* whether or not it found a row */
};

static void sp_offcpu_merge(void *into, const void *from)
{
	sp_wait_merge(&((struct sp_offcpu_row *)into)->sum,
		      &((const struct sp_offcpu_row *)from)->sum);
}

static sp_total_t sp_offcpu_weight(const void *data, u64 *count)
{
	const struct sp_offcpu_row *row = data;

	*count = row->sum.count;
	return row->sum.total_ns;
}

static size_t sp_offcpu_key_bytes(const struct sp_instance *inst)
{
	return OFFCPU_KEY;
}

static const struct sp_row_type offcpu_rows = {
	.record = { .id = SP_REC_OFFCPU, .nr_parties = 1 },
	.name = "offcpu_rows",
	.size = sizeof(struct sp_offcpu_row),
	.key_bytes = sp_offcpu_key_bytes,
	.merge = sp_offcpu_merge,
	.weight = sp_offcpu_weight,
};

static size_t sp_offcpu_local_bytes(const struct sp_instance *inst)
{
	return sizeof(struct offcpu_local);
}

static __always_inline void sp_offcpu_waited(struct sp_local *local, struct sp_task *task,
			  struct task_struct *p, const struct sp_wait *wait)
{
	struct offcpu_local *own = local->data[SP_TRACER_OFFCPU];
	struct sp_instance *inst = local->inst;
	struct sp_rows *rows = sp_rows_of(inst, SP_TRACER_OFFCPU, 0);
	struct sp_offcpu_row *row;

	if (!sp_wait_counts(inst, task, wait, &own->counts.left_out_ns))
		return;

	sp_total_add(&own->state_ns[task->self.tag], wait->total_ns);
	row = sp_rows_get(local, task, rows, &task->self, OFFCPU_KEY);
	if (likely(row))
		sp_wait_add(&row->sum, wait);
	else
		sp_rows_lose(local, rows, wait->total_ns);
}

static void sp_offcpu_ongoing(struct sp_snapshot *snap, const struct sp_task *task,
			      const struct sp_wait *wait)
{
	struct sp_offcpu_row row = { .task = task->self };

	if (!wait ||
	    !sp_wait_counts(snap->inst, task, wait,
			    &sp_ongoing_waits(snap, SP_TRACER_OFFCPU)->left_out_ns))
		return;
	sp_wait_add(&row.sum, wait);
	sp_snapshot_add(snap, SP_REC_OFFCPU, SP_REC_ONGOING, &row, sizeof(row));
	sp_stuck_note(snap, task, wait);
}

static void sp_offcpu_collect(struct sp_snapshot *snap)
{
	static const char *const names[SP_NR_STATES] = {
		"preempted_ns", "sleeping_ns", "uninterruptible_ns", "idle_ns",
		"stopped_ns",
	};
	size_t at = offsetof(struct offcpu_local, state_ns);
	unsigned int state;

	sp_waits_collect(snap, SP_TRACER_OFFCPU);
	sp_stuck_collect(snap);
	for (state = 0; state < SP_NR_STATES; state++, at += sizeof(sp_total_t))
		sp_snapshot_total(snap, "offcpu", names[state],
				  sp_local_total(snap->inst, SP_TRACER_OFFCPU, at));
}

static const struct sp_tracer sp_tracer_offcpu = {
	.id = SP_TRACER_OFFCPU,
	.options = {
		.name = "offcpu",
		.by_default = true,
	},
	.wait_stacks = true,
	.rows = { &offcpu_rows },
	.local_bytes = sp_offcpu_local_bytes,
	.ongoing = sp_offcpu_ongoing,
	.collect = sp_offcpu_collect,
};

static const struct sp_tracer_probes sp_offcpu_probes = {
	.waited = sp_offcpu_waited,
};
