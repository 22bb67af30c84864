// SPDX-License-Identifier: GPL-2.0
/* The hook on every lock and unlock of a mutex. */
#include "kprobe_set.h"
#include "lock.h"

/* A trylock does not sleep, but it can be preempted. */
#define MAX_TRYING	512

static struct sp_kprobe_set entry_kprobes;

static int sp_kprobe_lock(struct kprobe *kp, struct pt_regs *regs)
{
	if (!sp_lock_waits_report_entry())
		sp_lock_notify(SP_HOOK_LOCK, SP_LOCK_ENTER, sp_lock_argument(regs), regs);
	return 0;
}

static int sp_kprobe_lock_io(struct kprobe *kp, struct pt_regs *regs)
{
	if (!sp_lock_waits_report_entry())
		sp_lock_notify(SP_HOOK_LOCK, SP_LOCK_ENTER_IO, sp_lock_argument(regs), regs);
	return 0;
}

static int sp_kprobe_unlock(struct kprobe *kp, struct pt_regs *regs)
{
	sp_lock_notify(SP_HOOK_LOCK, SP_LOCK_UNLOCK, sp_lock_argument(regs), NULL);
	return 0;
}

static int sp_trylock_entry(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	*sp_saved_lock(ri) = sp_lock_argument(regs);
	sp_lock_notify(SP_HOOK_LOCK, SP_LOCK_ENTER, sp_lock_argument(regs), regs);
	return 0;
}

static int sp_trylock_leave(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	sp_lock_notify(SP_HOOK_LOCK,
		       (int)regs_return_value(regs) ? SP_LOCK_TAKEN : SP_LOCK_TRY_FAILED,
		       *sp_saved_lock(ri), NULL);
	return 0;
}

/* The unlock comes first, so that no hold is seen to begin but not to end. */
static const struct sp_target entry_targets[] = {
	{ "mutex_unlock", sp_kprobe_unlock },
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	{ "mutex_lock_nested", sp_kprobe_lock },
	{ "_mutex_lock_nest_lock", sp_kprobe_lock },
	{ "mutex_lock_interruptible_nested", sp_kprobe_lock },
	{ "mutex_lock_killable_nested", sp_kprobe_lock },
	{ "_mutex_lock_killable", sp_kprobe_lock },
	{ "mutex_lock_io_nested", sp_kprobe_lock_io },
	{ "_mutex_trylock_nest_lock", NULL, sp_trylock_entry, sp_trylock_leave, MAX_TRYING },
#else
	{ "mutex_lock", sp_kprobe_lock },
	{ "mutex_lock_interruptible", sp_kprobe_lock },
	{ "mutex_lock_killable", sp_kprobe_lock },
	{ "mutex_lock_io", sp_kprobe_lock_io },
#endif
	{ "mutex_trylock", NULL, sp_trylock_entry, sp_trylock_leave, MAX_TRYING },
	{ }
};

static int sp_attach_lock(void)
{
	return sp_kprobe_set_attach(&entry_kprobes, entry_targets);
}

static void sp_detach_lock(void)
{
	sp_kprobe_set_detach(&entry_kprobes);
}

static u64 sp_missed_lock(void)
{
	return sp_kprobe_set_missed(&entry_kprobes);
}

const struct sp_hook sp_hook_lock = {
	.name = "lock",
	.why_not = SP_LOCK_WHY_NOT,
	.attach = sp_attach_lock,
	.detach = sp_detach_lock,
	.missed = sp_missed_lock,
	.kprobes = &entry_kprobes,
};
