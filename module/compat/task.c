// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>
#include <linux/uaccess.h>

#define OWNER_FLAGS	7UL

static const struct task_struct *sp_owner_at(unsigned long address, unsigned long unless)
{
	unsigned long owner;

	/* Past the end of a smaller lock, a sanitizer must not be asked. */
	if (address % sizeof(long) || !sp_kernel_read(&owner, address) || (owner & unless))
		return NULL;
	return (const struct task_struct *)(owner & ~OWNER_FLAGS);
}

const struct task_struct *sp_mutex_owner(unsigned long lock)
{
	return sp_owner_at(lock + SP_MUTEX_OWNER_AT, 0);
}

const struct task_struct *sp_rwsem_writer(unsigned long lock)
{
#ifdef SP_RWSEM_OWNER_AT
	/* The lowest bit says that readers have it, but on an rt_mutex that it has waiters. */
	return sp_owner_at(lock + SP_RWSEM_OWNER_AT, !IS_ENABLED(CONFIG_PREEMPT_RT));
#else
	return NULL;
#endif
}

#ifndef EXPORTED_FIND_GE_PID
struct pid *find_ge_pid(int nr, struct pid_namespace *ns)
{
#ifdef HAVE_PIDMAP
	const unsigned long *page;
	unsigned long bit;
	struct pid *pid;

	/* A namespace keeps the pages of its bitmap as long as it lives. */
	while (nr < PID_MAX_LIMIT) {
		page = READ_ONCE(ns->pidmap[nr / BITS_PER_PAGE].page);
		bit = page ? find_next_bit(page, BITS_PER_PAGE, nr % BITS_PER_PAGE) :
			     BITS_PER_PAGE;
		nr = round_down(nr, BITS_PER_PAGE) + bit;
		pid = bit < BITS_PER_PAGE ? find_pid_ns(nr++, ns) : NULL;
		if (pid)
			return pid;
	}
	return NULL;
#else
	return idr_get_next(&ns->idr, &nr);
#endif
}
#endif
