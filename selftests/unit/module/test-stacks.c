// SPDX-License-Identifier: GPL-2.0
#include "stacks/store.h"
#include "lib/table.h"
#include "unit.h"

#define MAX_SAMPLES	16384

struct sample {
	struct sp_trace trace;
	u32 id;
	u64 frames[SP_MAX_DEPTH];
};

static struct sample samples[MAX_SAMPLES];
static struct sp_stacks store;

static void make_store(u32 capacity)
{
	free(store.pool.cells);
	sp_stacks_init(&store, calloc(1, sp_stacks_bytes(capacity)), capacity);
}

static struct sample *make_sample(u32 i, u32 nr)
{
	struct sample *sample = &samples[i];

	sample->trace = (struct sp_trace){ .frames = sample->frames, .nr = nr };
	sample->id = SP_STACK_NONE;
	while (nr--)
		sample->frames[nr] = random_word() | 2;
	return sample;
}

static u32 intern(const struct sample *sample)
{
	return sp_stacks_find(&store, &sample->trace) ?:
	       sp_stacks_add(&store, &sample->trace, sample - samples);
}

static void expect_read(const struct sample *sample, u32 id)
{
	u64 room[sizeof(struct sp_stack) / sizeof(u64) + SP_MAX_DEPTH];
	struct sp_stack *out = (void *)room;

	expect(sp_stack_is_stored(id));
	sp_stacks_read(&store, id, out);
	expect(out->id == id && out->time_ns == (u64)(sample - samples));
	expect(out->nr == sample->trace.nr && out->tgid == sample->trace.tgid);
	expect(out->flags == sample->trace.flags);
	expect(!memcmp(out->frames, sample->frames, out->nr * sizeof(u64)));
}

static void store_all(u32 nr)
{
	for (u32 i = 0; i < nr; i++)
		samples[i].id = intern(&samples[i]);
	for (u32 i = 0; i < nr; i++) {
		expect_read(&samples[i], samples[i].id);
		expect(sp_stacks_find(&store, &samples[i].trace) == samples[i].id);
	}
	expect(store.nr == nr);
}

TEST(stacks_that_average_24_frames_all_fit, 24)
{
	static u32 spread;

	/* Some lengths waste more of their last cell than others. */
	spread = (spread + 1) % 24;
	make_store(MAX_SAMPLES);
	for (u32 i = 0; i < MAX_SAMPLES; i++)
		make_sample(i, i % 2 ? 24 + spread : 24 - spread);
	store_all(MAX_SAMPLES);
}

TEST(stacks_that_differ_in_one_thing_are_kept_apart, 50)
{
	u32 depth = 2 + random_below(SP_MAX_DEPTH - 1), nr = 1 + depth + 4;

	make_store(nr * 11);
	make_sample(0, depth);
	for (u32 i = 1; i < nr; i++)
		memcpy(make_sample(i, depth)->frames, samples->frames, sizeof(samples->frames));
	for (u32 i = 0; i < depth; i++)
		samples[5 + i].frames[i] ^= 1ULL << random_below(64);
	samples[1].trace.nr--;
	samples[2].trace.tgid = 1U << random_below(32);
	samples[3].trace.exec_id = 1U << random_below(16);
	samples[4].trace.flags = 1U << random_below(8);
	store_all(nr);
}

TEST(stacks_with_equal_hashes_are_kept_apart, 50)
{
	u32 depth = 2 + random_below(60), at = random_below(depth - 1), used = 0;

	make_store(300);
	make_sample(0, depth);
	for (u32 i = 1; i < 100; i++) {
		memcpy(make_sample(i, depth)->frames, samples->frames, sizeof(samples->frames));
		samples[i].frames[at] += i;
		samples[i].frames[at + 1] -= i * SP_HASH_FACTOR;
	}
	/* Only so many, or a user who chooses frames could make a probe slow. */
	store_all(32);
	for (u32 i = 32; i < 100; i++)
		expect(sp_stacks_add(&store, &samples[i].trace, 0) == SP_STACK_LOST);
	for (u32 i = 0; i <= store.mask; i++)
		used += !!store.buckets[i];
	expect(used == 1);
}

/* Keep about one stack in @one_in. Some are only marked in the second round. */
static void collect(u32 nr, u32 one_in)
{
	bool late[MAX_SAMPLES] = {};

	sp_stacks_unmark(&store);
	sp_stacks_mark(&store, random_word() | 1 << 30);
	for (struct sample *s = samples; s < samples + nr; s++) {
		if (!one_in || random_below(one_in))
			s->id = SP_STACK_NONE;
		late[s - samples] = random_below(2);
		if (!late[s - samples])
			sp_stacks_mark(&store, s->id);
	}
	sp_stacks_condemn(&store);
	for (struct sample *s = samples; s < samples + nr; s++) {
		expect(sp_stacks_find(&store, &s->trace) == (late[s - samples] ? 0 : s->id));
		sp_stacks_mark(&store, s->id);
	}
	sp_stacks_sweep(&store);
}

