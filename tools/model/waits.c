// SPDX-License-Identifier: GPL-2.0
#include "model/waits.h"

/* A new gap is compared with so many of the latest. */
#define RECENT_GAPS	16
#define NR_OCTAVES	64
/* So many stalls are explained, and as many sleeps, by so many waits in all. */
#define MAX_STALLS	16
#define MAX_EXPLAINED	128
/* A shorter wait, or one of a smaller part of a stall, explains too little. */
#define MIN_EXPLAINING_NS	(10 * NSEC_PER_MSEC)
#define MIN_EXPLAINING_PART	16

struct thinner {
	const struct table *waits;
	const u64 *shortest_ns;
	const struct wait_row *explained[MAX_EXPLAINED];
	size_t nr;
	bool *spared;		/* as @waits */
};

void waits_add_gap(struct profile *profile, const struct gap_row *gap)
{
	struct table *gaps = &profile->tables[TABLE_GAPS];

	for (size_t i = excess(gaps->nr, RECENT_GAPS); i < gaps->nr; i++) {
		struct gap_row *old = table_row(gaps, i);

		if (old->class == gap->class && old->shortest_ns == gap->shortest_ns &&
		    old->start_ns <= gap->end_ns && gap->start_ns <= old->end_ns) {
			old->start_ns = min_u64(old->start_ns, gap->start_ns);
			old->end_ns = max_u64(old->end_ns, gap->end_ns);
			return;
		}
	}
	table_add(gaps, gap);
}

static bool is_too_short(const struct thinner *t, const struct wait_row *wait)
{
	return !wait->event.ongoing && wait->class < SP_NR_WAIT_CLASSES &&
	       wait->event.length_ns < t->shortest_ns[wait->class];
}

static void raise_shortest(const struct table *waits, size_t room, u64 *shortest_ns)
{
	size_t counts[SP_NR_WAIT_CLASSES][NR_OCTAVES] = {}, sums[SP_NR_WAIT_CLASSES] = {}, all = 0;
	const struct thinner t = { waits, shortest_ns };
	u32 octaves[SP_NR_WAIT_CLASSES] = {};
	const struct wait_row *wait;

	table_for_each(wait, waits) {
		if (wait->event.ongoing || wait->class >= SP_NR_WAIT_CLASSES ||
		    is_too_short(&t, wait))
			continue;
		/* Octave 0 is under a microsecond, so that each begins at a round number. */
		counts[wait->class][63 - __builtin_clzll(wait->event.length_ns / 1000 * 2 + 1)]++;
		sums[wait->class]++;
		all++;
	}
	while (all > room) {
		u32 most = 0;

		for (u32 class = 1; class < SP_NR_WAIT_CLASSES; class++)
			most = sums[class] >= sums[most] ? class : most;
		all -= counts[most][octaves[most]];
		sums[most] -= counts[most][octaves[most]];
		shortest_ns[most] = max_u64(shortest_ns[most], NSEC_PER_USEC << octaves[most]++);
	}
}

/* Adds the longest waits of @class that a task has ended to those that are to be explained. */
static void add_longest(struct thinner *t, enum sp_wait_class class)
{
	const struct wait_row *wait, **longest = t->explained + t->nr;
	size_t nr = 0, at;

	table_for_each(wait, t->waits) {
		if (wait->class != class || !wait->waker.tid ||
		    wait->event.length_ns < MIN_EXPLAINING_NS || is_too_short(t, wait))
			continue;
		at = nr < MAX_STALLS ? nr++ : MAX_STALLS;
		for (; at && longest[at - 1]->event.length_ns < wait->event.length_ns; at--)
			longest[at] = longest[at - 1];
		longest[at] = wait;
	}
	t->nr += nr;
}

/* Whether @wait went on for about as long as @stall, whose task then ended it. */
static bool is_behind(const struct wait_row *wait, const struct wait_row *stall)
{
	return wait->waker.tid == stall->event.task.tid && stall->event.task.tid &&
	       wait->event.length_ns / 2 < stall->event.length_ns &&
	       stall->event.length_ns / 2 < wait->event.length_ns;
}

/* Spares the waits of @stall's waker, and those of the tasks that it has held up in turn. */
static void spare_chain(struct thinner *t, const struct wait_row *stall)
{
	u64 least_ns = max_u64(stall->event.length_ns / MIN_EXPLAINING_PART, MIN_EXPLAINING_NS);

	for (size_t i = 0; i < t->waits->nr && stall->waker.tid; i++) {
		const struct wait_row *wait = table_row(t->waits, i);
		u64 from_ns = max_u64(wait->event.start_ns, stall->event.start_ns);

		if ((wait->event.task.tid != stall->waker.tid && !is_behind(wait, stall)) ||
		    t->spared[i] ||
		    excess(min_u64(event_end_ns(&wait->event), event_end_ns(&stall->event)),
			   from_ns) < least_ns)
			continue;
		t->spared[i] = true;
		if (t->nr < MAX_EXPLAINED)
			t->explained[t->nr++] = wait;
	}
}

static bool stays(const void *row, void *context)
{
	const struct thinner *t = context;

	return !is_too_short(t, row) ||
	       t->spared[(const struct wait_row *)row - (const struct wait_row *)t->waits->rows];
}

void waits_thin(struct profile *profile, size_t room, u64 *shortest_ns)
{
	struct table *waits = &profile->tables[TABLE_WAITS];
	struct thinner t = { waits, shortest_ns, .spared = xzalloc(waits->nr) };

	raise_shortest(waits, room, shortest_ns);
	add_longest(&t, SP_WAIT_STALL);
	add_longest(&t, SP_WAIT_SLEEP);
	for (size_t i = 0; i < t.nr; i++)
		spare_chain(&t, t.explained[i]);
	table_filter(waits, stays, &t);
	free(t.spared);
}

void waits_note_shortest(struct profile *profile, const u64 *shortest_ns)
{
	for (u32 class = 0; class < SP_NR_WAIT_CLASSES; class++) {
		if (shortest_ns[class])
			waits_add_gap(profile,
				      &(struct gap_row){ profile->start_ns, profile->end_ns,
							 shortest_ns[class], class });
	}
}

u64 waits_complete_from_ns(const struct profile *profile, u32 class, u64 from_ns, u64 to_ns)
{
	const struct gap_row *gap;
	u64 ns = 0;

	table_for_each(gap, &profile->tables[TABLE_GAPS]) {
		if ((gap->class == class || gap->class == SP_ANY_WAIT_CLASS) &&
		    gap->start_ns < to_ns && gap->end_ns > from_ns)
			ns = max_u64(ns, gap->shortest_ns);
	}
	return ns;
}
