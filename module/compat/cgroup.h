/* SPDX-License-Identifier: GPL-2.0 */
/* Cgroups, of either version. */
#ifndef SP_COMPAT_CGROUP_H
#define SP_COMPAT_CGROUP_H

struct dentry;
struct task_struct;

#define SP_CGROUP_V2		(-1)
#define SP_CGROUP_WORDS		160

/*
 * A place in a hierarchy. It holds no reference, and stands for whichever cgroup
 * is there at the time.
 */
struct sp_cgroup_path {
	int controller;		/* one of the v1 hierarchy's, or SP_CGROUP_V2 */
	unsigned int depth;	/* 0 for the root */
	/* Innermost first. Each name ends in zeros, up to the end of a word. */
	unsigned long names[SP_CGROUP_WORDS];
};

/* Fill the zeroed @path from a cgroup's directory. */
int sp_cgroup_path_of(struct sp_cgroup_path *path, struct dentry *dentry);

/* Whether @p is in the cgroup at @path, or below it. Any context. */
bool sp_task_in_cgroup(struct task_struct *p, const struct sp_cgroup_path *path);

/*
 * The inode number of the task's cgroup: the v2 one, or with @v1 the one that it
 * has for the cpu controller. Under rcu_read_lock().
 */
u64 sp_task_cgroup_ino(struct task_struct *p, bool v1);

#endif /* SP_COMPAT_CGROUP_H */
