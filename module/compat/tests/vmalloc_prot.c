// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/vmalloc.h>

static inline void *test(void)
{
	return __vmalloc(1, GFP_KERNEL, PAGE_KERNEL);
}
