// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "history.h"

/* The first level's epochs are 2^19 ns: half a millisecond. */
#define FIRST_EPOCH_SHIFT	19
#define LEVEL_SHIFT		2
#define LEAST_SHARE_SHIFT	4

/* The share that @task's time from @first_ns on adds to, or NULL. */
static __always_inline struct sp_share *
sp_open_share(struct sp_level *level, unsigned int shift, const struct sp_runner *task,
	      u64 first_ns, u8 **slot)
{
	u64 epoch = first_ns >> shift;
	struct sp_share *share;

	/* With the epoch in the product, two tasks that collide do so only for one. */
	*slot = &level->open[(task->comm[0] + task->tid) * (2 * epoch + 1) * SP_HASH_FACTOR >> 56];
	share = &level->shares[**slot];
	if (share->task.tid == task->tid && share->first_ns >> shift == epoch &&
	    sp_same_words(share->task.comm, task->comm, 2))
		return share;
	return NULL;
}

static noinline void sp_push_share(struct sp_history *history, const struct sp_turn *turn,
				   u64 end_ns, u8 *slot)
{
	struct sp_share share = { turn->task, turn->start_ns, end_ns, end_ns - turn->start_ns };
	struct sp_level *level = history->levels;
	unsigned int shift = FIRST_EPOCH_SHIFT;
	struct sp_share *open;

	do {
		*slot = level->nr_shares++ % SP_NR_SHARES;
		swap(share, level->shares[*slot]);
		if (!(share.ran_ns >> (shift - LEAST_SHARE_SHIFT)) ||
		    ++level == history->levels + SP_NR_LEVELS)
			return;
		shift += LEVEL_SHIFT;
		open = sp_open_share(level, shift, &share.task, share.first_ns, &slot);
	} while (!open);

	open->first_ns = min(open->first_ns, share.first_ns);
	open->last_ns = max(open->last_ns, share.last_ns);
	open->ran_ns += share.ran_ns;
}

__always_inline struct sp_turn *sp_history_add(struct sp_history *history, u64 now_ns)
{
	u64 nr = history->nr_turns++;
	struct sp_turn *oldest = &history->turns[nr % SP_NR_TURNS];
	u64 end_ns = history->turns[(nr + 1) % SP_NR_TURNS].start_ns;
	struct sp_share *open;
	u8 *slot;

	if (likely(nr >= SP_NR_TURNS && end_ns > oldest->start_ns)) {
		open = sp_open_share(history->levels, FIRST_EPOCH_SHIFT, &oldest->task,
				     oldest->start_ns, &slot);
		if (likely(open)) {
			open->last_ns = end_ns;
			open->ran_ns += end_ns - oldest->start_ns;
		} else {
			sp_push_share(history, oldest, end_ns, slot);
		}
	}
	oldest->start_ns = now_ns;
	return oldest;
}

void sp_history_copy(struct sp_history_copy *copy, const struct sp_history *history,
		     u64 since_ns)
{
	u64 high = history->nr_turns, low = high - min_t(u64, high, SP_NR_TURNS), middle;
	u32 at, nr;

	copy->has_levels = low && history->turns[low % SP_NR_TURNS].start_ns > since_ns;
	if (copy->has_levels)
		memcpy(copy->history.levels, history->levels, sizeof(history->levels));

	/* Find the last turn that began by then. */
	while (high - low > 1) {
		middle = low + (high - low) / 2;
		if (history->turns[middle % SP_NR_TURNS].start_ns > since_ns)
			high = middle;
		else
			low = middle;
	}
	copy->first_turn = low;
	copy->history.nr_turns = history->nr_turns;
	for (; low < history->nr_turns; low += nr) {
		at = low % SP_NR_TURNS;
		nr = min_t(u64, history->nr_turns - low, SP_NR_TURNS - at);
		memcpy(&copy->history.turns[at], &history->turns[at], nr * sizeof(struct sp_turn));
	}
}

