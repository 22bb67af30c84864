/* SPDX-License-Identifier: GPL-2.0 */
/* The settings of the runqlat tracer, which its report needs too. */
#ifndef SP_RUNQLAT_H
#define SP_RUNQLAT_H

#include "../core/snapshot.h"
#include "../lib/hist.h"

enum sp_group_by {
	SP_BY_NONE,
	SP_BY_CPU,
	SP_BY_PID,
	SP_BY_TID,
	SP_BY_PIDNS,
	SP_BY_CGROUP,
	SP_BY_CGROUP1,
};

struct sp_runqlat_settings {
	u64 by;		/* enum sp_group_by */
	u64 unit;	/* enum sp_unit */
};

static inline const struct sp_runqlat_settings *
sp_runqlat_settings_of(const struct sp_snapshot *snap)
{
	return (const void *)&snap->settings[SP_TRACER_RUNQLAT];
}

#endif /* SP_RUNQLAT_H */
