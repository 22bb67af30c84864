// SPDX-License-Identifier: GPL-2.0
/*
 * In an old debugfs, an inode keeps pointing to its operations after the file is
 * removed. An open that found the file before, or goes through an O_PATH
 * descriptor, would follow that into a module that is gone.
 */
#ifdef SP_GUARD_DEBUGFS
#undef debugfs_create_file
#undef debugfs_remove_recursive

static struct inode *inodes[16];
static unsigned int nr_inodes;
/* What debugfs gives a file that has no operations: it reads as empty. */
static const struct file_operations *empty_fops;

struct dentry *sp_debugfs_create_file(const char *name, umode_t mode,
				      struct dentry *parent, void *data,
				      const struct file_operations *fops)
{
	struct dentry *dentry;

	if (WARN_ON_ONCE(nr_inodes == ARRAY_SIZE(inodes)))
		return NULL;
	if (!empty_fops) {
		dentry = debugfs_create_file(name, mode, parent, NULL, NULL);
		if (IS_ERR_OR_NULL(dentry))
			return dentry;
		empty_fops = dentry->d_inode->i_fop;
		debugfs_remove(dentry);
	}
	dentry = debugfs_create_file(name, mode, parent, data, fops);
	if (!IS_ERR_OR_NULL(dentry))
		inodes[nr_inodes++] = dentry->d_inode;
	return dentry;
}

void sp_debugfs_remove_all(struct dentry *dir)
{
	while (nr_inodes)
		WRITE_ONCE(inodes[--nr_inodes]->i_fop, empty_fops);
	debugfs_remove_recursive(dir);
	synchronize_rcu();
}
#endif
