// SPDX-License-Identifier: GPL-2.0
/*
 * Long waits for a CPU, with the tasks that had it meanwhile.
 *
 * Under overload every wait is long, so a probe notes only the wait. Its reader
 * looks the occupants up in the CPU's history. The default instance may have no
 * reader for hours, so there the worker does that before the turns lose detail.
 */
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "../core/sched.h"
#include "../core/snapshot.h"
#include "../core/values.h"
#include "../lib/memory.h"
#include "../lib/ring.h"
#include "history.h"

/* The "nr" of a wait whose occupants have not been looked up. */
#define UNEXPLAINED	U16_MAX
#define NO_DEADLINE	U64_MAX

#define MAX_PAYLOAD	(sizeof(struct sp_runq_wait) + \
			 SP_MAX_OCCUPANTS * sizeof(struct sp_occupant))
#define MAX_RECORD	(sizeof(struct sp_rec) + MAX_PAYLOAD)

struct sp_runqslower_settings {
	u64 us;
};

static const struct sp_setting runqslower_settings[] = {
	SP_TRACER_SETTING(SP_TRACER_RUNQSLOWER, runqslower, us, length,
			  .initial = 10000, .max = SP_DAY_US),
	{ }
};

SP_PARAM(runqslower_us, "The shortest wait for a CPU that is an event");

struct runqslower_local {
	u64 threshold_ns;
	/* The turn from which on the worker is due. Any CPU writes it, with no lock. */
	u64 deadline;
	u64 deadline_head;		/* of @ring, when this CPU set it */
	u64 explained;			/* how far the worker has got in @ring */
	struct sp_ring ring;
	struct sp_history history;
};

/* The history that a reader copied last, which often serves the next wait too. */
struct sp_explainer {
	const struct sp_local *queue;
	u64 since_ns;
	u64 until_ns;
	struct sp_history_copy copy;
};

static struct runqslower_local *sp_runqslower_data(const struct sp_local *local)
{
	return local->data[SP_TRACER_RUNQSLOWER];
}

static u32 sp_runqslower_wait_ring_bytes(const struct sp_instance *inst)
{
	return max_t(u32, inst->settings->events_kb * SZ_1K,
		     sp_ring_min_size(MAX_RECORD));
}

static size_t sp_runqslower_local_bytes(const struct sp_instance *inst)
{
	return sizeof(struct runqslower_local) + sp_runqslower_wait_ring_bytes(inst);
}

static void sp_runqslower_local_init(struct sp_local *local)
{
	struct runqslower_local *own = sp_runqslower_data(local);
	const struct sp_settings *settings = local->inst->settings;
	const struct sp_runqslower_settings *own_settings =
		(const void *)&settings->of_tracer[SP_TRACER_RUNQSLOWER];

	own->threshold_ns = own_settings->us * NSEC_PER_USEC;
	own->deadline = NO_DEADLINE;
	sp_ring_init(&own->ring, own + 1, sp_runqslower_wait_ring_bytes(local->inst), MAX_RECORD,
		     !settings->private);
}

/* For a memcpy(), GCC 7 realigns the probe's frame, which the unwind cache shuns. */
static __always_inline void sp_copy_comm(u64 *to, const void *from)
{
	to[0] = ((const u64 *)from)[0];
	to[1] = ((const u64 *)from)[1];
}

/* A turn is named again at its end, since names can change. */
static __always_inline void sp_name_turn(struct sp_turn *turn, const struct task_struct *p)
{
	static const u64 none[2];

	sp_copy_comm(turn->task.comm, sp_is_idle(p) ? (const void *)none : p->comm);
}

static void sp_runqslower_local_last(struct sp_local *local)
{
	if (local->curr && sp_hook_enabled(local, SP_HOOK_SCHED))
		sp_name_turn(sp_history_turn(&sp_runqslower_data(local)->history, 0), local->curr);
}

