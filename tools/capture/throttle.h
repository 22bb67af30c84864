/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler shows a task that its cgroup's CPU limit holds back as merely
 * runnable. The cgroups' own counters tell the two apart.
 */
#ifndef SP_THROTTLE_H
#define SP_THROTTLE_H

#include "model/profile.h"

struct throttles;

/* Returns NULL if the host has no such cgroups. */
struct throttles *throttles_begin(struct profile *profile);
/*
 * Brings TABLE_THROTTLES up to date, unless that was just done. A task or a
 * cgroup that is gone by the end is known only from these.
 */
void throttles_update(struct throttles *throttles);
/* The same for the last time. Frees @throttles. */
void throttles_end(struct throttles *throttles);

#endif /* SP_THROTTLE_H */
