// SPDX-License-Identifier: GPL-2.0
#include <linux/debugfs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "files.h"
#include "report.h"

static const struct sp_report_type *const reports[] = {
	&sp_report_offcpu,
	&sp_report_offwake,
	&sp_report_runqlat,
	&sp_report_runqslower,
	&sp_report_longrun,
	&sp_report_mutex,
	&sp_report_blocked,
	&sp_report_stalls,
	&sp_report_stats,
	NULL
};

static struct proc_dir_entry *proc_dir;
static struct dentry *debugfs_dir;

char *sp_text_from_user(const char __user *from, size_t len)
{
	char *text;

	if (len >= SP_MAX_SETTING)
		return ERR_PTR(-E2BIG);
	text = memdup_user_nul(from, len);
	if (!IS_ERR(text) && strlen(text) != len) {
		kfree(text);
		return ERR_PTR(-EINVAL);
	}
	return text;
}

static bool sp_files_add_proc_file(const char *name, umode_t mode,
				   const struct proc_ops *ops, const void *data)
{
	return proc_create_data(name, mode, proc_dir, ops, (void *)data);
}

static bool sp_files_fill_proc_dir(void)
{
	const struct sp_report_type *const *report;
	const struct sp_setting *setting;
	unsigned int i;

	for (report = reports; *report; report++) {
		if (!sp_files_add_proc_file((*report)->name, 0400, &sp_report_proc_ops, *report))
			return false;
	}
	for (i = 0; (setting = sp_setting_at(i)); i++) {
		if (!setting->private &&
		    !sp_files_add_proc_file(setting->name, 0600, &sp_control_ops, setting))
			return false;
	}
	/* Last: an instance cannot be taken back if loading fails after all. */
	return sp_files_add_proc_file("reset", 0200, &sp_control_ops, NULL) &&
	       sp_files_add_proc_file("instance", 0600, &sp_private_ops, NULL);
}

/* Lockdown opens only files of mode 0444. Without debugfs, procfs has them all. */
static void sp_files_fill_debugfs_dir(void)
{
	const struct sp_report_type *const *report;

	debugfs_dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	if (IS_ERR_OR_NULL(debugfs_dir))
		return;
	for (report = reports; *report; report++)
		debugfs_create_file((*report)->name, 0444, debugfs_dir,
				    (void *)*report, &sp_report_debugfs_ops);
}

int sp_files_init(void)
{
	proc_dir = proc_mkdir_mode(KBUILD_MODNAME, 0500, NULL);
	if (!proc_dir)
		return -ENOMEM;
	if (!sp_files_fill_proc_dir()) {
		proc_remove(proc_dir);
		return -ENOMEM;
	}
	sp_files_fill_debugfs_dir();
	return 0;
}

void sp_files_uninit(void)
{
	debugfs_remove_recursive(debugfs_dir);
	proc_remove(proc_dir);
}
