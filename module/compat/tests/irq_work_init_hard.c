// SPDX-License-Identifier: GPL-2.0
#include <linux/irq_work.h>

static inline void test(struct irq_work *work)
{
	*work = IRQ_WORK_INIT_HARD(NULL);
}
