// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/magic.h>

#ifndef CGROUP2_SUPER_MAGIC
#define CGROUP2_SUPER_MAGIC CGROUP_SUPER_MAGIC
#endif

#if defined(CONFIG_CGROUPS) && !defined(HAVE_CGROUP_DENTRY)

static struct cgroup *sp_cgroup_parent_of(const struct cgroup *cgroup)
{
	return cgroup->self.parent ? container_of(cgroup->self.parent, struct cgroup, self) : NULL;
}

/* Only v1 can rename a cgroup. Most kernels then free the old name at once. */
static unsigned long sp_cgroup_raw_name_word(const struct cgroup *cgroup, unsigned int index)
{
	unsigned long name = (__force unsigned long)READ_ONCE(cgroup->kn->name), word;

	if (cgroup->root == &cgrp_dfl_root)
		return READ_ONCE_NOCHECK(((const unsigned long *)name)[index]);
	return sp_kernel_read(&word, name + index * sizeof(word)) ? word : 0;
}

static struct cgroup *sp_cgroup_of_dentry(struct dentry *dentry, int *controller)
{
	unsigned long magic = dentry->d_sb->s_magic, controllers;
	const struct kernfs_node *kn;
	struct cgroup *cgroup;

	if (magic != CGROUP_SUPER_MAGIC && magic != CGROUP2_SUPER_MAGIC)
		return ERR_PTR(-ENOTDIR);

	/* A cgroup clears this pointer a grace period before it is freed. */
	kn = d_inode(dentry)->i_private;
	cgroup = READ_ONCE(kn->priv);
	if (!cgroup)
		return ERR_PTR(-ENOENT);

	controllers = READ_ONCE(cgroup->root->subsys_mask);
	if (cgroup->root == &cgrp_dfl_root)
		*controller = SP_CGROUP_V2;
	else if (controllers)
		*controller = __ffs(controllers);
	else
		return ERR_PTR(-EOPNOTSUPP);
	return cgroup;
}

static struct cgroup *sp_cgroup_of(struct task_struct *p, int controller)
{
	const struct css_set *set = rcu_dereference(p->cgroups);
	struct cgroup *cgroup;

	if (controller == SP_CGROUP_V2)
		return set->dfl_cgrp;
	/* The controller goes back to v2 when its hierarchy ends. */
	cgroup = READ_ONCE(set->subsys[controller]->cgroup);
	return cgroup->root == &cgrp_dfl_root ? NULL : cgroup;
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
static struct cgroup *sp_cgroup_parent_of(const struct cgroup *cgroup)
{
	return cgroup->parent;
}

static unsigned long sp_cgroup_raw_name_word(const struct cgroup *cgroup, unsigned int index)
{
	unsigned long name = (unsigned long)cgroup_name(cgroup), word;

	return sp_kernel_read(&word, name + index * sizeof(word)) ? word : 0;
}

static struct cgroup *sp_cgroup_of_dentry(struct dentry *dentry, int *controller)
{
	struct cgroup *cgroup = dentry->d_fsdata;
	unsigned long controllers;

	if (dentry->d_sb->s_magic != CGROUP_SUPER_MAGIC)
		return ERR_PTR(-ENOTDIR);
	if (!cgroup || test_bit(CGRP_REMOVED, &cgroup->flags))
		return ERR_PTR(-ENOENT);
	controllers = READ_ONCE(cgroup->root->subsys_mask);
	if (!controllers)
		return ERR_PTR(-EOPNOTSUPP);
	*controller = __ffs(controllers);
	return cgroup;
}

/* A controller that is a module can have no state. */
static struct cgroup *sp_cgroup_of(struct task_struct *p, int controller)
{
	const struct css_set *set = rcu_dereference(p->cgroups);
	const struct cgroup_subsys_state *css = READ_ONCE(set->subsys[controller]);