static noinline void sp_meet_deadline(struct sp_local *local)
{
	/* A reader is asked once. The worker may be resting, and looks at the deadline. */
	if (local->inst->settings->private)
		WRITE_ONCE(sp_runqslower_data(local)->deadline, NO_DEADLINE);
	sp_instance_kick(local->inst);
}

static __always_inline void sp_runqslower_switched(struct sp_local *local, struct task_struct *prev,
						   struct task_struct *next)
{
	struct runqslower_local *own = sp_runqslower_data(local);
	struct sp_turn *turn;

	sp_name_turn(sp_history_turn(&own->history, 0), prev);
	turn = sp_history_add(&own->history, sp_probe_now(local->cpu));
	sp_task_ids(local->inst, next, &turn->task.tid, &turn->task.tgid);
	sp_name_turn(turn, next);
	if (unlikely(own->history.nr_turns >= READ_ONCE(own->deadline)))
		sp_meet_deadline(local);
}

static void sp_runqslower_local_start(struct sp_local *local)
{
	sp_runqslower_switched(local, current, current);
}

/* All but the occupants. @prev is the last turn before the wait ended. */
static __always_inline void sp_describe_wait(struct sp_runq_wait *event,
					     const struct sp_local *local,
					     const struct sp_task *task,
					     const struct sp_wait *wait,
					     const struct sp_turn *prev)
{
	event->task = task->self;
	event->task.kstack = SP_STACK_NONE;
	event->task.ustack = SP_STACK_NONE;
	event->end_ns = wait->end_ns;
	event->wait_ns = wait->runq_ns;
	event->cpu = task->cpu;
	event->flags = (task->ready_ns < local->inst->start_ns ? SP_EVENT_CLIPPED : 0) |
		       (task->cpu != local->id ? SP_EVENT_MIGRATED : 0);
	event->nr = UNEXPLAINED;

	sp_copy_comm((u64 *)event->prev.comm, prev->task.comm);
	event->prev.tid = prev->task.tid;
	event->prev.tgid = prev->task.tgid;
	event->prev.ran_ns = min(sp_elapsed(prev->start_ns, wait->end_ns), wait->runq_ns);
}

static __always_inline bool sp_runqslower_is_slow(const struct sp_local *local,
						  const struct sp_task *task,
						  const struct sp_wait *wait)
{
	return wait->runq_ns >= sp_runqslower_data(local)->threshold_ns && local->selected &&
	       task->activity == SP_RUNNABLE && (task->flags & SP_TASK_MATCHED);
}

/* Whether one task had the CPU all the while. Such a wait needs no history to explain it. */
static bool sp_is_behind_one(const struct sp_runq_wait *event)
{
	return !(event->flags & SP_EVENT_MIGRATED) && event->prev.comm[0] &&
	       event->prev.ran_ns == event->wait_ns;
}

/*
 * Have the worker or the reader come before half of @queue's exact turns are gone.
 * Events that are overwritten by then need none, so steady overload keeps putting it off.
 */
static void sp_set_deadline(struct runqslower_local *own, struct runqslower_local *queue)
{
	bool lapped = own->ring.overwrite && queue == own && own->ring.tail >= own->deadline_head;

	if (!lapped && READ_ONCE(queue->deadline) != NO_DEADLINE)
		return;
	WRITE_ONCE(queue->deadline, READ_ONCE(queue->history.nr_turns) + SP_NR_TURNS / 2);
	if (queue == own)
		own->deadline_head = own->ring.head;
}

static noinline void sp_runqslower_add_event(struct sp_local *local, const struct sp_task *task,
					     const struct sp_wait *wait)
{
	struct runqslower_local *own = sp_runqslower_data(local);
	const struct sp_settings *settings = local->inst->settings;
	bool drained = settings->private;
	u32 bytes = drained ? sizeof(struct sp_runq_wait) : MAX_PAYLOAD;
	struct sp_runq_wait *event = sp_ring_reserve(&own->ring, bytes);

	if (event) {
		sp_describe_wait(event, local, task, wait, sp_history_turn(&own->history, 1));
		sp_ring_commit(&own->ring, SP_REC_RUNQ_WAIT, bytes);
	}
	if (drained && (!settings->batch || sp_ring_used(&own->ring) > own->ring.size / 4))
		sp_instance_kick(local->inst);
	else if (!drained || (event && !sp_is_behind_one(event)))
		sp_set_deadline(own,
				sp_runqslower_data(sp_local_of(local->inst, task->cpu) ?: local));
}

