// SPDX-License-Identifier: GPL-2.0
#include "work.h"

static struct workqueue_struct *sp_wq;

void sp_work_queue(struct delayed_work *work, unsigned long delay)
{
	queue_delayed_work(sp_wq, work, delay);
}

int sp_work_init(void)
{
	sp_wq = alloc_workqueue("schedprobe", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return sp_wq ? 0 : -ENOMEM;
}

void sp_work_uninit(void)
{
	destroy_workqueue(sp_wq);
}
