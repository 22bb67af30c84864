// SPDX-License-Identifier: GPL-2.0
/*
 * Mutex wait and hold times by caller.
 *
 * Every task's locks are followed, because one that the filters leave out can
 * still be the holder that a selected one waits for.
 */
#include "../core/capture.h"
#include "../core/filter.h"
#include "../core/names.h"
#include "../core/sched.h"
#include "../core/values.h"
#include "../hooks/own_locks.h"
#include "../stacks/unwind.h"
#include "holders.h"
#include "mutex.h"

#define MUTEX_KEY	offsetof(struct sp_mutex_row, wait)
/* The most frames that lie between the caller of a locking function and the probe of its wait. */
#define LOCK_FRAMES	8

static const struct sp_setting mutex_settings[] = {
	SP_TRACER_SETTING(SP_TRACER_MUTEX, mutex, depth, number,
			  .initial = 1, .min = 1, .max = 64),
	SP_TRACER_SETTING(SP_TRACER_MUTEX, mutex, contended, flag),
	SP_TRACER_SETTING(SP_TRACER_MUTEX, mutex, by_lock, flag),
	{ }
};

SP_PARAM(mutex_depth, "Frames that tell callers apart");
SP_PARAM(mutex_contended, "Mutex waits alone");
SP_PARAM(mutex_by_lock, "Keep every lock apart");

struct mutex_data {
	struct sp_holds holds;
	struct sp_holders holders;
};

struct mutex_local {
	struct sp_spares spares;
	u64 lost_holds;
	u64 lost_holders;
	/* Whether or not they found a row, or still have it. */
	u64 waits;
	sp_total_t wait_ns;
	sp_total_t hold_ns;
};

/* The current task, for the length of one event. */
struct actor {
	struct sp_local *local;
	struct mutex_data *data;
	struct mutex_local *own;
	struct sp_task *task;
	struct sp_locker *locker;
};

static __always_inline void add_span(struct sp_span_sum *sum, u64 ns)
{
	sum->count++;
	sum->total_ns += ns;
	if (ns > sum->max_ns)
		sum->max_ns = ns;
}

static void merge_spans(struct sp_span_sum *into, const struct sp_span_sum *from)
{
	into->count += from->count;
	into->total_ns += from->total_ns;
	into->max_ns = max(into->max_ns, from->max_ns);
}

static void mutex_merge(void *to, const void *data)
{
	const struct sp_mutex_row *from = data;
	struct sp_mutex_row *into = to;

	merge_spans(&into->wait, &from->wait);
	merge_spans(&into->hold, &from->hold);
	into->interrupted += from->interrupted;
}

static sp_total_t mutex_weight(const void *data, u64 *count)
{
	const struct sp_mutex_row *row = data;

	*count = max(row->wait.count, row->hold.count);
	return row->wait.total_ns + row->hold.total_ns;
}

void sp_mutex_trim_stack(const struct sp_snapshot *snap, struct sp_stack *stack)
{
	static const char *const locking_functions[] = {
		"mutex_lock", "ww_mutex_lock", "rt_mutex_", "trace_contention", NULL
	};

	if (!(stack->flags & SP_STACK_IN_LOCK))
		return;
	sp_names_skip_frames(snap, stack, locking_functions);
	stack->nr = min_t(u32, stack->nr, sp_mutex_settings_of(snap)->depth);
	stack->flags = 0;
}

static const struct sp_record_type open_lock_record = {
	.id = SP_REC_MUTEX_OPEN,
	.nr_parties = 1,
	.lock_at = offsetof(struct sp_mutex_open, lock),
	.trim_stack = sp_mutex_trim_stack,
};

static size_t sp_mutex_key_bytes(const struct sp_instance *inst)
{
	return MUTEX_KEY;
}

static const struct sp_row_type mutex_rows = {
	.record = {
		.id = SP_REC_MUTEX,
		.nr_parties = 1,
		.lock_at = offsetof(struct sp_mutex_row, lock),
		.trim_stack = sp_mutex_trim_stack,
	},
	.name = "mutex_rows",
	.size = sizeof(struct sp_mutex_row),
	.key_bytes = sp_mutex_key_bytes,
	.merge = mutex_merge,
	.weight = mutex_weight,
};

