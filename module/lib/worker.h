/* SPDX-License-Identifier: GPL-2.0 */
/* Which workqueue a kworker is working for, or last was: see struct sp_worker_comm. */
#ifndef SP_WORKER_H
#define SP_WORKER_H

#include "../uapi.h"
#include "task.h"

#define SP_MAX_QUEUES	512

/* If @comm, which is @p's, is that of a kworker, add its workqueue. Takes no lock. */
void sp_worker_add_queue(char *comm, const struct task_struct *p);

/* As sp_task_comm(), with the workqueue. */
static __always_inline void sp_task_name(char *comm, const struct task_struct *p)
{
	sp_task_comm(comm, p);
	if (unlikely(p->flags & PF_KTHREAD))
		sp_worker_add_queue(comm, p);
}

/* The name of the workqueue @id, which counts from 1, or NULL. It never changes. */
const char *sp_worker_queue(u32 id);

/* Needs the module's workqueue. Destroying that ends what this has begun. */
void sp_worker_init(void);

#endif /* SP_WORKER_H */
