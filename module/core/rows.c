// SPDX-License-Identifier: GPL-2.0
#include "../lib/total.h"
#include "instance.h"

bool sp_rows_declare(struct sp_instance *inst, const struct sp_tracer *tracer)
{
	const struct sp_row_type *type;
	struct sp_rows *rows;
	unsigned int i;

	for (i = 0; i < SP_TRACER_TABLES; i++) {
		type = tracer->rows[i];
		if (!type || !type->key_bytes(inst))
			continue;
		if (inst->nr_tables == SP_MAX_TABLES)
			return false;
		rows = &inst->rows[inst->nr_tables];
		rows->slot = inst->nr_tables++;
		rows->type = type;
		rows->table.key_words = type->key_bytes(inst) / sizeof(u64);
		rows->table.merge = type->merge;
		inst->rows_of[tracer->id][i] = rows;
	}
	return true;
}

/* By the name of their task. A private instance is drained instead. */
static bool sp_rows_can_merge(const struct sp_rows *rows)
{
	return rows->kept && rows->type->record.nr_parties;
}

static void sp_rows_merge_ids(struct sp_party *task)
{
	if (task->tid) {
		task->tid = SP_ID_MERGED;
		task->tgid = SP_ID_MERGED;
	}
}

/* The last free rows go by name, and so outlast any number of threads until room is made. */
static void *sp_rows_get_merged(struct sp_local *local, struct sp_rows *rows, const void *key)
{
	u32 *link = &local->merged_rows[rows->slot];
	u64 merged[SP_MAX_KEY_WORDS];
	struct sp_node *node;

	memcpy(merged, key, rows->table.key_words * sizeof(u64));
	sp_rows_merge_ids((void *)merged);
	node = sp_tree_search(&rows->table, &link, merged, rows->table.key_words) ?:
	       sp_tree_grow(&rows->table, link, merged, &local->spare_rows[rows->slot]);
	return node ? node->row : NULL;
}

void *sp_rows_grow(struct sp_local *local, struct sp_task *task, struct sp_rows *rows, u32 *link,
		   const void *key)
{
	u32 *spares = &local->spare_rows[rows->slot];
	bool *crowded = &local->crowded[rows->slot];
	struct sp_node *node;

	if (!*spares || *crowded)
		*crowded = READ_ONCE(rows->table.pool.used) >= rows->kick_at;
	if (*crowded) {
		sp_instance_kick(local->inst);
		if (sp_rows_can_merge(rows))
			return sp_rows_get_merged(local, rows, key);
	}
	node = sp_tree_grow(&rows->table, link, key, spares);
	if (node && link == &task->rows[rows->slot]) {
		smp_wmb();	/* pairs with sp_rows_take_from_probes() */
		set_bit(sp_task_index(&local->inst->tasks, task), rows->planted);
	}
	return node ? node->row : NULL;
}

/* It goes by cell, so it meets rows that are being made or freed, and no tree. */
void sp_rows_forget(struct sp_instance *inst, sp_gone_fn *gone, const void *arg)
{
	const struct sp_rows *rows;
	u64 *word, lock;
	u32 index;

	sp_for_each_table(rows, inst) {
		if (!rows->type->record.lock_at)
			continue;
		for (index = 1; index <= READ_ONCE(rows->table.pool.touched); index++) {
			word = sp_table_row(&rows->table, index) + rows->type->record.lock_at;
			lock = READ_ONCE(*word);
			if (gone(lock, arg))
				cmpxchg(word, lock, lock & ~BIT_ULL(62));
			cond_resched();
		}
	}
}

static void sp_rows_visit_tree(struct sp_rows *rows, u32 root, sp_row_fn *fn, void *arg)
{
	struct sp_walk walk;
	u32 index;

	sp_walk_start(&walk, root);
	while ((index = sp_walk_next(&rows->table, &walk)) &&
	       fn(rows, sp_table_row(&rows->table, index), arg))
		cond_resched();
}

