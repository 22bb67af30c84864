/* SPDX-License-Identifier: GPL-2.0 */
/* Records of any length, oldest first. The caller does the locking. */
#ifndef SP_RING_H
#define SP_RING_H

#include <linux/types.h>

#include "../uapi.h"

/* Positions count bytes from the beginning of time. No record wraps. */
struct sp_ring {
	void *data;
	u32 size;
	u32 max_record;
	u64 head;
	u64 tail;
	u64 read;		/* how far the reader has got */
	u64 added;		/* records, ever */
	u64 dropped;		/* records refused or overwritten */
	bool overwrite;
};

/* The least size for which a record of @max_record bytes always has a place. */
static inline u32 sp_ring_min_size(u32 max_record)
{
	return 2 * max_record;
}

static inline u32 sp_ring_used(const struct sp_ring *ring)
{
	return ring->head - ring->tail;
}

/* Sizes are multiples of 8, and include each record's struct sp_rec. */
void sp_ring_init(struct sp_ring *ring, void *data, u32 size, u32 max_record,
		  bool overwrite);

/**
 * sp_ring_reserve() - make room for a record
 * @ring: the ring
 * @payload: the most that will be written, in bytes
 *
 * Context: Any.
 * Return: where to write, or NULL if the ring is full and does not overwrite.
 */
void *sp_ring_reserve(struct sp_ring *ring, u32 payload);

/* Add the record that was just reserved. @payload is a multiple of 8. */
void sp_ring_commit(struct sp_ring *ring, enum sp_rec_type type, u32 payload);

/* The oldest record at or after *@pos, which moves past it, or NULL. */
struct sp_rec *sp_ring_next(const struct sp_ring *ring, u64 *pos);

/* Forget all before @ring->read, a position that sp_ring_next() gave. */
void sp_ring_consume(struct sp_ring *ring);

#endif /* SP_RING_H */
