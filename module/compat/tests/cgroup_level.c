// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>

static inline int test(const struct cgroup *cgroup)
{
	return cgroup->level;
}
