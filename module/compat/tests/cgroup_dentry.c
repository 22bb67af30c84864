// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>

static inline struct dentry *test(const struct cgroup *cgroup)
{
	return cgroup->dentry;
}
