/* SPDX-License-Identifier: GPL-2.0 */
/* Arithmetic on the times of local_clock(). */
#ifndef SP_CLOCK_H
#define SP_CLOCK_H

#include <linux/kernel.h>

/* @to - @from, or 0 if two CPUs' clocks disagree about their order. */
static inline u64 sp_elapsed(u64 from, u64 to)
{
	return max_t(s64, to - from, 0);
}

#endif /* SP_CLOCK_H */
