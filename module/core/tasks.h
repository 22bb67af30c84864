/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Task records: what an instance knows of each task that it follows.
 *
 * They are keyed by the address of the task_struct, which is never followed:
 * it may be stale for a moment, and is only compared.
 *
 * The scheduler orders a task's switches and its enqueueing, so those probes
 * write a record without a lock. Others read it with sp_task_read().
 */
#ifndef SP_TASKS_H
#define SP_TASKS_H

#include <linux/sched.h>

#include "../lib/table.h"
#include "../lib/task.h"
#include "../uapi.h"

/* The most tables that an instance can have. A record has the root of a tree in each. */
#define SP_MAX_TABLES	6

enum sp_task_flags {
	SP_TASK_CHOSEN = 1,	/* by the filters on ids; for good */
	SP_TASK_MATCHED = 2,	/* by all filters on tasks, as it left the CPU */
	SP_TASK_PROFILED = 4,	/* and by those on CPU and state: it has stacks */
	SP_TASK_FOUND = 8,	/* it was waiting before the probes were there */
	SP_TASK_UNWOUND = 16,	/* its user stack is whole, and needs no copy */
};

struct sp_task {
	u32 seq;			/* odd while a probe writes */
	u32 waker_switches;		/* sp_task_switches() of @waker, for the timeline */
	const struct task_struct *key;	/* NULL from its last switch on */
	u64 since_ns;			/* its last switch, in or out */
	union {
		u64 ready_ns;		/* when it became runnable */
		u32 next_dead;
	};
	u32 rows[SP_MAX_TABLES];
	u32 switches;			/* sp_task_switches() as it left */
	u16 cpu;			/* that it left, then is queued on */
	u8 activity;			/* enum sp_activity */
	u8 flags;
	/* These two are a row's key as they stand. */
	struct sp_party self;		/* as it left the CPU */
	struct sp_party waker;		/* written under the task's pi_lock */
};

/* A time off the CPU, clipped to the window. */
struct sp_wait {
	u64 end_ns;
	u64 total_ns;
	u64 runq_ns;		/* the last part of it */
};

struct sp_tasks {
	u32 *buckets;
	u32 *next;			/* by record: in its hash chain */
	u32 shift;
	struct sp_pool pool;
	raw_spinlock_t lock;		/* the hash chains and the dead */
	u32 dead;			/* retired, and not yet freed */
	u32 nr_dead;
};

size_t sp_tasks_bytes(u32 capacity);
void sp_tasks_init(struct sp_tasks *tasks, void *zeroed, u32 capacity);

static inline struct sp_task *sp_task_at(const struct sp_tasks *tasks,
					 u32 index)
{
	return (struct sp_task *)tasks->pool.cells + index;
}

static inline u32 sp_task_index(const struct sp_tasks *tasks,
				const struct sp_task *task)
{
	return task - (const struct sp_task *)tasks->pool.cells;
}

static inline u32 *sp_task_bucket(const struct sp_tasks *tasks,
				  const struct task_struct *p)
{
	return &tasks->buckets[(unsigned long)p * SP_HASH_FACTOR >> tasks->shift];
}

/**
 * sp_task_find() - look a record up
 * @tasks: the records
 * @p: the task, or any other address but NULL
 *
 * Context: A probe, or under a CPU's lock. The record is not freed meanwhile.
 * Return: the record, or NULL.
 */
static __always_inline struct sp_task *
sp_task_find(const struct sp_tasks *tasks, const struct task_struct *p)
{
	/* Pairs with sp_task_add(). */
	u32 index = smp_load_acquire(sp_task_bucket(tasks, p));
	struct sp_task *task;

	while (index) {
		task = sp_task_at(tasks, index);
		if (likely(READ_ONCE(task->key) == p))
			return sp_not_null(task);
		/* Pairs with sp_task_retire(). */
		index = smp_load_acquire(&tasks->next[index]);
	}
	return NULL;
}

/**
 * sp_task_add() - make a record
 * @tasks: the records
 * @model: its contents, with no rows
 *
 * Context: As sp_task_find(). Takes the records' lock.
 * Return: the record, also if another CPU made it first; NULL if there is no
 * room.
 */
struct sp_task *sp_task_add(struct sp_tasks *tasks, const struct sp_task *model);

/**
 * sp_task_retire() - take a record out of use, and list it as dead
 * @tasks: the records
 * @task: one of them
 *
 * Context: A probe. Takes the records' lock.
 */
void sp_task_retire(struct sp_tasks *tasks, struct sp_task *task);

/* The list of the dead, linked by next_dead. They go back to the pool. */
u32 sp_tasks_take_dead(struct sp_tasks *tasks);

/* The records in use, but for those of the dead. */
static inline u32 sp_tasks_alive(const struct sp_tasks *tasks)
{
	return max_t(s32, READ_ONCE(tasks->pool.used) - READ_ONCE(tasks->nr_dead), 0);
}

static inline void sp_task_write_begin(struct sp_task *task)
{
	task->seq |= 1;
	smp_wmb();	/* pairs with sp_task_unchanged() */
}

static inline void sp_task_write_end(struct sp_task *task)
{
	smp_wmb();	/* pairs with sp_task_read() */
	task->seq++;
}

/* Whether no probe has written @task since it was read into @copy. */
static inline bool sp_task_unchanged(const struct sp_task *task,
				     const struct sp_task *copy)
{
	smp_rmb();	/* pairs with sp_task_write_begin() */
	return READ_ONCE(task->seq) == copy->seq;
}

/**
 * sp_task_read() - copy a record that probes may be writing
 * @task: the record
 * @copy: the result
 *
 * Context: Any. Tries a few times, and never waits.
 * Return: whether @copy is consistent.
 */
bool sp_task_read(struct sp_task *task, struct sp_task *copy);

#endif /* SP_TASKS_H */
