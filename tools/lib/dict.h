/* SPDX-License-Identifier: GPL-2.0 */
/* A set of byte strings, numbered from 0 in the order of their arrival. */
#ifndef SP_DICT_H
#define SP_DICT_H

#include "lib/util.h"

/* Entries never move. A zero byte follows the key. */
struct dict_entry {
	union {			/* the caller's; 0 at first */
		u64 value;
		total_t total;
		void *pointer;
	};
	u32 id;
	u32 size;
	u64 hash;
	char key[];
};

/* All zeros is an empty one. */
struct dict {
	struct dict_entry **entries;	/* by id */
	u32 nr;
	u32 *slots;			/* an id plus 1, or 0 */
	size_t nr_slots;
};

struct dict_entry *dict_find(const struct dict *dict, const void *key, size_t size);
/* Finds the entry, or adds it. */
struct dict_entry *dict_add(struct dict *dict, const void *key, size_t size);
/* Frees @entry. The last one takes over its id. */
void dict_remove(struct dict *dict, struct dict_entry *entry);
/* Frees everything, and leaves @dict empty. */
void dict_clear(struct dict *dict);

static inline const void *dict_key(const struct dict *dict, u32 id)
{
	return dict->entries[id]->key;
}

/* The entry's pointer, or NULL if there is none. */
static inline void *dict_pointer(const struct dict *dict, const void *key, size_t size)
{
	const struct dict_entry *entry = dict_find(dict, key, size);

	return entry ? entry->pointer : NULL;
}

/* The body may remove the entry at hand. */
#define dict_for_each_pointer(item, dict) \
	for (u32 _id = (dict)->nr; _id-- && ((item) = (dict)->entries[_id]->pointer);)

#endif /* SP_DICT_H */
