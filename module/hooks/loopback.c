// SPDX-License-Identifier: GPL-2.0
/*
 * A packet for this host is queued by netif_rx(), and delivered by a softirq as soon as
 * its sender enables those again. But a softirq looks the same whatever it runs for. So
 * the sender is noted with a count of all else that can bring network work to this CPU,
 * and a softirq is the sender's for as long as that count stands still.
 */
#include <linux/interrupt.h>
#include <linux/kernel_stat.h>
#include <linux/netdevice.h>

#include "loopback.h"

#ifdef CONFIG_NET

struct sp_sender {
	const struct task_struct *task;		/* only compared */
	u32 others;
};

static DEFINE_PER_CPU(struct sp_sender, last_sender);

/* Devices' interrupts, packets steered from other CPUs, other softirqs, and switches. */
static __always_inline u32 sp_count_other_work(void)
{
	const struct kernel_stat *stat = this_cpu_ptr(&kstat);
	const unsigned int *ran = stat->softirqs;
	u32 count = stat->irqs_sum + this_cpu_ptr(&softnet_data)->received_rps;
	unsigned int nr;

	/* The compiler would not unroll the ten that every kernel has. */
	count += ran[0] + ran[1] + ran[2] + ran[3] + ran[4] + ran[5] + ran[6] + ran[7] + ran[8] +
		 ran[9] - ran[NET_RX_SOFTIRQ];
	for (nr = 10; nr < NR_SOFTIRQS; nr++)
		count += ran[nr];
	return count + current->nvcsw + current->nivcsw;
}

static void sp_probe_netif_rx(void *data, struct sk_buff *skb)
{
	struct sp_sender *sender;
	unsigned long flags;

	/* A reply that the softirq itself sends is still the sender's doing. */
	if (in_serving_softirq() || hardirq_count())
		return;
	local_irq_save(flags);
	sender = this_cpu_ptr(&last_sender);
	/* If one is pending already, it can have others' packets too. */
	if (!(local_softirq_pending() & BIT(NET_RX_SOFTIRQ))) {
		sender->task = current;
		sender->others = sp_count_other_work();
	}
	local_irq_restore(flags);
}

bool sp_softirq_is_for_sender(void)
{
	const struct sp_sender *sender = this_cpu_ptr(&last_sender);

	return sender->task == current && sender->others == sp_count_other_work();
}

static const struct sp_tracepoint loopback_tracepoints[] = {
	{ "netif_rx", sp_probe_netif_rx },
	{ }
};

#else

bool sp_softirq_is_for_sender(void)
{
	return false;
}

static const struct sp_tracepoint loopback_tracepoints[] = { { } };

#endif

int sp_loopback_attach(void)
{
	return sp_tracepoints_attach(loopback_tracepoints);
}

void sp_loopback_detach(void)
{
	sp_tracepoints_detach(loopback_tracepoints);
}
