// SPDX-License-Identifier: GPL-2.0
#include "holds.h"

static u32 sp_holds_capacity(const struct sp_instance *inst)
{
	return inst->settings->max_tasks / 2 + SP_MAX_HELD + SP_MAX_SPARES * nr_cpu_ids;
}

size_t sp_holds_bytes(const struct sp_instance *inst)
{
	return sp_pool_bytes(sp_holds_capacity(inst), sizeof(struct sp_hold));
}

void sp_holds_init(struct sp_holds *holds, const struct sp_instance *inst, void *zeroed)
{
	sp_pool_init(&holds->pool, zeroed, sp_holds_capacity(inst), sizeof(struct sp_hold));
}

void sp_holds_walk_start(struct sp_hold_walk *walk, const struct sp_locker *locker)
{
	walk->next = READ_ONCE(locker->first);
	walk->steps = 0;
}

bool sp_holds_walk(const struct sp_holds *holds, struct sp_hold_walk *walk)
{
	struct sp_hold *hold = sp_hold_at(holds, walk->next);
	u64 lock;

	if (!walk->next || walk->steps++ == SP_MAX_HELD)
		return false;

	/* Pairs with the filling in of the hold, which sets the lock last. */
	lock = smp_load_acquire(&hold->lock);
	walk->hold = *hold;
	walk->next = READ_ONCE(hold->next);
	smp_rmb();	/* the copy first, then whether it is still that hold */
	return lock && walk->hold.lock == lock && READ_ONCE(hold->lock) == lock;
}

void sp_holds_mark(const struct sp_holds *holds, struct sp_stacks *stacks)
{
	const struct sp_hold *hold;
	u32 index;

	for (index = 1; index <= READ_ONCE(holds->pool.touched); index++) {
		hold = sp_hold_at(holds, index);
		if (READ_ONCE(hold->lock))
			sp_stacks_mark(stacks, READ_ONCE(hold->kstack));
		cond_resched();
	}
}
