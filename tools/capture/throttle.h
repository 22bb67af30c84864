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
 * Adds the time since the last look to TABLE_THROTTLES. That is skipped if it was
 * just done, unless this is the @last look.
 */
void throttles_update(struct throttles *throttles, bool last);
/* @throttles can be NULL. */
void throttles_free(struct throttles *throttles);

#endif /* SP_THROTTLE_H */
