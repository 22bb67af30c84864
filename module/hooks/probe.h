/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The context of a probe.
 *
 * Every probe runs with interrupts off and holds its CPU's lock, which nobody
 * else wants on the usual path. A reader takes that lock to see a CPU's data at
 * rest, and takes each in turn to wait out the probes that are running. Unlike
 * an RCU grace period, that does not wait for a CPU that is stuck in the
 * kernel, which is just when a report is needed.
 */
#ifndef SP_PROBE_H
#define SP_PROBE_H

#include <linux/irqflags.h>
#include <linux/list.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>

#include "../lib/clock.h"
#include "../lib/pool.h"
#include "../stacks/unwind.h"

struct sp_cpu {
	raw_spinlock_t lock;
	bool busy;			/* in a probe, or holding a CPU's lock */
	u64 now_ns;			/* this event's time, or 0 */
	struct sp_unwinder unwinder;
	struct hlist_head locals;	/* the instances' parts of this CPU */
	u64 nested;			/* events dropped for recursion */
};

DECLARE_PER_CPU_ALIGNED(struct sp_cpu, sp_cpus);

/**
 * sp_probe_enter() - begin an event
 *
 * Context: Interrupts off.
 * Return: this CPU, locked, or NULL if a probe is already running on it.
 */
static __always_inline struct sp_cpu *sp_probe_enter(void)
{
	struct sp_cpu *cpu = this_cpu_ptr(&sp_cpus);

	if (unlikely(cpu->busy)) {
		cpu->nested++;
		return NULL;
	}
	cpu->busy = true;
	barrier();
	sp_probe_lock(&cpu->lock);
	cpu->unwinder.captured = 0;
	cpu->now_ns = 0;
	return sp_not_null(cpu);
}

static __always_inline void sp_probe_exit(struct sp_cpu *cpu)
{
	sp_probe_unlock(&cpu->lock);
	barrier();
	cpu->busy = false;
}

/* The time of this event. An event that nobody wants never reads the clock. */
static __always_inline u64 sp_probe_now(struct sp_cpu *cpu)
{
	u64 now = cpu->now_ns;

	if (likely(!now))
		cpu->now_ns = now = local_clock();
	return now;
}

/* Keep probes off CPU @id, and off this one. Not for probes themselves. */
unsigned long sp_cpu_lock(unsigned int id);
void sp_cpu_unlock(unsigned int id, unsigned long flags);

/* Wait until every probe that may have missed the caller's stores has ended. */
void sp_probes_sync(void);

u64 sp_probes_nested(void);

/* Allocate the buffers that probes need on CPU @id, unless it has them. */
int sp_probes_alloc_buffers(unsigned int id);
/* Those of all CPUs, once no probe runs. */
void sp_probes_free_buffers(void);

/* For when code has been loaded or freed. */
void sp_probes_clear_unwind_caches(void);
/* Summed over all CPUs. */
void sp_probes_unwind_counts(struct sp_unwind_counts *sum);

void sp_probes_init(void);

#endif /* SP_PROBE_H */