static __always_inline void sp_runqslower_waited(struct sp_local *local, struct sp_task *task,
						 struct task_struct *p, const struct sp_wait *wait)
{
	if (unlikely(sp_runqslower_is_slow(local, task, wait)))
		sp_runqslower_add_event(local, task, wait);
}

static bool sp_explainer_covers(const struct sp_explainer *explainer,
				const struct sp_local *queue, u64 start_ns, u64 end_ns)
{
	if (queue != explainer->queue || start_ns < explainer->since_ns)
		return false;
	return end_ns <= explainer->until_ns ||
	       explainer->copy.history.nr_turns ==
	       READ_ONCE(sp_runqslower_data(queue)->history.nr_turns);
}

static void sp_explain_wait(struct sp_explainer *explainer, const struct sp_instance *inst,
			    struct sp_runq_wait *event)
{
	struct sp_local *queue = sp_local_of(inst, event->cpu);
	size_t len = strnlen(event->prev.comm, SP_COMM_LEN - 1);
	u64 start_ns = event->end_ns - event->wait_ns;
	unsigned long flags;

	memset(event->prev.comm + len, 0, SP_COMM_LEN - len);
	event->nr = 0;
	event->idle_ns = 0;
	if (inst->settings->batch && sp_is_behind_one(event)) {
		event->ran[event->nr++] = event->prev;
		return;
	}
	if (!queue)
		return;

	if (!sp_explainer_covers(explainer, queue, start_ns, event->end_ns)) {
		explainer->queue = queue;
		explainer->since_ns = start_ns;
		flags = sp_cpu_lock(queue->id);
		explainer->until_ns = local_clock();
		sp_runqslower_local_last(queue);
		sp_history_copy(&explainer->copy, &sp_runqslower_data(queue)->history, start_ns);
		sp_cpu_unlock(queue->id, flags);
	}
	sp_history_explain(&explainer->copy, event);
}

/* Add the occupants to an event in a snapshot, if it lacks them. Returns its size. */
static size_t sp_finish_wait(struct sp_snapshot *snap, void *payload)
{
	void **explainer = &snap->scratch[SP_TRACER_RUNQSLOWER];
	struct sp_runq_wait *event = payload;

	if (event->nr == UNEXPLAINED && sp_snapshot_wants(snap, SP_REC_RUNQ_WAIT)) {
		if (!*explainer)
			*explainer = sp_buffer_alloc(sizeof(struct sp_explainer));
		if (*explainer)
			sp_explain_wait(*explainer, snap->inst, event);
		else
			snap->error = -ENOMEM;
	}
	return sizeof(*event) + (event->nr == UNEXPLAINED ? 0 : event->nr * sizeof(*event->ran));
}

static void sp_runqslower_ongoing(struct sp_snapshot *snap,
				  const struct sp_task *task,
				  const struct sp_wait *wait)
{
	struct sp_local *local = sp_local_of(snap->inst, task->cpu);
	struct sp_runq_wait *event;
	unsigned long flags;

	if (!wait || !local || !sp_runqslower_is_slow(local, task, wait))
		return;
	event = sp_snapshot_reserve(snap, MAX_PAYLOAD);
	if (!event)
		return;

	flags = sp_cpu_lock(local->id);
	sp_runqslower_local_last(local);
	sp_describe_wait(event, local, task, wait,
			 sp_history_turn(&sp_runqslower_data(local)->history, 0));
	sp_cpu_unlock(local->id, flags);
	sp_snapshot_commit(snap, SP_REC_RUNQ_WAIT, SP_REC_ONGOING, sp_finish_wait(snap, event));
}

