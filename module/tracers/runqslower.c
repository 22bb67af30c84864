// SPDX-License-Identifier: GPL-2.0
/* Long waits for a CPU, with the tasks that had it meanwhile. */
#include <linux/sizes.h>

#include "../core/ring.h"
#include "../core/sched.h"
#include "../core/snapshot.h"

#define NR_TURNS	256
/* Other CPUs read without a lock, and leave the oldest turns to the writer. */
#define READ_TURNS	224
/* The longest SP_MAX_OCCUPANTS are chosen from so many. */
#define CANDIDATES	32

#define MAX_PAYLOAD	(sizeof(struct sp_runq_wait) + \
			 CANDIDATES * sizeof(struct sp_occupant))
#define MAX_RECORD	(sizeof(struct sp_rec) + MAX_PAYLOAD)

/* A task's turn on a CPU. It ends where the next begins. */
struct turn {
	u64 start_ns;
	u32 tid;
	u32 tgid;
	char comm[SP_COMM_LEN];		/* all zeros for the idle task */
};

struct runqslower_local {
	u64 nr_turns;
	u64 threshold_ns;
	struct sp_ring ring;
	struct turn turns[NR_TURNS];
};

static u32 wait_ring_bytes(const struct sp_instance *inst)
{
	return max_t(u32, inst->settings->events_kb * SZ_1K,
		     sp_ring_min_size(MAX_RECORD));
}

static size_t runqslower_local_bytes(const struct sp_instance *inst)
{
	return sizeof(struct runqslower_local) + wait_ring_bytes(inst);
}

static void runqslower_local_init(struct sp_local *local)
{
	struct runqslower_local *own = local->data[SP_TRACER_RUNQSLOWER];
	const struct sp_settings *settings = local->inst->settings;

	own->threshold_ns = settings->runqslower_us * NSEC_PER_USEC;
	sp_ring_init(&own->ring, own + 1, wait_ring_bytes(local->inst), MAX_RECORD,
		     !settings->private);
}

/* For a memcpy(), GCC 7 realigns the probe's frame, which the unwind cache shuns. */
static __always_inline void name_turn(struct turn *turn, const struct task_struct *p)
{
	((u64 *)turn->comm)[0] = ((const u64 *)p->comm)[0];
	((u64 *)turn->comm)[1] = ((const u64 *)p->comm)[1];
}

/* The task that has the CPU may have got another name since its turn began. */
static __always_inline void rename_turn(struct runqslower_local *own,
					const struct task_struct *p)
{
	struct turn *turn = &own->turns[(own->nr_turns - 1) % NR_TURNS];

	if (!sp_is_idle(p))
		name_turn(turn, p);
}

static void runqslower_local_last(struct sp_local *local)
{
	if (local->curr)
		rename_turn(local->data[SP_TRACER_RUNQSLOWER], local->curr);
}

static __always_inline void runqslower_switched(struct sp_local *local, struct task_struct *prev,
				struct task_struct *next)
{
	struct runqslower_local *own = local->data[SP_TRACER_RUNQSLOWER];
	struct turn *turn = &own->turns[own->nr_turns % NR_TURNS];

	rename_turn(own, prev);
	turn->start_ns = sp_probe_now(local->cpu);
	sp_task_ids(local->inst, next, &turn->tid, &turn->tgid);
	if (sp_is_idle(next))
		memset(turn->comm, 0, sizeof(turn->comm));
	else
		name_turn(turn, next);
	/* Pairs with add_occupants(). */
	smp_store_release(&own->nr_turns, own->nr_turns + 1);
}

static void runqslower_local_start(struct sp_local *local)
{
	runqslower_switched(local, current, current);
}

static void name_occupant(struct sp_occupant *occupant, const struct turn *turn)
{
	memset(occupant, 0, sizeof(*occupant));
	memcpy(occupant->comm, turn->comm, strnlen(turn->comm, SP_COMM_LEN - 1));
	occupant->tid = turn->tid;
	occupant->tgid = turn->tgid;
}

static void add_turn(struct sp_runq_wait *event, const struct turn *turn, u64 ns)
{
	u32 i;

	if (!turn->tid && !turn->comm[0]) {
		event->idle_ns += ns;
		return;
	}
	/* Outside of the reader's PID namespace, tasks have only their names. */
	for (i = 0; i < event->nr; i++) {
		if (event->ran[i].tid == turn->tid &&
		    (turn->tid ||
		     !strncmp(event->ran[i].comm, turn->comm, SP_COMM_LEN - 1)))
			break;
	}
	if (i == CANDIDATES)
		return;
	if (i == event->nr)
		name_occupant(&event->ran[event->nr++], turn);
	event->ran[i].ran_ns += ns;
}

static void keep_longest(struct sp_runq_wait *event)
{
	u32 kept = min_t(u32, event->nr, SP_MAX_OCCUPANTS), i, j;

	for (i = 0; i < kept; i++) {
		for (j = i + 1; j < event->nr; j++) {
			if (event->ran[j].ran_ns > event->ran[i].ran_ns)
				swap(event->ran[i], event->ran[j]);
		}
	}
	event->nr = kept;
}

