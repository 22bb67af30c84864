/* SPDX-License-Identifier: GPL-2.0 */
/* Adds chunks up to one profile, in memory that depends only on the distinct rows. */
#ifndef SP_SUM_H
#define SP_SUM_H

#include "model/carry.h"

struct sum {
	struct profile total;
	u64 nr_chunks;
	u64 max_waits;		/* single ones to keep, or 0 for all */

	/* Private. What is ongoing in @last counts only if no chunk follows. */
	struct profile last;
	struct carry carry;
	u64 shift_ns;		/* from the clock of the latest trace to that of @total */
	u64 offset_ns;		/* from that to the real time, at the last row of TABLE_CLOCKS */
	u64 shortest_ns[SP_NR_WAIT_CLASSES];
	size_t thin_at;		/* so many single waits */
};

void sum_init(struct sum *sum);
/* Chunks come in order. Takes the contents of @chunk, and leaves it empty. */
void sum_add(struct sum *sum, struct profile *chunk);
/* Completes @sum->total, which is then all that is left to free. */
void sum_finish(struct sum *sum);

#endif /* SP_SUM_H */
