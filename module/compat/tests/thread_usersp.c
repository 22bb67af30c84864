// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

static inline unsigned long test(const struct task_struct *p)
{
	return p->thread.usersp;
}
