// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>

static inline unsigned int test(const struct pid_namespace *ns)
{
	return ns->ns.inum;
}
