// SPDX-License-Identifier: GPL-2.0
/* What a task waits for, in words. */
#include <linux/kdev_t.h>

#include "../lib/text.h"
#include "print.h"

#define sp_print_member(m, text)	sp_seq_escape(m, text, sizeof(text))

void sp_print_storage(struct seq_file *m, const struct sp_awaited *wait)
{
	if (wait->block_device && wait->block_device != wait->fs_device) {
		seq_printf(m, "device %u:%u", MAJOR(wait->block_device), MINOR(wait->block_device));
		return;
	}
	sp_print_member(m, wait->fs_type);
	if (wait->block_device) {
		seq_puts(m, " on ");
		sp_print_member(m, wait->fs_id);
	} else {
		seq_printf(m, " %u:%u", MAJOR(wait->fs_device), MINOR(wait->fs_device));
	}
}

static void sp_print_file(struct seq_file *m, const struct sp_awaited *wait)
{
	if (*wait->path) {
		sp_seq_escape(m, wait->path, SP_PATH_LEN);
		seq_puts(m, " of ");
	}
	sp_print_storage(m, wait);
}

void sp_print_object(struct seq_file *m, const struct sp_report *report,
		     const struct sp_awaited *wait)
{
	sp_print_member(m, wait->name);
	if (wait->kind == SP_OBJECT_KERNEL_LOCK && !*wait->name)
		sp_print_symbol(m, report, wait->lock);
	else if (wait->kind == SP_OBJECT_FUTEX)
		seq_puts(m, "a futex");
	else if (wait->kind == SP_OBJECT_SEMAPHORE)
		seq_puts(m, "a System V semaphore");
	else if (wait->kind == SP_OBJECT_FREEZER)
		seq_puts(m, "its cgroup to thaw");
	if (*wait->fs_type) {
		seq_puts(m, *wait->name ? " on " : "");
		sp_print_file(m, wait);
	}
	if (wait->flags & SP_AWAITED_INFERRED)
		seq_puts(m, " [inferred]");
}
