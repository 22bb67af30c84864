// SPDX-License-Identifier: GPL-2.0
#include <asm/irq_regs.h>

#include "../core/sched.h"
#include "ticker.h"

/* A pinned timer moves to another CPU when its own goes offline. */
static bool sp_ticker_is_wanted(const struct sp_ticker *ticker)
{
	unsigned int id = smp_processor_id();

	return id == ticker->local->id && cpu_online(id) &&
	       sp_hook_enabled(ticker->local, SP_HOOK_SCHED);
}

static enum hrtimer_restart sp_ticker_expired(struct hrtimer *timer)
{
	struct sp_ticker *ticker = container_of(timer, struct sp_ticker, timer);
	struct pt_regs *regs = get_irq_regs();
	struct sp_cpu *cpu;

	if (!sp_ticker_is_wanted(ticker) || sp_is_idle(current)) {
		ticker->armed = false;
		return HRTIMER_NORESTART;
	}

	cpu = regs ? sp_probe_enter() : NULL;
	if (cpu) {
		if (sp_ticker_is_wanted(ticker) && sp_started(ticker->local->inst))
			ticker->tick(ticker->local, regs);
		sp_probe_exit(cpu);
	}
	/* However slow a sample is, the task gets half a period after it. */
	hrtimer_forward(timer, ktime_add_ns(ktime_get(), ticker->period_ns / 2),
			ns_to_ktime(ticker->period_ns));
	return HRTIMER_RESTART;
}

static void sp_ticker_start(struct irq_work *work)
{
	struct sp_ticker *ticker = container_of(work, struct sp_ticker, work);

	if (sp_ticker_is_wanted(ticker))
		hrtimer_start(&ticker->timer, ns_to_ktime(ticker->period_ns),
			      HRTIMER_MODE_REL_PINNED_HARD);
	else
		ticker->armed = false;
}

void sp_ticker_init(struct sp_ticker *ticker, struct sp_local *local,
		    sp_tick_t tick, u64 period_ns)
{
	ticker->local = local;
	ticker->tick = tick;
	ticker->period_ns = period_ns;
	sp_irq_work_init_hard(&ticker->work, sp_ticker_start);
	hrtimer_setup(&ticker->timer, sp_ticker_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
}

void sp_ticker_stop(struct sp_ticker *ticker)
{
	irq_work_sync(&ticker->work);
	hrtimer_cancel(&ticker->timer);
	ticker->armed = false;
}
