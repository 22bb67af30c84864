// SPDX-License-Identifier: GPL-2.0
#include "../core/sched.h"
#include "stuck.h"
#include "waits.h"

/*
 * The rule is that of the kernel's hung-task check. It goes by the task as it is
 * now, because the freezer can change a sleeper's state without waking it.
 */
static u64 *sp_stuck_longest_of_its_kind(struct sp_snapshot *snap, const struct task_struct *p)
{
	struct sp_ongoing_waits *waits = sp_ongoing_waits(snap, SP_TRACER_OFFCPU);
	unsigned int state = sp_task_state(p);

	if (!(state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT)) ||
	    (state & TASK_NOLOAD) || sp_task_frozen(p))
		return NULL;
	if (state & TASK_WAKEKILL)
		return &waits->longest_killable_ns;
	return sp_task_freezer_skips(p) ? NULL : &waits->longest_stuck_ns;
}

void sp_stuck_note(struct sp_snapshot *snap, const struct sp_task *task,
		   const struct sp_wait *wait)
{
	const struct task_struct *p;
	u64 *longest;

	if (task->activity != SP_BLOCKED || task->self.tag != SP_STATE_UNINTERRUPTIBLE)
		return;

	rcu_read_lock();
	p = sp_task_live(snap->inst, task);
	longest = p ? sp_stuck_longest_of_its_kind(snap, p) : NULL;
	/* If it has switched since, the state is that of another wait. */
	if (longest && (u32)sp_task_switches(p) == task->switches)
		*longest = max(*longest, wait->total_ns);
	rcu_read_unlock();
}

void sp_stuck_collect(struct sp_snapshot *snap)
{
	const struct sp_ongoing_waits *waits = sp_ongoing_waits(snap, SP_TRACER_OFFCPU);

	if (!(snap->flags & SP_SNAP_ONGOING))
		return;
	sp_snapshot_gauge(snap, "offcpu", "longest_stuck_ns", waits->longest_stuck_ns);
	sp_snapshot_gauge(snap, "offcpu", "longest_killable_ns", waits->longest_killable_ns);
}
