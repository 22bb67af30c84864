/* SPDX-License-Identifier: GPL-2.0 */
/* Where kernels keep what a look-up reads, in structures that have changed. */
#ifndef SP_COMPAT_LAYOUTS_H
#define SP_COMPAT_LAYOUTS_H

#include <linux/fs.h>
#include <linux/mm_types.h>
#include <linux/rtmutex.h>
#include <linux/semaphore.h>
#ifdef HAVE_FILELOCK_H
#include <linux/filelock.h>
#endif

/* The head of a list of waiters, or else a pointer into a ring of them. */
#ifdef HAVE_FIRST_WAITER
#define SP_WAITERS	first_waiter
#else
#define SP_WAITERS	wait_list
#endif

#ifdef HAVE_RT_MUTEX_BASE
#define SP_RT_MUTEX	struct rt_mutex_base
#else
#define SP_RT_MUTEX	struct rt_mutex
#endif

#ifdef HAVE_INODE_RWSEM
#define SP_INODE_LOCK	i_rwsem
#else
#define SP_INODE_LOCK	i_mutex
#endif

#ifdef HAVE_MMAP_LOCK
#define SP_MMAP_LOCK	mmap_lock
#else
#define SP_MMAP_LOCK	mmap_sem
#endif

#ifdef HAVE_DENTRY_ALIAS
#define SP_DENTRY_ALIAS	d_alias
#else
#define SP_DENTRY_ALIAS	d_u.d_alias
#endif

/* What a writer that is kept from a frozen file system waits on, at that @level. */
#ifdef HAVE_SB_WRITERS_RWSEM
#define SP_FREEZE_LOCK_AT(level)					\
	(offsetof(struct super_block, s_writers.rw_sem) +		\
	 (level) * sizeof(struct percpu_rw_semaphore))
#else
#define SP_FREEZE_LOCK_AT(level)					\
	((void)(level), offsetof(struct super_block, s_writers.wait_unfrozen))
#endif

#ifdef HAVE_FILE_LOCK_CORE
#define SP_FILE_LOCK		struct file_lock_core
#define SP_FL(member)		flc_##member
#else
#define SP_FILE_LOCK		struct file_lock
#define SP_FL(member)		fl_##member
#endif

/* A request's link to what blocks it. Later that can be another request, and so on. */
#ifdef HAVE_FILE_LOCK_NEXT
#define SP_FL_BLOCKER		fl_next
#define SP_FL_NESTS		false
#else
#define SP_FL_BLOCKER		SP_FL(blocker)
#define SP_FL_NESTS		true
#endif

#endif /* SP_COMPAT_LAYOUTS_H */
