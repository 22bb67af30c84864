// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>

static inline size_t test(void)
{
	return offsetof(struct sb_writers, rw_sem);
}
