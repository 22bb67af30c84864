/* SPDX-License-Identifier: GPL-2.0 */
/* An instance: a set of tracers with their settings, records and tables. */
#ifndef SP_INSTANCE_H
#define SP_INSTANCE_H

#include <linux/completion.h>
#include <linux/irq_work.h>
#include <linux/klist.h>
#include <linux/kref.h>
#include <linux/rwsem.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "../hooks/hooks.h"
#include "../hooks/probe.h"
#include "../lib/work.h"
#include "../stacks/store.h"
#include "rows.h"
#include "settings.h"
#include "tasks.h"
#include "tracer.h"

#define SP_NOT_STARTED	U64_MAX
#define SP_MAX_BLOCKS	24

struct pid_namespace;
struct sp_copier;
struct sp_shortcuts;
struct sp_user_rules;

/* An instance's part of one CPU, under that CPU's lock. */
struct sp_local {
	struct hlist_node node;
	struct sp_instance *inst;
	struct sp_cpu *cpu;
	struct task_struct *curr;	/* valid until the instance stops */
	struct sp_task *task;		/* its record, if that has it for a key */
	struct sp_wait wait;		/* that it has just ended */
	unsigned int id;
	unsigned int profiled_states;	/* waits that get their stacks */
	bool selected;			/* by the "cpu" filter */
	void *data[SP_NR_TRACERS];
	struct sp_shortcuts *shortcuts;	/* if waits get their stacks */
	struct sp_copier *copier;
	/* Not one for all: irq_work_sync() cannot wait for two CPUs. */
	struct irq_work kick;

	u64 stacks_lost;
	u64 stacks_truncated;		/* at the limit of their depth */
	u64 negative_durations;
	u64 untracked_events;
	sp_total_t untracked_ns;	/* see untracked.c */
	s64 untracked_waiting;
	struct sp_loss lost[SP_MAX_TABLES];
	u32 spare_rows[SP_MAX_TABLES];
	u32 merged_rows[SP_MAX_TABLES];	/* trees, for what comes while a table is crowded */
	bool crowded[SP_MAX_TABLES];
};

/* Which filters are set, so that the others cost nothing. */
enum sp_filters {
	SP_FILTER_IDS = 1,
	SP_FILTER_KIND = 2,
	SP_FILTER_COMM = 4,
	SP_FILTER_CGROUP = 8,
};

struct sp_instance {
	/* Read by every probe, and written hardly ever. */
	unsigned int enabled_hooks;	/* those whose events it takes now */
	unsigned int tracers;		/* those that run */
	unsigned int counting;		/* the same, once the window is open */
	unsigned int filters;
	bool all_tasks;			/* records also for those left out */
	bool profiling;			/* waits get their stacks */
	bool overflowed;		/* a task found no record */
	bool matched;			/* a task has passed the filters */
	bool due;			/* a drain or a reclaim was asked for */
	u64 start_ns;
	u64 min_ns;
	u64 max_ns;
	u64 copy_ns;
	struct sp_settings *settings;
	struct pid_namespace *pid_ns;
	pid_t reader_tgid;		/* who started it, in the initial namespace */
	u64 reader_exec_id;
	unsigned long *untracked;
	struct sp_user_rules *user_rules;	/* if it takes copies */
	void *data[SP_NR_TRACERS];
	void *task_data[SP_NR_TRACERS];
	struct sp_rows *rows_of[SP_NR_TRACERS][SP_TRACER_TABLES];
	unsigned int nr_tables;		/* in @rows */

	struct sp_tasks tasks;
	struct sp_stacks stacks;
	struct sp_rows rows[SP_MAX_TABLES];

	struct delayed_work reclaim;
	wait_queue_head_t readers;	/* of a drain that is due, or of a reclaim's end */
	unsigned long next_reclaim;	/* jiffies */
	u64 next_deferred_ns;
	u64 stacks_lost_seen;
	atomic_t copy_ids;
	u64 hurried_ns;			/* see sp_copier_hurry() */

	/* Shared to read rows, records and stacks; exclusive to move or free them. */
	struct rw_semaphore lock;
	bool reclaim_blocked;		/* by readers, at its last try */
	u64 read_cost_ns;		/* the CPU time of recent readers, at most */
	struct kref refs;
	spinlock_t untracked_lock;
	sp_total_t untracked_ns;	/* the most that a reader has found */
	u64 end_ns;			/* 0 until it stops */
	unsigned int hooks;		/* those that it holds */
	struct {
		int error;
		const char *reason;
	} status[SP_NR_TRACERS];

	struct klist_node node;
	struct completion unlisted;
	struct sp_local **locals;	/* by CPU; NULL if never online */
	unsigned int nr_cpus;		/* online when it was made */
	u64 nested_before;
	u64 missed_before[SP_NR_HOOKS];
	u64 outage_before[SP_NR_HOOKS];
	u64 nr_rows;			/* of each table */
	struct sp_taken_tree *taken;	/* room for one of each task, under @lock */
	atomic_long_t bytes;
	size_t shrunk_bytes;		/* that the host could not spare */
	unsigned int nr_blocks;
	void *blocks[SP_MAX_BLOCKS];
};

/* NULL for a CPU that has not been online. */
static inline struct sp_local *sp_local_of(const struct sp_instance *inst,
					   unsigned int id)
{
	/* Pairs with the CPU's coming online. */
	return smp_load_acquire(&inst->locals[id]);
}

