// SPDX-License-Identifier: GPL-2.0
#include <linux/semaphore.h>

static inline size_t test(void)
{
	return offsetof(struct semaphore, first_waiter);
}
