/* SPDX-License-Identifier: GPL-2.0 */
/* From the scheduler's events to task records, and on to the tracers. */
#ifndef SP_SCHED_H
#define SP_SCHED_H

#include <linux/pid_namespace.h>

#include "../lib/worker.h"
#include "instance.h"

/* These run in a probe. @state is the kernel's, and 0 if @prev can still run. */
void sp_sched_switch(struct sp_local *local, struct task_struct *prev,
		     struct task_struct *next, unsigned int state);
void sp_sched_enqueue(struct sp_local *local, struct sp_task *task,
		      struct task_struct *p);
void sp_sched_new(struct sp_local *local, struct task_struct *p);

/* Under the lock of a CPU that has gone: its last switch was not traced. */
void sp_sched_offline(struct sp_local *local);

/* The record of the task that is running here, made if it should have one. */
struct sp_task *sp_sched_current(struct sp_local *local);

/* Give a record to every task that is there already. False if that was given up. */
bool sp_sched_scan(struct sp_instance *inst);

/* The wait of @task, which is not running, as if it ended at @now_ns. */
static __always_inline void sp_wait_until(const struct sp_instance *inst,
					  const struct sp_task *task,
					  u64 now_ns, struct sp_wait *wait)
{
	wait->end_ns = now_ns;
	wait->total_ns = sp_elapsed(sp_clip(inst, task->since_ns), now_ns);
	wait->runq_ns = 0;
	if (task->activity == SP_RUNNABLE)
		wait->runq_ns = min(sp_elapsed(task->ready_ns, now_ns),
				    wait->total_ns);
}

/* A new task is runnable from the start, and has its parent for a waker. */
static __always_inline bool sp_task_has_slept(const struct sp_task *task)
{
	return task->self.tag != SP_STATE_PREEMPTED || task->self.kstack == SP_STACK_NEW;
}

/* The ids of @p in the instance's PID namespace. */
static __always_inline void sp_task_ids(const struct sp_instance *inst,
					struct task_struct *p, u32 *tid,
					u32 *tgid)
{
	if (likely(inst->pid_ns == &init_pid_ns)) {
		*tid = p->pid;
		*tgid = p->tgid;
	} else {
		/* Old kernels follow a released thread's leader unasked. */
		rcu_read_lock();
		*tid = __task_pid_nr_ns(p, PIDTYPE_PID, inst->pid_ns);
		*tgid = pid_alive(p) ? task_tgid_nr_ns(p, inst->pid_ns) : 0;
		rcu_read_unlock();
	}
}

/* Bring a record's name and id up to date with @p, and clear its stacks. */
static __always_inline void sp_party_update(struct sp_party *party,
					    const struct task_struct *p, u8 tag)
{
	if (unlikely(!sp_task_has_comm(p, party->comm)))
		sp_task_name(party->comm, p);
	/* A thread that calls exec takes over its leader's id. */
	if (p->pid == p->tgid)
		party->tid = party->tgid;
	party->kstack = SP_STACK_NONE;
	party->tag = tag;
	party->ustack = SP_STACK_NONE;
}

/* Fill in the name and ids of @p, whose record is @task, with no stacks. */
static __always_inline void sp_party_of(struct sp_party *party,
					const struct sp_task *task,
					const struct task_struct *p)
{
	*party = task->self;
	sp_party_update(party, p, 0);
}

/* The same for the current task, which need not have a record. In a probe. */
static __always_inline void sp_party_of_current(struct sp_party *party,
						const struct sp_local *local)
{
	if (likely(READ_ONCE(local->task->key) == current)) {
		sp_party_of(party, local->task, current);
	} else {
		memset(party, 0, sizeof(*party));
		sp_task_name(party->comm, current);
		sp_task_ids(local->inst, current, &party->tid, &party->tgid);
	}
}

/* The task of a record, if it is still there. Under rcu_read_lock(). */
static inline struct task_struct *sp_task_live(const struct sp_instance *inst,
					       const struct sp_task *task)
{
	struct task_struct *p;

	p = pid_task(find_pid_ns(task->self.tid, inst->pid_ns), PIDTYPE_PID);
	return p == task->key ? p : NULL;
}

static inline bool sp_started(const struct sp_instance *inst)
{
	return READ_ONCE(inst->start_ns) != SP_NOT_STARTED;
}

#endif /* SP_SCHED_H */
