/* SPDX-License-Identifier: GPL-2.0 */
/* Reading fields of a task_struct without its locks. */
#ifndef SP_LIB_TASK_H
#define SP_LIB_TASK_H

#include <linux/sched.h>

#include "table.h"

static inline bool sp_is_idle(const struct task_struct *p)
{
	return !p->pid;
}

static inline unsigned long sp_task_switches(const struct task_struct *p)
{
	return READ_ONCE(p->nvcsw) + READ_ONCE(p->nivcsw);
}

/* False can also mean that there is something after the end of the name. */
static __always_inline bool sp_task_has_comm(const struct task_struct *p,
					     const char *comm)
{
	return sp_same_words((const void *)p->comm, (const void *)comm, 2);
}

/* The task's name, with zeros after it: old kernels leave the last one there. */
static __always_inline void sp_task_comm(char *comm,
					 const struct task_struct *p)
{
	const u64 ones = 0x0101010101010101ULL;
	u64 word[2], zeros;

	word[0] = ((const u64 *)p->comm)[0];
	word[1] = ((const u64 *)p->comm)[1];
	word[1] &= ~0ULL >> 8;
	zeros = (word[0] - ones) & ~word[0] & ones << 7;
	if (zeros) {
		word[0] &= zeros ^ (zeros - 1);
		word[1] = 0;
	} else {
		zeros = (word[1] - ones) & ~word[1] & ones << 7;
		word[1] &= zeros ^ (zeros - 1);
	}
	((u64 *)comm)[0] = word[0];
	((u64 *)comm)[1] = word[1];
}

#endif /* SP_LIB_TASK_H */
