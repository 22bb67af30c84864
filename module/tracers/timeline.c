// SPDX-License-Identifier: GPL-2.0
/*
 * Single waits, with their times and wakers. The default instance remembers the latest
 * of each length, and a private one queues them all for its reader.
 */
#include <linux/sizes.h>

#include "../core/filter.h"
#include "offwake.h"
#include "timeline.h"
#include "wait_class.h"
#include "watch.h"

#define MIN_CPU_BYTES	SZ_8K

/* What a private instance's reader has no room for. */
struct timeline_limits {
	u64 shortest_ns[SP_NR_WAIT_CLASSES];
	u64 least_ns;			/* of those */
};

union timeline_local {
	struct sp_recent recent;
	struct sp_wait_queue queue;
};

static size_t sp_timeline_budget(const struct sp_instance *inst)
{
	return inst->settings->waits_kb * SZ_1K;
}

static size_t sp_timeline_task_bytes(const struct sp_instance *inst)
{
	return sizeof(struct sp_timeline_task);
}

static size_t sp_timeline_bytes(const struct sp_instance *inst)
{
	return inst->settings->private ? sizeof(struct timeline_limits) :
					 sp_watch_bytes(sp_timeline_budget(inst));
}

/* A CPU's share of what the other parts, and rounding up to pages, leave of the budget. */
static size_t sp_timeline_local_bytes(const struct sp_instance *inst)
{
	long rest = sp_timeline_budget(inst) - sp_timeline_bytes(inst) - 2 * PAGE_SIZE -
		    inst->settings->max_tasks * sp_timeline_task_bytes(inst);

	return max_t(long, rest / (long)inst->nr_cpus - (long)PAGE_SIZE, MIN_CPU_BYTES);
}

static void sp_timeline_init(struct sp_instance *inst)
{
	if (!inst->settings->private)
		sp_watch_init(inst->data[SP_TRACER_TIMELINE], inst, sp_timeline_budget(inst));
}

static void sp_timeline_local_init(struct sp_local *local)
{
	union timeline_local *own = local->data[SP_TRACER_TIMELINE];
	size_t bytes = sp_timeline_local_bytes(local->inst) - sizeof(*own);

	if (local->inst->settings->private)
		sp_queue_init(&own->queue, own + 1, bytes);
	else
		sp_recent_init(&own->recent, own + 1, bytes);
}

static void sp_timeline_opened(struct sp_instance *inst)
{
	if (!inst->settings->private)
		sp_watch_start(inst->data[SP_TRACER_TIMELINE]);
}

static void sp_timeline_closed(struct sp_instance *inst)
{
	if (!inst->settings->private)
		sp_watch_stop(inst->data[SP_TRACER_TIMELINE]);
}

bool sp_timeline_set_shortest(struct sp_instance *inst, const u64 *ns)
{
	struct timeline_limits *limits = inst->data[SP_TRACER_TIMELINE];
	u64 least_ns = U64_MAX;
	unsigned int class;

	if (!limits)
		return false;
	for (class = 0; class < SP_NR_WAIT_CLASSES; class++) {
		WRITE_ONCE(limits->shortest_ns[class], ns[class]);
		least_ns = min(least_ns, ns[class]);
	}
	WRITE_ONCE(limits->least_ns, least_ns);
	return true;
}

static unsigned int sp_timeline_needs(const struct sp_instance *inst)
{
	return BIT(SP_HOOK_WAKING);
}

/* This places the wakeup among the waker's own waits, whatever the CPUs' clocks say. */
static __always_inline void sp_timeline_waking(struct sp_local *local, struct sp_task *task,
					       const struct task_struct *p)
{
	task->waker_switches = sp_task_switches(current);
}

static __always_inline bool sp_timeline_wants(const struct sp_instance *inst,
					      const struct sp_task *task,
					      const struct sp_wait *wait)
{
	return likely((task->flags & SP_TASK_PROFILED) && sp_filter_length(inst, wait->total_ns));
}

/* All but the parties and the class. */
static __always_inline void sp_timeline_describe(struct sp_wait_event *event,
						 const struct sp_task *task,
						 const struct sp_wait *wait, unsigned int cpu,
						 bool kthread)
{
	event->start_ns = wait->end_ns - wait->total_ns;
	event->end_ns = wait->end_ns;
	event->runq_ns = wait->runq_ns;
	event->switches = task->switches;
	event->waker_switches = task->waker_switches;
	event->cpu = cpu;
	event->flags = (kthread ? SP_EVENT_KTHREAD : 0) |
		       (event->start_ns > task->since_ns ? SP_EVENT_CLIPPED : 0);
}

static noinline void sp_timeline_enqueue(struct sp_local *local, struct sp_task *task,
					 struct task_struct *p, const struct sp_wait *wait)
{
	const struct timeline_limits *limits = local->inst->data[SP_TRACER_TIMELINE];
	struct sp_wait_event event;

	if (wait->total_ns < READ_ONCE(limits->least_ns))
		return;
	event.class = sp_class_of_ended(task, p, wait);
	if (wait->total_ns < READ_ONCE(limits->shortest_ns[event.class]))
		return;
	sp_timeline_describe(&event, task, wait, local->id, p->flags & PF_KTHREAD);
	sp_queue_add(local, &event);
}

static noinline struct sp_wait_event *sp_timeline_add_long(struct sp_recent *recent,
							   const struct sp_task *task,
							   struct task_struct *p,
							   const struct sp_wait *wait)
{
	enum sp_wait_class class = sp_class_of_ended(task, p, wait);
	struct sp_wait_event *event;

	event = sp_recent_add(sp_recent_long_ring(recent, wait->total_ns, class));
	event->class = class;
	return event;
}

