// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

static inline int test(struct page *page)
{
	return PageOffline(page);
}
