/* SPDX-License-Identifier: GPL-2.0 */
/* procfs and debugfs. */
#ifndef SP_COMPAT_FILES_H
#define SP_COMPAT_FILES_H

#include <linux/debugfs.h>
#include <linux/eventpoll.h>
#include <linux/poll.h>
#include <linux/proc_fs.h>

#ifndef HAVE_PDE_DATA
#define pde_data PDE_DATA
#endif

/* procfs shields these from a removal just as it does proc_ops. */
#ifndef HAVE_PROC_OPS
#define proc_ops	file_operations
#define proc_open	open
#define proc_read	read
#define proc_write	write
#define proc_poll	poll
#define proc_lseek	llseek
#define proc_release	release
#endif

#ifndef HAVE_POLL_T
#define __poll_t	unsigned int
#endif
#ifndef EPOLLIN
#define EPOLLIN		POLLIN
#define EPOLLRDNORM	POLLRDNORM
#endif

/* That export came with debugfs's protection against removal. */
#if defined(CONFIG_DEBUG_FS) && !defined(EXPORTED_DEBUGFS_ATTR_READ)
#define SP_GUARD_DEBUGFS

#define debugfs_create_file	sp_debugfs_create_file
#define debugfs_remove_recursive sp_debugfs_remove_all

struct dentry *debugfs_create_file(const char *name, umode_t mode,
				   struct dentry *parent, void *data,
				   const struct file_operations *fops);
/* @dir must hold every file that was made. */
void debugfs_remove_recursive(struct dentry *dir);
#endif

#endif /* SP_COMPAT_FILES_H */
