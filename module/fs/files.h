/* SPDX-License-Identifier: GPL-2.0 */
/* The module's directories in procfs and debugfs, and what their files share. */
#ifndef SP_FILES_H
#define SP_FILES_H

#include <linux/capability.h>
#include <linux/proc_fs.h>

extern const struct proc_ops sp_control_ops;	/* data: the setting, or NULL */
extern const struct proc_ops sp_private_ops;
extern const struct proc_ops sp_report_proc_ops;	/* data: the report */
extern const struct file_operations sp_report_debugfs_ops;

/* A file's mode would let in a uid 0 that was stripped of its powers. */
static inline bool sp_may_open(void)
{
	return capable(CAP_SYS_ADMIN);
}

/* What was written, as a string for the caller to kfree(), or an ERR_PTR(). */
char *sp_text_from_user(const char __user *from, size_t len);

int sp_files_init(void);
void sp_files_uninit(void);

#endif /* SP_FILES_H */
