// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>

static inline void *test(const struct pid_namespace *ns)
{
	return ns->pidmap[0].page;
}
