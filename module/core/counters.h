/* SPDX-License-Identifier: GPL-2.0 */
/* The counters that belong to no tracer: memory, tables, hooks and unwinding. */
#ifndef SP_COUNTERS_H
#define SP_COUNTERS_H

#include "snapshot.h"

void sp_counters_collect(struct sp_snapshot *snap);

#endif /* SP_COUNTERS_H */
