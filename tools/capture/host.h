/* SPDX-License-Identifier: GPL-2.0 */
/* What a profile needs to know of this machine. */
#ifndef SP_HOST_H
#define SP_HOST_H

#include "model/profile.h"

void host_describe(struct profile *profile);

/* Where a controller of cgroup v1 is mounted, or with NULL, v2. To be freed; NULL if nowhere. */
char *host_find_hierarchy(const char *v1_controller);
/* Whether the scheduler's groups are those of a cgroup v1 hierarchy. */
bool host_has_cpu_cgroup1(void);
/* Names the groups of run-queue waits that are cgroups and still exist. */
void host_name_cgroups(struct profile *profile, bool v1);

#endif /* SP_HOST_H */
