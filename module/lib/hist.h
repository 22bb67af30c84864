/* SPDX-License-Identifier: GPL-2.0 */
/* Histograms with eight buckets for each power of two. */
#ifndef SP_HIST_H
#define SP_HIST_H

#include <linux/bitops.h>
#include <linux/bug.h>
#include <linux/types.h>

#include "total.h"

enum sp_unit {
	SP_UNIT_NS,
	SP_UNIT_US,
	SP_UNIT_MS,
};

/* Buckets count in 2^-sp_unit_shift() of the unit: nearly nanoseconds. */
static inline unsigned int sp_unit_shift(enum sp_unit unit)
{
	return unit * 10;
}

/* Past the last bucket for some times of 2^43 ns or more, and wrong from 2^50 on. */
static __always_inline u32 sp_hist_index(u64 ns, enum sp_unit unit)
{
	u32 shift;

	if (likely(unit == SP_UNIT_US))
		ns = ns * 128 / 125;
	else if (unit == SP_UNIT_MS)
		ns = ns * 16384 / 15625;

	shift = __fls(ns | SP_HIST_STEPS) - 3;
	return shift * SP_HIST_STEPS + (ns >> shift);
}

/**
 * sp_hist_bucket() - where a time belongs
 * @ns: the time
 * @unit: the unit whose powers of two are to be bucket edges
 *
 * Context: Any.
 * Return: an index below SP_HIST_BUCKETS.
 */
static inline u32 sp_hist_bucket(u64 ns, enum sp_unit unit)
{
	BUILD_BUG_ON(SP_HIST_BUCKETS < (44 - 2) * SP_HIST_STEPS);
	if (likely(!(ns >> 43)))
		return sp_hist_index(ns, unit);
	return min_t(u32, sp_hist_index(min_t(u64, ns, 1ULL << 45), unit), SP_HIST_BUCKETS - 1);
}

static inline void sp_hist_add(struct sp_hist *hist, u32 bucket, u64 ns)
{
	hist->buckets[bucket]++;
	sp_total_add(&hist->total_ns, ns);
	if (ns > hist->max_ns)
		hist->max_ns = ns;
}

/* The least value of @bucket, in the buckets' own measure. */
u64 sp_hist_floor(u32 bucket);

u64 sp_hist_count(const struct sp_hist *hist);
void sp_hist_merge(struct sp_hist *into, const struct sp_hist *from);

/* The time that @permille of the entries do not exceed, within 6.25%. */
u64 sp_hist_quantile_ns(const struct sp_hist *hist, enum sp_unit unit,
			u32 permille);

#endif /* SP_HIST_H */
