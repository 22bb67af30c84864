// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

static inline unsigned int test(const struct task_struct *p)
{
	return p->__state;
}
