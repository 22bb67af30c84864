// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>

static inline unsigned long test(struct pt_regs *regs)
{
	return regs_get_kernel_argument(regs, 0);
}
