/* SPDX-License-Identifier: GPL-2.0 */
/* Accounts the time for which an instance's kprobes were attached, but switched off. */
#ifndef SP_OUTAGE_H
#define SP_OUTAGE_H

#include "snapshot.h"

/* Count from now on. */
void sp_outage_start(struct sp_instance *inst);

/* Add a tracer's counter "blind_ns". Returns why it gets no events now, or NULL. */
const char *sp_outage_collect(struct sp_snapshot *snap, enum sp_tracer_id id);

#endif /* SP_OUTAGE_H */
