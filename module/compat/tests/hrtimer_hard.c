// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>

static inline enum hrtimer_mode test(void)
{
	return HRTIMER_MODE_REL_PINNED_HARD;
}
