/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decides when to copy a task's user stack, and keeps the copies in a ring.
 *
 * Copies are expensive, so only long waits get one. The length of a wait is
 * known at its end, and the user stack has not changed by then. But the task's
 * memory is not mapped yet in that switch, so an irq_work copies it just after.
 *
 * A few short waits get one too, from which the reader makes the rules that
 * give the others a whole stack: see stacks/user_rules.h.
 */
#ifndef SP_COPIER_H
#define SP_COPIER_H

#include "filter.h"

struct sp_snapshot;

/* The size of local->copier, or 0 if the instance takes no copies. */
size_t sp_copier_bytes(const struct sp_instance *inst);
void sp_copier_init(struct sp_local *local);
void sp_copier_stop(struct sp_local *local);

/*
 * Whether @p is the reader or one of its helpers. Reading a copy makes them
 * wait, which must not make more copies.
 */
bool sp_copy_would_echo(const struct sp_instance *inst, const struct task_struct *p);

static inline bool sp_copy_would_help(const struct sp_instance *inst, const struct sp_task *task,
				      const struct sp_wait *wait)
{
	return (task->flags & (SP_TASK_PROFILED | SP_TASK_UNWOUND)) == SP_TASK_PROFILED &&
	       task->self.ustack && sp_filter_length(inst, wait->total_ns);
}

static inline bool sp_copy_is_due(const struct sp_instance *inst, const struct sp_task *task,
				  const struct sp_wait *wait)
{
	return wait->total_ns >= inst->copy_ns || (task->flags & SP_TASK_FOUND);
}

/*
 * These can set a user stack to a copy. If there is no room they leave it, and count that.
 * The first is for the probe of the switch to @next, if a copy would help.
 */
void sp_copy_waited(struct sp_local *local, struct sp_task *task, struct task_struct *next);
void sp_copy_current(struct sp_local *local, struct sp_party *party);

/* For a task that is still waiting: its registers, straight into a snapshot. */
void sp_copy_remote(struct sp_snapshot *snap, struct sp_task *view);

void sp_copy_collect(struct sp_snapshot *snap);
void sp_copy_consume(struct sp_local *local);

#endif /* SP_COPIER_H */
