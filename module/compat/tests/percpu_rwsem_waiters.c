// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>

static inline size_t test(void)
{
	return offsetof(struct percpu_rw_semaphore, waiters);
}
