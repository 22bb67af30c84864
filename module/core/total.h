/* SPDX-License-Identifier: GPL-2.0 */
/* Arithmetic on totals, for which the kernel links no helpers. */
#ifndef SP_TOTAL_H
#define SP_TOTAL_H

#include "../uapi.h"

struct sp_digits {
	char text[40];
};

sp_total_t sp_total_div(sp_total_t total, u64 divisor, u64 *remainder);

/* @total / @divisor, in decimal. */
struct sp_digits sp_total_text(sp_total_t total, u64 divisor);

/* As fls64(). */
unsigned int sp_total_bits(sp_total_t total);

#endif /* SP_TOTAL_H */
