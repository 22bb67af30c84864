// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <trace/events/lock.h>

static inline void test(void *lock)
{
	trace_contention_begin(lock, LCB_F_MUTEX);
}
