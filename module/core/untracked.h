/* SPDX-License-Identifier: GPL-2.0 */
/* The off-CPU time of tasks for which there was no record left. */
#ifndef SP_UNTRACKED_H
#define SP_UNTRACKED_H

#include <linux/threads.h>

#include "instance.h"

/* Of inst->untracked: a bit for each pid. */
#define SP_UNTRACKED_BYTES	(BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long))

/* In a probe: @p found no record, and is @waiting from now on, or is not. */
void sp_untracked_out(struct sp_local *local, const struct task_struct *p,
		      bool waiting);

/* In a probe: @p, which has no record, gets the CPU. */
void sp_untracked_in(struct sp_local *local, const struct task_struct *p);

/* All such time up to @end_ns. The filters on length do not apply. */
sp_total_t sp_untracked_ns(struct sp_instance *inst, u64 end_ns);

#endif /* SP_UNTRACKED_H */
