// SPDX-License-Identifier: GPL-2.0
#include "tracers/history.h"
#include "unit.h"

#define MAX_TURNS	300000
#define HOG		1

static struct sp_history history;
static struct sp_history_copy copy;
static struct { u64 start_ns; u32 tid; } turns[MAX_TURNS + 1];
static u32 nr_turns;
static u64 now;

static union {
	struct sp_runq_wait wait;
	char room[sizeof(struct sp_runq_wait) + SP_MAX_OCCUPANTS * sizeof(struct sp_occupant)];
} result;

static void reset(void)
{
	memset(&history, 0, sizeof(history));
	nr_turns = 0;
	now = 1 + random_below(1ULL << 50);
}

/* Thread 0 is the idle task. */
static void run(u32 tid, u64 ns)
{
	sp_history_add(&history, now)->task = (struct sp_runner){ { tid ? 'x' : 0 }, tid, tid };
	turns[nr_turns].start_ns = now;
	turns[nr_turns++].tid = tid;
	turns[nr_turns].start_ns = now += ns;
}

static u64 truth(u32 tid, u64 start, u64 end)
{
	u64 sum = 0;

	for (u32 i = 0; i < nr_turns; i++) {
		u64 from = max(turns[i].start_ns, start), to = min(turns[i + 1].start_ns, end);

		sum += turns[i].tid == tid && from < to ? to - from : 0;
	}
	return sum;
}

static const struct sp_runq_wait *explain(u64 start, u64 end)
{
	result.wait.end_ns = end;
	result.wait.wait_ns = end - start;
	sp_history_copy(&copy, &history, start);
	sp_history_explain(&copy, &result.wait);
	return &result.wait;
}

TEST(history_is_exact_over_the_latest_turns, 200)
{
	u32 tasks = 1 + random_below(20), first;
	const struct sp_runq_wait *wait;
	u64 start, end, named = 0;

	reset();
	for (u32 i = 1 + random_below(3000); i; i--)
		run(random_below(tasks), 1 + random_below(1 << 22));
	first = nr_turns - min(nr_turns, SP_NR_TURNS);
	start = turns[first].start_ns + random_below(now - turns[first].start_ns);
	end = start + random_below(now - start + 1);

	wait = explain(start, end);
	expect(wait->idle_ns == truth(0, start, end));
	for (u32 i = 0; i < wait->nr; i++) {
		expect(wait->ran[i].ran_ns == truth(wait->ran[i].tid, start, end));
		expect(!i || wait->ran[i].ran_ns <= wait->ran[i - 1].ran_ns);
		named |= BIT(wait->ran[i].tid);
	}
	for (u32 tid = 1; tid < tasks; tid++) {
		if (!(named & BIT(tid)) && truth(tid, start, end))
			expect(wait->nr == SP_MAX_OCCUPANTS &&
			       truth(tid, start, end) <= wait->ran[wait->nr - 1].ran_ns);
	}
}

/* The hog has 60% of the wait, in turns of any length. The others may never come again. */
TEST(history_names_a_hog_and_never_overstates, 60)
{
	u64 turn_ns = 2000 << random_below(12), others = 1 << random_below(20), start, had;
	u32 rounds = 2000 + random_below(MAX_TURNS / 3 - 2000);
	const struct sp_runq_wait *wait;
	bool all_at_once = random_below(2);

	reset();
	for (u32 i = random_below(MAX_TURNS / 3); i; i--)
		run(random_below(4), 1 + random_below(2 * turn_ns));
	start = now;
	if (all_at_once)
		run(HOG, rounds * turn_ns * 3 / 2);
	while (rounds--) {
		if (!all_at_once)
			run(HOG, 1 + random_below(3 * turn_ns));
		run(10 + random_below(others), 1 + random_below(2 * turn_ns));
	}

	wait = explain(start, now);
	had = truth(HOG, start, now);
	expect(wait->nr && wait->ran[0].tid == HOG && wait->ran[0].ran_ns >= had / 4 * 3);
	expect(wait->idle_ns == 0);
	for (u32 i = 0; i < wait->nr; i++)
		expect(wait->ran[i].ran_ns <= truth(wait->ran[i].tid, start, now));
}