static __always_inline void sp_timeline_waited(struct sp_local *local, struct sp_task *task,
					       struct task_struct *p, const struct sp_wait *wait)
{
	struct sp_recent *recent = local->data[SP_TRACER_TIMELINE];
	const struct sp_instance *inst = local->inst;
	struct sp_wait_event *event;

	if (!sp_timeline_wants(inst, task, wait))
		return;
	if (inst->settings->private) {
		sp_timeline_enqueue(local, task, p, wait);
		return;
	}

	if (likely(wait->total_ns < SP_SHORT_NS)) {
		event = sp_recent_add(sp_recent_short_ring(recent, wait->total_ns));
		event->class = SP_ANY_WAIT_CLASS;
	} else {
		event = sp_timeline_add_long(recent, task, p, wait);
	}
	event->task = task->self;
	sp_waker_of(task, &event->waker);
	sp_timeline_describe(event, task, wait, local->id, p->flags & PF_KTHREAD);
}

static void sp_timeline_ongoing(struct sp_snapshot *snap, const struct sp_task *task,
				const struct sp_wait *wait)
{
	const struct sp_wait next = { .end_ns = snap->now_ns };
	struct sp_wait_event event = { .task = task->self };
	struct sp_instance *inst = snap->inst;
	const struct sp_task *record;
	struct task_struct *p;
	bool wanted;

	if (!sp_snapshot_wants(snap, SP_REC_WAIT))
		return;

	rcu_read_lock();
	p = sp_task_live(inst, task);
	wanted = wait ? sp_timeline_wants(inst, task, wait) : p && sp_filter_selects(inst, task, p);
	sp_timeline_describe(&event, task, wait ?: &next, task->cpu, p && (p->flags & PF_KTHREAD));
	if (wanted && wait) {
		event.class = sp_class_of_ongoing(task, p, wait);
		sp_waker_of(task, &event.waker);
	} else if (wanted) {
		sp_party_update(&event.task, p, SP_STATE_PREEMPTED);
		event.waker.tag = SP_WAKER_PREEMPTED;
		event.class = SP_WAIT_IDLE;
		event.flags &= SP_EVENT_KTHREAD;
		/* Once the window has closed, it can have gone on to later waits. */
		if (!READ_ONCE(inst->end_ns) || !(task->flags & SP_TASK_PROFILED))
			event.switches = sp_task_switches(p);
		event.switches++;
	}
	rcu_read_unlock();
	if (!wanted ||
	    ((snap->flags & SP_SNAP_STALLS) &&
	     (event.class > SP_WAIT_RUNQ || event.end_ns - event.start_ns < SP_SHORT_NS)))
		return;

	/* @task is a copy. Under the instance's lock, no record is freed. */
	record = sp_task_find(&inst->tasks, task->key);
	/* If it has run since, its waker's count can be of a later one. The row shows it alive. */
	if (event.waker.tag == SP_WAKER_TASK && !(record && sp_task_unchanged(record, task)))
		event.waker = (typeof(event.waker)){ .tag = SP_WAKER_UNKNOWN };
	sp_snapshot_add(snap, SP_REC_WAIT, SP_REC_ONGOING, &event, sizeof(event));
}

static void sp_timeline_collect(struct sp_snapshot *snap)
{
	struct sp_instance *inst = snap->inst;
	const struct sp_settings *settings = inst->settings;
	struct sp_gap gap = {
		inst->start_ns, snap->now_ns, inst->min_ns, SP_ANY_WAIT_CLASS, .filtered = true
	};

	if (!sp_snapshot_wants(snap, SP_REC_WAIT))
		return;
	if (settings->private) {
		sp_queues_collect(snap);
	} else {
		sp_remembered_collect(snap);
		sp_watch_collect(snap, inst->data[SP_TRACER_TIMELINE]);
	}

	/* What the filters on waits leave out is missing like any other wait. */
	if (settings->max_us || settings->cpu.set || settings->state != BIT(SP_NR_STATES) - 1)
		gap.shortest_ns = U64_MAX;
	if (gap.shortest_ns)
		sp_snapshot_add(snap, SP_REC_GAP, 0, &gap, sizeof(gap));
}

/* In a private instance the stacks are those of offwake's rows. */
static void sp_timeline_mark(struct sp_instance *inst)
{
	if (!inst->settings->private)
		sp_remembered_mark(inst);
}

static const struct sp_record_type timeline_event = { .id = SP_REC_WAIT, .nr_parties = 2 };

static const struct sp_tracer sp_tracer_timeline = {
	.id = SP_TRACER_TIMELINE,
	.options = {
		.name = "timeline",
		.by_default = true,
		.requires = BIT(SP_TRACER_OFFWAKE),
	},
	.wait_stacks = true,
	.needs = sp_timeline_needs,
	.event = &timeline_event,
	.task_bytes = sp_timeline_task_bytes,
	.bytes = sp_timeline_bytes,
	.init = sp_timeline_init,
	.local_bytes = sp_timeline_local_bytes,
	.local_init = sp_timeline_local_init,
	.opened = sp_timeline_opened,
	.closed = sp_timeline_closed,
	.ongoing = sp_timeline_ongoing,
	.collect = sp_timeline_collect,
	.consume = sp_queue_consume,
	.mark = sp_timeline_mark,
	.shed = sp_remembered_shed,
};

static const struct sp_tracer_probes sp_timeline_probes = {
	.waking = sp_timeline_waking,
	.waited = sp_timeline_waited,
};
