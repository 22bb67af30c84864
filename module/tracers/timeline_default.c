// SPDX-License-Identifier: GPL-2.0
/* Reading the waits that the default instance remembers, and keeping their stacks. */
#include "timeline.h"

/* Waits are visited so many at a time, with interrupts off. */
#define VISIT_BATCH	32

static struct sp_recent *sp_remembered_of(const struct sp_local *local)
{
	return local->data[SP_TRACER_TIMELINE];
}

/* Adds one ring's waits, latest first. Returns how many. */
static u32 sp_remembered_add_ring(struct sp_snapshot *snap, const struct sp_local *local, u32 index)
{
	const struct sp_recent *recent = sp_remembered_of(local);
	u64 nr = READ_ONCE(recent->rings[index].nr);
	const struct sp_wait_event *event;
	unsigned long flags;
	u32 added = 0;
	void *to;

	while (nr && (to = sp_snapshot_reserve(snap, sizeof(*event)))) {
		flags = sp_cpu_lock(local->id);
		event = sp_recent_at(recent, index, --nr);
		if (event && event->end_ns >= snap->since_ns)
			memcpy(to, event, sizeof(*event));
		else
			to = NULL;
		sp_cpu_unlock(local->id, flags);
		if (!to)
			break;
		sp_snapshot_commit(snap, SP_REC_WAIT, 0, sizeof(*event));
		added++;
	}
	return added;
}

/* After the waits, some of which may have been overwritten while they were read. */
static void sp_remembered_add_gap(struct sp_snapshot *snap, u32 index)
{
	struct sp_gap gap = {
		.start_ns = snap->inst->start_ns,
		.shortest_ns = sp_recent_limit_ns(index),
		.class = sp_recent_class(index),
	};
	const struct sp_local *local;
	unsigned long flags;

	sp_for_each_local(local, snap->inst) {
		flags = sp_cpu_lock(local->id);
		gap.end_ns = max(gap.end_ns, sp_recent_reach_ns(sp_remembered_of(local), index));
		sp_cpu_unlock(local->id, flags);
	}
	if (gap.end_ns > snap->since_ns)
		sp_snapshot_add(snap, SP_REC_GAP, 0, &gap, sizeof(gap));
}

void sp_remembered_collect(struct sp_snapshot *snap)
{
	u32 added[SP_NR_WAIT_CLASSES + 1] = { 0 }, index;
	const struct sp_local *local;
	enum sp_wait_class class;

	for (index = SP_NR_RECENT_RINGS; index--;) {
		class = sp_recent_class(index);
		/* A wait for a CPU is in the ring of its whole length, sleep included. */
		if (!(snap->flags & SP_SNAP_STALLS) || class == SP_WAIT_RUNQ ||
		    (class == SP_WAIT_STALL && added[class] < SP_STALLS_SHOWN)) {
			sp_for_each_local(local, snap->inst)
				added[class] += sp_remembered_add_ring(snap, local, index);
		}
		sp_remembered_add_gap(snap, index);
	}
}

/* Calls @visit under the CPU's lock for each wait in a ring, latest first. */
static void sp_remembered_visit(const struct sp_local *local, u32 index,
				void (*visit)(struct sp_wait_event *event, void *arg), void *arg)
{
	const struct sp_recent *recent = sp_remembered_of(local);
	struct sp_wait_event *event;
	unsigned long flags;
	u64 nr;

	flags = sp_cpu_lock(local->id);
	for (nr = recent->rings[index].nr; nr && (event = sp_recent_at(recent, index, --nr));) {
		visit(event, arg);
		if (nr % VISIT_BATCH)
			continue;
		sp_cpu_unlock(local->id, flags);
		cond_resched();
		flags = sp_cpu_lock(local->id);
	}
	sp_cpu_unlock(local->id, flags);
}

static void sp_remembered_mark_wait(struct sp_wait_event *event, void *stacks)
{
	sp_stacks_mark(stacks, event->task.kstack);
	sp_stacks_mark(stacks, event->waker.kstack);
}

void sp_remembered_mark(struct sp_instance *inst)
{
	const struct sp_local *local;
	u32 index;

	sp_for_each_local(local, inst) {
		for (index = 0; index < SP_NR_RECENT_RINGS; index++)
			sp_remembered_visit(local, index, sp_remembered_mark_wait, &inst->stacks);
	}
}

static void sp_remembered_shed_wait(struct sp_wait_event *event, void *arg)
{
	u32 *spared = arg;

	if (*spared) {
		--*spared;
		return;
	}
	event->task.kstack = sp_stack_dropped(event->task.kstack);
	event->waker.kstack = sp_stack_dropped(event->waker.kstack);
}

/* The longest stalls keep their stacks, which can take up an eighth of the store. */
void sp_remembered_shed(struct sp_instance *inst)
{
	u32 spared = inst->settings->max_stacks / 16, none = 0, index;
	const struct sp_local *local;

	for (index = SP_NR_RECENT_RINGS; index--;) {
		sp_for_each_local(local, inst)
			sp_remembered_visit(local, index, sp_remembered_shed_wait,
					    sp_recent_class(index) == SP_WAIT_STALL ? &spared :
										      &none);
	}
}
