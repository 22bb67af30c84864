// SPDX-License-Identifier: GPL-2.0
/*
 * Removing a probe waits for an RCU grace period, and the probe cannot be put
 * back before that ends. A real-time hog can stall grace periods for as long as
 * it runs, which is when the next trace is needed. So a hook that has lost its
 * last user stays attached, ready for the next one, until a worker has seen a
 * grace period end.
 */
#include <linux/moduleparam.h>
#include <linux/rcupdate.h>
#include <linux/tracepoint.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "hooks.h"
#include "kprobe_set.h"
#include "own_locks.h"

/* How long the last user waits for its hooks to go. */
#define DETACH_PATIENCE	HZ

bool sp_legacy;
module_param_named(legacy, sp_legacy, bool, 0400);
MODULE_PARM_DESC(legacy, "Take the paths of old kernels, to test them");

const struct sp_hook *const sp_hooks[SP_NR_HOOKS] = {
	[SP_HOOK_SCHED] = &sp_hook_sched,
	[SP_HOOK_WAKING] = &sp_hook_waking,
	[SP_HOOK_TICK] = &sp_hook_tick,
	[SP_HOOK_LOCK] = &sp_hook_lock,
	[SP_HOOK_LOCK_WAIT] = &sp_hook_lock_wait,
};

struct sp_locks sp_locks;

/* A hook's lock is held to change @attached, and to add a user. */
static struct sp_hook_state {
	atomic_t users;
	bool attached;
} hook_states[SP_NR_HOOKS];

static bool awaiting_rcu;
static struct workqueue_struct *detach_wq;
static DECLARE_WAIT_QUEUE_HEAD(detach_waiters);

static bool sp_hook_is_unused(enum sp_hook_id id)
{
	return READ_ONCE(hook_states[id].attached) && !sp_hook_users(id);
}

static void sp_detach_unused(struct work_struct *work)
{
	int id;

	WRITE_ONCE(awaiting_rcu, true);
	synchronize_rcu();
	WRITE_ONCE(awaiting_rcu, false);

	for (id = SP_NR_HOOKS - 1; id >= 0; id--) {
		mutex_lock(&sp_locks.hooks[id]);
		if (sp_hook_is_unused(id)) {
			sp_hooks[id]->detach();
			WRITE_ONCE(hook_states[id].attached, false);
		}
		mutex_unlock(&sp_locks.hooks[id]);
	}
	wake_up_all(&detach_waiters);
}

static DECLARE_WORK(detach_work, sp_detach_unused);

int sp_hook_get(enum sp_hook_id id)
{
	struct sp_hook_state *state = &hook_states[id];
	int err = mutex_lock_killable(&sp_locks.hooks[id]);

	if (err)
		return err;
	if (!state->attached)
		err = sp_hooks[id]->attach();
	if (!err) {
		atomic_inc(&state->users);
		WRITE_ONCE(state->attached, true);
	}
	mutex_unlock(&sp_locks.hooks[id]);
	return err;
}

static bool sp_hooks_are_settled(unsigned int hooks)
{
	unsigned int id;

	for (id = 0; id < SP_NR_HOOKS; id++) {
		if ((hooks & BIT(id)) && sp_hook_is_unused(id))
			return false;
	}
	return true;
}

void sp_hooks_put(unsigned int hooks)
{
	bool last = false;
	unsigned int id;

	for (id = 0; id < SP_NR_HOOKS; id++) {
		if (hooks & BIT(id))
			last |= atomic_dec_and_test(&hook_states[id].users);
	}
	if (!last)
		return;
	queue_work(detach_wq, &detach_work);
	wait_event_timeout(detach_waiters, sp_hooks_are_settled(hooks), DETACH_PATIENCE);
}

unsigned int sp_hook_users(enum sp_hook_id id)
{
	return atomic_read(&hook_states[id].users);
}

bool sp_hooks_await_rcu(void)
{
	return READ_ONCE(awaiting_rcu) || work_pending(&detach_work);
}

u64 sp_hook_missed(enum sp_hook_id id)
{
	return sp_hooks[id]->missed ? sp_hooks[id]->missed() : 0;
}

bool sp_hook_works(enum sp_hook_id id, u64 *outage_ns)
{
	struct sp_kprobe_set *set = sp_hooks[id]->kprobes;

	*outage_ns = 0;
	return !set || !READ_ONCE(set->nr) || sp_kprobe_watch_try(&set->watch, outage_ns);
}

const char *sp_hook_why_not(enum sp_hook_id id, int err)
{
	if (sp_hooks[id]->kprobes && err == -SP_KPROBES_OFF)
		return SP_KPROBES_OFF_TEXT;
	if (sp_hooks[id]->kprobes && err == -SP_KPROBE_TAKEN)
		return SP_KPROBE_TAKEN_TEXT;
	if (sp_hooks[id]->kprobes && err == -SP_KPROBES_FORBIDDEN)
		return SP_KPROBES_FORBIDDEN_TEXT;
	return sp_hooks[id]->why_not;
}

int sp_hooks_init(void)
{
	unsigned int id;

	for (id = 0; id < SP_NR_HOOKS; id++)
		mutex_init(&sp_locks.hooks[id]);
	mutex_init(&sp_locks.test);
	detach_wq = alloc_workqueue("schedprobe_hooks", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return detach_wq ? 0 : -ENOMEM;
}

void sp_hooks_uninit(void)
{
	destroy_workqueue(detach_wq);
	tracepoint_synchronize_unregister();
}
