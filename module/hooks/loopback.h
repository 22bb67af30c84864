/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the softirq that delivers a task's own packet from all others. */
#ifndef SP_LOOPBACK_H
#define SP_LOOPBACK_H

#include <linux/types.h>

/* Part of SP_HOOK_WAKING. */
int sp_loopback_attach(void);
void sp_loopback_detach(void);

/* In a softirq, with interrupts off: whether it delivers what the current task has just sent. */
bool sp_softirq_is_for_sender(void);

#endif /* SP_LOOPBACK_H */
