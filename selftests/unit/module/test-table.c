// SPDX-License-Identifier: GPL-2.0
#include "lib/table.h"
#include "unit.h"

#define KEY_WORDS	3
#define NR_KEYS		512
#define NR_TREES	3

struct row {
	u64 key[KEY_WORDS];
	u64 sum;
};

static struct sp_table table;

static void merge(void *into, const void *from)
{
	((struct row *)into)->sum += ((const struct row *)from)->sum;
}

static void make_table(u32 capacity)
{
	u32 size = sp_node_size(sizeof(struct row));

	free(table.pool.cells);
	table = (struct sp_table){ .key_words = KEY_WORDS, .merge = merge };
	sp_pool_init(&table.pool, calloc(1, sp_pool_bytes(capacity, size)), capacity, size);
}

static struct row *row_of(u32 *link, const u64 *key)
{
	struct sp_node *node = sp_tree_search(&table, &link, key, KEY_WORDS);
	u32 spares = 0;

	node = node ?: sp_tree_grow(&table, link, key, &spares);
	return node ? (void *)node->row : NULL;
}

/* Many keys differ in one word alone, or only in its highest bits. */
static struct row *find(u32 *root, u64 number)
{
	u64 key[KEY_WORDS] = { number & 7, (number >> 3 & 7) << 61, number >> 6 };

	return row_of(root, key);
}

static u64 number_of(const struct row *row)
{
	return row->key[0] | row->key[1] >> 58 | row->key[2] << 6;
}

/* The tree has a row for each sum that is not 0, and no other. */
static u32 compare(u32 root, const u64 *sums)
{
	u64 found[NR_KEYS] = {};
	struct sp_walk walk;
	u32 index, nr = 0;

	for (sp_walk_start(&walk, root); (index = sp_walk_next(&table, &walk)); nr++) {
		const struct row *row = sp_table_row(&table, index);

		expect(row->sum && !found[number_of(row)]);
		found[number_of(row)] = row->sum;
	}
	expect(!memcmp(found, sums, sizeof(found)));
	return nr;
}

TEST(table_keeps_sums_through_merges_and_when_full, 100)
{
	u32 capacity = 1 + random_below(NR_TREES * NR_KEYS), roots[NR_TREES] = {}, index, nr = 0;
	u64 sums[NR_TREES][NR_KEYS] = {};
	struct sp_walk walk;

	make_table(capacity);
	for (u32 step = 0; step < 5000; step++) {
		u32 tree = random_below(NR_TREES), other = (tree + 1) % NR_TREES;
		u64 number = random_below(NR_KEYS), amount = 1 + random_below(1000);
		bool fits = sums[tree][number] || table.pool.used < capacity;
		struct row *row = find(&roots[tree], number);

		expect(!!row == fits);
		if (row) {
			expect(number_of(row) == number && row->sum == sums[tree][number]);
			row->sum += amount;
			sums[tree][number] += amount;
		}
		if (random_below(500))
			continue;

		sp_walk_start(&walk, roots[tree]);
		roots[tree] = 0;
		while ((index = sp_walk_next(&table, &walk)))
			expect(sp_tree_absorb(&table, &roots[other], index));
		for (number = 0; number < NR_KEYS; number++) {
			sums[other][number] += sums[tree][number];
			sums[tree][number] = 0;
		}
	}
	for (u32 tree = 0; tree < NR_TREES; tree++)
		nr += compare(roots[tree], sums[tree]);
	expect(nr == table.pool.used);
}

TEST(table_bounds_its_search_when_hashes_collide, 20)
{
	u32 root = 0, other = 0, nr = 0;
	u64 last = random_word();
	struct sp_walk walk;
	struct row *row;

	make_table(2 * SP_TREE_DEPTH);
	for (u64 i = 0; i <= SP_TREE_DEPTH; i++) {
		u64 key[KEY_WORDS] = { i, random_word() };

		key[2] = last - rol64(sp_hash_words(key, 2), 32);
		row = row_of(&root, key);
		expect(!!row == (i < SP_TREE_DEPTH));
		if (row) {
			expect(!row->sum++);
			continue;
		}
		expect(row_of(&other, key));
		expect(!sp_tree_absorb(&table, &root, other));
	}
	for (sp_walk_start(&walk, root); sp_walk_next(&table, &walk);)
		nr++;
	expect(nr == SP_TREE_DEPTH && table.pool.used == nr + 1);
}

static u32 depth_of(u32 index)
{
	const struct sp_node *node = sp_table_node(&table, index);

	return index ? 1 + max(depth_of(node->child[0]), depth_of(node->child[1])) : 0;
}

TEST(table_stays_shallow_with_regular_keys, 2)
{
	u64 first = random_below(1 << 20);
	u32 root = 0;

	make_table(1 << 16);
	for (u64 i = 0; i < 1 << 16; i++)
		expect(find(&root, first + i));
	expect(depth_of(root) <= 16 + 8);
}

static u32 shared_root, written;

/* A walk finds all that was there when it began, and nothing half made. */
static void write_or_walk(unsigned int thread)
{
	struct sp_walk walk;
	u32 before, index;

	for (u32 i = 1; !thread && i <= table.pool.capacity; i++) {
		expect(find(&shared_root, i));
		__atomic_store_n(&written, i, __ATOMIC_RELEASE);
	}
	do {
		u32 old = 0;

		before = __atomic_load_n(&written, __ATOMIC_ACQUIRE);
		sp_walk_start(&walk, __atomic_load_n(&shared_root, __ATOMIC_ACQUIRE));
		while ((index = sp_walk_next(&table, &walk))) {
			expect(number_of(sp_table_row(&table, index)) == index);
			old += index <= before;
		}
		expect(old == before);
	} while (before < table.pool.capacity);
}

TEST(table_is_walked_while_it_grows, 3)
{
	make_table(30000);
	shared_root = 0;
	written = 0;
	in_threads(write_or_walk);
}
