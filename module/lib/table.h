/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rows of sums, found by their key.
 *
 * A table is a pool of rows and any number of trees over it, each named by the
 * index of its root. They are digital search trees: every node is a row, and
 * the bits of the key's hash choose the way down. So a tree needs no buckets
 * and no balancing, and one exchange of the root takes all its rows away.
 *
 * A tree has one writer at a time, which only adds. Others may walk it
 * meanwhile. Rows leave only a tree that nobody else can reach.
 */
#ifndef SP_TABLE_H
#define SP_TABLE_H

#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "pool.h"

#define SP_TREE_DEPTH	64
#define SP_MAX_KEY_WORDS 8
#define SP_LINE_BYTES	64
#define SP_HASH_FACTOR	0x61c8864680b583ebULL

struct sp_node {
	u32 child[2];
	long latest;		/* in a root: how far from it the writer's last row is */
	u64 row[];		/* the key, then the sums */
};

struct sp_table {
	struct sp_pool pool;
	u32 key_words;		/* up to SP_MAX_KEY_WORDS */
	void (*merge)(void *into, const void *from);
};

/* The rows of a tree that are still to be visited. */
struct sp_walk {
	u32 nr;
	u32 todo[SP_TREE_DEPTH + 1];
};

/* Neighbours are often rows of tasks on other CPUs, so no two share a cache line. */
static inline u32 sp_node_size(u32 row_size)
{
	return round_up(sizeof(struct sp_node) + row_size, SP_LINE_BYTES);
}

static inline struct sp_node *sp_table_node(const struct sp_table *table,
					    u32 index)
{
	return sp_pool_cell(&table->pool, index);
}

static inline void *sp_table_row(const struct sp_table *table, u32 index)
{
	return sp_table_node(table, index)->row;
}

/* Both unroll for the keys of probes, whose lengths are constants. */
static __always_inline u64 sp_hash_words(const u64 *words, u32 nr)
{
	u64 hash = 0;

#define MIX(i)	(hash = nr > (i) ? (rol64(hash, 32) + words[i]) * SP_HASH_FACTOR : hash)
	MIX(0), MIX(1), MIX(2), MIX(3), MIX(4), MIX(5), MIX(6), MIX(7);
#undef MIX
	return hash;
}

static __always_inline bool sp_same_words(const u64 *a, const u64 *b, u32 nr)
{
	/* Stack ids first: they tell a task's rows apart. */
#define SAME(i)	(nr <= (i) || a[i] == b[i])
	return SAME(2) && SAME(6) && SAME(4) && SAME(0) && SAME(1) && SAME(3) &&
	       SAME(5) && SAME(7);
#undef SAME
}

/*
 * Look for @key. Returns its node, or else NULL with *@link set to where it
 * belongs, which is NULL too if that is too deep.
 */
static __always_inline struct sp_node *
sp_tree_search(const struct sp_table *table, u32 **link, const u64 *key,
	       u32 key_words)
{
	struct sp_node *node;
	u32 depth, index;
	u64 hash = 0;

	for (depth = 0; depth < SP_TREE_DEPTH; depth++) {
		index = READ_ONCE(**link);
		if (!index)
			return NULL;
		node = sp_table_node(table, index);
		if (sp_same_words(node->row, key, key_words))
			return sp_not_null(node);
		if (!depth)
			hash = sp_hash_words(key, key_words);
		*link = &node->child[hash >> 63];
		hash <<= 1;
	}
	*link = NULL;
	return NULL;
}

/* Add a row with sums of zero where a search ended, from @spares. NULL if there is no room. */
struct sp_node *sp_tree_grow(struct sp_table *table, u32 *link, const void *key, u32 *spares);

/*
 * Put the row @index, which is in no tree, into @root, or add it to its like
 * there and free it. Returns false, with nothing done, if there is no place.
 */
bool sp_tree_absorb(struct sp_table *table, u32 *root, u32 index);

/* Put the row @index on top of @root, which can then be walked but no longer searched. */
void sp_tree_push(struct sp_table *table, u32 *root, u32 index);

static inline void sp_walk_start(struct sp_walk *walk, u32 root)
{
	walk->todo[0] = root;
	walk->nr = !!root;
}

/* The next row's index, or 0. The caller may move or free that row. */
u32 sp_walk_next(const struct sp_table *table, struct sp_walk *walk);

#endif /* SP_TABLE_H */
