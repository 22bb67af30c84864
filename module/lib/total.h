/* SPDX-License-Identifier: GPL-2.0 */
/* Arithmetic on totals, for which the kernel links no helpers. */
#ifndef SP_TOTAL_H
#define SP_TOTAL_H

#include <linux/compiler.h>

#include "../uapi.h"

struct sp_digits {
	char text[40];
};

/* For probes: GCC passes the wider sum through the stack. All our machines are little-endian. */
static __always_inline void sp_total_add(sp_total_t *total, u64 ns)
{
	u64 *halves = (u64 *)total;

	halves[0] += ns;
	if (unlikely(halves[0] < ns))
		halves[1]++;
}

sp_total_t sp_total_div(sp_total_t total, u64 divisor, u64 *remainder);

/* Write @total / @divisor to @digits, in decimal. Returns @digits. */
struct sp_digits *sp_total_format(struct sp_digits *digits, sp_total_t total, u64 divisor);

/*
 * The same, as a struct that lasts to the end of the block. It is an lvalue:
 * in gnu89, an array in a function's result does not become a pointer.
 */
#define sp_total_text(total, divisor) \
	(*sp_total_format(&(struct sp_digits){ "" }, total, divisor))

/* As fls64(). */
unsigned int sp_total_bits(sp_total_t total);

#endif /* SP_TOTAL_H */