static unsigned int mutex_needs(const struct sp_instance *inst)
{
	if (sp_mutex_settings(inst)->contended && !sp_lock_wait_needs_entry())
		return BIT(SP_HOOK_LOCK_WAIT);
	return BIT(SP_HOOK_LOCK_WAIT) | BIT(SP_HOOK_LOCK);
}

static size_t mutex_bytes(const struct sp_instance *inst)
{
	return sizeof(struct mutex_data) + sp_holds_bytes(inst) + sp_holders_bytes(inst);
}

static void mutex_setup(struct sp_instance *inst)
{
	struct mutex_data *data = inst->data[SP_TRACER_MUTEX];
	void *zeroed = data + 1;

	sp_holds_init(&data->holds, inst, zeroed);
	sp_holders_init(&data->holders, inst, &data->holds, zeroed + sp_holds_bytes(inst));
}

static size_t sp_mutex_task_bytes(const struct sp_instance *inst)
{
	return sizeof(struct sp_locker);
}

static size_t mutex_local_bytes(const struct sp_instance *inst)
{
	return sizeof(struct mutex_local);
}

static __always_inline void cast(struct actor *actor, struct sp_local *local,
				 struct sp_task *task)
{
	const struct sp_instance *inst = local->inst;

	actor->local = local;
	actor->data = inst->data[SP_TRACER_MUTEX];
	actor->own = local->data[SP_TRACER_MUTEX];
	actor->task = task;
	actor->locker = sp_locker_of(inst, task);
}

/* The task's newest hold. With none, it is the pool's cell 0, of no lock. */
static __always_inline struct sp_hold *newest(const struct actor *actor)
{
	return sp_hold_at(&actor->data->holds, actor->locker->first);
}

static __always_inline void drop(const struct actor *actor, u32 *link)
{
	sp_hold_drop(&actor->data->holds, &actor->own->spares, actor->locker, link);
}

static bool tell_holders(const struct actor *actor, enum sp_queue_event event,
			 u64 lock)
{
	bool done = sp_holders_tell(&actor->data->holders, actor->local,
				    actor->task, event, lock);

	actor->own->lost_holders += !done;
	return done;
}

/* Give up on a hold whose end was not seen. */
static noinline void abandon(const struct actor *actor, u32 *link)
{
	const struct sp_hold *hold = sp_hold_at(&actor->data->holds, *link);

	if (hold->state == SP_HOLD_WAITING && hold->queued)
		tell_holders(actor, SP_QUEUE_QUIT, hold->lock);
	actor->own->lost_holds += hold->selected;
	drop(actor, link);
}

static noinline void abandon_oldest(const struct actor *actor)
{
	const struct sp_holds *holds = &actor->data->holds;
	u32 *link = &actor->locker->first;

	while (sp_hold_at(holds, *link)->next)
		link = &sp_hold_at(holds, *link)->next;
	abandon(actor, link);
}

static __always_inline u32 caller_stack(struct sp_local *local, bool entered)
{
	u32 depth = sp_mutex_settings(local->inst)->depth;
	u64 caller = local->cpu->unwinder.origin.ip;
	struct sp_trace trace = { .frames = &caller, .nr = 1 };

	if (!entered || depth > 1) {
		trace = *sp_unwind_event(&local->cpu->unwinder, false);
		trace.flags = entered ? 0 : SP_STACK_IN_LOCK;
		trace.nr = min_t(u32, trace.nr, entered ? depth : depth + LOCK_FRAMES);
	}
	return sp_capture_store(local, &trace, trace.nr);
}

static __always_inline struct sp_hold *begin(const struct actor *actor, u64 lock,
					     enum sp_hold_state state, bool entered)
{
	struct sp_local *local = actor->local;
	struct sp_hold *hold;

