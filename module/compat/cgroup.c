// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/magic.h>

#ifdef CONFIG_CGROUPS

struct cgroup *sp_cgroup_get_from_dentry(struct dentry *dentry)
{
	unsigned long magic = dentry->d_sb->s_magic;
	struct kernfs_node *kn;
	struct cgroup *cgroup;

	if (magic != CGROUP_SUPER_MAGIC && magic != CGROUP2_SUPER_MAGIC)
		return ERR_PTR(-ENOTDIR);

	/* A cgroup clears this pointer a grace period before it is freed. */
	kn = d_inode(dentry)->i_private;
	rcu_read_lock();
	cgroup = READ_ONCE(kn->priv);
	if (cgroup && !css_tryget_online(&cgroup->self))
		cgroup = NULL;
	rcu_read_unlock();
	if (!cgroup)
		return ERR_PTR(-ENOENT);

	/* Without a controller, a task's cgroup is known only under a lock. */
	if (cgroup->root != &cgrp_dfl_root && !cgroup->root->subsys_mask) {
		sp_cgroup_put(cgroup);
		return ERR_PTR(-EOPNOTSUPP);
	}
	return cgroup;
}

void sp_cgroup_get(struct cgroup *cgroup)
{
	css_get(&cgroup->self);
}

void sp_cgroup_put(struct cgroup *cgroup)
{
	css_put(&cgroup->self);
}

bool sp_task_in_cgroup(struct task_struct *p, struct cgroup *cgroup)
{
	unsigned long controllers = READ_ONCE(cgroup->root->subsys_mask);
	const struct css_set *set;
	bool inside = false;

	rcu_read_lock();
	set = rcu_dereference(p->cgroups);
	if (cgroup->root == &cgrp_dfl_root)
		inside = cgroup_is_descendant(set->dfl_cgrp, cgroup);
	else if (controllers)
		inside = cgroup_is_descendant(set->subsys[__ffs(controllers)]->cgroup,
					      cgroup);
	rcu_read_unlock();
	return inside;
}

u64 sp_task_cgroup_ino(struct task_struct *p, bool v1)
{
	const struct css_set *set = rcu_dereference(p->cgroups);

	if (!v1)
		return cgroup_ino(set->dfl_cgrp);
#ifdef CONFIG_CGROUP_SCHED
	return cgroup_ino(set->subsys[cpu_cgrp_id]->cgroup);
#else
	return 0;
#endif
}

#else

struct cgroup *sp_cgroup_get_from_dentry(struct dentry *dentry)
{
	return ERR_PTR(-ENOTDIR);
}

void sp_cgroup_get(struct cgroup *cgroup)
{
}

void sp_cgroup_put(struct cgroup *cgroup)
{
}

bool sp_task_in_cgroup(struct task_struct *p, struct cgroup *cgroup)
{
	return false;
}

u64 sp_task_cgroup_ino(struct task_struct *p, bool v1)
{
	return 0;
}

#endif