	return css ? READ_ONCE(css->cgroup) : NULL;
}

u64 sp_task_cgroup_ino(struct task_struct *p, bool v1)
{
#ifdef CONFIG_CGROUP_SCHED
	const struct cgroup *cgroup = v1 ? sp_cgroup_of(p, cpu_cgroup_subsys_id) : NULL;
	const struct dentry *dentry = cgroup ? READ_ONCE(cgroup->dentry) : NULL;
	const struct inode *inode = dentry ? READ_ONCE(dentry->d_inode) : NULL;

	if (inode)
		return inode->i_ino;
#endif
	return 0;
}

#endif

#ifdef CONFIG_CGROUPS

static unsigned int sp_cgroup_depth_of(const struct cgroup *cgroup)
{
#ifdef HAVE_CGROUP_LEVEL
	return cgroup->level;
#else
	unsigned int depth = 0;

	while ((cgroup = sp_cgroup_parent_of(cgroup)))
		depth++;
	return depth;
#endif
}

/* @cgroup or its ancestor at @depth, or NULL if it is not that deep. */
static const struct cgroup *sp_cgroup_ancestor_at(const struct cgroup *cgroup, unsigned int depth)
{
	unsigned int own = sp_cgroup_depth_of(cgroup);

	if (own < depth)
		return NULL;
#ifdef HAVE_CGROUP_ANCESTORS
	return cgroup->ancestors[depth];
#else
	while (own-- > depth)
		cgroup = sp_cgroup_parent_of(cgroup);
	return cgroup;
#endif
}

/*
 * A word of a cgroup's name, with zeros after its end. Names are allocated at
 * the start of a word, so their last word can be read whole.
 */
static unsigned long sp_cgroup_name_word(const struct cgroup *cgroup, unsigned int index)
{
	unsigned long word = sp_cgroup_raw_name_word(cgroup, index);
	unsigned long zeros = (word - REPEAT_BYTE(0x01)) & ~word & REPEAT_BYTE(0x80);

	return word & (zeros ^ (zeros - 1));
}

static bool sp_cgroup_ends_name(unsigned long word)
{
	return !(word >> (BITS_PER_LONG - BITS_PER_BYTE));
}

static int sp_cgroup_copy_names(struct sp_cgroup_path *path, const struct cgroup *cgroup)
{
	unsigned int nr = 0, index;

	for (; sp_cgroup_parent_of(cgroup); cgroup = sp_cgroup_parent_of(cgroup)) {
		index = 0;
		do {
			if (nr == ARRAY_SIZE(path->names))
				return -ENAMETOOLONG;
			path->names[nr] = sp_cgroup_name_word(cgroup, index++);
		} while (!sp_cgroup_ends_name(path->names[nr++]));
		path->depth++;
	}
	return 0;
}

/* The innermost name comes first, since that is where most cgroups differ. */
static bool sp_cgroup_has_names(const struct cgroup *cgroup, const struct sp_cgroup_path *path)
{
	const unsigned long *wanted = path->names;
	unsigned int depth, index;

	for (depth = path->depth; depth; depth--, cgroup = sp_cgroup_parent_of(cgroup)) {
		index = 0;
		do {
			if (sp_cgroup_name_word(cgroup, index++) != *wanted)
				return false;
		} while (!sp_cgroup_ends_name(*wanted++));
	}
	return true;
}

/* A v1 hierarchy needs a controller: otherwise a task's cgroup is known only under a lock. */
int sp_cgroup_path_of(struct sp_cgroup_path *path, struct dentry *dentry)
{
	const struct cgroup *cgroup;
	int err;

	rcu_read_lock();
	cgroup = sp_cgroup_of_dentry(dentry, &path->controller);
	err = IS_ERR(cgroup) ? PTR_ERR(cgroup) : sp_cgroup_copy_names(path, cgroup);
	rcu_read_unlock();
	return err;
}

bool sp_task_in_cgroup(struct task_struct *p, const struct sp_cgroup_path *path)
{
	const struct cgroup *cgroup;
	bool inside;

	rcu_read_lock();
	cgroup = sp_cgroup_of(p, path->controller);
	if (cgroup)
		cgroup = sp_cgroup_ancestor_at(cgroup, path->depth);
	inside = cgroup && sp_cgroup_has_names(cgroup, path);
	rcu_read_unlock();
	return inside;
}

#else

int sp_cgroup_path_of(struct sp_cgroup_path *path, struct dentry *dentry)
{
	return -ENOTDIR;
}

bool sp_task_in_cgroup(struct task_struct *p, const struct sp_cgroup_path *path)
{
	return false;
}

u64 sp_task_cgroup_ino(struct task_struct *p, bool v1)
{
	return 0;
}

#endif
