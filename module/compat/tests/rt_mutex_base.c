// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>	/* RHEL 8's rtmutex.h needs it */
#include <linux/rtmutex.h>

static inline size_t test(void)
{
	return offsetof(struct rt_mutex, rtmutex);
}
