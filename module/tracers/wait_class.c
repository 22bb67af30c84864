// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>
#include <linux/unistd.h>

#include "../lookup/lookup.h"
#include "../lookup/peek.h"
#include "wait_class.h"

/* A wait for a CPU of this length counts, however long the sleep before it was. */
#define LONG_RUNQ_NS	(10 * NSEC_PER_MSEC)
/* From 5.14 on. */
#define SP_FUTEX_LOCK_PI2	13

/* Old versions of glibc count the waits of a condition variable in its word, and so come to 3. */
static bool sp_futex_is_lock(u32 operation, u32 value)
{
	operation &= FUTEX_CMD_MASK;
	return operation == FUTEX_LOCK_PI || operation == SP_FUTEX_LOCK_PI2 ||
	       (sp_futex_word_is_contended(value) &&
		(value != 3 || operation == FUTEX_WAIT_BITSET));
}

/* An interruptible sleep in a system call is a stall if it is for a lock, or for room to write. */
static enum sp_wait_class sp_class_of_call(const struct pt_regs *regs)
{
	unsigned long args[SP_SYSCALL_ARGS];

	switch (sp_native_syscall(regs, args)) {
	case __NR_futex:
		return sp_futex_is_lock(args[1], args[2]) ? SP_WAIT_STALL : SP_WAIT_SLEEP;
	case __NR_flock:
	case __NR_fcntl:
	case __NR_semop:
	case __NR_semtimedop:
	case __NR_write:
	case __NR_writev:
	case __NR_pwrite64:
	case __NR_fsync:
	case __NR_fdatasync:
	case __NR_sendto:
	case __NR_sendmsg:
	case __NR_sendmmsg:
	case __NR_sendfile:
	case __NR_msgsnd:
	case __NR_connect:
		return SP_WAIT_STALL;
	/* Under PREEMPT_RT a softirq ends these. */
	case __NR_nanosleep:
	case __NR_clock_nanosleep:
	/* It may be a wait for a lock, which SP_WAIT_SLEEP would deny. */
	case __NR_restart_syscall:
	case -1:
		return SP_WAIT_IDLE;
	default:
		return SP_WAIT_SLEEP;
	}
}

/* @regs is NULL for a task that makes no system calls. */
static enum sp_wait_class sp_class_of(const struct sp_task *task, const struct pt_regs *regs,
				      const struct sp_wait *wait)
{
	enum sp_wait_class class = regs ? SP_WAIT_SLEEP : SP_WAIT_IDLE;
	enum sp_state state = task->self.tag;

	if (wait->runq_ns > wait->total_ns / 2)
		return SP_WAIT_RUNQ;
	if (regs && state == SP_STATE_SLEEPING)
		class = sp_class_of_call(regs);
	if (state == SP_STATE_UNINTERRUPTIBLE || (regs && state == SP_STATE_STOPPED) ||
	    class == SP_WAIT_STALL)
		return SP_WAIT_STALL;
	if (wait->runq_ns >= LONG_RUNQ_NS)
		return SP_WAIT_RUNQ;
	return task->waker.tag == SP_WAKER_HARDIRQ ? SP_WAIT_IDLE : class;
}

static bool sp_makes_calls(const struct task_struct *p)
{
	return !(p->flags & (PF_KTHREAD | SP_PF_WORKER));
}

enum sp_wait_class sp_class_of_ended(const struct sp_task *task, struct task_struct *p,
				     const struct sp_wait *wait)
{
	return sp_class_of(task, sp_makes_calls(p) ? task_pt_regs(p) : NULL, wait);
}

enum sp_wait_class sp_class_of_ongoing(const struct sp_task *view, struct task_struct *p,
				       const struct sp_wait *wait)
{
	struct pt_regs regs;
	bool known = p && sp_makes_calls(p) &&
		     sp_peek(&regs, (unsigned long)task_pt_regs(p), sizeof(regs));

	smp_rmb();	/* the registers first, then the proof that they are of this wait */
	known = known && !sp_task_on_cpu(p) && (u32)sp_task_switches(p) == view->switches;
	return sp_class_of(view, known ? &regs : NULL, wait);
}
