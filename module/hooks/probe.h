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

#include "../lib/pool.h"

struct sp_scratch;

/* Where the kernel called the probe: the first frame of its stack. */
struct sp_origin {
	unsigned long ip;
	const unsigned long *frame;	/* of a tracepoint's probe, or NULL */
	struct pt_regs *regs;		/* else those at a function's entry */
	bool with_callee;		/* and that function comes before @ip */
};

enum sp_captured {
	SP_CAPTURED_KERNEL = 1,
	SP_CAPTURED_USER = 2,
};

struct sp_cpu {
	raw_spinlock_t lock;
	bool busy;			/* in a probe, or holding a CPU's lock */
	u8 captured;			/* this event's stacks in @scratch */
	u64 now_ns;			/* this event's time, or 0 */
	struct sp_origin origin;
	struct hlist_head locals;	/* of struct sp_local */
	struct sp_scratch *scratch;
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
	cpu->captured = 0;
	cpu->now_ns = 0;
	return sp_not_null(cpu);
}

static __always_inline void sp_probe_exit(struct sp_cpu *cpu)
{
	sp_probe_unlock(&cpu->lock);
	barrier();
	cpu->busy = false;
}

/* For the very function that a tracepoint calls. Unless noinline, GCC can split it. */
#define sp_probe_set_origin(cpu)					\
do {									\
	struct sp_origin *origin__ = &(cpu)->origin;			\
									\
	origin__->ip = _RET_IP_;					\
	origin__->frame = __builtin_frame_address(0);			\
} while (0)

/* For a kprobe at the entry of a function. */
static inline void sp_probe_set_entry(struct sp_cpu *cpu, struct pt_regs *regs,
				      bool with_callee)
{
	cpu->origin.with_callee = with_callee;
	cpu->origin.ip = sp_entry_caller(regs);
	cpu->origin.frame = NULL;
	cpu->origin.regs = regs;
}

/* Whether the probe was called on the current task's own stack. */
static inline bool sp_origin_on_task_stack(const struct sp_origin *origin)
{
	unsigned long sp = (unsigned long)origin->frame ?:
			   kernel_stack_pointer(origin->regs);

	return sp - (unsigned long)task_stack_page(current) < THREAD_SIZE;
}

/* The time of this event. An event that nobody wants never reads the clock. */
static __always_inline u64 sp_probe_now(struct sp_cpu *cpu)
{
	u64 now = cpu->now_ns;

	if (!now)
		cpu->now_ns = now = local_clock();
	return now;
}

/* @to - @from, or 0 if two CPUs' clocks disagree about their order. */
static inline u64 sp_elapsed(u64 from, u64 to)
{
	return max_t(s64, to - from, 0);
}

/* Keep probes off CPU @id, and off this one. Not for probes themselves. */
unsigned long sp_cpu_lock(unsigned int id);
void sp_cpu_unlock(unsigned int id, unsigned long flags);

/* Wait until every probe that may have missed the caller's stores has ended. */
void sp_probes_sync(void);

u64 sp_probes_nested(void);
void sp_probes_init(void);

#endif /* SP_PROBE_H */