	if (unlikely(actor->locker->nr == SP_MAX_HELD))
		abandon_oldest(actor);
	hold = sp_hold_push(&actor->data->holds, &actor->own->spares, actor->locker);
	if (unlikely(!hold)) {
		actor->own->lost_holds++;
		return NULL;
	}

	hold->kstack = caller_stack(local, entered);
	hold->state = state;
	hold->entered = entered;
	hold->selected = local->selected &&
			 sp_filter_selects(local->inst, actor->task, current);
	hold->since_ns = sp_probe_now(local->cpu);
	/* Pairs with sp_holds_walk(). */
	smp_store_release(&hold->lock, lock);
	return hold;
}

static __always_inline struct sp_mutex_row *
mutex_row(const struct actor *actor, const struct sp_hold *hold, u64 lock, u64 ns)
{
	struct sp_instance *inst = actor->local->inst;
	struct sp_rows *rows = sp_rows_of(inst, SP_TRACER_MUTEX, SP_MUTEX_CALLERS);
	struct sp_mutex_row key, *row;

	sp_party_of(&key.task, actor->task, current);
	key.task.kstack = hold->kstack;
	key.lock = lock;
	row = sp_rows_get(inst, actor->task, rows, &key, MUTEX_KEY);
	if (unlikely(!row))
		sp_rows_lose(actor->local, rows, ns);
	return row;
}

static __always_inline void enter(const struct actor *actor, u64 lock, bool io)
{
	struct sp_hold *hold = newest(actor);

	/* The fast path gets past spinning waiters, and on old kernels past all. */
	if (unlikely(sp_may_have_waiters(&actor->data->holders, lock)))
		tell_holders(actor, SP_QUEUE_TRY, lock);

	/* mutex_lock_io() goes on to call mutex_lock(). */
	if (unlikely(hold->lock == lock) && hold->state == SP_HOLD_ASSUMED_IO)
		hold->state = SP_HOLD_ASSUMED;
	else
		begin(actor, lock, io ? SP_HOLD_ASSUMED_IO : SP_HOLD_ASSUMED, true);
}

static __always_inline void unlock(const struct actor *actor, u64 lock)
{
	const struct sp_mutex_settings *settings = sp_mutex_settings(actor->local->inst);
	u64 now = sp_probe_now(actor->local->cpu), ns;
	u32 *link = &actor->locker->first;
	struct sp_mutex_row *row;
	struct sp_hold *hold;

	if (unlikely(sp_may_have_waiters(&actor->data->holders, lock)))
		tell_holders(actor, SP_QUEUE_RELEASE, lock);

	for (;; link = &hold->next) {
		/* It was taken before the window opened. */
		if (!*link)
			return;
		hold = sp_hold_at(&actor->data->holds, *link);
		if (hold->lock == lock)
			break;
	}
	if (unlikely(hold->state == SP_HOLD_WAITING)) {
		abandon(actor, link);
		return;
	}

	if (hold->selected && !settings->contended) {
		ns = sp_duration(actor->local, hold->since_ns, now);
		actor->own->waits += hold->state != SP_HOLD_WAITED;
		actor->own->hold_ns += ns;
		row = mutex_row(actor, hold, settings->by_lock ? lock : 0, ns);
		if (likely(row)) {
			row->wait.count += hold->state != SP_HOLD_WAITED;
			add_span(&row->hold, ns);
		}
	}
	drop(actor, link);
}

static void begin_wait(const struct actor *actor, u64 lock, bool is_mutex)
{
	struct sp_hold *hold = newest(actor);

	if (hold->lock != lock)
		hold = is_mutex ? begin(actor, lock, SP_HOLD_ASSUMED, false) : NULL;
	if (!hold || hold->state == SP_HOLD_WAITING)
		return;

	hold->state = SP_HOLD_WAITING;
	hold->since_ns = sp_probe_now(actor->local->cpu);
	hold->queued = hold->selected && tell_holders(actor, SP_QUEUE_JOIN, lock);
	if (!hold->selected && sp_may_have_waiters(&actor->data->holders, lock))
		tell_holders(actor, SP_QUEUE_MISS, lock);
}