static void add_occupants(struct sp_runq_wait *event, struct runqslower_local *of)
{
	/* Pairs with runqslower_switched(). */
	u64 nr_turns = smp_load_acquire(&of->nr_turns), i = nr_turns;
	u64 start = event->end_ns - event->wait_ns, end = event->end_ns, from;
	const struct turn *turn;

	while (i && nr_turns - i < READ_TURNS && end > start) {
		turn = &of->turns[--i % NR_TURNS];
		from = max(turn->start_ns, start);
		if (from < end) {
			add_turn(event, turn, end - from);
			end = from;
		}
	}

	smp_rmb();	/* the turns first, then whether they were overwritten */
	if (READ_ONCE(of->nr_turns) - i >= NR_TURNS) {
		event->nr = 0;
		event->idle_ns = 0;
	}
	keep_longest(event);
}

/* Returns the size of the event. @prev is the last turn before it ended. */
static u32 describe_wait(struct sp_runq_wait *event, const struct sp_instance *inst,
			 const struct sp_task *task, const struct sp_wait *wait,
		    const struct turn *prev)
{
	const struct sp_local *queue = sp_local_of(inst, task->cpu);

	memset(event, 0, sizeof(*event));
	event->task = task->self;
	event->task.kstack = SP_STACK_NONE;
	event->task.ustack = SP_STACK_NONE;
	event->end_ns = wait->end_ns;
	event->wait_ns = wait->runq_ns;
	event->cpu = task->cpu;
	if (task->ready_ns < inst->start_ns)
		event->flags |= SP_EVENT_CLIPPED;

	name_occupant(&event->prev, prev);
	event->prev.ran_ns = min(sp_elapsed(prev->start_ns, wait->end_ns),
				 wait->runq_ns);
	if (queue)
		add_occupants(event, queue->data[SP_TRACER_RUNQSLOWER]);
	return sizeof(*event) + event->nr * sizeof(*event->ran);
}

static __always_inline bool is_slow(const struct sp_local *local,
				    const struct sp_task *task,
				    const struct sp_wait *wait)
{
	const struct runqslower_local *own = local->data[SP_TRACER_RUNQSLOWER];

	return wait->runq_ns >= own->threshold_ns && local->selected &&
	       task->activity == SP_RUNNABLE && (task->flags & SP_TASK_MATCHED);
}

static noinline void add_event(struct sp_local *local, const struct sp_task *task,
			       const struct sp_wait *wait)
{
	struct runqslower_local *own = local->data[SP_TRACER_RUNQSLOWER];
	struct sp_runq_wait *event = sp_ring_reserve(&own->ring, MAX_PAYLOAD);
	u32 bytes;

	if (event) {
		bytes = describe_wait(event, local->inst, task, wait,
				      &own->turns[(own->nr_turns - 2) % NR_TURNS]);
		if (task->cpu != local->id)
			event->flags |= SP_EVENT_MIGRATED;
		sp_ring_commit(&own->ring, SP_REC_RUNQ_WAIT, bytes);
	}
	if (local->inst->settings->private)
		sp_instance_kick(local->inst);
}

static __always_inline void runqslower_waited(struct sp_local *local, struct sp_task *task,
			      struct task_struct *p, const struct sp_wait *wait)
{
	if (unlikely(is_slow(local, task, wait)))
		add_event(local, task, wait);
}

static void runqslower_ongoing(struct sp_snapshot *snap,
			       const struct sp_task *task,
			       const struct sp_wait *wait)
{
	struct sp_local *local = sp_local_of(snap->inst, task->cpu);
	const struct runqslower_local *own;
	struct sp_runq_wait *event;
	unsigned long flags;
	u32 bytes;

	if (!wait || !local || !is_slow(local, task, wait))
		return;
	event = sp_snapshot_reserve(snap, MAX_PAYLOAD);
	if (!event)
		return;

	own = local->data[SP_TRACER_RUNQSLOWER];
	flags = sp_cpu_lock(local->id);
	if (sp_local_heeds(local, SP_HOOK_SCHED))
		runqslower_local_last(local);
	bytes = describe_wait(event, snap->inst, task, wait,
			      &own->turns[(own->nr_turns - 1) % NR_TURNS]);
	sp_cpu_unlock(local->id, flags);
	sp_snapshot_commit(snap, SP_REC_RUNQ_WAIT, SP_REC_ONGOING, bytes);
}

static void runqslower_collect(struct sp_snapshot *snap)
{
	struct runqslower_local *own;
	struct sp_local *local;
	u64 dropped = 0;

	sp_for_each_local(local, snap->inst) {
		own = local->data[SP_TRACER_RUNQSLOWER];
		sp_snapshot_ring(snap, local, &own->ring);
		dropped += READ_ONCE(own->ring.dropped);
	}
	sp_snapshot_overrun(snap, "runqslower", dropped);
}

static void runqslower_consume(struct sp_local *local)
{
	struct runqslower_local *own = local->data[SP_TRACER_RUNQSLOWER];

	sp_ring_consume(&own->ring);
}

static const struct sp_tracer sp_tracer_runqslower = {
	.id = SP_TRACER_RUNQSLOWER,
	.local_bytes = runqslower_local_bytes,
	.local_init = runqslower_local_init,
	.local_start = runqslower_local_start,
	.local_last = runqslower_local_last,
	.ongoing = runqslower_ongoing,
	.collect = runqslower_collect,
	.consume = runqslower_consume,
};
