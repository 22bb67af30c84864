// SPDX-License-Identifier: GPL-2.0
#include <linux/proc_fs.h>

static inline size_t test(void)
{
	return sizeof(const struct proc_ops);
}
