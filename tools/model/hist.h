/* SPDX-License-Identifier: GPL-2.0 */
/* Histograms of run-queue waits, put together from a profile's rows. */
#ifndef SP_HIST_H
#define SP_HIST_H

#include "model/profile.h"

#define HIST_POWERS	64

/* The buckets are those of struct sp_hist, scaled for @unit. */
struct hist {
	enum time_unit unit;
	struct span_sum sum;
	u64 buckets[SP_HIST_BUCKETS];
};

/* @group is NULL for the waits whose group did not fit. */
typedef void (*hist_fn)(const struct runq_group *group, const struct hist *hist, void *context);

void hist_of_all(struct hist *hist, const struct profile *profile);
/* Calls @fn for each group of this kind, in the order of their ids. */
void hist_for_each(const struct profile *profile, enum runq_by by, hist_fn fn, void *context);

/* The middle of the bucket that has this rank, in thousandths. */
u64 hist_percentile_ns(const struct hist *hist, unsigned int permille);

/*
 * Counts by powers of two of @unit: 0 and 1 first, then 2 and 3, 4 to 7 and so
 * on. This is exact in the histogram's own unit. Returns how many are in use.
 */
unsigned int hist_powers(const struct hist *hist, enum time_unit unit, u64 counts[HIST_POWERS]);

#endif /* SP_HIST_H */
