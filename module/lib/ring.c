// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>

#include "ring.h"

/* Fills the end of the ring where the next record did not fit. */
#define SP_REC_PADDING	0

static struct sp_rec *sp_ring_record_at(const struct sp_ring *ring, u64 pos)
{
	return ring->data + pos % ring->size;
}

static void sp_ring_append(struct sp_ring *ring, u16 type, u32 size)
{
	struct sp_rec *rec = sp_ring_record_at(ring, ring->head);

	rec->type = type;
	rec->flags = 0;
	rec->size = size;
	ring->head += size;
}

void sp_ring_init(struct sp_ring *ring, void *data, u32 size, u32 max_record,
		  bool overwrite)
{
	memset(ring, 0, sizeof(*ring));
	ring->data = data;
	ring->size = size;
	ring->max_record = max_record;
	ring->overwrite = overwrite;
}

void *sp_ring_reserve(struct sp_ring *ring, u32 payload)
{
	u32 size = sizeof(struct sp_rec) + payload;
	u32 to_end = ring->size - ring->head % ring->size;
	u32 padding = size > to_end ? to_end : 0;
	const struct sp_rec *oldest;

	/* Ends at the latest with an empty ring: see sp_ring_min_size(). */
	while (ring->size - sp_ring_used(ring) < padding + size) {
		if (!ring->overwrite || !sp_ring_used(ring)) {
			ring->dropped++;
			return NULL;
		}
		oldest = sp_ring_record_at(ring, ring->tail);
		ring->dropped += oldest->type != SP_REC_PADDING;
		ring->tail += oldest->size;
	}
	if (padding)
		sp_ring_append(ring, SP_REC_PADDING, padding);
	return sp_ring_record_at(ring, ring->head) + 1;
}

void sp_ring_commit(struct sp_ring *ring, enum sp_rec_type type, u32 payload)
{
	sp_ring_append(ring, type, sizeof(struct sp_rec) + payload);
	ring->added++;
}

struct sp_rec *sp_ring_next(const struct sp_ring *ring, u64 *pos)
{
	struct sp_rec *rec;

	*pos = max(*pos, ring->tail);
	while (*pos < ring->head) {
		rec = sp_ring_record_at(ring, *pos);
		*pos += rec->size;
		if (rec->type != SP_REC_PADDING)
			return rec;
	}
	return NULL;
}

void sp_ring_consume(struct sp_ring *ring)
{
	ring->tail = max(ring->tail, ring->read);
}