void sp_rows_visit_task(struct sp_instance *inst, u32 index, sp_row_fn *fn,
			void *arg)
{
	struct sp_task *task = sp_task_at(&inst->tasks, index);
	struct sp_rows *rows;

	lockdep_assert_held(&inst->lock);
	sp_for_each_table(rows, inst) {
		/* Pairs with sp_tree_grow(). */
		sp_rows_visit_tree(rows, smp_load_acquire(&task->rows[rows->slot]), fn, arg);
		if (rows->kept)
			sp_rows_visit_tree(rows, rows->kept[index], fn, arg);
	}
}

void sp_rows_visit_archives(struct sp_instance *inst, sp_row_fn *fn, void *arg)
{
	struct sp_local *local;
	struct sp_rows *rows;

	lockdep_assert_held(&inst->lock);
	sp_for_each_table(rows, inst) {
		sp_rows_visit_tree(rows, rows->archive, fn, arg);
		if (!sp_rows_can_merge(rows))
			continue;
		sp_for_each_local(local, inst) {
			/* Pairs with sp_tree_grow(). */
			sp_rows_visit_tree(rows, smp_load_acquire(&local->merged_rows[rows->slot]),
					   fn, arg);
		}
	}
}

void sp_rows_visit_all(struct sp_instance *inst, sp_row_fn *fn, void *arg)
{
	u32 index;

	for (index = 1; index <= READ_ONCE(inst->tasks.pool.touched); index++) {
		sp_rows_visit_task(inst, index, fn, arg);
		cond_resched();
	}
	sp_rows_visit_archives(inst, fn, arg);
}

sp_total_t sp_rows_lost(const struct sp_instance *inst, const struct sp_rows *rows, u64 *count)
{
	sp_total_t ns = rows->evicted_ns;
	const struct sp_local *local;
	unsigned long flags;

	*count = rows->evicted_count;
	sp_for_each_local(local, inst) {
		flags = sp_cpu_lock(local->id);
		*count += local->lost[rows->slot].count;
		ns += local->lost[rows->slot].ns;
		sp_cpu_unlock(local->id, flags);
	}
	return ns;
}

static void sp_rows_lose_row(struct sp_rows *rows, u32 index)
{
	u64 count;

	rows->evicted_ns += rows->type->weight(sp_table_row(&rows->table, index),
					      &count);
	rows->evicted_count += count;
	sp_pool_free(&rows->table.pool, index);
}

static unsigned int sp_rows_weight_class(const struct sp_rows *rows, const void *row)
{
	u64 count;

	return min(sp_total_bits(rows->type->weight(row, &count)), 64U);
}

/* What an evicted row gives up. */
enum eviction {
	EVICT_ROW,
	EVICT_IDS,		/* it goes to the archive, and merges by name */
	EVICT_STACKS,		/* so that it merges with more */
	EVICT_FOR_STORE,	/* its stacks too, so that they can be freed */
};

/* What to do to rows as they move. */
struct move {
	u32 exited_tid;		/* rows about this thread lose their ids */
	unsigned int below;	/* rows of a lower weight class are evicted, */
	u32 quota;		/* and so many of that class */
	enum eviction eviction;
	bool drained;		/* they are only listed, since the reader adds up equal ones */
};

static bool sp_rows_has_stack(const struct sp_rows *rows, const struct sp_party *parties)
{
	u32 i;

	for (i = 0; i < rows->type->record.nr_parties; i++) {
		if (sp_stack_is_stored(parties[i].kstack))
			return true;
	}
	return false;
}

static void sp_rows_drop_stacks(const struct sp_rows *rows, struct sp_party *parties)
{
	u32 i;

	for (i = 0; i < rows->type->record.nr_parties; i++)
		parties[i].kstack = sp_stack_dropped(parties[i].kstack);
}

/* Whether @row still has what it would give up. */
static bool sp_rows_is_candidate(const struct sp_rows *rows, const struct move *move,
				 const void *row)
{
	const struct sp_party *task = row;

	if (move->eviction == EVICT_IDS)
		return task->tid && task->tid != SP_ID_MERGED;
	return move->eviction == EVICT_ROW || sp_rows_has_stack(rows, row);
}

