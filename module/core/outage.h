/* SPDX-License-Identifier: GPL-2.0 */
/* What it means for an instance that kprobes can be attached and see nothing. */
#ifndef SP_BLIND_H
#define SP_BLIND_H

#include "snapshot.h"

/* -SP_KPROBES_OFF if the hook, which the caller holds, sees nothing now; else 0. */
int sp_blind_check(enum sp_hook_id id);

/* Why a hook could not be had, for a person. */
const char *sp_blind_why_not(enum sp_hook_id id, int err);

/* Count blind time from now on. */
void sp_blind_start(struct sp_instance *inst);

/* Add a tracer's counter of blind time. Returns why it is blind now, or NULL. */
const char *sp_blind_collect(struct sp_snapshot *snap, enum sp_tracer_id id);

#endif /* SP_BLIND_H */
