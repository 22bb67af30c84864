// SPDX-License-Identifier: GPL-2.0
#include <linux/rwsem.h>

static inline size_t test(void)
{
	return offsetof(struct rw_semaphore, owner);
}
