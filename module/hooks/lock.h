/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the two hooks on locks share.
 *
 * A kprobe at the entry of each locking function takes the lock as acquired,
 * and a wait that follows corrects that, so an uncontended lock meets no
 * kretprobe. Waits come from the contention tracepoints, or else from
 * kretprobes on the slow paths. Lockdep and PREEMPT_RT kernels have no slow
 * paths of their own: there the kretprobes are on the locking functions.
 */
#ifndef SP_LOCK_H
#define SP_LOCK_H

#include <linux/kprobes.h>

#include "events.h"

#define SP_LOCK_WHY_NOT "it needs kprobes on the mutex functions (CONFIG_KPROBES, CONFIG_KRETPROBES)"

static inline bool sp_lock_by_tracepoint(void)
{
	return SP_HAVE_CONTENTION && !sp_legacy;
}

/* Whether the kretprobes for waits are on the locking functions, and report entries too. */
static inline bool sp_lock_waits_report_entry(void)
{
	return !sp_lock_by_tracepoint() && (IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC) ||
					    IS_ENABLED(CONFIG_PREEMPT_RT));
}

/* @regs, at a function's entry, are for the events that need a stack. */
static __always_inline void sp_lock_notify(enum sp_hook_id hook, enum sp_lock_event event,
					   unsigned long lock, struct pt_regs *regs)
{
	unsigned long flags;
	struct sp_cpu *cpu;

	local_irq_save(flags);
	cpu = sp_probe_enter();
	if (cpu) {
		if (regs)
			sp_origin_set_entry(&cpu->unwinder.origin, regs, false);
		sp_event_lock(cpu, hook, event, lock);
		sp_probe_exit(cpu);
	}
	local_irq_restore(flags);
}

static inline unsigned long sp_lock_argument(struct pt_regs *regs)
{
	return regs_get_kernel_argument(regs, 0);
}

static inline unsigned long *sp_saved_lock(struct kretprobe_instance *ri)
{
	return (void *)ri->data;
}

#endif /* SP_LOCK_H */
