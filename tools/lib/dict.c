// SPDX-License-Identifier: GPL-2.0
#include "lib/dict.h"

static u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* Other users choose some of the keys, so the seed varies with the address space. */
static u64 hash_bytes(const char *key, size_t size)
{
	u64 hash = mix((uintptr_t)stderr, size), word;

	for (; size >= sizeof(word); key += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | (unsigned char)*key++;
	return mix(mix(hash, word), 0);
}

/* The slot that has this key, or the free one that would. */
static u32 *find_slot(const struct dict *dict, const void *key, size_t size, u64 hash)
{
	for (size_t i = hash;; i++) {
		u32 *slot = &dict->slots[i & (dict->nr_slots - 1)];
		const struct dict_entry *entry;

		if (!*slot)
			return slot;
		entry = dict->entries[*slot - 1];
		if (entry->hash == hash && entry->size == size &&
		    (!size || memcmp(entry->key, key, size) == 0))
			return slot;
	}
}

static void expand(struct dict *dict)
{
	dict->nr_slots = dict->nr_slots ? dict->nr_slots * 2 : 64;
	dict->entries = xreallocarray(dict->entries, dict->nr_slots / 2, sizeof(void *));
	free(dict->slots);
	dict->slots = xzalloc(dict->nr_slots * sizeof(*dict->slots));
	for (u32 id = 0; id < dict->nr; id++) {
		const struct dict_entry *entry = dict->entries[id];

		*find_slot(dict, entry->key, entry->size, entry->hash) = id + 1;
	}
}

struct dict_entry *dict_find(const struct dict *dict, const void *key, size_t size)
{
	u32 slot = dict->nr ? *find_slot(dict, key, size, hash_bytes(key, size)) : 0;

	return slot ? dict->entries[slot - 1] : NULL;
}

struct dict_entry *dict_add(struct dict *dict, const void *key, size_t size)
{
	u64 hash = hash_bytes(key, size);
	struct dict_entry *entry;
	u32 *slot;

	if (dict->nr >= dict->nr_slots / 2)
		expand(dict);
	slot = find_slot(dict, key, size, hash);
	if (*slot)
		return dict->entries[*slot - 1];

	entry = xzalloc(sizeof(*entry) + size + 1);
	entry->id = dict->nr;
	entry->size = (u32)size;
	entry->hash = hash;
	if (size)
		memcpy(entry->key, key, size);
	dict->entries[dict->nr++] = entry;
	*slot = dict->nr;
	return entry;
}

void dict_remove(struct dict *dict, struct dict_entry *entry)
{
	struct dict_entry *last = dict->entries[dict->nr - 1];
	size_t mask = dict->nr_slots - 1;
	size_t hole = find_slot(dict, entry->key, entry->size, entry->hash) - dict->slots;

	/* An entry that had to go past this slot moves back, or it would not be found. */
	for (size_t i = (hole + 1) & mask; dict->slots[i]; i = (i + 1) & mask) {
		if (((i - dict->entries[dict->slots[i] - 1]->hash) & mask) >= ((i - hole) & mask)) {
			dict->slots[hole] = dict->slots[i];
			hole = i;
		}
	}
	dict->slots[hole] = 0;
	if (last != entry) {
		*find_slot(dict, last->key, last->size, last->hash) = entry->id + 1;
		last->id = entry->id;
		dict->entries[last->id] = last;
	}
	dict->nr--;
	free(entry);
}

void dict_clear(struct dict *dict)
{
	for (u32 id = 0; id < dict->nr; id++)
		free(dict->entries[id]);
	free(dict->entries);
	free(dict->slots);
	memset(dict, 0, sizeof(*dict));
}
