/* SPDX-License-Identifier: GPL-2.0 */
/* Single waits that stand out, each with its own chain. Waiting for work is no spike. */
#ifndef SP_SPIKES_H
#define SP_SPIKES_H

#include "analysis/answer.h"

/* For plain why: sets answer->spike, and lets that lead if it is the real news. */
void spikes_find_unusual(struct answer *answer, struct follower *follower);
/* Makes the chains of @answer those of the longest waits that overlap these times. */
void spikes_find_worst(struct answer *answer, struct follower *follower, u64 from_ns, u64 to_ns);

#endif /* SP_SPIKES_H */
