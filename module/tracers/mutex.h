/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the mutex tracer and its report share. */
#ifndef SP_MUTEX_H
#define SP_MUTEX_H

#include "../core/snapshot.h"

/* The indices of its tables. */
enum sp_mutex_table {
	SP_MUTEX_CALLERS,
	SP_MUTEX_HOLDERS,
};

struct sp_mutex_settings {
	u64 depth;
	u64 contended;
	u64 by_lock;
};

static inline const struct sp_mutex_settings *sp_mutex_settings(const struct sp_instance *inst)
{
	return (const void *)&inst->settings->of_tracer[SP_TRACER_MUTEX];
}

static inline const struct sp_mutex_settings *
sp_mutex_settings_of(const struct sp_snapshot *snap)
{
	return (const void *)&snap->settings[SP_TRACER_MUTEX];
}

/* A stack that was taken inside the locking functions is to start at their caller. */
void sp_mutex_trim_stack(const struct sp_snapshot *snap, struct sp_stack *stack);

#endif /* SP_MUTEX_H */
