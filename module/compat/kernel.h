/* SPDX-License-Identifier: GPL-2.0 */
/* Locks, timers, CPUs and modules. */
#ifndef SP_COMPAT_KERNEL_H
#define SP_COMPAT_KERNEL_H

#include <linux/cpu.h>
#include <linux/hardirq.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/rwsem.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#ifdef HAVE_SCHED_CLOCK_H
#include <linux/sched/clock.h>
#endif

#ifndef HAVE_CPUS_READ_LOCK
#define cpus_read_lock		get_online_cpus
#define cpus_read_unlock	put_online_cpus
#endif

#ifndef EXPORTED_DOWN_READ_KILLABLE
#define down_read_killable sp_down_read_killable
int down_read_killable(struct rw_semaphore *sem);
#endif

#ifndef HAVE_WITHIN_MODULE
#define within_module(address, mod) sp_within_module(address, mod)
static inline bool within_module(unsigned long address, const struct module *mod)
{
	return within_module_init(address, mod) || within_module_core(address, mod);
}
#endif

/* Before this mode, every timer ran in the interrupt. */
#ifndef HAVE_HRTIMER_HARD
#define HRTIMER_MODE_REL_PINNED_HARD HRTIMER_MODE_REL_PINNED
#endif

#ifdef EXPORTED_HRTIMER_GET_RES
#define hrtimer_resolution sp_hrtimer_resolution()
static inline unsigned int sp_hrtimer_resolution(void)
{
	struct timespec resolution;

	hrtimer_get_res(CLOCK_MONOTONIC, &resolution);
	return resolution.tv_nsec;
}
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* Work that runs in the interrupt itself, also under PREEMPT_RT. */
static inline void sp_irq_work_init_hard(struct irq_work *work,
					 void (*func)(struct irq_work *))
{
#ifdef HAVE_IRQ_WORK_INIT_HARD
	*work = IRQ_WORK_INIT_HARD(func);
#else
	init_irq_work(work, func);
#endif
}

/* With interrupts off, the preemption count and a call can be done without. */
#if defined(CONFIG_SMP) && !defined(CONFIG_DEBUG_SPINLOCK)
#define sp_probe_lock(lock)	arch_spin_lock(&(lock)->raw_lock)
#define sp_probe_unlock(lock)	arch_spin_unlock(&(lock)->raw_lock)
#else
#define sp_probe_lock(lock)	raw_spin_lock(lock)
#define sp_probe_unlock(lock)	raw_spin_unlock(lock)
#endif

/* A kprobe's trap counts as an NMI, and that as one level of interrupt. */
static __always_inline bool sp_in_hardirq(void)
{
	return hardirq_count() > (in_nmi() ? HARDIRQ_OFFSET : 0);
}

/* Kernels that have this handler count each of its faults in kp->nmissed. */
#ifdef HAVE_KPROBE_FAULT_HANDLER
#define sp_kprobe_on_fault(kp, handler)	((kp)->fault_handler = (handler))
#else
#define sp_kprobe_on_fault(kp, handler)	((void)(kp), (void)(handler))
#endif

/* The return probes' trampoline, or 0 where it cannot be looked up. */
static inline unsigned long sp_trampoline_by_name(void)
{
#ifdef EXPORTED_KALLSYMS_LOOKUP_NAME
	return kallsyms_lookup_name("kretprobe_trampoline");
#else
	return 0;
#endif
}

/* The same for the graph tracer's. */
extern unsigned long sp_graph_trampoline;

bool sp_cpu_is_nohz_full(unsigned int cpu);

/*
 * @prepare is called for each CPU that is online, and before one comes online.
 * @dead is called after one has gone. Neither runs on that CPU, and @prepare can
 * be called twice.
 */
int sp_hotplug_register(int (*prepare)(unsigned int cpu),
			int (*dead)(unsigned int cpu));
void sp_hotplug_unregister(void);

#endif /* SP_COMPAT_KERNEL_H */
