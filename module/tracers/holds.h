/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The mutexes that each task holds, and the lock that it waits for, newest first.
 *
 * Only the task itself changes its list. Others may read it at any time: links
 * are indices into one pool and a walk is bounded, so at worst they see a hold
 * that has just ended.
 */
#ifndef SP_HOLDS_H
#define SP_HOLDS_H

#include "../core/instance.h"

/* As deep as lockdep lets locks nest. */
#define SP_MAX_HELD	48
#define SP_MAX_SPARES	16

enum sp_hold_state {
	SP_HOLD_ASSUMED,	/* it asked for the lock, and no wait was heard of */
	SP_HOLD_ASSUMED_IO,	/* the same, from SP_LOCK_ENTER_IO */
	SP_HOLD_WAITING,
	SP_HOLD_WAITED,		/* held, and the wait is counted */
};

struct sp_hold {
	u32 next;
	u32 kstack;
	u64 lock;		/* 0 while the hold is free */
	u64 since_ns;
	u8 state;
	u8 access;		/* enum sp_access */
	bool selected;		/* by the filters, as it asked */
	bool entered;		/* it was seen to ask, so its unlock will be seen */
	bool queued;		/* it is counted among the lock's waiters */
	bool found;		/* a wait that began before the window */
};

/* A task's times off the CPU so far. Only differences mean anything. */
struct sp_off_times {
	u64 runnable_ns;
	u64 blocked_ns;
};

/* The tracer's data for each task. */
struct sp_locker {
	u32 first;
	u32 nr;
	struct sp_off_times off;	/* written with the record */
};

static inline struct sp_locker *sp_locker_of(const struct sp_instance *inst,
					     const struct sp_task *task)
{
	return sp_task_data(inst, SP_TRACER_MUTEX, task, struct sp_locker);
}

struct sp_holds {
	struct sp_pool pool;
};

/* Free holds that a CPU keeps, so that the usual path shares no lock. */
struct sp_spares {
	u32 first;
	u32 nr;
};

size_t sp_holds_bytes(const struct sp_instance *inst);
void sp_holds_init(struct sp_holds *holds, const struct sp_instance *inst, void *zeroed);

static inline struct sp_hold *sp_hold_at(const struct sp_holds *holds, u32 index)
{
	return (struct sp_hold *)holds->pool.cells + index;
}

/* A new first hold for the caller to fill in, or NULL. In a probe. */
static __always_inline struct sp_hold *sp_hold_push(struct sp_holds *holds,
						    struct sp_spares *spares,
						    struct sp_locker *locker)
{
	u32 index = spares->first;
	struct sp_hold *hold;

	if (likely(index)) {
		spares->first = sp_hold_at(holds, index)->next;
		spares->nr--;
	} else {
		index = sp_pool_alloc(&holds->pool);
		if (!index)
			return NULL;
	}
	hold = sp_hold_at(holds, index);
	WRITE_ONCE(hold->next, locker->first);
	WRITE_ONCE(locker->first, index);
	locker->nr++;
	return hold;
}

/* Free the hold that @link of @locker's list leads to. In a probe. */
static __always_inline void sp_hold_drop(struct sp_holds *holds,
					 struct sp_spares *spares,
					 struct sp_locker *locker, u32 *link)
{
	u32 index = *link;
	struct sp_hold *hold = sp_hold_at(holds, index);

	WRITE_ONCE(*link, hold->next);
	WRITE_ONCE(hold->lock, 0);
	locker->nr--;
	if (unlikely(spares->nr == SP_MAX_SPARES)) {
		sp_pool_free(&holds->pool, index);
		return;
	}
	WRITE_ONCE(hold->next, spares->first);
	spares->first = index;
	spares->nr++;
}

/* Steps through another task's holds. */
struct sp_hold_walk {
	u32 next;
	u32 steps;
	struct sp_hold hold;	/* a copy */
};

void sp_holds_walk_start(struct sp_hold_walk *walk, const struct sp_locker *locker);
bool sp_holds_walk(const struct sp_holds *holds, struct sp_hold_walk *walk);

void sp_holds_mark(const struct sp_holds *holds, struct sp_stacks *stacks);

#endif /* SP_HOLDS_H */
