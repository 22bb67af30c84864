/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The waits of two profiles, matched by the names of tasks and of functions. Ids,
 * offsets, files and what a compiler adds to a name play no part, so that two
 * hosts or two builds compare.
 */
#ifndef SP_COMPARE_H
#define SP_COMPARE_H

#include "model/profile.h"

/* The frames of the program that tell one place of waiting from another. */
#define COMPARED_CALLERS	3

enum compared { BEFORE, AFTER, NR_COMPARED };

/* Blocked time, or with SP_STATE_PREEMPTED and no stacks, all waits for a CPU. */
struct change {
	u32 comm;
	u32 state;
	u32 kstack;
	u32 ustack;
	u64 count[NR_COMPARED];
	total_t ns[NR_COMPARED];	/* per second of each one's window */
};

struct comparison {
	bool user_stacks;
	struct profile profile;		/* the names, and the window and counters of AFTER */
	struct table by_stack;		/* struct change */
	struct table by_place;		/* the same with the gist of each stack; largest first */
};

/* Each profile has the rows of the offcpu or of the offwake tracer. */
void comparison_init(struct comparison *comparison, const struct profile *before,
		     const struct profile *after, bool user_stacks);
void comparison_free(struct comparison *comparison);

static inline total_t change_size(const struct change *change)
{
	return excess_total(change->ns[AFTER], change->ns[BEFORE]) +
	       excess_total(change->ns[BEFORE], change->ns[AFTER]);
}

#endif /* SP_COMPARE_H */
