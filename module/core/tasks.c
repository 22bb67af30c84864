// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>

#include "tasks.h"

#define READ_TRIES	8

static u32 sp_tasks_bucket_bits(u32 capacity)
{
	return order_base_2(capacity) + 1;
}

size_t sp_tasks_bytes(u32 capacity)
{
	return sp_pool_bytes(capacity, sizeof(struct sp_task) + sizeof(u32)) +
	       (sizeof(u32) << sp_tasks_bucket_bits(capacity));
}

void sp_tasks_init(struct sp_tasks *tasks, void *zeroed, u32 capacity)
{
	BUILD_BUG_ON(sizeof(struct sp_task) != 128);
	sp_pool_init(&tasks->pool, zeroed, capacity, sizeof(struct sp_task));
	tasks->buckets = zeroed + sp_pool_bytes(capacity, sizeof(struct sp_task));
	tasks->next = tasks->buckets + BIT(sp_tasks_bucket_bits(capacity));
	tasks->shift = 64 - sp_tasks_bucket_bits(capacity);
	raw_spin_lock_init(&tasks->lock);
}

struct sp_task *sp_task_add(struct sp_tasks *tasks, const struct sp_task *model)
{
	u32 *bucket = sp_task_bucket(tasks, model->key);
	u32 index = sp_pool_alloc(&tasks->pool);
	struct sp_task *task, fresh;

	if (!index)
		return NULL;

	raw_spin_lock(&tasks->lock);
	task = sp_task_find(tasks, model->key);
	if (task) {
		sp_pool_free(&tasks->pool, index);
	} else {
		/* Readers go by index, and take the key as the sign of life. */
		fresh = *model;
		fresh.key = NULL;
		fresh.seq = 1;
		WRITE_ONCE(tasks->next[index], *bucket);
		task = sp_task_at(tasks, index);
		*task = fresh;
		smp_wmb();	/* pairs with sp_task_unchanged() */
		WRITE_ONCE(task->key, model->key);
		sp_task_write_end(task);
		/* Pairs with sp_task_find(). */
		smp_store_release(bucket, index);
	}
	raw_spin_unlock(&tasks->lock);
	return task;
}

void sp_task_retire(struct sp_tasks *tasks, struct sp_task *task)
{
	u32 *link = sp_task_bucket(tasks, task->key);
	u32 index = sp_task_index(tasks, task);

	raw_spin_lock(&tasks->lock);
	while (*link && *link != index)
		link = &tasks->next[*link];
	/* Its own link stays, for a probe that stands on this record. */
	smp_store_release(link, tasks->next[index]);

	sp_task_write_begin(task);
	WRITE_ONCE(task->key, NULL);
	task->next_dead = tasks->dead;
	sp_task_write_end(task);
	tasks->dead = index;
	WRITE_ONCE(tasks->nr_dead, tasks->nr_dead + 1);
	raw_spin_unlock(&tasks->lock);
}

u32 sp_tasks_take_dead(struct sp_tasks *tasks)
{
	unsigned long flags;
	u32 dead;

	raw_spin_lock_irqsave(&tasks->lock, flags);
	dead = tasks->dead;
	tasks->dead = 0;
	WRITE_ONCE(tasks->nr_dead, 0);
	raw_spin_unlock_irqrestore(&tasks->lock, flags);
	return dead;
}

bool sp_task_read(struct sp_task *task, struct sp_task *copy)
{
	u32 seq, tries;

	for (tries = 0; tries < READ_TRIES; tries++) {
		/* Pairs with sp_task_write_end(). */
		seq = smp_load_acquire(&task->seq);
		*copy = *task;
		copy->seq = seq;
		if (!copy->key)
			return true;
		if (!(seq & 1) && sp_task_unchanged(task, copy))
			return true;
		cpu_relax();
	}
	return false;
}
