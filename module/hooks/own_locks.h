/* SPDX-License-Identifier: GPL-2.0 */
/* All of the module's mutexes, side by side so that probes can leave them out. */
#ifndef SP_OWN_LOCKS_H
#define SP_OWN_LOCKS_H

#include <linux/mutex.h>

#include "hooks.h"

struct sp_locks {
	struct mutex change;			/* of the default instance */
	struct mutex hooks[SP_NR_HOOKS];	/* attaching and detaching each */
	struct mutex test;			/* only taken to see probes fire */
};

extern struct sp_locks sp_locks;

static inline bool sp_lock_is_ours(unsigned long lock)
{
	return lock - (unsigned long)&sp_locks < sizeof(sp_locks);
}

#endif /* SP_OWN_LOCKS_H */