static bool sp_rows_evicts(struct move *move, unsigned int class)
{
	if (class != move->below || !move->quota)
		return class < move->below;
	move->quota--;
	return true;
}

/* Returns false if the row has to be given up. */
static bool sp_rows_keep(struct sp_rows *rows, u32 index, u32 *to, struct move *move)
{
	void *row = sp_table_row(&rows->table, index);

	if (sp_rows_is_candidate(rows, move, row) &&
	    sp_rows_evicts(move, sp_rows_weight_class(rows, row))) {
		switch (move->eviction) {
		case EVICT_ROW:
			return false;
		case EVICT_IDS:
			sp_rows_merge_ids(row);
			to = &rows->archive;
			break;
		case EVICT_STACKS:
		case EVICT_FOR_STORE:
			rows->dropped_stacks += move->eviction == EVICT_STACKS;
			sp_rows_drop_stacks(rows, row);
			break;
		}
	}
	return sp_tree_absorb(&rows->table, to, index);
}

/* Empty the tree @from, which no probe can reach, into the tree @to. */
static void sp_rows_move_tree(struct sp_rows *rows, u32 from, u32 *to,
			      struct move *move)
{
	struct sp_walk walk;
	u32 index;

	sp_walk_start(&walk, from);
	while ((index = sp_walk_next(&rows->table, &walk))) {
		sp_row_drop_ids(rows, sp_table_row(&rows->table, index), move->exited_tid);
		if (move->drained)
			sp_tree_push(&rows->table, to, index);
		else if (!sp_rows_keep(rows, index, to, move))
			sp_rows_lose_row(rows, index);
		cond_resched();
	}
}

static u32 sp_rows_take_root(u32 *root)
{
	return READ_ONCE(*root) ? xchg(root, 0) : 0;
}

void sp_rows_reap(struct sp_instance *inst)
{
	u32 index = sp_tasks_take_dead(&inst->tasks), next;
	struct move move = { .drained = inst->settings->private };
	struct sp_rows *rows;
	struct sp_task *task;

	lockdep_assert_held(&inst->lock);
	if (index)
		sp_probes_sync();

	for (; index; index = next) {
		task = sp_task_at(&inst->tasks, index);
		next = task->next_dead;
		/* A reader that drains wants the ids, and has room for them. */
		move.exited_tid = inst->settings->private ? 0 : task->self.tid;
		sp_for_each_table(rows, inst) {
			sp_rows_move_tree(rows, sp_rows_take_root(&task->rows[rows->slot]),
					  &rows->archive, &move);
			if (rows->kept)
				sp_rows_move_tree(rows, sp_rows_take_root(&rows->kept[index]),
						  &rows->archive, &move);
		}
		sp_pool_free(&inst->tasks.pool, index);
		cond_resched();
	}
}

/* Take one table's rows from the probes, to the archive or to rows->kept. */
static void sp_rows_take_from_probes(struct sp_instance *inst, struct sp_rows *rows,
				     struct move *move)
{
	struct sp_taken_tree *tree, *end = inst->taken;
	unsigned long index;

	for_each_set_bit(index, rows->planted, READ_ONCE(inst->tasks.pool.touched) + 1) {
		if (sp_should_stop())
			break;
		/* Fully ordered: a root that is planted from now on sets the bit again. */
		if (!test_and_clear_bit(index, rows->planted))
			continue;
		end->owner = index;
		end->root = sp_rows_take_root(&sp_task_at(&inst->tasks, index)->rows[rows->slot]);
		end += !!end->root;
	}
	if (end != inst->taken)
		sp_probes_sync();
	for (tree = inst->taken; tree < end; tree++)
		sp_rows_move_tree(rows, tree->root,
				  rows->kept ? &rows->kept[tree->owner] : &rows->archive, move);
}

void sp_rows_harvest(struct sp_instance *inst)
{
	struct move move = { .drained = true };
	struct sp_rows *rows;

	lockdep_assert_held(&inst->lock);
	sp_for_each_table(rows, inst)
		sp_rows_take_from_probes(inst, rows, &move);
}

