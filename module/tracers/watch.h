/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the default instance's stalls are for. That can only be looked up while a
 * task waits, and never in a probe, so a worker goes through the records a few
 * times a second, and looks once at each stall that has lasted a while.
 */
#ifndef SP_WATCH_H
#define SP_WATCH_H

#include <linux/workqueue.h>

#include "../core/snapshot.h"
#include "../lib/ring.h"

/* The most stalls to look at in one round. The others have to wait for the next. */
#define SP_WATCH_BATCH	64

struct sp_watch {
	struct delayed_work work;
	struct sp_instance *inst;
	struct sp_local *keeper;	/* its CPU's lock guards @objects */
	struct sp_ring objects;		/* of SP_REC_WAS_AWAITED */
	u32 index;			/* of the record that it came to last */
	u32 due[SP_WATCH_BATCH];	/* the indices of records */
	u32 tokens[SP_WATCH_BATCH];	/* of their waits */
};

/* The size of a struct sp_watch and the ring behind it, with @budget for the whole timeline. */
size_t sp_watch_bytes(size_t budget);
void sp_watch_init(struct sp_watch *watch, struct sp_instance *inst, size_t budget);
void sp_watch_start(struct sp_watch *watch);
void sp_watch_stop(struct sp_watch *watch);
void sp_watch_collect(struct sp_snapshot *snap, struct sp_watch *watch);

#endif /* SP_WATCH_H */
