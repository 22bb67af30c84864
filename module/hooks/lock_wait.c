// SPDX-License-Identifier: GPL-2.0
/* The hook on waits for a lock. */
#include "../stacks/kretprobe.h"
#include "../uapi.h"
#include "kprobe_set.h"
#include "lock.h"

static struct sp_kprobe_set wait_kprobes;

/*
 * The spinlock that this CPU waits for. Every contended one on the host passes
 * both tracepoints, the second with the lock held and with no word of its kind.
 */
static DEFINE_PER_CPU(const void *, awaited_spinlock);

static __always_inline enum sp_lock_event sp_contention_event(unsigned int type)
{
	if (type & LCB_F_READ)
		return SP_LOCK_READ_WAIT;
	if (type & LCB_F_WRITE)
		return SP_LOCK_WRITE_WAIT;
	return type & LCB_F_MUTEX ? SP_LOCK_WAIT : SP_LOCK_MAYBE_WAIT;
}

static noinline void sp_probe_contention_begin(void *data, void *lock, unsigned int type)
{
	unsigned long flags;
	struct sp_cpu *cpu;

	if (likely((type & (LCB_F_SPIN | LCB_F_MUTEX)) == LCB_F_SPIN)) {
		this_cpu_write(awaited_spinlock, lock);
		return;
	}
	if (!(type & (LCB_F_READ | LCB_F_WRITE |
		      (IS_ENABLED(CONFIG_PREEMPT_RT) ? LCB_F_RT : LCB_F_MUTEX))))
		return;
	/* With lockdep there is no fast path, and every lock comes by here. */
	if (IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC) && (type & LCB_F_SPIN) &&
	    !sp_mutex_owner((unsigned long)lock))
		return;

	local_irq_save(flags);
	cpu = sp_probe_enter();
	if (cpu) {
		sp_origin_set_caller(&cpu->unwinder.origin);
		sp_event_lock(cpu, SP_HOOK_LOCK_WAIT, sp_contention_event(type),
			      (unsigned long)lock | (type & LCB_F_PERCPU ? SP_LOCK_PERCPU_RWSEM :
				type & (LCB_F_READ | LCB_F_WRITE) ? SP_LOCK_RWSEM : SP_LOCK_MUTEX));
		sp_probe_exit(cpu);
	}
	local_irq_restore(flags);
}

/*
 * An interrupt's spinlock can have displaced the awaited one. This must not go on
 * for any, since it could be one of ours. Those are taken with interrupts off, never
 * fail, and never look like a sleeping lock of the current task's.
 */
static noinline void sp_contention_ended(unsigned long lock, int ret)
{
	if (ret || !irqs_disabled() || sp_mutex_owner(lock) == current ||
	    (IS_ENABLED(CONFIG_PREEMPT_RT) && sp_rwsem_writer(lock) == current))
		sp_lock_notify(SP_HOOK_LOCK_WAIT, ret ? SP_LOCK_GAVE_UP : SP_LOCK_TAKEN, lock,
			       NULL);
}

static void sp_probe_contention_end(void *data, void *lock, int ret)
{
	if (likely(this_cpu_read(awaited_spinlock) == lock))
		this_cpu_write(awaited_spinlock, NULL);
	else
		sp_contention_ended((unsigned long)lock, ret);
}

static const struct sp_tracepoint wait_tracepoints[] = {
	{ "contention_end", sp_probe_contention_end },
	{ "contention_begin", sp_probe_contention_begin },
	{ }
};

static __always_inline int sp_lock_wait_begin(struct kretprobe_instance *ri, struct pt_regs *regs,
					      enum sp_lock_event event)
{
	bool enters = event == SP_LOCK_WAIT && sp_lock_waits_report_entry();
	unsigned long lock = sp_lock_argument(regs), flags;
	struct sp_cpu *cpu;

	*sp_saved_lock(ri) = lock;
	local_irq_save(flags);
	cpu = sp_probe_enter();
	if (cpu) {
		sp_origin_set_entry(&cpu->unwinder.origin, regs, false);
		sp_kretprobe_save_stack(sp_unwind_event(&cpu->unwinder, false));
		if (enters)
			sp_event_lock(cpu, SP_HOOK_LOCK, SP_LOCK_ENTER, lock);
		if (!enters || sp_mutex_owner(lock))
			sp_event_lock(cpu, SP_HOOK_LOCK_WAIT, event,
				      lock | (event == SP_LOCK_WAIT ? SP_LOCK_MUTEX :
								      SP_LOCK_RWSEM));
		sp_probe_exit(cpu);
	}
	local_irq_restore(flags);
	return !cpu;
}

static int sp_lock_wait_entry(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	return sp_lock_wait_begin(ri, regs, SP_LOCK_WAIT);
}

static int sp_read_wait_entry(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	return sp_lock_wait_begin(ri, regs, SP_LOCK_READ_WAIT);
}

static int sp_write_wait_entry(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	return sp_lock_wait_begin(ri, regs, SP_LOCK_WRITE_WAIT);
}

