/* SPDX-License-Identifier: GPL-2.0 */
/* A timer that stands in for the scheduler's tick on one CPU, while it is busy. */
#ifndef SP_TICKER_H
#define SP_TICKER_H

#include <linux/hrtimer.h>

#include "../core/instance.h"

typedef void (*sp_tick_t)(struct sp_local *local, struct pt_regs *regs);

struct sp_ticker {
	bool armed;		/* @work or @timer is pending */
	u64 period_ns;
	struct sp_local *local;
	sp_tick_t tick;
	struct irq_work work;	/* a probe cannot start a timer itself */
	struct hrtimer timer;
};

void sp_ticker_init(struct sp_ticker *ticker, struct sp_local *local,
		    sp_tick_t tick, u64 period_ns);

/* In a probe on its CPU, which a task is about to have. */
static inline void sp_ticker_arm(struct sp_ticker *ticker)
{
	if (!ticker->armed && cpu_online(ticker->local->id)) {
		ticker->armed = true;
		irq_work_queue(&ticker->work);
	}
}

/* Once no probe arms it. May sleep. */
void sp_ticker_stop(struct sp_ticker *ticker);

#endif /* SP_TICKER_H */
