// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/magic.h>

#ifndef CGROUP2_SUPER_MAGIC
#define CGROUP2_SUPER_MAGIC CGROUP_SUPER_MAGIC
#endif

#if defined(CONFIG_CGROUPS) && !defined(HAVE_CGROUP_DENTRY)

#ifndef HAVE_CGROUP_LEVEL
#define cgroup_is_descendant sp_cgroup_is_descendant
static bool cgroup_is_descendant(struct cgroup *cgroup, struct cgroup *ancestor)
{
	const struct cgroup_subsys_state *css = &cgroup->self;

	while (css && css != &ancestor->self)
		css = css->parent;
	return css;
}
#endif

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

#elif defined(CONFIG_CGROUPS)

/* Before kernfs there is only v1, and a cgroup lives as long as its dentry. */
struct cgroup *sp_cgroup_get_from_dentry(struct dentry *dentry)
{
	struct cgroup *cgroup = dentry->d_fsdata;

	if (dentry->d_sb->s_magic != CGROUP_SUPER_MAGIC)
		return ERR_PTR(-ENOTDIR);
	if (!cgroup || test_bit(CGRP_REMOVED, &cgroup->flags))
		return ERR_PTR(-ENOENT);
	if (!cgroup->root->subsys_mask)
		return ERR_PTR(-EOPNOTSUPP);
	sp_cgroup_get(cgroup);
	return cgroup;
}

/* No dentry may be held when its file system goes, so that is held too. */
void sp_cgroup_get(struct cgroup *cgroup)
{
	atomic_inc(&cgroup->root->sb->s_active);
	dget(cgroup->dentry);
}

void sp_cgroup_put(struct cgroup *cgroup)
{
	struct super_block *sb = cgroup->root->sb;

	dput(cgroup->dentry);
	deactivate_super(sb);
}

/* A controller that is a module can have no state. */
static const struct cgroup *cgroup_of(struct task_struct *p, unsigned int controller)
{
	const struct css_set *set = rcu_dereference(p->cgroups);
	const struct cgroup_subsys_state *css = READ_ONCE(set->subsys[controller]);

	return css ? READ_ONCE(css->cgroup) : NULL;
}

bool sp_task_in_cgroup(struct task_struct *p, struct cgroup *cgroup)
{
	unsigned long controllers = READ_ONCE(cgroup->root->subsys_mask);
	const struct cgroup *own;

	if (!controllers)
		return false;
	rcu_read_lock();
	for (own = cgroup_of(p, __ffs(controllers)); own && own != cgroup;)
		own = own->parent;
	rcu_read_unlock();
	return own;
}

u64 sp_task_cgroup_ino(struct task_struct *p, bool v1)
{
#ifdef CONFIG_CGROUP_SCHED
	const struct cgroup *cgroup = v1 ? cgroup_of(p, cpu_cgroup_subsys_id) : NULL;
	const struct dentry *dentry = cgroup ? READ_ONCE(cgroup->dentry) : NULL;
	const struct inode *inode = dentry ? READ_ONCE(dentry->d_inode) : NULL;

	if (inode)
		return inode->i_ino;
#endif
	return 0;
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