static void sp_lock_wait_over(struct kretprobe_instance *ri, bool failed)
{
	unsigned long flags;
	struct sp_cpu *cpu;

	local_irq_save(flags);
	cpu = sp_probe_enter();
	if (cpu) {
		sp_kretprobe_drop_stack();
		sp_event_lock(cpu, SP_HOOK_LOCK_WAIT,
		     failed ? SP_LOCK_GAVE_UP : SP_LOCK_TAKEN, *sp_saved_lock(ri));
		sp_probe_exit(cpu);
	}
	local_irq_restore(flags);
}

static int sp_lock_wait_leave(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	sp_lock_wait_over(ri, false);
	return 0;
}

static int sp_lock_wait_leave_errno(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	sp_lock_wait_over(ri, (int)regs_return_value(regs));
	return 0;
}

static int sp_rwsem_wait_leave(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	sp_lock_wait_over(ri, (long)regs_return_value(regs) == -EINTR);
	return 0;
}

#define WAIT(symbol, leave) { symbol, NULL, sp_lock_wait_entry, leave, SP_MAX_SAVED_STACKS }
#define RWSEM_WAIT(symbol, access) \
	{ symbol, NULL, sp_##access##_wait_entry, sp_rwsem_wait_leave, SP_MAX_SAVED_STACKS }

static const struct sp_target wait_targets[] = {
#if defined(CONFIG_DEBUG_LOCK_ALLOC)
	WAIT("mutex_lock_nested", sp_lock_wait_leave),
	WAIT("_mutex_lock_nest_lock", sp_lock_wait_leave),
	WAIT("mutex_lock_interruptible_nested", sp_lock_wait_leave_errno),
	WAIT("mutex_lock_killable_nested", sp_lock_wait_leave_errno),
	WAIT("_mutex_lock_killable", sp_lock_wait_leave_errno),
	WAIT("mutex_lock_io_nested", sp_lock_wait_leave),
#elif defined(CONFIG_PREEMPT_RT)
	WAIT("mutex_lock", sp_lock_wait_leave),
	WAIT("mutex_lock_interruptible", sp_lock_wait_leave_errno),
	WAIT("mutex_lock_killable", sp_lock_wait_leave_errno),
	WAIT("mutex_lock_io", sp_lock_wait_leave),
#else
	WAIT("__mutex_lock_slowpath", sp_lock_wait_leave),
	WAIT("__mutex_lock_interruptible_slowpath", sp_lock_wait_leave_errno),
	WAIT("__mutex_lock_killable_slowpath", sp_lock_wait_leave_errno),
#endif
	RWSEM_WAIT("rwsem_down_read_slowpath", read),
	RWSEM_WAIT("rwsem_down_read_failed", read),
	RWSEM_WAIT("rwsem_down_read_failed_killable", read),
	RWSEM_WAIT("rwsem_down_write_slowpath", write),
	RWSEM_WAIT("rwsem_down_write_failed", write),
	RWSEM_WAIT("rwsem_down_write_failed_killable", write),
	{ }
};

bool sp_lock_wait_sees_all_ends(void)
{
	/* The wait for an rwsem's inner rt_mutex ends under another address. */
	return sp_lock_by_tracepoint() && !IS_ENABLED(CONFIG_PREEMPT_RT);
}

bool sp_lock_wait_needs_entry(void)
{
	return IS_ENABLED(CONFIG_PREEMPT_RT) && sp_lock_by_tracepoint();
}

static void sp_uninit_saved_stacks(void)
{
	sp_kretprobe_stacks_stop();
	sp_probes_sync();
	sp_kretprobe_stacks_free();
}

static int sp_attach_lock_wait(void)
{
	unsigned int id;
	int err;

	sp_check_contention_probes(sp_probe_contention_begin, sp_probe_contention_end);
	if (sp_lock_by_tracepoint()) {
		/* The last detaching can have come between a wait's two events. */
		for_each_possible_cpu(id)
			per_cpu(awaited_spinlock, id) = NULL;
		return sp_tracepoints_attach(wait_tracepoints);
	}

	err = sp_kretprobe_stacks_init();
	if (err)
		return err;
	err = sp_kprobe_set_attach(&wait_kprobes, wait_targets);
	if (err)
		sp_uninit_saved_stacks();
	return err;
}

static void sp_detach_lock_wait(void)
{
	if (sp_lock_by_tracepoint()) {
		sp_tracepoints_detach(wait_tracepoints);
	} else {
		sp_kprobe_set_detach(&wait_kprobes);
		sp_uninit_saved_stacks();
	}
}

static u64 sp_missed_lock_wait(void)
{
	return sp_kprobe_set_missed(&wait_kprobes);
}

const struct sp_hook sp_hook_lock_wait = {
	.name = "lock_wait",
	.why_not = SP_LOCK_WHY_NOT,
	.attach = sp_attach_lock_wait,
	.detach = sp_detach_lock_wait,
	.missed = sp_missed_lock_wait,
	.kprobes = &wait_kprobes,
};
