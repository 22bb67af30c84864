// SPDX-License-Identifier: GPL-2.0
#include <linux/proc_fs.h>

static inline void *test(const struct inode *inode)
{
	return pde_data(inode);
}
