// SPDX-License-Identifier: GPL-2.0
#include "hash.h"

uint64_t sym_hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
	const unsigned char *p = bytes;

	while (size--)
		seed = (seed ^ *p++) * 0x100000001b3ULL + 1;
	return seed;
}

static struct sym_node **bucket_of(const struct sym_hash *hash, uint64_t key)
{
	return &hash->buckets[(key * 0x9e3779b97f4a7c15ULL >> 32) & (hash->size - 1)];
}

static void link_node(void *node, void *hash)
{
	struct sym_node *new = node, **bucket = bucket_of(hash, new->key);

	new->next = *bucket;
	*bucket = new;
}

static void grow(struct sym_hash *hash)
{
	struct sym_hash larger = { .size = hash->size ? hash->size * 2 : 8, .nr = hash->nr };

	larger.buckets = calloc(larger.size, sizeof(struct sym_node *));
	if (!larger.buckets)
		return;
	sym_hash_each(hash, link_node, &larger);
	free(hash->buckets);
	*hash = larger;
}

bool sym_hash_add(struct sym_hash *hash, struct sym_node *node, uint64_t key)
{
	if (hash->nr >= hash->size)
		grow(hash);
	if (!hash->size)
		return false;
	node->key = key;
	link_node(node, hash);
	hash->nr++;
	return true;
}

void sym_hash_remove(struct sym_hash *hash, struct sym_node *node)
{
	struct sym_node **link = bucket_of(hash, node->key);

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
	hash->nr--;
}

static void *find_from(struct sym_node *node, uint64_t key)
{
	while (node && node->key != key)
		node = node->next;
	return node;
}

void *sym_hash_first(const struct sym_hash *hash, uint64_t key)
{
	return hash->size ? find_from(*bucket_of(hash, key), key) : NULL;
}

void *sym_hash_next(const struct sym_node *node)
{
	return find_from(node->next, node->key);
}

void sym_hash_each(struct sym_hash *hash, void (*visit)(void *node, void *arg), void *arg)
{
	struct sym_node *node, *next;
	size_t i;

	for (i = 0; i < hash->size; i++) {
		for (node = hash->buckets[i]; node; node = next) {
			next = node->next;
			visit(node, arg);
		}
	}
}

static void free_node(void *node, void *arg)
{
	(void)arg;
	free(node);
}

void sym_hash_clear(struct sym_hash *hash)
{
	sym_hash_each(hash, free_node, NULL);
	free(hash->buckets);
	memset(hash, 0, sizeof(*hash));
}
