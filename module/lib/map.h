/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table that grows, for a reader's own use. All zeros is an empty one. */
#ifndef SP_MAP_H
#define SP_MAP_H

#include <linux/types.h>

struct sp_map_slot {
	u64 key;	/* never 0 */
	u64 value;
	u64 extra;
};

struct sp_map {
	struct sp_map_slot *slots;
	size_t nr;
	unsigned int bits;
};

/* NULL if there is no such key. */
struct sp_map_slot *sp_map_find(const struct sp_map *map, u64 key);

/* Finds the slot, or adds one of zeros, which moves the others. May sleep. NULL without memory. */
struct sp_map_slot *sp_map_add(struct sp_map *map, u64 key);

void sp_map_clear(struct sp_map *map);

#endif /* SP_MAP_H */
