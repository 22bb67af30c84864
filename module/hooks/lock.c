// SPDX-License-Identifier: GPL-2.0
/*
 * Probes on mutexes.
 *
 * A kprobe at the entry of each locking function takes the lock as acquired,
 * and news of a wait corrects that, so an uncontended lock meets no kretprobe.
 * Waits come from the contention tracepoints, or else from kretprobes on the
 * slow paths. Lockdep and PREEMPT_RT kernels have no slow paths of their own:
 * there the kretprobes are on the locking functions, and announce the entry too.
 */
#include "../core/instance.h"
#include "../stacks/kretprobe.h"
#include "../stacks/unwind.h"
#include "kprobe_set.h"

/* A trylock does not sleep, but it can be preempted. */
#define MAX_TRYING	512

#define WHY_NOT "it needs kprobes on the mutex functions (CONFIG_KPROBES, CONFIG_KRETPROBES)"

static struct sp_kprobe_set entry_kprobes, wait_kprobes;

static bool by_tracepoint(void)
{
	return SP_HAVE_CONTENTION && !sp_legacy;
}

static bool waits_tell_entry(void)
{
	return !by_tracepoint() && (IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC) ||
				    IS_ENABLED(CONFIG_PREEMPT_RT));
}

static __always_inline void tell(struct sp_cpu *cpu, enum sp_hook_id hook,
				 enum sp_lock_event event, unsigned long lock)
{
	struct sp_local *local;

	hlist_for_each_entry(local, &cpu->locals, node) {
		if (sp_local_heeds(local, hook))
			sp_tracers_lock(local, event, lock);
	}
}

/* @regs, at a function's entry, are for the events that need a stack. */
static __always_inline void report(enum sp_hook_id hook, enum sp_lock_event event,
				   unsigned long lock, struct pt_regs *regs)
{
	unsigned long flags;
	struct sp_cpu *cpu;

	local_irq_save(flags);
	cpu = sp_probe_enter();
	if (cpu) {
		if (regs)
			sp_probe_set_entry(cpu, regs, false);
		tell(cpu, hook, event, lock);
		sp_probe_exit(cpu);
	}
	local_irq_restore(flags);
}

static unsigned long lock_argument(struct pt_regs *regs)
{
	return regs_get_kernel_argument(regs, 0);
}

static unsigned long *saved_lock(struct kretprobe_instance *ri)
{
	return (void *)ri->data;
}

static int kprobe_lock(struct kprobe *kp, struct pt_regs *regs)
{
	if (!waits_tell_entry())
		report(SP_HOOK_LOCK, SP_LOCK_ENTER, lock_argument(regs), regs);
	return 0;
}

static int kprobe_lock_io(struct kprobe *kp, struct pt_regs *regs)
{
	if (!waits_tell_entry())
		report(SP_HOOK_LOCK, SP_LOCK_ENTER_IO, lock_argument(regs), regs);
	return 0;
}

static int kprobe_unlock(struct kprobe *kp, struct pt_regs *regs)
{
	report(SP_HOOK_LOCK, SP_LOCK_UNLOCK, lock_argument(regs), NULL);
	return 0;
}

static int try_entry(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	*saved_lock(ri) = lock_argument(regs);
	report(SP_HOOK_LOCK, SP_LOCK_ENTER, lock_argument(regs), regs);
	return 0;
}

static int try_leave(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	report(SP_HOOK_LOCK,
	       (int)regs_return_value(regs) ? SP_LOCK_TAKEN : SP_LOCK_TRY_FAILED,
	       *saved_lock(ri), NULL);
	return 0;
}

/* The unlock comes first, so that no hold is seen to begin but not to end. */
static const struct sp_target entry_targets[] = {
	{ "mutex_unlock", kprobe_unlock },
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	{ "mutex_lock_nested", kprobe_lock },
	{ "_mutex_lock_nest_lock", kprobe_lock },
	{ "mutex_lock_interruptible_nested", kprobe_lock },
	{ "mutex_lock_killable_nested", kprobe_lock },
	{ "_mutex_lock_killable", kprobe_lock },
	{ "mutex_lock_io_nested", kprobe_lock_io },
	{ "_mutex_trylock_nest_lock", NULL, try_entry, try_leave, MAX_TRYING },
#else
	{ "mutex_lock", kprobe_lock },
	{ "mutex_lock_interruptible", kprobe_lock },
	{ "mutex_lock_killable", kprobe_lock },
	{ "mutex_lock_io", kprobe_lock_io },
#endif
	{ "mutex_trylock", NULL, try_entry, try_leave, MAX_TRYING },
	{ }
};

static int attach_lock(void)
{
	return sp_kprobe_set_attach(&entry_kprobes, entry_targets);
}

static void detach_lock(void)
{
	sp_kprobe_set_detach(&entry_kprobes);
}

static u64 missed_lock(void)
{
	return sp_kprobe_set_missed(&entry_kprobes);
}

const struct sp_hook sp_hook_lock = {
	.name = "lock",
	.why_not = WHY_NOT,
	.attach = attach_lock,
	.detach = detach_lock,
	.missed = missed_lock,
	.kprobes = &entry_kprobes,
};

/*
 * The spinlock that this CPU waits for. Every contended one on the host passes
 * both tracepoints, the second with the lock held and with no word of its kind.
 */
static DEFINE_PER_CPU(const void *, awaited_spinlock);