TEST(stacks_survive_a_full_store_and_its_collection, 50)
{
	const u32 nr = 300;

	make_store(1 + random_below(nr));
	for (u32 i = 0; i < nr; i++)
		make_sample(i, 1 + random_below(random_below(8) ? 40 : SP_MAX_DEPTH));

	for (u32 round = 0; round < 10; round++) {
		u32 stored = 0;

		for (u32 step = 0; step < nr; step++) {
			struct sample *s = &samples[random_below(nr)];
			u32 used = store.pool.used, id = intern(s);

			expect(!s->id || id == s->id);
			if (id == SP_STACK_LOST)
				expect(store.pool.used == used &&
				       store.pool.capacity - used < 2 + s->trace.nr / 7);
			else
				s->id = id;
		}
		collect(nr, 1 + random_below(4));
		for (struct sample *s = samples; s < samples + nr; s++) {
			expect(sp_stacks_find(&store, &s->trace) == s->id);
			if (s->id)
				expect_read(s, s->id);
			stored += !!s->id;
		}
		expect(store.nr == stored);
	}
	collect(nr, 0);
	expect(!store.nr && !store.pool.used);
}

static bool is_odd(u64 address, const void *unused)
{
	return address & 1;
}

TEST(stacks_forget_kernel_frames_only, 20)
{
	make_store(1100);
	for (u32 i = 0; i < 100; i++)
		make_sample(i, 1 + random_below(SP_MAX_DEPTH))->trace.flags = i % 2 * SP_STACK_USER;
	store_all(100);

	sp_stacks_forget(&store, is_odd, NULL);
	for (struct sample *s = samples; s < samples + 100; s++) {
		for (u32 i = 0; i < s->trace.nr; i++) {
			if (!s->trace.flags && is_odd(s->frames[i], NULL))
				s->frames[i] = SP_FRAME_UNLOADED;
		}
		expect_read(s, s->id);
	}
}

TEST(stacks_forget_also_while_they_are_being_collected, 20)
{
	struct sample *sample = make_sample(0, 1 + random_below(24));
	u32 id;

	make_store(100);
	sample->frames[0] |= 1;
	id = intern(sample);
	sp_stacks_unmark(&store);
	sp_stacks_condemn(&store);
	sp_stacks_forget(&store, is_odd, NULL);
	sp_stacks_mark(&store, id);
	sp_stacks_sweep(&store);

	for (u32 i = 0; i < sample->trace.nr; i++) {
		if (is_odd(sample->frames[i], NULL))
			sample->frames[i] = SP_FRAME_UNLOADED;
	}
	expect_read(sample, id);
	/* It is in the chain of its new hash. */
	sp_stacks_unmark(&store);
	sp_stacks_condemn(&store);
	sp_stacks_sweep(&store);
	expect(!store.nr && !store.pool.used);
}

TEST(stacks_of_a_module_that_keeps_coming_back_all_fit, 5)
{
	struct sample *sample = make_sample(0, 1 + random_below(24));

	make_store(1100);
	sample->frames[0] |= 1;
	for (u32 i = 1; i <= 500; i++) {
		expect_read(sample, intern(sample));
		sp_stacks_forget(&store, is_odd, NULL);
		expect(store.nr == i);
	}

	/* They are still in chains, where they can be found and freed. */
	sp_stacks_unmark(&store);
	sp_stacks_condemn(&store);
	sp_stacks_sweep(&store);
	expect(!store.nr && !store.pool.used);
}

static void intern_all(unsigned int thread)
{
	for (struct sample *s = samples; s < samples + MAX_SAMPLES; s++) {
		u32 id = intern(s), other = __atomic_exchange_n(&s->id, id, __ATOMIC_RELAXED);

		expect(!other || other == id);
		expect_read(s, id);
	}
}

TEST(stacks_get_one_id_when_threads_add_them_at_once, 5)
{
	make_store(MAX_SAMPLES);
	for (u32 i = 0; i < MAX_SAMPLES; i++)
		make_sample(i, 1 + random_below(24));
	in_threads(intern_all);
	expect(store.nr == MAX_SAMPLES);
	collect(MAX_SAMPLES, 0);
	expect(!store.pool.used);
}
