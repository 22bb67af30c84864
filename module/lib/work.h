/* SPDX-License-Identifier: GPL-2.0 */
/* The module's workqueue. It is unbound, so that one busy CPU cannot hold it up. */
#ifndef SP_WORK_H
#define SP_WORK_H

#include <linux/workqueue.h>

void sp_work_queue(struct delayed_work *work, unsigned long delay);

int sp_work_init(void);
void sp_work_uninit(void);

#endif /* SP_WORK_H */