/* The end of a wait, or of a try. */
static void conclude(const struct actor *actor, u64 lock, bool taken)
{
	u64 now = sp_probe_now(actor->local->cpu), ns;
	struct sp_hold *hold = newest(actor);
	struct sp_mutex_row *row;
	bool waited;

	if (hold->lock != lock || hold->state == SP_HOLD_WAITED)
		return;

	waited = hold->state == SP_HOLD_WAITING;
	if (waited && hold->queued)
		tell_holders(actor, taken ? SP_QUEUE_WIN : SP_QUEUE_QUIT, lock);
	else if (sp_may_have_waiters(&actor->data->holders, lock))
		tell_holders(actor, taken ? SP_QUEUE_TAKE : SP_QUEUE_MISS, lock);

	ns = sp_duration(actor->local, hold->since_ns, now);
	if (waited && hold->selected) {
		actor->own->waits++;
		actor->own->wait_ns += ns;
		row = mutex_row(actor, hold, lock, ns);
		if (row) {
			add_span(&row->wait, ns);
			row->interrupted += !taken;
		}
	}

	if (!taken || !hold->entered) {
		drop(actor, &actor->locker->first);
	} else {
		hold->state = waited ? SP_HOLD_WAITED : SP_HOLD_ASSUMED;
		hold->since_ns = now;
	}
}

static noinline void contend(struct sp_local *local, struct sp_task *task,
			     enum sp_lock_event event, u64 lock)
{
	struct actor actor;

	cast(&actor, local, task);
	if (event == SP_LOCK_WAIT || event == SP_LOCK_MAYBE_WAIT)
		begin_wait(&actor, lock, event == SP_LOCK_WAIT);
	else
		conclude(&actor, lock, event == SP_LOCK_TAKEN);
}

static __always_inline void mutex_event(struct sp_local *local,
					enum sp_lock_event event, u64 lock)
{
	struct sp_task *task = sp_sched_current(local);
	struct actor actor;

	if (unlikely(!task || !lock || sp_lock_is_ours(lock)))
		return;

	cast(&actor, local, task);
	if (event == SP_LOCK_UNLOCK)
		unlock(&actor, lock);
	else if (event == SP_LOCK_ENTER || event == SP_LOCK_ENTER_IO)
		enter(&actor, lock, event == SP_LOCK_ENTER_IO);
	else
		contend(local, task, event, lock);
}

static noinline void mutex_waited(struct sp_local *local, struct sp_task *task,
			 struct task_struct *p, const struct sp_wait *wait)
{
	struct sp_hold *hold;
	struct actor actor;

	cast(&actor, local, task);
	actor.locker->off.runnable_ns += wait->runq_ns;
	actor.locker->off.blocked_ns += wait->total_ns - wait->runq_ns;

	/* mutex_lock() can give up the CPU before it even tries. */
	hold = newest(&actor);
	if (hold->lock && hold->state < SP_HOLD_WAITING &&
	    task->self.tag == SP_STATE_PREEMPTED && sp_mutex_owner(hold->lock) != p)
		hold->since_ns = wait->end_ns;
}

static noinline void mutex_exited(struct sp_local *local, struct sp_task *task)
{
	struct actor actor;

	cast(&actor, local, task);
	while (actor.locker->first)
		abandon(&actor, &actor.locker->first);
}

static bool is_listed(const struct sp_instance *inst, const struct sp_task *task,
		      const struct sp_hold *hold)
{
	struct mutex_data *data = inst->data[SP_TRACER_MUTEX];

	if (hold->state == SP_HOLD_WAITING)
		return hold->selected;
	/* A hold is only assumed, so ask the lock while that tells of the window. */
	if (!READ_ONCE(inst->end_ns) && sp_mutex_owner(hold->lock) != task->key)
		return false;
	return (hold->selected && !sp_mutex_settings(inst)->contended) ||
	       sp_holders_is_awaited(&data->holders, hold->lock);
}

