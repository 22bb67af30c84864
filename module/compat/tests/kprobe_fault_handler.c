// SPDX-License-Identifier: GPL-2.0
#include <linux/kprobes.h>

static inline void test(struct kprobe *kp)
{
	kp->fault_handler = NULL;
}
