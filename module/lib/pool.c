// SPDX-License-Identifier: GPL-2.0
#include "pool.h"

void sp_pool_init(struct sp_pool *pool, void *cells, u32 capacity,
		  u32 cell_size)
{
	pool->cells = cells;
	pool->cell_size = cell_size;
	pool->capacity = capacity;
	pool->batch = 1;
	pool->free = 0;
	pool->touched = 0;
	pool->used = 0;
	raw_spin_lock_init(&pool->lock);
}

static u32 sp_pool_take(struct sp_pool *pool)
{
	u32 index = pool->free;

	if (index) {
		pool->free = *(u32 *)sp_pool_cell(pool, index);
	} else if (pool->touched < pool->capacity) {
		index = pool->touched + 1;
		WRITE_ONCE(pool->touched, index);
	}
	if (index)
		WRITE_ONCE(pool->used, pool->used + 1);
	return index;
}

u32 sp_pool_alloc(struct sp_pool *pool)
{
	unsigned long flags;
	u32 index;

	if (READ_ONCE(pool->used) == pool->capacity)
		return 0;

	raw_spin_lock_irqsave(&pool->lock, flags);
	index = sp_pool_take(pool);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return index;
}

u32 sp_pool_alloc_spare(struct sp_pool *pool, u32 *spares)
{
	unsigned long flags;
	u32 index, nr, *link;

	if (!*spares && READ_ONCE(pool->used) != pool->capacity) {
		raw_spin_lock_irqsave(&pool->lock, flags);
		for (link = spares, nr = pool->batch; nr && (*link = sp_pool_take(pool)); nr--)
			link = sp_pool_cell(pool, *link);
		*link = 0;
		raw_spin_unlock_irqrestore(&pool->lock, flags);
	}
	index = *spares;
	if (index)
		*spares = *(u32 *)sp_pool_cell(pool, index);
	return index;
}

void sp_pool_free(struct sp_pool *pool, u32 index)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	*(u32 *)sp_pool_cell(pool, index) = pool->free;
	pool->free = index;
	WRITE_ONCE(pool->used, pool->used - 1);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}
