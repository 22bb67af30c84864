// SPDX-License-Identifier: GPL-2.0
/* The controls: a file for each setting of the default instance, and "reset". */
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "../hooks/own_locks.h"
#include "../lib/memory.h"
#include "../lib/text.h"
#include "default.h"
#include "files.h"

/* One open file. sp_locks.change covers it. */
struct control {
	const struct sp_setting *setting;	/* NULL for "reset" */
	char *list;		/* what the writes so far add up to, or NULL */
	bool mid_line;		/* the last write did not end in a newline */
};

static int sp_control_show(struct seq_file *m, void *unused)
{
	const struct control *control = m->private;

	if (!control->setting)
		return -EINVAL;
	sp_default_show(control->setting, m);
	seq_putc(m, '\n');
	return 0;
}

static int sp_control_open(struct inode *inode, struct file *file)
{
	struct control *control;
	int err;

	if (!sp_may_open())
		return -EPERM;
	control = kzalloc(sizeof(*control), SP_GFP);
	if (!control)
		return -ENOMEM;
	control->setting = pde_data(inode);
	err = single_open(file, sp_control_show, control);
	if (err)
		kfree(control);
	return err;
}

static int sp_control_release(struct inode *inode, struct file *file)
{
	struct control *control = ((struct seq_file *)file->private_data)->private;

	kfree(control->list);
	kfree(control);
	return single_release(inode, file);
}

/* A program that prints one id a line can make a write() for each. */
static int sp_control_extend_list(struct control *control, const char *items)
{
	char *list, *text;
	int err;

	list = control->list ? kasprintf(SP_GFP, "%s,%s", control->list, items) :
			       kstrdup(items, SP_GFP);
	text = kstrdup(list, SP_GFP);
	if (!text)
		err = -ENOMEM;
	else if (strlen(text) >= SP_MAX_SETTING)
		err = -E2BIG;
	else
		err = sp_default_change(control->setting, text);
	if (!err && *items)
		swap(control->list, list);
	kfree(list);
	kfree(text);
	return err;
}

static int sp_control_take_value(struct control *control, char *value)
{
	/* The end of a line, or a blank one in a list, does not clear the setting. */
	if (!*value && (control->mid_line || control->list))
		return 0;
	if (!control->setting)
		return strcmp(value, "1") ? -EINVAL : sp_default_change(NULL, NULL);
	if (control->setting->type->list)
		return sp_control_extend_list(control, value);
	return sp_default_change(control->setting, value);
}

static ssize_t sp_control_write(struct file *file, const char __user *from,
				size_t len, loff_t *pos)
{
	const struct seq_file *m = file->private_data;
	struct control *control = m->private;
	bool mid_line;
	char *text;
	int err;

	if (!len)
		return 0;
	text = sp_text_from_user(from, len);
	if (IS_ERR(text))
		return PTR_ERR(text);
	mid_line = text[len - 1] != '\n';

	err = mutex_lock_killable(&sp_locks.change);
	if (!err) {
		if (!*pos) {
			kfree(control->list);
			control->list = NULL;
			control->mid_line = false;
		}
		err = sp_control_take_value(control, sp_trim(text));
		control->mid_line = mid_line;
		mutex_unlock(&sp_locks.change);
	}
	kfree(text);
	if (err)
		return err;
	*pos += len;
	return len;
}

const struct proc_ops sp_control_ops = {
	.proc_open = sp_control_open,
	.proc_read = seq_read,
	.proc_write = sp_control_write,
	.proc_lseek = seq_lseek,
	.proc_release = sp_control_release,
};
