// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>

static inline size_t test(void)
{
	return offsetof(struct mm_struct, mmap_lock);
}
