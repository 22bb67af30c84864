/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the timeline tracer share. */
#ifndef SP_TIMELINE_H
#define SP_TIMELINE_H

#include "../core/snapshot.h"
#include "recent.h"

/* The most waits of one class that the file "stalls" shows. */
#define SP_STALLS_SHOWN	50

struct sp_timeline_task {
	u32 watched;		/* watch.c's token of the last wait that it is done with */
};

#define sp_timeline_task_of(inst, task)	\
	sp_task_data(inst, SP_TRACER_TIMELINE, task, struct sp_timeline_task)

/* A private instance is to leave out shorter waits of each class. False if it has no timeline. */
bool sp_timeline_set_shortest(struct sp_instance *inst, const u64 *ns);

/* timeline_default.c. A CPU's data in the default instance starts with its struct sp_recent. */

/* Add the waits that the snapshot asks for, and the gaps before them. */
void sp_remembered_collect(struct sp_snapshot *snap);
void sp_remembered_mark(struct sp_instance *inst);
void sp_remembered_shed(struct sp_instance *inst);

/* timeline_private.c. In a private instance it starts with this. */

struct sp_wait_queue {
	struct sp_packed_wait *waits;
	u32 room;
	u32 head;		/* where the next one goes */
	u32 used;
	u32 read;		/* of those, by the latest drain */
	struct sp_gap dropped;	/* since that drain began */
	struct sp_gap told;	/* in that drain */
};

void sp_queue_init(struct sp_wait_queue *queue, void *memory, size_t bytes);
/* In a probe. @event lacks its parties, which are the key of offwake's latest row. */
void sp_queue_add(struct sp_local *local, const struct sp_wait_event *event);
void sp_queues_collect(struct sp_snapshot *snap);
void sp_queue_consume(struct sp_local *local);

#endif /* SP_TIMELINE_H */
