/* SPDX-License-Identifier: GPL-2.0 */
/* What the timeline takes from the offwake tracer. */
#ifndef SP_OFFWAKE_H
#define SP_OFFWAKE_H

#include "../core/sched.h"

/* In a probe, after offwake's: the row of the wait that it has just counted, or NULL. */
const struct sp_offwake_row *sp_offwake_latest_row(const struct sp_local *local);

/* Who has ended the wait of @task, which is not running; or why nobody has. */
static __always_inline void sp_waker_of(const struct sp_task *task, struct sp_party *waker)
{
	if (likely(task->activity != SP_BLOCKED && sp_task_has_slept(task))) {
		*waker = task->waker;
	} else {
		memset(waker, 0, sizeof(*waker));
		waker->tag = task->activity == SP_BLOCKED ? SP_WAKER_STILL_BLOCKED :
							    SP_WAKER_PREEMPTED;
	}
}

#endif /* SP_OFFWAKE_H */
