// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>

static inline void test(void)
{
	cpus_read_lock();
}
