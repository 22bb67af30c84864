/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler shows a task that its cgroup's CPU limit holds back as merely
 * runnable. The cgroups' own counters tell the two apart.
 */
#ifndef SP_THROTTLE_H
#define SP_THROTTLE_H

#include "profile/profile.h"

struct throttles;

/* Returns NULL if the host has no such cgroups. */
struct throttles *throttles_begin(void);
/* Fills TABLE_THROTTLES with what happened since, and frees @throttles. */
void throttles_end(struct throttles *throttles, struct profile *profile);

#endif /* SP_THROTTLE_H */
