// SPDX-License-Identifier: GPL-2.0
#include "recent.h"

void sp_recent_init(struct sp_recent *recent, void *memory, size_t bytes)
{
	struct sp_wait_event *events = memory;
	u32 i;

	recent->room = bytes / SP_NR_RECENT_RINGS / sizeof(*events);
	for (i = 0; i < SP_NR_RECENT_RINGS; i++, events += recent->room)
		recent->rings[i] = (struct sp_recent_ring){ events, events + recent->room, events };
}

struct sp_recent_ring *sp_recent_long_ring(struct sp_recent *recent, u64 ns,
					   enum sp_wait_class class)
{
	u32 index = SP_NR_SHORT_RANGES + class;
	u64 limit_ns = 10 * SP_SHORT_NS;

	for (; ns >= limit_ns && index + SP_NR_WAIT_CLASSES < SP_NR_RECENT_RINGS; limit_ns *= 10)
		index += SP_NR_WAIT_CLASSES;
	return &recent->rings[index];
}

struct sp_wait_event *sp_recent_at(const struct sp_recent *recent, u32 index, u64 nr)
{
	const struct sp_recent_ring *ring = &recent->rings[index];

	return nr < ring->nr && ring->nr - nr <= recent->room ? ring->first + nr % recent->room :
								NULL;
}

u64 sp_recent_reach_ns(const struct sp_recent *recent, u32 index)
{
	const struct sp_recent_ring *ring = &recent->rings[index];

	return ring->nr > recent->room ? ring->next->end_ns : 0;
}

enum sp_wait_class sp_recent_class(u32 index)
{
	return index < SP_NR_SHORT_RANGES ? SP_ANY_WAIT_CLASS :
					    (index - SP_NR_SHORT_RANGES) % SP_NR_WAIT_CLASSES;
}

u64 sp_recent_limit_ns(u32 index)
{
	u64 ns = SP_RANGE_0_NS;
	u32 range = index;

	if (index >= SP_NR_SHORT_RANGES)
		range = SP_NR_SHORT_RANGES + (index - SP_NR_SHORT_RANGES) / SP_NR_WAIT_CLASSES;
	if (range == SP_NR_RANGES - 1)
		return U64_MAX;
	while (range--)
		ns *= 10;
	return ns;
}
