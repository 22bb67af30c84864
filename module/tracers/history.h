/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who had one CPU when, in a fixed amount of memory.
 *
 * The latest turns are kept exactly. Each new turn pushes the oldest into the
 * first of several levels, where one task's turns within an epoch add up to one
 * share. Each new share pushes that level's oldest into the next level, whose
 * epochs are four times as long, unless it is under a 16th of its epoch. So a
 * switch costs a bounded amount, and a task that had much of the CPU is not
 * forgotten, however many switches and other tasks there were.
 */
#ifndef SP_HISTORY_H
#define SP_HISTORY_H

#include "../lib/table.h"
#include "../uapi.h"

#define SP_NR_TURNS		1024
#define SP_NR_LEVELS		8
#define SP_NR_SHARES		128
#define SP_HISTORY_ENTRIES	(SP_NR_TURNS + SP_NR_LEVELS * SP_NR_SHARES)
#define SP_TALLY_BITS		12

/* All zeros for the idle task. Old kernels leave bytes after the end of @comm. */
struct sp_runner {
	u64 comm[SP_COMM_LEN / sizeof(u64)];
	u32 tid;
	u32 tgid;
};

/* It ends where the next begins. */
struct sp_turn {
	struct sp_runner task;
	u64 start_ns;
};

struct sp_share {
	struct sp_runner task;
	u64 first_ns;
	u64 last_ns;
	u64 ran_ns;		/* somewhere between those two */
};

struct sp_level {
	u64 nr_shares;
	u8 open[256];		/* by a hash of task and epoch: where its share may be */
	struct sp_share shares[SP_NR_SHARES];
};

/* Starts as zeros. The caller does the locking. */
struct sp_history {
	u64 nr_turns;
	struct sp_turn turns[SP_NR_TURNS];
	struct sp_level levels[SP_NR_LEVELS];
};

/* Part of a history, at rest, with room to add it up. Starts as zeros. */
struct sp_history_copy {
	struct sp_history history;
	u64 first_turn;
	bool has_levels;

	u32 nr_sums;
	struct sp_runner_sum {
		const struct sp_runner *task;
		u64 ran_ns;
		u32 slot;
	} sums[SP_HISTORY_ENTRIES];
	u16 slots[1 << SP_TALLY_BITS];	/* a hash table: 0, or 1 + an index of @sums */
};

/* The latest turn but @back. */
static inline struct sp_turn *sp_history_turn(struct sp_history *history, u32 back)
{
	return &history->turns[(history->nr_turns - 1 - back) % SP_NR_TURNS];
}

/* End the latest turn. Returns the next, for the caller to name. */
struct sp_turn *sp_history_add(struct sp_history *history, u64 now_ns);

/* Copy all that is known of the time from @since_ns on. */
void sp_history_copy(struct sp_history_copy *copy, const struct sp_history *history,
		     u64 since_ns);

/*
 * Set the idle time and the occupants of @wait, which has room for
 * SP_MAX_OCCUPANTS. No task is given more time than it is sure to have had.
 */
void sp_history_explain(struct sp_history_copy *copy, struct sp_runq_wait *wait);

#endif /* SP_HISTORY_H */
