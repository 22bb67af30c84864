// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

static inline bool test(void)
{
	return current_thread_info()->sig_on_uaccess_error;
}