static void sp_runqslower_collect(struct sp_snapshot *snap)
{
	struct sp_explainer *explainer;
	struct sp_local *local;
	u64 dropped = 0;

	/* An event is either in its ring by now, or sets a new deadline. */
	if (snap->inst->settings->batch) {
		sp_for_each_local(local, snap->inst)
			WRITE_ONCE(sp_runqslower_data(local)->deadline, NO_DEADLINE);
	}
	sp_for_each_local(local, snap->inst)
		dropped += sp_snapshot_ring(snap, local, &sp_runqslower_data(local)->ring,
					    sp_finish_wait);
	sp_snapshot_overrun(snap, "runqslower", dropped);

	/* The next snapshot can be of another instance, at the same address. */
	explainer = snap->scratch[SP_TRACER_RUNQSLOWER];
	if (explainer)
		explainer->queue = NULL;
}

static void sp_runqslower_consume(struct sp_local *local)
{
	sp_ring_consume(&sp_runqslower_data(local)->ring);
}

/* Explain the waits in one CPU's ring, in place. */
static void sp_explain_ring(struct sp_explainer *explainer, const struct sp_local *local)
{
	struct runqslower_local *own = sp_runqslower_data(local);
	struct sp_ring *ring = &own->ring;
	u64 buffer[MAX_PAYLOAD / sizeof(u64)], end = READ_ONCE(ring->head);
	struct sp_runq_wait *event = (void *)buffer;
	unsigned long flags;
	struct sp_rec *rec;

	while (own->explained < end && !READ_ONCE(local->inst->end_ns)) {
		cond_resched();
		flags = sp_cpu_lock(local->id);
		rec = sp_ring_next(ring, &own->explained);
		if (rec)
			memcpy(buffer, sp_payload(rec), sizeof(*event));
		sp_cpu_unlock(local->id, flags);
		if (!rec)
			break;

		sp_explain_wait(explainer, local->inst, event);
		flags = sp_cpu_lock(local->id);
		if (ring->tail <= own->explained - MAX_RECORD)
			memcpy(sp_payload(rec), buffer,
			       sizeof(*event) + event->nr * sizeof(*event->ran));
		sp_cpu_unlock(local->id, flags);
	}
}

static void sp_runqslower_deferred(struct sp_instance *inst)
{
	struct sp_explainer *explainer;
	struct runqslower_local *own;
	struct sp_local *local;
	bool due = false;

	sp_for_each_local(local, inst) {
		own = sp_runqslower_data(local);
		due |= READ_ONCE(own->history.nr_turns) >= READ_ONCE(own->deadline);
	}
	explainer = due ? sp_buffer_alloc(sizeof(*explainer)) : NULL;
	if (!explainer)
		return;

	sp_for_each_local(local, inst)
		WRITE_ONCE(sp_runqslower_data(local)->deadline, NO_DEADLINE);
	/* An event is either in its ring by now, or sets a new deadline. */
	sp_probes_sync();
	sp_for_each_local(local, inst)
		sp_explain_ring(explainer, local);
	vfree(explainer);
}

static const struct sp_tracer sp_tracer_runqslower = {
	.id = SP_TRACER_RUNQSLOWER,
	.options = {
		.name = "runqslower",
		.settings = runqslower_settings,
		.by_default = true,
	},
	.local_bytes = sp_runqslower_local_bytes,
	.local_init = sp_runqslower_local_init,
	.local_start = sp_runqslower_local_start,
	.local_last = sp_runqslower_local_last,
	.ongoing = sp_runqslower_ongoing,
	.collect = sp_runqslower_collect,
	.consume = sp_runqslower_consume,
	.deferred = sp_runqslower_deferred,
};

static const struct sp_tracer_probes sp_runqslower_probes = {
	.switched = sp_runqslower_switched,
	.waited = sp_runqslower_waited,
};