static noinline void probe_contention_begin(void *data, void *lock, unsigned int type)
{
	unsigned long flags;
	struct sp_cpu *cpu;

	if (likely(!(type & (IS_ENABLED(CONFIG_PREEMPT_RT) ? LCB_F_RT : LCB_F_MUTEX)))) {
		if (likely(type & LCB_F_SPIN))
			this_cpu_write(awaited_spinlock, lock);
		return;
	}
	/* With lockdep there is no fast path, and every lock comes by here. */
	if (IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC) && (type & LCB_F_SPIN) &&
	    !sp_mutex_owner((unsigned long)lock))
		return;

	local_irq_save(flags);
	cpu = sp_probe_enter();
	if (cpu) {
		sp_probe_set_origin(cpu);
		tell(cpu, SP_HOOK_LOCK_WAIT,
		     type & LCB_F_MUTEX ? SP_LOCK_WAIT : SP_LOCK_MAYBE_WAIT,
		     (unsigned long)lock);
		sp_probe_exit(cpu);
	}
	local_irq_restore(flags);
}

/*
 * An interrupt's spinlock can have displaced the awaited one. This must not go
 * on for any, since it could be one of ours. They never fail, and never look like
 * a mutex of the current task's.
 */
static noinline void sp_contention_ended(unsigned long lock, int ret)
{
	if (ret || sp_mutex_owner(lock) == current)
		report(SP_HOOK_LOCK_WAIT, ret ? SP_LOCK_GAVE_UP : SP_LOCK_TAKEN, lock, NULL);
}

static void probe_contention_end(void *data, void *lock, int ret)
{
	if (likely(this_cpu_read(awaited_spinlock) == lock))
		this_cpu_write(awaited_spinlock, NULL);
	else
		sp_contention_ended((unsigned long)lock, ret);
}

static const struct sp_tracepoint wait_tracepoints[] = {
	{ "contention_end", probe_contention_end },
	{ "contention_begin", probe_contention_begin },
	{ }
};

static int wait_entry(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	unsigned long lock = lock_argument(regs), flags;
	struct sp_cpu *cpu;

	*saved_lock(ri) = lock;
	local_irq_save(flags);
	cpu = sp_probe_enter();
	if (cpu) {
		sp_probe_set_entry(cpu, regs, false);
		sp_detour_begin(sp_unwind_event(cpu, false));
		if (waits_tell_entry())
			tell(cpu, SP_HOOK_LOCK, SP_LOCK_ENTER, lock);
		if (!waits_tell_entry() || sp_mutex_owner(lock))
			tell(cpu, SP_HOOK_LOCK_WAIT, SP_LOCK_WAIT, lock);
		sp_probe_exit(cpu);
	}
	local_irq_restore(flags);
	return !cpu;
}

static void wait_over(struct kretprobe_instance *ri, bool failed)
{
	unsigned long flags;
	struct sp_cpu *cpu;

	local_irq_save(flags);
	cpu = sp_probe_enter();
	if (cpu) {
		sp_detour_end();
		tell(cpu, SP_HOOK_LOCK_WAIT,
		     failed ? SP_LOCK_GAVE_UP : SP_LOCK_TAKEN, *saved_lock(ri));
		sp_probe_exit(cpu);
	}
	local_irq_restore(flags);
}

static int wait_leave(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	wait_over(ri, false);
	return 0;
}

static int wait_leave_errno(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	wait_over(ri, (int)regs_return_value(regs));
	return 0;
}

#define WAIT(symbol, leave) { symbol, NULL, wait_entry, leave, SP_MAX_DETOURS }

static const struct sp_target wait_targets[] = {
#if defined(CONFIG_DEBUG_LOCK_ALLOC)
	WAIT("mutex_lock_nested", wait_leave),
	WAIT("_mutex_lock_nest_lock", wait_leave),
	WAIT("mutex_lock_interruptible_nested", wait_leave_errno),
	WAIT("mutex_lock_killable_nested", wait_leave_errno),
	WAIT("_mutex_lock_killable", wait_leave_errno),
	WAIT("mutex_lock_io_nested", wait_leave),
#elif defined(CONFIG_PREEMPT_RT)
	WAIT("mutex_lock", wait_leave),
	WAIT("mutex_lock_interruptible", wait_leave_errno),
	WAIT("mutex_lock_killable", wait_leave_errno),
	WAIT("mutex_lock_io", wait_leave),
#else
	WAIT("__mutex_lock_slowpath", wait_leave),
	WAIT("__mutex_lock_interruptible_slowpath", wait_leave_errno),
	WAIT("__mutex_lock_killable_slowpath", wait_leave_errno),
#endif
	{ }
};

bool sp_lock_wait_needs_entry(void)
{
	return IS_ENABLED(CONFIG_PREEMPT_RT) && by_tracepoint();
}

static int attach_lock_wait(void)
{
	unsigned int id;
	int err;

	sp_check_contention_probes(probe_contention_begin, probe_contention_end);
	if (by_tracepoint()) {
		/* The last detaching can have come between a wait's two events. */
		for_each_possible_cpu(id)
			per_cpu(awaited_spinlock, id) = NULL;
		return sp_tracepoints_attach(wait_tracepoints);
	}

	err = sp_detour_init();
	if (err)
		return err;
	err = sp_kprobe_set_attach(&wait_kprobes, wait_targets);
	if (err)
		sp_detour_uninit();
	return err;
}

static void detach_lock_wait(void)
{
	if (by_tracepoint()) {
		sp_tracepoints_detach(wait_tracepoints);
	} else {
		sp_kprobe_set_detach(&wait_kprobes);
		sp_detour_uninit();
	}
}

static u64 missed_lock_wait(void)
{
	return sp_kprobe_set_missed(&wait_kprobes);
}

const struct sp_hook sp_hook_lock_wait = {
	.name = "lock_wait",
	.why_not = WHY_NOT,
	.attach = attach_lock_wait,
	.detach = detach_lock_wait,
	.missed = missed_lock_wait,
	.kprobes = &wait_kprobes,
};
