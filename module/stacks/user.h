/* SPDX-License-Identifier: GPL-2.0 */
/* User stacks, by frame pointer. */
#ifndef SP_USER_H
#define SP_USER_H

#include <linux/sched.h>

#include "unwind.h"

/* Whether @p is a task of the kernel's own word size, with user code to show. */
static inline bool sp_user_has_stack(struct task_struct *p)
{
	return !(p->flags & (PF_KTHREAD | PF_EXITING | SP_PF_WORKER)) &&
	       READ_ONCE(p->mm) && sp_user_is_native(task_pt_regs(p));
}

/* Tells the programs apart that run under one process id. */
static inline u16 sp_user_exec_id(const struct task_struct *p)
{
	return sp_task_exec_id(p) + (unsigned long)READ_ONCE(p->mm) / 64;
}

/**
 * sp_user_walk() - the current task's user stack
 * @unwinder: this CPU's
 * @depth: the frames that are wanted; there may be more
 *
 * Context: A probe, for a task that sp_user_has_stack(). Takes no page fault.
 * Return: the stack, in the CPU's buffers, without its tgid.
 */
struct sp_trace *sp_user_walk(struct sp_unwinder *unwinder, u32 depth);

#endif /* SP_USER_H */