static inline struct sp_local *sp_next_local(const struct sp_instance *inst,
					     const struct sp_local *local)
{
	struct sp_local *next;
	unsigned int id;

	for (id = local ? local->id + 1 : 0; inst->locals && id < nr_cpu_ids; id++) {
		next = sp_local_of(inst, id);
		if (next)
			return next;
	}
	return NULL;
}

#define sp_for_each_local(local, inst)					\
	for ((local) = NULL; ((local) = sp_next_local(inst, local));)

static inline const struct sp_tracer *
sp_next_tracer(const struct sp_instance *inst, const struct sp_tracer *tracer)
{
	unsigned int id = tracer ? tracer->id + 1 : 0;

	for (; id < SP_NR_TRACERS; id++) {
		if (inst->tracers & BIT(id))
			return sp_tracers[id];
	}
	return NULL;
}

#define sp_for_each_tracer(tracer, inst)				\
	for ((tracer) = NULL; ((tracer) = sp_next_tracer(inst, tracer));)

#define sp_for_each_table(table, inst)					\
	for ((table) = (inst)->rows; (table) < (inst)->rows + (inst)->nr_tables; (table)++)

/* The table of a tracer's rows[@nr], or NULL if this instance does not need it. */
static inline struct sp_rows *sp_rows_of(const struct sp_instance *inst,
					 enum sp_tracer_id id, unsigned int nr)
{
	return inst->rows_of[id][nr];
}

/*
 * A tracer's data for @task, which is a record and not a copy of one. It starts as
 * zeros, but is not cleared when the record goes to another task: added() can do so.
 */
#define sp_task_data(inst, id, task, type)				\
	((type *)(inst)->task_data[id] + sp_task_index(&(inst)->tasks, task))

static inline bool sp_hook_enabled(const struct sp_local *local,
				  enum sp_hook_id hook)
{
	/* Pairs with the instance's start. */
	return likely(smp_load_acquire(&local->inst->enabled_hooks) & BIT(hook));
}

/* The tracers that are to count now: none before the window opens. */
static inline unsigned int sp_counting(struct sp_instance *inst)
{
	/* Pairs with the instance's start. */
	return smp_load_acquire(&inst->counting);
}

/* As sp_elapsed(), for a probe's measurement: a negative one counts as a loss. */
static __always_inline u64 sp_duration(struct sp_local *local, u64 from, u64 to)
{
	if (likely((s64)(to - from) >= 0))
		return to - from;
	local->negative_durations++;
	return 0;
}

/* @ns, or the start of the window if that is later. */
static inline u64 sp_clip(const struct sp_instance *inst, u64 ns)
{
	return max(ns, READ_ONCE(inst->start_ns));
}

/**
 * sp_instance_kick() - ask for a drain, or for a reclaim if nobody drains
 * @inst: the instance
 *
 * Context: Interrupts off, also under the scheduler's locks.
 */
static inline void sp_instance_kick(struct sp_instance *inst)
{
	unsigned int id = smp_processor_id();

	/* A CPU that is going offline has run its last irq_work. */
	if (!READ_ONCE(inst->due) && cpu_online(id)) {
		WRITE_ONCE(inst->due, true);
		irq_work_queue(&sp_local_of(inst, id)->kick);
	}
}

/**
 * sp_rows_get() - find or add a row in a task's tree
 * @local: the instance's part of this CPU
 * @task: the record of the task that is running, or is just being switched
 * @rows: the table
 * @key: the start of a row
 * @key_bytes: as declared
 *
 * Context: A probe.
 * Return: the row, or NULL if the table is full, which is for sp_rows_lose().
 */
static __always_inline void *sp_rows_get(struct sp_local *local, struct sp_task *task,
					 struct sp_rows *rows, const void *key, size_t key_bytes)
{
	u32 *link = &task->rows[rows->slot], index = READ_ONCE(*link);
	struct sp_node *root = sp_table_node(&rows->table, index);
	struct sp_node *node = (void *)root + root->latest;

	if (likely(index && sp_same_words(node->row, key, key_bytes / sizeof(u64))))
		return sp_not_null(&node->row[0]);

	node = sp_tree_search(&rows->table, &link, key, key_bytes / sizeof(u64));
	if (unlikely(!node))
		return sp_rows_grow(local, task, rows, link, key);
	/* If the tree was taken meanwhile, this goes where no probe looks again. */
	if (index)
		root->latest = (void *)node - (void *)root;
	return node->row;
}

/* Count an event of @ns that has found no row in @rows. In a probe. */
static inline void sp_rows_lose(struct sp_local *local, const struct sp_rows *rows, u64 ns)
{
	local->lost[rows->slot].count++;
	local->lost[rows->slot].ns += ns;
}

/* Make and start an instance, with a copy of @settings. Returns an ERR_PTR(). */
struct sp_instance *sp_instance_start(const struct sp_settings *settings);

/* Close the window. The data can still be read, and no longer changes. */
void sp_instance_stop(struct sp_instance *inst);

/* Stop it, and drop the reference that it started with. */
void sp_instance_destroy(struct sp_instance *inst);

/* Drop a reference from kref_get(). The last one frees it. May sleep. */
void sp_instance_put(struct sp_instance *inst);

#endif /* SP_INSTANCE_H */
