// SPDX-License-Identifier: GPL-2.0
/* The controls: a file for each setting of the default instance, and "reset". */
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "default.h"
#include "files.h"

static int control_show(struct seq_file *m, void *unused)
{
	int err = m->private ? sp_default_show(m->private, m) : -EINVAL;

	seq_putc(m, '\n');
	return err;
}

static int control_open(struct inode *inode, struct file *file)
{
	return sp_may_open() ? single_open(file, control_show, pde_data(inode)) :
			       -EPERM;
}

static ssize_t control_write(struct file *file, const char __user *from,
			     size_t len, loff_t *pos)
{
	const struct seq_file *m = file->private_data;
	char *text;
	int err;

	if (!len)
		return 0;
	text = sp_text_from_user(from, len);
	if (IS_ERR(text))
		return PTR_ERR(text);

	if (m->private || !strcmp(strim(text), "1"))
		err = sp_default_change(m->private, text);
	else
		err = -EINVAL;
	kfree(text);
	return err ?: (ssize_t)len;
}

const struct proc_ops sp_control_ops = {
	.proc_open = control_open,
	.proc_read = seq_read,
	.proc_write = control_write,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};
