// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>

static inline int test(void)
{
	return CPUHP_INVALID;
}
