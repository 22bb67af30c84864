/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The limits of cgroups. The scheduler shows a task that its CPU limit holds back as merely
 * runnable, and one that is short of memory as waiting for a disk; their own counters tell.
 *
 * The cgroups are found by walking their trees. Asking /proc for a task's would take the
 * kernel's cgroup_mutex, which may be just what is stuck.
 */
#ifndef SP_THROTTLE_H
#define SP_THROTTLE_H

#include "model/profile.h"

struct throttles;

struct throttles *throttles_begin(struct profile *profile);
/*
 * Adds what has happened since the last look to TABLE_THROTTLES. That is skipped if it was
 * just done, unless this is the @last look of a chunk.
 */
void throttles_update(struct throttles *throttles, bool last);
/* @throttles can be NULL. */
void throttles_free(struct throttles *throttles);

#endif /* SP_THROTTLE_H */
