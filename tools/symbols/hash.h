/* SPDX-License-Identifier: GPL-2.0 */
/* A chained hash table of nodes that are the first member of their owners. */
#ifndef SYM_HASH_H
#define SYM_HASH_H

#include "base.h"

struct sym_node {
	struct sym_node *next;
	uint64_t key;		/* need not be unique */
};

struct sym_hash {
	struct sym_node **buckets;
	size_t size;
	size_t nr;
};

uint64_t sym_hash_bytes(uint64_t seed, const void *bytes, size_t size);
bool sym_hash_add(struct sym_hash *hash, struct sym_node *node, uint64_t key);
void sym_hash_remove(struct sym_hash *hash, struct sym_node *node);
void *sym_hash_first(const struct sym_hash *hash, uint64_t key);
void *sym_hash_next(const struct sym_node *node);

/* @visit may remove and free the node that it is given, and no other. */
void sym_hash_each(struct sym_hash *hash, void (*visit)(void *node, void *arg), void *arg);

/* Frees every node too. */
void sym_hash_clear(struct sym_hash *hash);

#endif /* SYM_HASH_H */
