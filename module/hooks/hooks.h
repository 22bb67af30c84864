/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's events that are probed, each while an instance needs it. */
#ifndef SP_HOOKS_H
#define SP_HOOKS_H

#include <linux/types.h>

enum sp_hook_id {
	SP_HOOK_SCHED,		/* switches, and tasks becoming runnable */
	SP_HOOK_WAKING,		/* where a wakeup starts */
	SP_HOOK_TICK,
	SP_HOOK_LOCK,		/* every mutex operation */
	SP_HOOK_LOCK_WAIT,	/* waits for a mutex or an rwsem */
	SP_NR_HOOKS
};

struct sp_kprobe_set;

struct sp_hook {
	const char *name;
	const char *why_not;	/* what the kernel lacks if attach() fails */
	int (*attach)(void);
	void (*detach)(void);
	/* Events that the kernel did not hand over, since the module came. */
	u64 (*missed)(void);
	struct sp_kprobe_set *kprobes;	/* NULL or empty if it uses none */
};

extern const struct sp_hook *const sp_hooks[SP_NR_HOOKS];
extern const struct sp_hook sp_hook_sched, sp_hook_waking, sp_hook_tick;
extern const struct sp_hook sp_hook_lock, sp_hook_lock_wait;

/* Take the paths of old kernels. */
extern bool sp_legacy;

/* Attach the hook if need be, and count one more user. */
int sp_hook_get(enum sp_hook_id id);
/* @hooks has a bit for each. Waits a little for those that are no longer used to go. */
void sp_hooks_put(unsigned int hooks);
unsigned int sp_hook_users(enum sp_hook_id id);
u64 sp_hook_missed(enum sp_hook_id id);

/**
 * sp_hook_works() - find out whether a hook's kprobes fire now
 * @id: a hook that the caller holds
 * @outage_ns: set to the time for which they did not, since it was attached
 *
 * Context: Process.
 * Return: whether they do. A hook that uses no kprobes always works.
 */
bool sp_hook_works(enum sp_hook_id id, u64 *outage_ns);

/* Why sp_hook_get() failed with @err, for a person. */
const char *sp_hook_why_not(enum sp_hook_id id, int err);

/* Whether unused hooks are still attached because RCU has yet to move. */
bool sp_hooks_await_rcu(void);

int sp_hooks_init(void);
/* Once they have no users. No probe runs after it. */
void sp_hooks_uninit(void);

/* Whether SP_HOOK_LOCK_WAIT cannot tell a mutex from other locks by itself. */
bool sp_lock_wait_needs_entry(void);

/* Whether it reports the end of a wait that began before it was attached. */
bool sp_lock_wait_sees_all_ends(void);

#endif /* SP_HOOKS_H */
