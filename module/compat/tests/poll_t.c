// SPDX-License-Identifier: GPL-2.0
#include <linux/types.h>

static inline __poll_t test(void)
{
	return 0;
}
