// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <asm/switch_to.h>

static inline size_t test(void)
{
	return sizeof(struct inactive_task_frame);
}
