// SPDX-License-Identifier: GPL-2.0
#include <linux/filelock.h>

static inline size_t test(void)
{
	return offsetof(struct file_lock_core, flc_blocker);
}
