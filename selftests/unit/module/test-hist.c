// SPDX-License-Identifier: GPL-2.0
#include "lib/hist.h"
#include "unit.h"

static const u64 unit_ns[] = { 1, 1000, 1000000 };

/* Every order of magnitude is as likely as any other. */
static u64 random_time(unsigned int bits)
{
	return random_word() >> (63 - random_below(bits));
}

TEST(hist_buckets_are_as_the_protocol_says, 200000)
{
	enum sp_unit unit = random_below(3);
	u64 ns = random_time(64);
	__uint128_t scaled = ((__uint128_t)ns << sp_unit_shift(unit)) / unit_ns[unit];
	u32 i = sp_hist_bucket(ns, unit);

	expect(i < SP_HIST_BUCKETS);
	expect(sp_hist_floor(i) == (i < 8 ? i : (8ULL + i % 8) << (i / 8 - 1)));
	expect(sp_hist_floor(i) <= scaled);
	expect(i == SP_HIST_BUCKETS - 1 || scaled < sp_hist_floor(i + 1));
}

TEST(hist_has_an_edge_at_each_power_of_two_of_its_unit, 1)
{
	for (enum sp_unit unit = SP_UNIT_NS; unit <= SP_UNIT_MS; unit++) {
		for (u32 power = 0; power + sp_unit_shift(unit) < 44; power++) {
			u32 i = sp_hist_bucket(unit_ns[unit] << power, unit);

			expect(sp_hist_floor(i) == 1ULL << (power + sp_unit_shift(unit)));
			expect(sp_hist_bucket((unit_ns[unit] << power) - 1, unit) == i - 1);
		}
	}
}

static int compare(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

TEST(hist_has_exact_sums_and_percentiles_within_7_percent, 500)
{
	static const u32 permilles[] = { 1, 500, 990, 999, 1000 };
	u32 nr = 1 + random_below(1 << random_below(12)), bits = 1 + random_below(43);
	enum sp_unit unit = random_below(3);
	struct sp_hist halves[2] = {};
	u64 times[2048], total = 0;

	for (u32 i = 0; i < nr; i++) {
		times[i] = random_time(bits);
		total += times[i];
		sp_hist_add(&halves[random_below(2)], sp_hist_bucket(times[i], unit), times[i]);
	}
	sp_hist_merge(&halves[0], &halves[1]);
	qsort(times, nr, sizeof(*times), compare);

	expect(sp_hist_count(halves) == nr);
	expect(halves->total_ns == total && halves->max_ns == times[nr - 1]);
	for (u32 i = 0; i < ARRAY_SIZE(permilles); i++) {
		double truth = times[DIV_ROUND_UP(nr * permilles[i], 1000) - 1];
		double got = sp_hist_quantile_ns(halves, unit, permilles[i]);

		/* The answer is in whole nanoseconds. */
		expect(got >= 0.93 * truth - 1 && got <= 1.07 * truth + 1);
	}
}
