// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "hist.h"

u64 sp_hist_floor(u32 bucket)
{
	if (bucket < SP_HIST_STEPS)
		return bucket;
	return (u64)(SP_HIST_STEPS + bucket % SP_HIST_STEPS) <<
	       (bucket / SP_HIST_STEPS - 1);
}

u64 sp_hist_count(const struct sp_hist *hist)
{
	u64 count = 0;
	u32 i;

	for (i = 0; i < SP_HIST_BUCKETS; i++)
		count += hist->buckets[i];
	return count;
}

void sp_hist_merge(struct sp_hist *into, const struct sp_hist *from)
{
	u32 i;

	into->total_ns += from->total_ns;
	into->max_ns = max(into->max_ns, from->max_ns);
	for (i = 0; i < SP_HIST_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
}

u64 sp_hist_quantile_ns(const struct sp_hist *hist, enum sp_unit unit,
			u32 permille)
{
	u64 rank = DIV_ROUND_UP(sp_hist_count(hist) * permille, 1000);
	u64 seen = 0, middle;
	u32 i;

	for (i = 0; i < SP_HIST_BUCKETS - 1; i++) {
		seen += hist->buckets[i];
		if (seen >= rank)
			break;
	}
	if (i == SP_HIST_BUCKETS - 1)
		return hist->max_ns;

	middle = (sp_hist_floor(i) + sp_hist_floor(i + 1) - 1) / 2;
	if (unit == SP_UNIT_US)
		middle = DIV_ROUND_UP(middle * 125, 128);
	else if (unit == SP_UNIT_MS)
		middle = DIV_ROUND_UP(middle * 15625, 16384);
	return min(middle, hist->max_ns);
}
