// SPDX-License-Identifier: GPL-2.0
/* The hook on every lock and unlock of a mutex. */
#include "kprobe_set.h"
#include "lock.h"

/* A trylock does not sleep, but it can be preempted. */
#define MAX_TRYING	512

static struct sp_kprobe_set entry_kprobes;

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
	.why_not = SP_LOCK_WHY_NOT,
	.attach = attach_lock,
	.detach = detach_lock,
	.missed = missed_lock,
	.kprobes = &entry_kprobes,
};
