// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>
#include <linux/uaccess.h>

#ifdef CONFIG_PREEMPT_RT
#define OWNER_AT	offsetof(struct mutex, rtmutex.owner)
#else
#define OWNER_AT	offsetof(struct mutex, owner)
#endif
#define OWNER_FLAGS	7UL

const struct task_struct *sp_mutex_owner(unsigned long lock)
{
	unsigned long owner;

	/* Past the end of a smaller lock, a sanitizer must not be asked. */
	if (lock % sizeof(long) || !sp_kernel_read(&owner, lock + OWNER_AT))
		return NULL;
	return (const struct task_struct *)(owner & ~OWNER_FLAGS);
}
