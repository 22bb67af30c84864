/* SPDX-License-Identifier: GPL-2.0 */
/* Cells of one size in memory that was set aside, named by their index. */
#ifndef SP_POOL_H
#define SP_POOL_H

#include <linux/spinlock.h>
#include <linux/types.h>

/* The kernel's flags keep the compiler from seeing this, and sparing a test. */
#define sp_not_null(pointer)						\
({									\
	typeof(pointer) pointer__ = (pointer);				\
									\
	if (!pointer__)							\
		__builtin_unreachable();				\
	pointer__;							\
})

/*
 * Index 0 names no cell. A free cell keeps its contents, but for the first four
 * bytes. What probes read is apart from what allocation writes.
 */
struct sp_pool {
	void *cells;
	u32 cell_size;
	u32 capacity;
	u32 batch;		/* for sp_pool_alloc_spare(); 1 unless it is set */

	raw_spinlock_t lock ____cacheline_aligned;
	u32 free;		/* the list of cells that came back */
	u32 touched;		/* cells above this one were never handed out */
	u32 used;
};

static inline size_t sp_pool_bytes(u32 capacity, u32 cell_size)
{
	return ((size_t)capacity + 1) * cell_size;
}

static inline void *sp_pool_cell(const struct sp_pool *pool, u32 index)
{
	return pool->cells + (size_t)index * pool->cell_size;
}

/* Whether more than @sixteenths / 16 of the cells are in use. */
static inline bool sp_pool_above(const struct sp_pool *pool, u32 sixteenths)
{
	return READ_ONCE(pool->used) * 16ULL > (u64)pool->capacity * sixteenths;
}

/* @cells is sp_pool_bytes() of zeroed memory, and stays the caller's. */
void sp_pool_init(struct sp_pool *pool, void *cells, u32 capacity,
		  u32 cell_size);

/**
 * sp_pool_alloc() - take a cell
 * @pool: the pool
 *
 * Context: Any. A full pool is found to be so without its lock.
 * Return: the index, or 0 if there is none left.
 */
u32 sp_pool_alloc(struct sp_pool *pool);

/*
 * The same, from the caller's own list of @spares, which starts as 0. It takes the
 * lock only to fill that list with a batch, whose cells count as used.
 */
u32 sp_pool_alloc_spare(struct sp_pool *pool, u32 *spares);

/**
 * sp_pool_free() - give a cell back
 * @pool: the pool
 * @index: a cell that no probe can reach any more
 *
 * Context: Any.
 */
void sp_pool_free(struct sp_pool *pool, u32 index);

#endif /* SP_POOL_H */
