// SPDX-License-Identifier: GPL-2.0
/*
 * A trace's waits, queued on each CPU until the next drain.
 *
 * A wait names its task, waker and stacks by the index of its offwake row. A drain
 * frees only rows that it took from the probes before it read the queues, so every
 * row outlives the waits that name it.
 */
#include "offwake.h"
#include "timeline.h"

#define RUNQ_BITS	41
/* In a queue that is over half full, the shortest wait doubles this often. */
#define QUEUE_STEPS	20

struct sp_packed_wait {
	u64 start_ns;
	u64 end_ns:61;
	u64 class:2;
	u64 kthread:1;
	u64 runq_ns:RUNQ_BITS;
	u64 row:64 - RUNQ_BITS;
	u32 switches;
	u32 waker_switches;
};

static struct sp_wait_queue *sp_queue_of(const struct sp_local *local)
{
	return local->data[SP_TRACER_TIMELINE];
}

static const struct sp_table *sp_queue_table(const struct sp_instance *inst)
{
	return &sp_rows_of(inst, SP_TRACER_OFFWAKE, 0)->table;
}

void sp_queue_init(struct sp_wait_queue *queue, void *memory, size_t bytes)
{
	BUILD_BUG_ON(sizeof(*queue->waits) != 32 || SP_MAX_ROWS >> (64 - RUNQ_BITS));
	queue->waits = memory;
	queue->room = bytes / sizeof(*queue->waits);
}

static void sp_gap_widen(struct sp_gap *gap, u64 start_ns, u64 end_ns, u64 shortest_ns)
{
	gap->start_ns = gap->shortest_ns ? min(gap->start_ns, start_ns) : start_ns;
	gap->end_ns = max(gap->end_ns, end_ns);
	gap->shortest_ns = max(gap->shortest_ns, shortest_ns);
	gap->class = SP_ANY_WAIT_CLASS;
}

/* A reader that falls behind costs the short waits first. */
static bool sp_queue_has_room(const struct sp_wait_queue *queue, u64 ns)
{
	u32 half = queue->room / 2;

	return queue->used <= half ||
	       (queue->used < queue->room &&
		ns >= NSEC_PER_USEC << (queue->used - half) * QUEUE_STEPS / half);
}

void sp_queue_add(struct sp_local *local, const struct sp_wait_event *event)
{
	const void *row = sp_offwake_latest_row(local);
	struct sp_wait_queue *queue = sp_queue_of(local);
	u64 ns = event->end_ns - event->start_ns;

	if (unlikely(!row || !sp_queue_has_room(queue, ns))) {
		sp_gap_widen(&queue->dropped, event->start_ns, event->end_ns, ns + 1);
		return;
	}
	queue->waits[queue->head] = (struct sp_packed_wait){
		.start_ns = event->start_ns,
		.end_ns = event->end_ns,
		.class = event->class,
		.kthread = !!(event->flags & SP_EVENT_KTHREAD),
		.runq_ns = min(event->runq_ns, BIT_ULL(RUNQ_BITS) - 1),
		.row = (size_t)(row - sp_table_row(sp_queue_table(local->inst), 0)) /
		       sp_node_size(sizeof(struct sp_offwake_row)),
		.switches = event->switches,
		.waker_switches = event->waker_switches,
	};
	queue->head = queue->head + 1 == queue->room ? 0 : queue->head + 1;
	if (++queue->used >= queue->room / 4)
		sp_instance_kick(local->inst);
}

static void sp_queue_unpack(struct sp_snapshot *snap, const struct sp_local *local,
			    const struct sp_packed_wait *wait)
{
	const struct sp_offwake_row *row = sp_table_row(sp_queue_table(snap->inst), wait->row);
	struct sp_wait_event event = {
		.task = row->task,
		.waker = row->waker,
		.start_ns = wait->start_ns,
		.end_ns = wait->end_ns,
		.runq_ns = wait->runq_ns,
		.switches = wait->switches,
		.waker_switches = wait->waker_switches,
		.cpu = local->id,
		.class = wait->class,
		.flags = (wait->kthread ? SP_EVENT_KTHREAD : 0) |
			 (wait->start_ns <= snap->inst->start_ns ? SP_EVENT_CLIPPED : 0),
	};

	sp_snapshot_add(snap, SP_REC_WAIT, 0, &event, sizeof(event));
}

/* Probes only add, so the waits that are there can be read without the lock. */
void sp_queue_collect(struct sp_snapshot *snap, const struct sp_local *local)
{
	struct sp_wait_queue *queue = sp_queue_of(local);
	struct sp_gap *dropped = &queue->dropped;
	unsigned long flags;
	u32 first, i;

	flags = sp_cpu_lock(local->id);
	queue->read = queue->used;
	first = queue->head + queue->room - queue->used;
	if (dropped->shortest_ns)
		sp_gap_widen(&queue->told, dropped->start_ns, dropped->end_ns,
			     dropped->shortest_ns);
	memset(dropped, 0, sizeof(*dropped));
	sp_cpu_unlock(local->id, flags);

	for (i = 0; i < queue->read && !snap->error; i++)
		sp_queue_unpack(snap, local, &queue->waits[(first + i) % queue->room]);
	if (queue->told.shortest_ns)
		sp_snapshot_add(snap, SP_REC_GAP, 0, &queue->told, sizeof(queue->told));
}

void sp_queue_consume(struct sp_local *local)
{
	struct sp_wait_queue *queue = sp_queue_of(local);

	queue->used -= queue->read;
	queue->read = 0;
	memset(&queue->told, 0, sizeof(queue->told));
}