static void mutex_ongoing(struct sp_snapshot *snap, const struct sp_task *view,
			  const struct sp_wait *wait)
{
	const struct sp_task *task = sp_task_find(&snap->inst->tasks, view->key);
	struct mutex_data *data = snap->inst->data[SP_TRACER_MUTEX];
	struct sp_mutex_open open = { .task = view->self };
	struct sp_hold_walk walk;

	/* The reader's own locks are those that it takes to read. */
	if (!task || view->key == current)
		return;

	open.task.ustack = SP_STACK_NONE;
	open.task.tag = view->activity;
	sp_holds_walk_start(&walk, sp_locker_of(snap->inst, task));
	while (sp_holds_walk(&data->holds, &walk)) {
		if (!is_listed(snap->inst, view, &walk.hold))
			continue;
		open.task.kstack = walk.hold.kstack;
		open.lock = walk.hold.lock;
		open.length_ns = sp_elapsed(walk.hold.since_ns, snap->now_ns);
		open.kind = walk.hold.state == SP_HOLD_WAITING ? SP_OPEN_AWAITED :
								 SP_OPEN_HELD;
		sp_snapshot_add(snap, SP_REC_MUTEX_OPEN, SP_REC_ONGOING, &open,
				sizeof(open));
	}
}

static void mutex_collect(struct sp_snapshot *snap)
{
	const struct sp_instance *inst = snap->inst;
	const struct sp_rows *holder_rows = sp_rows_of(inst, SP_TRACER_MUTEX, SP_MUTEX_HOLDERS);
	struct mutex_data *data = inst->data[SP_TRACER_MUTEX];

	if (snap->flags & SP_SNAP_ONGOING)
		sp_holders_ongoing(&data->holders, snap);

	sp_snapshot_total(snap, "mutex", "waits",
			  sp_local_sum(inst, SP_TRACER_MUTEX,
				       offsetof(struct mutex_local, waits)));
	sp_snapshot_total(snap, "mutex", "wait_ns",
			  sp_local_total(inst, SP_TRACER_MUTEX,
					 offsetof(struct mutex_local, wait_ns)));
	sp_snapshot_total(snap, "mutex", "hold_ns",
			  sp_local_total(inst, SP_TRACER_MUTEX,
					 offsetof(struct mutex_local, hold_ns)));
	sp_snapshot_lost(snap, SP_TRACER_MUTEX, 0);
	sp_snapshot_loss(snap, "mutex", "lost_holds",
			 sp_local_sum(inst, SP_TRACER_MUTEX,
				      offsetof(struct mutex_local, lost_holds)), "");
	sp_snapshot_loss(snap, "mutex", "lost_holders",
			 (holder_rows ? holder_rows->evicted_count : 0) +
			 sp_local_sum(inst, SP_TRACER_MUTEX,
				      offsetof(struct mutex_local, lost_holders)),
			 "max_rows");
}

static void mutex_mark(struct sp_instance *inst)
{
	const struct mutex_data *data = inst->data[SP_TRACER_MUTEX];

	sp_holds_mark(&data->holds, &inst->stacks);
}

static const struct sp_tracer sp_tracer_mutex = {
	.id = SP_TRACER_MUTEX,
	.options = {
		.name = "mutex",
		.settings = mutex_settings,
	},
	.all_tasks = true,
	.rows = { [SP_MUTEX_CALLERS] = &mutex_rows, [SP_MUTEX_HOLDERS] = &sp_holder_rows },
	.event = &open_lock_record,
	.task_bytes = sp_mutex_task_bytes,
	.needs = mutex_needs,
	.bytes = mutex_bytes,
	.init = mutex_setup,
	.local_bytes = mutex_local_bytes,
	.ongoing = mutex_ongoing,
	.collect = mutex_collect,
	.mark = mutex_mark,
};

static const struct sp_tracer_probes sp_mutex_probes = {
	.exited = mutex_exited,
	.waited = mutex_waited,
	.lock = mutex_event,
};
