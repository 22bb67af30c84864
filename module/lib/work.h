/* SPDX-License-Identifier: GPL-2.0 */
/* The module's workqueue. It is unbound, so that one busy CPU cannot hold it up. */
#ifndef SP_WORK_H
#define SP_WORK_H

#include <linux/workqueue.h>

void sp_work_queue(struct delayed_work *work, unsigned long delay);

int sp_work_init(void);
void sp_work_uninit(void);

/*
 * For each step of a long walk: let others run, and say whether to give up,
 * because the caller is being killed or the module is being unloaded.
 */
static inline bool sp_should_stop(void)
{
	cond_resched();
	return fatal_signal_pending(current) || !module_is_live(THIS_MODULE);
}

#endif /* SP_WORK_H */
