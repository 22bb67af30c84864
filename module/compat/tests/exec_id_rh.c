// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

static inline u64 test(const struct task_struct *p)
{
	return p->task_struct_rh->self_exec_id;
}
