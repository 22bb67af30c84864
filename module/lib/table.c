// SPDX-License-Identifier: GPL-2.0
#include "table.h"

struct sp_node *sp_tree_grow(struct sp_table *table, u32 *link, const void *key, u32 *spares)
{
	struct sp_node *node;
	u32 index;

	index = link ? sp_pool_alloc_spare(&table->pool, spares) : 0;
	if (!index)
		return NULL;

	node = sp_table_node(table, index);
	memset(node, 0, table->pool.cell_size);
	memcpy(node->row, key, table->key_words * sizeof(u64));
	/* Pairs with the acquire of whoever walks or takes the tree. */
	smp_store_release(link, index);
	return node;
}

bool sp_tree_absorb(struct sp_table *table, u32 *root, u32 index)
{
	struct sp_node *node = sp_table_node(table, index), *like;

	like = sp_tree_search(table, &root, node->row, table->key_words);
	if (like) {
		table->merge(like->row, node->row);
		sp_pool_free(&table->pool, index);
		return true;
	}
	if (!root)
		return false;

	node->child[0] = 0;
	node->child[1] = 0;
	*root = index;
	return true;
}

void sp_tree_push(struct sp_table *table, u32 *root, u32 index)
{
	struct sp_node *node = sp_table_node(table, index);

	node->child[0] = *root;
	node->child[1] = 0;
	*root = index;
}

u32 sp_walk_next(const struct sp_table *table, struct sp_walk *walk)
{
	struct sp_node *node;
	u32 index, child, i;

	if (!walk->nr)
		return 0;

	index = walk->todo[--walk->nr];
	node = sp_table_node(table, index);
	for (i = 0; i < 2; i++) {
		/* Pairs with sp_tree_grow(). */
		child = smp_load_acquire(&node->child[i]);
		if (child)
			walk->todo[walk->nr++] = child;
	}
	return index;
}
