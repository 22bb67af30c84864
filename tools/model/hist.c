// SPDX-License-Identifier: GPL-2.0
#include "model/hist.h"

static const u64 unit_ns[] = { 1, NSEC_PER_USEC, NSEC_PER_MSEC };

static void add_sum(struct span_sum *sum, const struct span_sum *other)
{
	sum->count += other->count;
	sum->total_ns += other->total_ns;
	sum->max_ns = max_u64(sum->max_ns, other->max_ns);
}

void hist_of_all(struct hist *hist, const struct profile *profile)
{
	const struct runq_bucket *bucket;
	const struct runq_group *group;

	*hist = (struct hist){ .unit = profile->runq_unit };
	table_for_each(group, &profile->tables[TABLE_RUNQ_GROUPS]) {
		if (group->by == BY_CPU)
			add_sum(&hist->sum, &group->sum);
	}
	table_for_each(bucket, &profile->tables[TABLE_RUNQ_BUCKETS]) {
		if (bucket->by == BY_CPU && bucket->bucket < SP_HIST_BUCKETS)
			hist->buckets[bucket->bucket] += bucket->count;
	}
}

static u64 bucket_middle_ns(const struct hist *hist, unsigned int bucket)
{
	unsigned int octave = bucket / SP_HIST_STEPS;
	u64 scaled = bucket;

	if (octave) {
		u64 width = UINT64_C(1) << (octave - 1);

		scaled = (SP_HIST_STEPS + bucket % SP_HIST_STEPS) * width + width / 2;
	}
	for (unsigned int i = UNIT_NS; i < hist->unit; i++)
		scaled = scaled * 1000 / 1024;
	return scaled;
}

/* The CPUs have every wait, so what the groups lack is exactly what was lost. */
static void subtract(struct hist *rest, const struct hist *hist)
{
	rest->sum.count = excess(rest->sum.count, hist->sum.count);
	rest->sum.total_ns = excess_total(rest->sum.total_ns, hist->sum.total_ns);
	for (int i = 0; i < SP_HIST_BUCKETS; i++)
		rest->buckets[i] = excess(rest->buckets[i], hist->buckets[i]);
}

void hist_for_each(const struct profile *profile, enum runq_by by, hist_fn fn, void *context)
{
	struct table buckets = { .schema = &schemas[TABLE_RUNQ_BUCKETS] };
	struct table groups = { .schema = &schemas[TABLE_RUNQ_GROUPS] };
	const struct runq_bucket *bucket;
	const struct runq_group *group;
	struct hist rest;
	size_t next = 0;

	table_for_each(group, &profile->tables[TABLE_RUNQ_GROUPS]) {
		if (group->by == by)
			table_add(&groups, group);
	}
	table_for_each(bucket, &profile->tables[TABLE_RUNQ_BUCKETS]) {
		if (bucket->by == by && bucket->bucket < SP_HIST_BUCKETS)
			table_add(&buckets, bucket);
	}
	table_sort_up(&groups, offsetof(struct runq_group, id));
	table_sort_up(&buckets, offsetof(struct runq_bucket, id));

	hist_of_all(&rest, profile);
	table_for_each(group, &groups) {
		struct hist hist = { .unit = profile->runq_unit, .sum = group->sum };

		for (; next < buckets.nr; next++) {
			bucket = table_row(&buckets, next);
			if (bucket->id > group->id)
				break;
			if (bucket->id == group->id)
				hist.buckets[bucket->bucket] = bucket->count;
		}
		subtract(&rest, &hist);
		fn(group, &hist, context);
	}
	if (rest.sum.count && profile_counter(profile, "runqlat.lost_ns")) {
		rest.sum.max_ns = hist_percentile_ns(&rest, 1000);
		fn(NULL, &rest, context);
	}
	table_clear(&buckets);
	table_clear(&groups);
}

u64 hist_percentile_ns(const struct hist *hist, unsigned int permille)
{
	u64 rank = (hist->sum.count * permille + 999) / 1000, seen = 0;

	for (unsigned int i = 0; rank && i < SP_HIST_BUCKETS; i++) {
		seen += hist->buckets[i];
		if (seen >= rank)
			return min_u64(bucket_middle_ns(hist, i), hist->sum.max_ns);
	}
	return 0;
}

unsigned int hist_powers(const struct hist *hist, enum time_unit unit, u64 counts[HIST_POWERS])
{
	unsigned int used = 0;

	memset(counts, 0, HIST_POWERS * sizeof(*counts));
	for (unsigned int i = 0; i < SP_HIST_BUCKETS; i++) {
		if (hist->buckets[i]) {
			used = 64 - __builtin_clzll(bucket_middle_ns(hist, i) / unit_ns[unit] | 1);
			counts[used - 1] += hist->buckets[i];
		}
	}
	return used;
}