void sp_rows_drop_archives(struct sp_instance *inst)
{
	struct sp_rows *rows;
	struct sp_walk walk;
	u32 index;

	lockdep_assert_held(&inst->lock);
	sp_for_each_table(rows, inst) {
		sp_walk_start(&walk, sp_rows_take_root(&rows->archive));
		while ((index = sp_walk_next(&rows->table, &walk))) {
			sp_pool_free(&rows->table.pool, index);
			cond_resched();
		}
	}
}

struct census {
	const struct sp_rows *rows;
	const struct move *move;
	u32 total;
	u32 classes[65];
};

static bool sp_rows_count_row(struct sp_rows *rows, void *row, void *arg)
{
	struct census *census = arg;

	if (rows == census->rows && sp_rows_is_candidate(rows, census->move, row)) {
		census->classes[sp_rows_weight_class(rows, row)]++;
		census->total++;
	}
	return true;
}

/* The longest candidates are spared, or a table full of other rows would wear them all down. */
static u32 sp_rows_quota(const struct sp_rows *rows, enum eviction eviction, u32 candidates)
{
	u32 used = READ_ONCE(rows->table.pool.used);

	if (eviction == EVICT_FOR_STORE)
		return DIV_ROUND_UP(candidates, 4);
	return candidates > used / 16 ? min(candidates - used / 16, used / 4) : 0;
}

static noinline_for_stack void sp_rows_plan_eviction(struct sp_instance *inst,
						     const struct sp_rows *rows,
						     struct move *move)
{
	struct census census = { .rows = rows, .move = move };

	sp_rows_visit_all(inst, sp_rows_count_row, &census);
	move->quota = sp_rows_quota(rows, move->eviction, census.total);
	while (move->below < ARRAY_SIZE(census.classes) - 1 &&
	       census.classes[move->below] < move->quota)
		move->quota -= census.classes[move->below++];
}

static void sp_rows_evict_quarter(struct sp_instance *inst, struct sp_rows *rows,
				  enum eviction eviction)
{
	struct move move = { .eviction = eviction };
	u32 index;

	sp_rows_plan_eviction(inst, rows, &move);
	sp_rows_move_tree(rows, sp_rows_take_root(&rows->archive), &rows->archive, &move);
	for (index = 1; index <= READ_ONCE(inst->tasks.pool.touched); index++) {
		sp_rows_move_tree(rows, sp_rows_take_root(&rows->kept[index]),
				  &rows->kept[index], &move);
		cond_resched();
	}
}

/* Take a table's rows out of the probes' reach, and merge those that are equal. */
static void sp_rows_gather(struct sp_instance *inst, struct sp_rows *rows)
{
	struct move move = { 0 };
	struct sp_local *local;
	unsigned long flags;
	u32 root;

	sp_rows_take_from_probes(inst, rows, &move);
	sp_for_each_local(local, inst) {
		flags = sp_cpu_lock(local->id);
		root = sp_rows_take_root(&local->merged_rows[rows->slot]);
		sp_cpu_unlock(local->id, flags);
		sp_rows_move_tree(rows, root, &rows->archive, &move);
	}
}

void sp_rows_evict(struct sp_instance *inst, struct sp_rows *rows)
{
	lockdep_assert_held(&inst->lock);
	sp_rows_gather(inst, rows);
	if (sp_rows_can_merge(rows) && sp_pool_above(&rows->table.pool, 13))
		sp_rows_evict_quarter(inst, rows, EVICT_IDS);
	if (sp_rows_can_merge(rows) && sp_pool_above(&rows->table.pool, 13))
		sp_rows_evict_quarter(inst, rows, EVICT_STACKS);
	if (sp_pool_above(&rows->table.pool, 13))
		sp_rows_evict_quarter(inst, rows, EVICT_ROW);
}

void sp_rows_shed(struct sp_instance *inst, struct sp_rows *rows)
{
	lockdep_assert_held(&inst->lock);
	sp_rows_gather(inst, rows);
	sp_rows_evict_quarter(inst, rows, EVICT_FOR_STORE);
}
