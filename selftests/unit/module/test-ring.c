// SPDX-License-Identifier: GPL-2.0
#include "lib/ring.h"
#include "unit.h"

#define STEPS	3000

/* Record i has words[i] words of the value i. Those before @first are gone. */
struct model {
	struct sp_ring ring;
	u32 words[STEPS];
	u32 first;
	u32 next;
	u64 dropped;
};

static u32 size_of(u32 words)
{
	return sizeof(struct sp_rec) + words * sizeof(u64);
}

static u32 bytes_in(const struct model *m)
{
	u32 bytes = 0;

	for (u32 i = m->first; i < m->next; i++)
		bytes += size_of(m->words[i]);
	return bytes;
}

static u32 number_of(const struct model *m, const struct sp_rec *rec)
{
	const u64 *payload = (const void *)(rec + 1);

	expect(rec->type == SP_REC_RUN && *payload < m->next);
	expect(rec->size == size_of(m->words[*payload]));
	for (u32 i = 0; i < m->words[*payload]; i++)
		expect(payload[i] == *payload);
	return *payload;
}

static void write_one(struct model *m)
{
	struct sp_ring *ring = &m->ring;
	u32 words = 1 + random_below(ring->max_record / sizeof(u64) - 1);
	/* Padding wastes less than one record, at one place. */
	bool roomy = bytes_in(m) + size_of(words) + 2 * ring->max_record <= ring->size;
	u64 *payload = sp_ring_reserve(ring, words * sizeof(u64));
	u64 dropped = ring->dropped - m->dropped;

	m->dropped = ring->dropped;
	expect(!dropped || !roomy);
	if (ring->overwrite) {
		expect(payload);
		m->first += dropped;
	} else {
		expect(dropped == !payload);
		expect(payload || m->first < m->next || sp_ring_used(ring));
	}
	if (!payload)
		return;

	for (u32 i = 0; i < words; i++)
		payload[i] = m->next;
	/* A writer may use less than it reserved, or give up. */
	words = random_below(4) ? words : random_below(words);
	if (words) {
		sp_ring_commit(ring, SP_REC_RUN, words * sizeof(u64));
		m->words[m->next++] = words;
	}
}

/* Writers go on between any two steps of the reader. */
static void run(bool overwrite)
{
	u32 max_record = size_of(1 + random_below(30)), unread = 0;
	u32 size = sp_ring_min_size(max_record) + 8 * random_below(1 << random_below(9));
	struct model m = {};
	struct sp_rec *rec;
	u64 pos = 0;

	sp_ring_init(&m.ring, malloc(size), size, max_record, overwrite);
	for (u32 step = 0; step < STEPS; step++) {
		u32 choice = random_below(10);

		if (choice < (step / 300 % 2 ? 2 : 8)) {
			write_one(&m);
		} else if (choice < 9) {
			unread = max(unread, m.first);
			rec = sp_ring_next(&m.ring, &pos);
			expect(!rec == (unread == m.next));
			expect(!rec || number_of(&m, rec) == unread++);
		} else {
			m.ring.read = pos;
			sp_ring_consume(&m.ring);
			m.first = max(m.first, unread);
		}
		expect(bytes_in(&m) <= sp_ring_used(&m.ring) && sp_ring_used(&m.ring) <= size);
	}

	for (pos = 0; (rec = sp_ring_next(&m.ring, &pos));)
		expect(number_of(&m, rec) == m.first++);
	expect(m.first == m.next);
	free(m.ring.data);
}

TEST(ring_keeps_the_oldest_and_counts_what_it_refuses, 200)
{
	run(false);
}

TEST(ring_keeps_the_latest_and_counts_what_it_overwrites, 200)
{
	run(true);
}
