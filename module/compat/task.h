/* SPDX-License-Identifier: GPL-2.0 */
/* Tasks, their ids, and the owners of mutexes. */
#ifndef SP_COMPAT_TASK_H
#define SP_COMPAT_TASK_H

#include <linux/pid_namespace.h>
#include <linux/sched.h>
#ifdef HAVE_SCHED_SIGNAL_H
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#endif
#ifdef HAVE_CPUTIME_H
#include <linux/cputime.h>
#endif
#ifdef HAVE_TASK_STACK_H
#include <linux/sched/stat.h>
#include <linux/sched/task_stack.h>
#endif

/* The older patches have another mutex, and run irq_work in a thread. */
#if defined(CONFIG_PREEMPT_RT_FULL) || (defined(CONFIG_PREEMPT_RT) && !defined(TASK_RTLOCK_WAIT))
#error "schedprobe needs Linux 5.15 or later with CONFIG_PREEMPT_RT"
#endif

#ifndef TASK_NOLOAD
#define TASK_NOLOAD		0
#endif
#ifndef TASK_NEW
#define TASK_NEW		0
#endif
#ifndef TASK_RTLOCK_WAIT
#define TASK_RTLOCK_WAIT	0
#endif
#ifndef TASK_FROZEN
#define TASK_FROZEN		0
#endif

/* Threads of a user process that never run its code. */
#ifdef PF_USER_WORKER
#define SP_PF_WORKER	(PF_IO_WORKER | PF_USER_WORKER)
#elif defined(PF_IO_WORKER)
#define SP_PF_WORKER	PF_IO_WORKER
#else
#define SP_PF_WORKER	0
#endif

/* A kworker's data is its struct worker, whose description names the workqueue. */
#ifdef EXPORTED_KTHREAD_DATA
#define SP_HAS_WORKER_DESC	true
#define SP_WORKER_DESC_LEN	WORKER_DESC_LEN
#define sp_kthread_data(p)	kthread_data((struct task_struct *)(p))
#else
#define SP_HAS_WORKER_DESC	false
#define SP_WORKER_DESC_LEN	24
#define sp_kthread_data(p)	((void *)(p))
#endif

static __always_inline unsigned int sp_task_state(const struct task_struct *p)
{
#ifdef HAVE_TASK_STATE
	return READ_ONCE(p->__state);
#else
	return READ_ONCE(p->state);
#endif
}

/* Before TASK_FROZEN, a frozen task sleeps uninterruptibly, and only a flag tells. */
static inline bool sp_task_frozen(const struct task_struct *p)
{
#ifdef PF_FROZEN
	return READ_ONCE(p->flags) & PF_FROZEN;
#else
	return sp_task_state(p) & TASK_FROZEN;
#endif
}

/* By either freezer. That of cgroup v2 counts a stopped task as frozen too. */
static inline bool sp_task_cgroup_frozen(const struct task_struct *p)
{
#if defined(JOBCTL_TRAP_FREEZE) && defined(CONFIG_CGROUPS)
	if (p->frozen && (READ_ONCE(p->jobctl) & JOBCTL_TRAP_FREEZE))
		return true;
#endif
	return sp_task_frozen(p);
}

/*
 * Whether the freezer of those kernels takes the task's present sleep for as good
 * as frozen. Their hung-task check leaves such a task alone.
 */
static inline bool sp_task_freezer_skips(const struct task_struct *p)
{
#ifdef PF_FREEZER_SKIP
	return READ_ONCE(p->flags) & PF_FREEZER_SKIP;
#else
	return false;
#endif
}

static inline bool sp_task_on_cpu(const struct task_struct *p)
{
#ifdef CONFIG_SMP
	return READ_ONCE(p->on_cpu);
#else
	return p == current;
#endif
}

/* Whether a CPU that is not nohz_full charges its task tick by tick. */
#define SP_CPUTIME_BY_TICK	(!IS_ENABLED(CONFIG_CONTEXT_TRACKING_FORCE) && \
				 !IS_ENABLED(CONFIG_CONTEXT_TRACKING_USER_FORCE))

/* The kernel time that @p has been charged for, in units that sp_cputime_ns() takes. */
static __always_inline u64 sp_task_stime(const struct task_struct *p)
{
	return (__force u64)READ_ONCE(p->stime);
}

static inline u64 sp_cputime_ns(u64 cputime)
{
#ifdef HAVE_CPUTIME_H
	return cputime_to_nsecs((__force cputime_t)cputime);
#else
	return cputime;
#endif
}

static inline u64 sp_task_exec_id(const struct task_struct *p)
{
#ifdef HAVE_EXEC_ID_RH
	return p->task_struct_rh->self_exec_id;
#else
	return p->self_exec_id;
#endif
}

#ifndef EXPORTED_FIND_GE_PID
#define find_ge_pid sp_find_ge_pid
struct pid *find_ge_pid(int nr, struct pid_namespace *ns);
#endif

/* 0 for a task that has lost its ids. Under rcu_read_lock(). */
static inline u64 sp_task_pid_ns_ino(struct task_struct *p)
{
	const struct pid_namespace *ns = task_active_pid_ns(p);

#ifdef HAVE_NS_COMMON
	return ns ? ns->ns.inum : 0;
#else
	return ns ? ns->proc_inum : 0;
#endif
}

#ifdef CONFIG_PREEMPT_RT
#define SP_MUTEX_OWNER_AT	offsetof(struct mutex, rtmutex.owner)
#define SP_RWSEM_OWNER_AT	offsetof(struct rw_semaphore, rwbase.rtmutex.owner)
#else
#define SP_MUTEX_OWNER_AT	offsetof(struct mutex, owner)
#ifdef HAVE_RWSEM_OWNER
#define SP_RWSEM_OWNER_AT	offsetof(struct rw_semaphore, owner)
#endif
#endif

/**
 * sp_mutex_owner() - who has a mutex
 * @lock: its address; it may have been freed, or be a lock of another kind
 *
 * Context: Any.
 * Return: an address that is only to be compared, or NULL.
 */
const struct task_struct *sp_mutex_owner(unsigned long lock);

/* The same for who has an rwsem for writing. */
const struct task_struct *sp_rwsem_writer(unsigned long lock);

#endif /* SP_COMPAT_TASK_H */
