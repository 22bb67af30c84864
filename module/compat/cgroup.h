/* SPDX-License-Identifier: GPL-2.0 */
/* Cgroups, of either version. */
#ifndef SP_COMPAT_CGROUP_H
#define SP_COMPAT_CGROUP_H

struct cgroup;
struct dentry;

/* The cgroup of a directory, with a reference, or an ERR_PTR(). */
struct cgroup *sp_cgroup_get_from_dentry(struct dentry *dentry);
void sp_cgroup_get(struct cgroup *cgroup);
void sp_cgroup_put(struct cgroup *cgroup);

/* Whether @p is in @cgroup or below it. Any context. */
bool sp_task_in_cgroup(struct task_struct *p, struct cgroup *cgroup);

/*
 * The inode number of the task's cgroup: the v2 one, or with @v1 the one that it
 * has for the cpu controller. Under rcu_read_lock().
 */
u64 sp_task_cgroup_ino(struct task_struct *p, bool v1);

#endif /* SP_COMPAT_CGROUP_H */
