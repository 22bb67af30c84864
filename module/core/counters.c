// SPDX-License-Identifier: GPL-2.0
#include "counters.h"

static void sp_counters_add_hook_counters(struct sp_snapshot *snap)
{
	const struct sp_instance *inst = snap->inst;
	struct sp_unwind_counts unwind;
	u64 missed[SP_NR_HOOKS] = { 0 };
	unsigned int id;

	for (id = 0; id < SP_NR_HOOKS; id++) {
		sp_snapshot_gauge(snap, "hooks", sp_hooks[id]->name,
				  sp_hook_users(id));
		if (inst->hooks & BIT(id))
			missed[id] = sp_elapsed(inst->missed_before[id],
						sp_hook_missed(id));
	}
	sp_snapshot_gauge(snap, "hooks", "awaiting_rcu", sp_hooks_await_rcu());
	/* A tick that interrupts another kprobe costs a sample. The run keeps its length. */
	sp_snapshot_total(snap, "probes", "missed_ticks", missed[SP_HOOK_TICK]);
	sp_snapshot_loss(snap, "probes", "missed", missed[SP_HOOK_WAKING] +
			 missed[SP_HOOK_LOCK] + missed[SP_HOOK_LOCK_WAIT], "");
	sp_snapshot_loss(snap, "probes", "nested",
			 sp_probes_nested() - inst->nested_before, "");

	sp_probes_unwind_counts(&unwind);
	sp_snapshot_gauge(snap, "unwind", "cache_on", sp_unwind_cache_is_on());
	sp_snapshot_total(snap, "unwind", "stacks", unwind.cached + unwind.uncached);
	sp_snapshot_total(snap, "unwind", "cached", unwind.cached);
	sp_snapshot_total(snap, "unwind", "checked", unwind.checked);
	sp_snapshot_total(snap, "unwind", "mismatched", unwind.mismatched);
}

static void sp_counters_add_fill(struct sp_snapshot *snap, const char *group,
				 const struct sp_pool *pool)
{
	sp_snapshot_gauge(snap, group, "used", READ_ONCE(pool->used));
	sp_snapshot_gauge(snap, group, "capacity", pool->capacity);
}

static void sp_counters_add_memory_counters(struct sp_snapshot *snap)
{
	const struct sp_instance *inst = snap->inst;
	u64 untracked = 0, stacks_lost = 0, truncated = 0, negative = 0;
	const struct sp_local *local;
	const struct sp_rows *rows;

	sp_for_each_local(local, inst) {
		untracked += READ_ONCE(local->untracked_events);
		stacks_lost += READ_ONCE(local->stacks_lost);
		truncated += READ_ONCE(local->stacks_truncated);
		negative += READ_ONCE(local->negative_durations);
	}
	sp_snapshot_gauge(snap, "memory", "bytes", atomic_long_read(&inst->bytes));
	sp_snapshot_gauge(snap, "memory", "shrunk_bytes", inst->shrunk_bytes);
	sp_snapshot_gauge(snap, "tasks", "used", sp_tasks_alive(&inst->tasks));
	sp_snapshot_gauge(snap, "tasks", "capacity", inst->tasks.pool.capacity);
	sp_snapshot_loss(snap, "tasks", "lost_events", untracked, "max_tasks");
	sp_snapshot_gauge(snap, "stacks", "stored", READ_ONCE(inst->stacks.nr));
	sp_counters_add_fill(snap, "stack_cells", &inst->stacks.pool);
	sp_snapshot_loss(snap, "stacks", "lost", stacks_lost, "max_stacks");
	sp_snapshot_loss(snap, "stacks", "truncated", truncated,
			 inst->settings->stack_depth < SP_MAX_DEPTH ? "stack_depth" : "");
	sp_snapshot_loss(snap, "clock", "negative_durations", negative, "");
	sp_for_each_table(rows, inst)
		sp_counters_add_fill(snap, rows->type->name, &rows->table.pool);
}

void sp_counters_collect(struct sp_snapshot *snap)
{
	sp_counters_add_memory_counters(snap);
	sp_counters_add_hook_counters(snap);
}
