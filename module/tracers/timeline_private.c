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

#define MAX_SENT	1024U
/* In a queue that is over half full, the shortest wait doubles this often. */
#define QUEUE_STEPS	20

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
	BUILD_BUG_ON(sizeof(*queue->waits) != 32 || SP_MAX_ROWS >> (64 - SP_RUNQ_BITS));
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
	bool coarse = event->runq_ns >> SP_RUNQ_BITS;

	if (unlikely(!row || !sp_queue_has_room(queue, ns))) {
		sp_gap_widen(&queue->dropped, event->start_ns, event->end_ns, ns + 1);
		return;
	}
	queue->waits[queue->head] = (struct sp_packed_wait){
		.start_ns = event->start_ns,
		.length_ns = ns,
		.class = event->class,
		.flags = event->flags,
		.coarse = coarse,
		.runq = coarse ? event->runq_ns >> SP_COARSE_SHIFT : event->runq_ns,
		.pattern = (size_t)(row - sp_table_row(sp_queue_table(local->inst), 0)) /
			   sp_node_size(sizeof(struct sp_offwake_row)),
		.switches = event->switches,
		.waker_switches = event->waker_switches,
	};
	queue->head = queue->head + 1 == queue->room ? 0 : queue->head + 1;
	if (++queue->used >= queue->room / 4)
		sp_instance_kick(local->inst);
}

/* Add @nr waits, after the patterns of those that are not among the @sent. */
static void sp_queue_send(struct sp_snapshot *snap, struct sp_map *sent, unsigned int cpu,
			  const struct sp_packed_wait *waits, u32 nr)
{
	size_t bytes = sizeof(struct sp_packed_waits) + nr * sizeof(*waits);
	struct sp_wait_event pattern = { };
	const struct sp_offwake_row *row;
	struct sp_packed_waits *to;
	u32 i;

	for (i = 0; i < nr && !snap->error; i++) {
		if (sp_map_find(sent, waits[i].pattern))
			continue;
		if (!sp_map_add(sent, waits[i].pattern))
			snap->error = -ENOMEM;
		row = sp_table_row(sp_queue_table(snap->inst), waits[i].pattern);
		pattern.task = row->task;
		pattern.waker = row->waker;
		pattern.switches = waits[i].pattern;
		sp_snapshot_add(snap, SP_REC_WAIT, SP_REC_PATTERN, &pattern, sizeof(pattern));
	}
	to = sp_snapshot_reserve(snap, bytes);
	if (!to)
		return;
	to->cpu = cpu;
	to->nr = nr;
	memcpy(to->waits, waits, nr * sizeof(*waits));
	sp_snapshot_commit(snap, SP_REC_PACKED_WAITS, 0, bytes);
}

/* Probes only add, so the waits that are there can be read without the lock. */
static void sp_queue_collect(struct sp_snapshot *snap, struct sp_map *sent,
			     const struct sp_local *local)
{
	struct sp_wait_queue *queue = sp_queue_of(local);
	struct sp_gap *dropped = &queue->dropped;
	unsigned long flags;
	u32 first, left, nr;

	flags = sp_cpu_lock(local->id);
	queue->read = queue->used;
	first = queue->head + queue->room - queue->used;
	if (dropped->shortest_ns)
		sp_gap_widen(&queue->told, dropped->start_ns, dropped->end_ns,
			     dropped->shortest_ns);
	memset(dropped, 0, sizeof(*dropped));
	sp_cpu_unlock(local->id, flags);

	for (left = queue->read; left && !snap->error; left -= nr, first += nr) {
		first %= queue->room;
		nr = min3(left, queue->room - first, MAX_SENT);
		sp_queue_send(snap, sent, local->id, &queue->waits[first], nr);
	}
	if (queue->told.shortest_ns)
		sp_snapshot_add(snap, SP_REC_GAP, 0, &queue->told, sizeof(queue->told));
}

void sp_queues_collect(struct sp_snapshot *snap)
{
	const struct sp_local *local;
	struct sp_map sent = { };

	sp_for_each_local(local, snap->inst)
		sp_queue_collect(snap, &sent, local);
	sp_map_clear(&sent);
}

void sp_queue_consume(struct sp_local *local)
{
	struct sp_wait_queue *queue = sp_queue_of(local);

	queue->used -= queue->read;
	queue->read = 0;
	memset(&queue->told, 0, sizeof(queue->told));
}
