// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "total.h"

#define TEN_TO_THE_19	10000000000000000000ULL

sp_total_t sp_total_div(sp_total_t total, u64 divisor, u64 *remainder)
{
	sp_total_t rest = 0;
	unsigned int i;

	if (!(total >> 64)) {
		*remainder = (u64)total % divisor;
		return (u64)total / divisor;
	}
	/* Long division: the quotient's bits take the places of the dividend's. */
	for (i = 0; i < 128; i++) {
		rest = rest << 1 | total >> 127;
		total <<= 1;
		if (rest >= divisor) {
			rest -= divisor;
			total |= 1;
		}
	}
	*remainder = rest;
	return total;
}

struct sp_digits *sp_total_format(struct sp_digits *digits, sp_total_t total, u64 divisor)
{
	u64 high, low;

	high = sp_total_div(sp_total_div(total, divisor, &low), TEN_TO_THE_19, &low);
	if (high)
		snprintf(digits->text, sizeof(digits->text), "%llu%019llu", high, low);
	else
		snprintf(digits->text, sizeof(digits->text), "%llu", low);
	return digits;
}

unsigned int sp_total_bits(sp_total_t total)
{
	return total >> 64 ? 64 + fls64(total >> 64) : fls64(total);
}
