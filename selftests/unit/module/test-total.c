// SPDX-License-Identifier: GPL-2.0
#include "lib/hist.h"
#include "lib/total.h"
#include "unit.h"

TEST(totals_divide_as_the_compiler_does, 20000)
{
	sp_total_t total = ((sp_total_t)random_word() << 64 | random_word()) >> random_below(128);
	u64 divisor = max(random_word() >> random_below(64), 1ULL), rest;

	expect(sp_total_div(total, divisor, &rest) == total / divisor && rest == total % divisor);
}

TEST(totals_hold_ten_years_of_100000_threads, 1)
{
	static struct sp_hist all, year;

	for (u32 i = 0; i < 100000; i++)
		sp_hist_add(&year, 0, 365 * 86400 * 1000000000ULL);
	for (u32 i = 0; i < 10; i++)
		sp_hist_merge(&all, &year);
	expect(!strcmp(sp_total_text(all.total_ns, 1).text, "31536000000000000000000"));
	expect(!strcmp(sp_total_text(all.total_ns + 7000, 1000).text, "31536000000000000007"));
	expect(!strcmp(sp_total_text(999, 1000).text, "0"));
}
