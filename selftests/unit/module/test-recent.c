// SPDX-License-Identifier: GPL-2.0
#include "tracers/recent.h"
#include "unit.h"

#define STEPS	2000
#define ROOM	5

static struct sp_wait_event memory[SP_NR_RECENT_RINGS * ROOM], all[STEPS];

static u32 add(struct sp_recent *recent, const struct sp_wait_event *wait)
{
	u64 ns = wait->end_ns - wait->start_ns;
	struct sp_recent_ring *ring = ns < SP_SHORT_NS ? sp_recent_short_ring(recent, ns) :
						       sp_recent_long_ring(recent, ns, wait->class);

	*sp_recent_add(ring) = *wait;
	return ring - recent->rings;
}

static bool is_kept(const struct sp_recent *recent, u32 index, const struct sp_wait_event *wait)
{
	const struct sp_wait_event *kept;

	for (u64 nr = recent->rings[index].nr; nr && (kept = sp_recent_at(recent, index, --nr));) {
		if (kept->end_ns == wait->end_ns)
			return true;
	}
	return false;
}

TEST(wait_is_only_pushed_out_by_its_like, 20)
{
	u32 rings[STEPS], later[SP_NR_RECENT_RINGS] = {};
	struct sp_recent recent;

	sp_recent_init(&recent, memory, sizeof(memory));
	for (u32 i = 0; i < STEPS; i++) {
		u64 ns = random_below(1ULL << (10 + random_below(28))), limit_ns;

		all[i] = (struct sp_wait_event){ .end_ns = (1ULL << 40) + i,
						 .class = random_below(SP_NR_WAIT_CLASSES) };
		all[i].start_ns = all[i].end_ns - ns;
		rings[i] = add(&recent, &all[i]);
		limit_ns = sp_recent_limit_ns(rings[i]);
		expect(ns < limit_ns);
		expect(!rings[i] ||
		       ns >= (limit_ns == U64_MAX ? 10 * NSEC_PER_SEC : limit_ns / 10));
		expect(sp_recent_class(rings[i]) ==
		       (ns < SP_SHORT_NS ? SP_ANY_WAIT_CLASS : all[i].class));
	}
	for (u32 i = STEPS; i--;) {
		bool kept = is_kept(&recent, rings[i], &all[i]);

		expect(kept == (later[rings[i]]++ < ROOM));
		expect(kept == (all[i].end_ns >= sp_recent_reach_ns(&recent, rings[i])));
	}
}
