/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An instance's tables, and the way of a row through them.
 *
 * Probes add to the trees in task records, where the scheduler lets only one
 * CPU write at a time. Under the instance's lock, rows move on to the archive:
 * when their task is dead, or to be drained. A row says itself whom it is
 * about, so any tree can hold it, and readers add up those with equal keys.
 * While a table is nearly full, new rows go by name into a tree of their CPU.
 */
#ifndef SP_ROWS_H
#define SP_ROWS_H

#include "tracer.h"

/* The events that found no row, and their time. */
struct sp_loss {
	u64 count;
	sp_total_t ns;
};

struct sp_rows {
	struct sp_table table;
	const struct sp_row_type *type;
	u32 slot;			/* in inst->rows, task->rows and local->lost */
	u32 kick_at;			/* this many rows call for action */
	unsigned long *planted;		/* by task: it may have a tree */
	u32 *kept;	/* by task: rows that an eviction took and spared */

	/* A drain writes this for each row, while probes read the above. */
	u32 archive ____cacheline_aligned;
	sp_total_t evicted_ns;
	u64 evicted_count;
	u64 dropped_stacks;		/* rows that gave them up in a full table */
};

/* On its way from a task's record. */
struct sp_taken_tree {
	u32 owner;
	u32 root;
};

/* If @row is about the thread @exited_tid, which can be 0, clear its ids, so that it merges by name. */
static inline void sp_row_drop_ids(const struct sp_rows *rows, void *row, u32 exited_tid)
{
	struct sp_party *party = row;

	if (exited_tid && rows->type->record.nr_parties && party->tid == exited_tid) {
		party->tid = 0;
		party->tgid = 0;
	}
}

/* Set up the tables that @tracer needs, without their memory. False if there are too many. */
bool sp_rows_declare(struct sp_instance *inst, const struct sp_tracer *tracer);

/* The end of sp_rows_get(), for a key that its search did not find. */
void *sp_rows_grow(struct sp_local *local, struct sp_task *task, struct sp_rows *rows, u32 *link,
		   const void *key);

/* Give the locks for which @gone is true an address that has no name, at any time. */
void sp_rows_forget(struct sp_instance *inst, sp_gone_fn *gone, const void *arg);

/* The rest run under the instance's lock. */

/* Returns false to end the walk of this tree. */
typedef bool sp_row_fn(struct sp_rows *rows, void *row, void *arg);

/* Call @fn for the rows of the record @index, or for those that are no record's. */
void sp_rows_visit_task(struct sp_instance *inst, u32 index, sp_row_fn *fn,
			void *arg);
void sp_rows_visit_archives(struct sp_instance *inst, sp_row_fn *fn, void *arg);
void sp_rows_visit_all(struct sp_instance *inst, sp_row_fn *fn, void *arg);

/* The time that @rows has had no room for or has evicted, and *@count events. */
sp_total_t sp_rows_lost(const struct sp_instance *inst, const struct sp_rows *rows, u64 *count);

/* Archive the rows of dead tasks, and free their records. */
void sp_rows_reap(struct sp_instance *inst);

/*
 * Archive every row, unless killed. Once they were read, the second frees them. That
 * is the only way in which a private instance's row is freed or changes its index.
 */
void sp_rows_harvest(struct sp_instance *inst);
void sp_rows_drop_archives(struct sp_instance *inst);

/*
 * Make room in a nearly full table, by as many of these steps as that takes:
 * merge equal rows; merge the quarter with the least time by name; then without
 * their stacks; give that quarter up. Default instance only.
 */
void sp_rows_evict(struct sp_instance *inst, struct sp_rows *rows);

/*
 * For a full stack store: of the rows that have stacks, the quarter with the least
 * time gives them up, and keeps its task and its time. Default instance only.
 */
void sp_rows_shed(struct sp_instance *inst, struct sp_rows *rows);

#endif /* SP_ROWS_H */
