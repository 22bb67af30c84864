// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>

struct cgroup *test(struct cgroup *cgroup)
{
	return cgroup->ancestors[0];
}
