// SPDX-License-Identifier: GPL-2.0
/* Must pass, or a broken tool chain would be taken for a very old kernel. */
#include <linux/module.h>
#include <trace/events/sched.h>

static inline pid_t test(void)
{
	return current->pid;
}
