// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>
#include <linux/mutex.h>

#include "hooks.h"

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

/* Can be held for an RCU grace period, so no report takes it. */
static DEFINE_MUTEX(hooks_lock);
static unsigned int users[SP_NR_HOOKS];

int sp_hook_get(enum sp_hook_id id)
{
	int err = 0;

	mutex_lock(&hooks_lock);
	if (!users[id])
		err = sp_hooks[id]->attach();
	if (!err)
		WRITE_ONCE(users[id], users[id] + 1);
	mutex_unlock(&hooks_lock);
	return err;
}

void sp_hook_put(enum sp_hook_id id)
{
	mutex_lock(&hooks_lock);
	WRITE_ONCE(users[id], users[id] - 1);
	if (!users[id])
		sp_hooks[id]->detach();
	mutex_unlock(&hooks_lock);
}

unsigned int sp_hook_users(enum sp_hook_id id)
{
	return READ_ONCE(users[id]);
}

u64 sp_hook_missed(enum sp_hook_id id)
{
	return sp_hooks[id]->missed ? sp_hooks[id]->missed() : 0;
}