/* Outside of the reader's PID namespace, tasks have only their names. */
static bool sp_same_runner(const struct sp_runner *a, const struct sp_runner *b)
{
	return a->tid == b->tid &&
	       (a->tid || !strncmp((const char *)a->comm, (const char *)b->comm, SP_COMM_LEN - 1));
}

/* A task keeps the first name that it comes with. */
static void sp_tally(struct sp_history_copy *copy, const struct sp_runner *task, u64 ns)
{
	u32 slot = (task->tid ?: (u8)task->comm[0]) * SP_HASH_FACTOR >> (64 - SP_TALLY_BITS);
	struct sp_runner_sum *sum;

	for (; copy->slots[slot]; slot = (slot + 1) % ARRAY_SIZE(copy->slots)) {
		sum = &copy->sums[copy->slots[slot] - 1];
		if (sp_same_runner(sum->task, task)) {
			sum->ran_ns += ns;
			return;
		}
	}
	copy->sums[copy->nr_sums++] = (struct sp_runner_sum){ task, ns, slot };
	copy->slots[slot] = copy->nr_sums;
}

/* Latest first. Returns how far back that went. */
static u64 sp_tally_turns(struct sp_history_copy *copy, u64 start_ns, u64 end_ns)
{
	u64 nr = copy->history.nr_turns, from_ns;
	const struct sp_turn *turn;

	while (nr > copy->first_turn && end_ns > start_ns) {
		turn = &copy->history.turns[--nr % SP_NR_TURNS];
		from_ns = max(turn->start_ns, start_ns);
		if (from_ns < end_ns) {
			sp_tally(copy, &turn->task, end_ns - from_ns);
			end_ns = from_ns;
		}
	}
	return end_ns;
}

/* Of a share that reaches outside, only the time that cannot lie there counts. */
static void sp_tally_level(struct sp_history_copy *copy, const struct sp_level *level,
			   u64 start_ns, u64 end_ns)
{
	const struct sp_share *share;
	u64 outside_ns;
	u32 back;

	for (back = 1; back <= SP_NR_SHARES; back++) {
		share = &level->shares[(level->nr_shares - back) % SP_NR_SHARES];
		outside_ns = max(start_ns, share->first_ns) - share->first_ns +
			     share->last_ns - min(end_ns, share->last_ns);
		if (share->ran_ns > outside_ns)
			sp_tally(copy, &share->task, share->ran_ns - outside_ns);
	}
}

/* Keep the occupants in order, and the longest of them. */
static void sp_rank(struct sp_runq_wait *wait, const struct sp_runner_sum *sum)
{
	const char *comm = (const char *)sum->task->comm;
	u32 at = min_t(u32, wait->nr, SP_MAX_OCCUPANTS - 1);
	struct sp_occupant *ran = wait->ran;

	if (!sum->task->tid && !*comm) {
		wait->idle_ns += sum->ran_ns;
		return;
	}
	if (wait->nr == SP_MAX_OCCUPANTS && ran[at].ran_ns >= sum->ran_ns)
		return;

	wait->nr = at + 1;
	for (; at && ran[at - 1].ran_ns < sum->ran_ns; at--)
		ran[at] = ran[at - 1];
	ran[at] = (struct sp_occupant){
		.tid = sum->task->tid, .tgid = sum->task->tgid, .ran_ns = sum->ran_ns
	};
	memcpy(ran[at].comm, comm, strnlen(comm, SP_COMM_LEN - 1));
}

void sp_history_explain(struct sp_history_copy *copy, struct sp_runq_wait *wait)
{
	u64 start_ns = wait->end_ns - wait->wait_ns;
	u32 i;

	copy->nr_sums = 0;
	if (sp_tally_turns(copy, start_ns, wait->end_ns) > start_ns && copy->has_levels) {
		for (i = 0; i < SP_NR_LEVELS; i++)
			sp_tally_level(copy, &copy->history.levels[i], start_ns, wait->end_ns);
	}

	wait->nr = 0;
	wait->idle_ns = 0;
	for (i = 0; i < copy->nr_sums; i++) {
		sp_rank(wait, &copy->sums[i]);
		copy->slots[copy->sums[i].slot] = 0;
	}
}
