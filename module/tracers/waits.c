// SPDX-License-Identifier: GPL-2.0
#include "../core/untracked.h"
#include "waits.h"

void sp_wait_merge(struct sp_wait_sum *into, const struct sp_wait_sum *from)
{
	into->count += from->count;
	into->total_ns += from->total_ns;
	into->runq_ns += from->runq_ns;
	into->max_ns = max(into->max_ns, from->max_ns);
}

void sp_waits_collect(struct sp_snapshot *snap, enum sp_tracer_id id)
{
	struct sp_instance *inst = snap->inst;
	const char *name = sp_tracer_names[id];

	sp_snapshot_lost(snap, id, sp_untracked_ns(inst, snap->now_ns));
	sp_snapshot_dropped_stacks(snap, id);
	sp_snapshot_total(snap, name, "left_out_ns",
			  sp_local_total(inst, id, offsetof(struct sp_wait_counts, left_out_ns)));
	sp_snapshot_gauge(snap, name, "left_out_ongoing_ns",
			  sp_ongoing_waits(snap, id)->left_out_ns);
}
