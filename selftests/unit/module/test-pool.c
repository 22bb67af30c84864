// SPDX-License-Identifier: GPL-2.0
#include "lib/pool.h"
#include "unit.h"

static struct sp_pool pool;

static void make_pool(u32 capacity, u32 cell_size)
{
	free(pool.cells);
	sp_pool_init(&pool, calloc(1, sp_pool_bytes(capacity, cell_size)), capacity, cell_size);
}

static void fill(u32 index, u8 byte)
{
	memset(sp_pool_cell(&pool, index), byte, pool.cell_size);
}

static bool is_filled(u32 index, u32 from, u8 byte)
{
	const u8 *cell = sp_pool_cell(&pool, index);

	while (from < pool.cell_size && cell[from] == byte)
		from++;
	return from == pool.cell_size;
}

TEST(pool_gives_each_cell_once_and_all_of_them, 200)
{
	u32 capacity = 1 + random_below(100), held[100], nr = 0, index;
	bool taken[101] = {};

	make_pool(capacity, 8 + 8 * random_below(8));
	for (u32 step = 0; step < 2000; step++) {
		/* Phases that fill it alternate with phases that empty it. */
		if (random_below(4) < (step / 250 % 2 ? 1 : 3)) {
			index = sp_pool_alloc(&pool);
			expect(!index == (nr == capacity));
			if (!index)
				continue;
			expect(index <= capacity && !taken[index]);
			taken[index] = true;
			held[nr++] = index;
			fill(index, index);
		} else if (nr) {
			u32 *place = &held[random_below(nr)];

			index = *place;
			*place = held[--nr];
			taken[index] = false;
			expect(is_filled(index, 0, index));
			sp_pool_free(&pool, index);
			expect(is_filled(index, sizeof(u32), index));
		}
		expect(pool.used == nr);
		expect(sp_pool_above(&pool, 12) == (nr > 0.75 * capacity));
	}
}

TEST(pool_hands_out_batches_and_loses_no_cell, 100)
{
	u32 capacity = 1 + random_below(100), spares[3] = {}, nr = 0, index;
	bool taken[101] = {};

	make_pool(capacity, 8);
	pool.batch = 1 + random_below(8);
	for (u32 step = 0; step < 3000; step++) {
		u32 *own = &spares[random_below(3)], used = pool.used;
		bool had_spare = *own;

		index = sp_pool_alloc_spare(&pool, own);
		expect(pool.used == (had_spare ? used : min(used + pool.batch, capacity)));
		if (!index)
			continue;
		expect(index <= capacity && !taken[index]);
		fill(index, 0xff);
		taken[index] = random_below(4);
		nr += taken[index];
		if (!taken[index])
			sp_pool_free(&pool, index);
	}
	expect(nr == capacity);
}

static void take_and_return(unsigned int thread)
{
	u32 held[8] = {};

	for (u32 step = 0; step < 50000 + ARRAY_SIZE(held); step++) {
		u32 *index = &held[step % ARRAY_SIZE(held)];

		if (*index) {
			expect(is_filled(*index, 0, thread));
			sp_pool_free(&pool, *index);
		}
		*index = step < 50000 ? sp_pool_alloc(&pool) : 0;
		if (*index)
			fill(*index, thread);
	}
}

TEST(pool_is_shared_by_threads, 2)
{
	make_pool(20, 16);
	in_threads(take_and_return);
	for (u32 i = 0; i < 20; i++)
		expect(sp_pool_alloc(&pool));
	expect(!sp_pool_alloc(&pool));
}
