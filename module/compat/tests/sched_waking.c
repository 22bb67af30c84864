// SPDX-License-Identifier: GPL-2.0
#include <trace/events/sched.h>

static inline void test(struct task_struct *p)
{
	trace_sched_waking(p);
}
