/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The latest waits that ended on one CPU, in a fixed amount of memory.
 *
 * Each class and range of lengths has a ring of its own, so a wait is only ever
 * overwritten by one of its like. Waits under a millisecond have no class here,
 * because finding it would cost too much at every switch.
 */
#ifndef SP_RECENT_H
#define SP_RECENT_H

#include <linux/time.h>

#include "../uapi.h"

/* Range 0 is under 100 us. Each of the next goes ten times as far, and the last has no end. */
#define SP_NR_RANGES		7
#define SP_NR_SHORT_RANGES	2
#define SP_RANGE_0_NS		(100 * NSEC_PER_USEC)
#define SP_SHORT_NS		NSEC_PER_MSEC
#define SP_NR_RECENT_RINGS	\
	(SP_NR_SHORT_RANGES + (SP_NR_RANGES - SP_NR_SHORT_RANGES) * SP_NR_WAIT_CLASSES)

struct sp_recent_ring {
	struct sp_wait_event *next;
	struct sp_wait_event *end;
	struct sp_wait_event *first;
	u64 nr;				/* ever added */
};

/* Rings are in the order of their ranges. The caller does the locking. */
struct sp_recent {
	struct sp_recent_ring rings[SP_NR_RECENT_RINGS];
	u32 room;			/* of each ring */
};

/* Shares @bytes among the rings. That must be enough for one wait in each. */
void sp_recent_init(struct sp_recent *recent, void *memory, size_t bytes);

static __always_inline struct sp_recent_ring *sp_recent_short_ring(struct sp_recent *recent,
								   u64 ns)
{
	return ns < SP_RANGE_0_NS ? &recent->rings[0] : &recent->rings[1];
}

/* For a wait of at least SP_SHORT_NS. */
struct sp_recent_ring *sp_recent_long_ring(struct sp_recent *recent, u64 ns,
					   enum sp_wait_class class);

/* The place of a new wait, to be filled in. */
static __always_inline struct sp_wait_event *sp_recent_add(struct sp_recent_ring *ring)
{
	struct sp_wait_event *event = ring->next;

	ring->next = unlikely(event + 1 == ring->end) ? ring->first : event + 1;
	ring->nr++;
	return event;
}

/* The wait that was added to ring @index after @nr others, or NULL if it is not there. */
struct sp_wait_event *sp_recent_at(const struct sp_recent *recent, u32 index, u64 nr);

/* Ring @index has all waits that ended after this time; 0 if it has lost none. */
u64 sp_recent_reach_ns(const struct sp_recent *recent, u32 index);

/* Of the waits in ring @index: SP_ANY_WAIT_CLASS for a short range, and a length above them. */
enum sp_wait_class sp_recent_class(u32 index);
u64 sp_recent_limit_ns(u32 index);

#endif /* SP_RECENT_H */
