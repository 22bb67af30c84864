/* SPDX-License-Identifier: GPL-2.0 */
/* Look-ups of the tasks that an instance has records of. */
#ifndef SP_LOOK_H
#define SP_LOOK_H

#include "snapshot.h"

/* Add what each blocked task waits for, and the holders, as SP_SNAP_LOOK asks. */
void sp_look(struct sp_snapshot *snap);

/*
 * Calls @found for each task that has waited for a kernel mutex or rwsem since before
 * the window opened. That is like a probe on @local's CPU, and @p cannot run meanwhile.
 */
void sp_look_for_lock_waits(struct sp_instance *inst,
			    void (*found)(struct sp_local *local, struct sp_task *task,
					  struct task_struct *p, u64 lock, u64 kinds,
					  const struct sp_trace *trace));

extern const struct sp_record_type sp_awaited_record, sp_owner_record;

#endif /* SP_LOOK_H */
