// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "map.h"
#include "memory.h"
#include "table.h"

#define MAP_FIRST_BITS	9

static struct sp_map_slot *sp_map_probe(const struct sp_map *map, u64 key)
{
	size_t i = key * SP_HASH_FACTOR >> (64 - map->bits);

	while (map->slots[i].key && map->slots[i].key != key)
		i = (i + 1) & (BIT(map->bits) - 1);
	return &map->slots[i];
}

struct sp_map_slot *sp_map_find(const struct sp_map *map, u64 key)
{
	struct sp_map_slot *slot = map->slots ? sp_map_probe(map, key) : NULL;

	return slot && slot->key ? slot : NULL;
}

static bool sp_map_grow(struct sp_map *map)
{
	struct sp_map old = *map;
	size_t i;

	map->bits = old.slots ? old.bits + 1 : MAP_FIRST_BITS;
	map->slots = sp_buffer_alloc(sizeof(*map->slots) << map->bits);
	if (!map->slots) {
		*map = old;
		return false;
	}
	for (i = 0; old.slots && i < BIT(old.bits); i++) {
		if (old.slots[i].key)
			*sp_map_probe(map, old.slots[i].key) = old.slots[i];
		if (i % 1024 == 0)
			cond_resched();
	}
	vfree(old.slots);
	return true;
}

struct sp_map_slot *sp_map_add(struct sp_map *map, u64 key)
{
	struct sp_map_slot *slot = sp_map_find(map, key);

	if (slot)
		return slot;
	if ((!map->slots || map->nr >= BIT(map->bits - 1)) && !sp_map_grow(map))
		return NULL;
	slot = sp_map_probe(map, key);
	slot->key = key;
	map->nr++;
	return slot;
}

void sp_map_clear(struct sp_map *map)
{
	vfree(map->slots);
	memset(map, 0, sizeof(*map));
}
