/* SPDX-License-Identifier: GPL-2.0 */
/* The longest uninterruptible waits of a snapshot, by whether they are a hang. */
#ifndef SP_STUCK_H
#define SP_STUCK_H

#include "../core/snapshot.h"

/* Take note of the wait that @task is in now. */
void sp_stuck_note(struct sp_snapshot *snap, const struct sp_task *task,
		   const struct sp_wait *wait);

/* Add the counters, after every task has been noted. */
void sp_stuck_collect(struct sp_snapshot *snap);

#endif /* SP_STUCK_H */
