// SPDX-License-Identifier: GPL-2.0
/*
 * Wait and hold times of mutexes, and wait times of rwsems, by caller.
 *
 * Every task's locks are followed, because one that the filters leave out can
 * still be the holder that a selected one waits for.
 */
#include "../core/capture.h"
#include "../core/filter.h"
#include "../core/look.h"
#include "../core/names.h"
#include "../core/sched.h"
#include "../core/values.h"
#include "../functions.h"
#include "../hooks/own_locks.h"
#include "../stacks/unwind.h"
#include "holders.h"
#include "mutex.h"

#define MUTEX_KEY	offsetof(struct sp_mutex_row, wait)
/* The most frames that lie between the caller of a locking function and the probe of its wait. */
#define LOCK_FRAMES	10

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

/* A task, for the length of one event. */
struct mutex_ctx {
	struct sp_local *local;
	struct mutex_data *data;
	struct mutex_local *own;
	struct sp_task *task;
	struct sp_locker *locker;
};

static __always_inline void sp_mutex_add_span(struct sp_span_sum *sum, u64 ns)
{
	sum->count++;
	sp_total_add(&sum->total_ns, ns);
	if (ns > sum->max_ns)
		sum->max_ns = ns;
}

static void sp_mutex_merge_spans(struct sp_span_sum *into, const struct sp_span_sum *from)
{
	into->count += from->count;
	into->total_ns += from->total_ns;
	into->max_ns = max(into->max_ns, from->max_ns);
}

static void sp_mutex_merge(void *to, const void *data)
{
	const struct sp_mutex_row *from = data;
	struct sp_mutex_row *into = to;

	sp_mutex_merge_spans(&into->wait, &from->wait);
	sp_mutex_merge_spans(&into->hold, &from->hold);
	into->interrupted += from->interrupted;
}

static sp_total_t sp_mutex_weight(const void *data, u64 *count)
{
	const struct sp_mutex_row *row = data;

	*count = max(row->wait.count, row->hold.count);
	return row->wait.total_ns + row->hold.total_ns;
}

void sp_mutex_trim_stack(const struct sp_snapshot *snap, struct sp_stack *stack)
{
	if (!(stack->flags & SP_STACK_IN_LOCK))
		return;
	sp_names_skip_frames(snap, stack, SP_FN(LOCKING));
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
	.merge = sp_mutex_merge,
	.weight = sp_mutex_weight,
};

static unsigned int sp_mutex_needs(const struct sp_instance *inst)
{
	if (sp_mutex_settings(inst)->contended && !sp_lock_wait_needs_entry())
		return BIT(SP_HOOK_LOCK_WAIT);
	return BIT(SP_HOOK_LOCK_WAIT) | BIT(SP_HOOK_LOCK);
}

static size_t sp_mutex_bytes(const struct sp_instance *inst)
{
	return sizeof(struct mutex_data) + sp_holds_bytes(inst) + sp_holders_bytes(inst);
}

static void sp_mutex_setup(struct sp_instance *inst)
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

static size_t sp_mutex_local_bytes(const struct sp_instance *inst)
{
	return sizeof(struct mutex_local);
}

static __always_inline void sp_mutex_ctx_init(struct mutex_ctx *ctx, struct sp_local *local,
					      struct sp_task *task)
{
	const struct sp_instance *inst = local->inst;

	ctx->local = local;
	ctx->data = inst->data[SP_TRACER_MUTEX];
	ctx->own = local->data[SP_TRACER_MUTEX];
	ctx->task = task;
	ctx->locker = sp_locker_of(inst, task);
}

/* The task's newest hold. With none, it is the pool's cell 0, of no lock. */
static __always_inline struct sp_hold *sp_mutex_newest(const struct mutex_ctx *ctx)
{
	return sp_hold_at(&ctx->data->holds, ctx->locker->first);
}

static __always_inline void sp_mutex_drop(const struct mutex_ctx *ctx, u32 *link)
{
	sp_hold_drop(&ctx->data->holds, &ctx->own->spares, ctx->locker, link);
}

static bool sp_mutex_update_holders(const struct mutex_ctx *ctx, enum sp_queue_event event,
				    u64 lock)
{
	bool done = sp_holders_tell(&ctx->data->holders, ctx->local,
				    ctx->task, event, lock);

	ctx->own->lost_holders += !done;
	return done;
}

/* Give up on a hold whose end was not seen. */
static noinline void sp_mutex_abandon(const struct mutex_ctx *ctx, u32 *link)
{
	const struct sp_hold *hold = sp_hold_at(&ctx->data->holds, *link);

	if (hold->state == SP_HOLD_WAITING && hold->queued)
		sp_mutex_update_holders(ctx, SP_QUEUE_QUIT, hold->lock);
	ctx->own->lost_holds += hold->selected;
	sp_mutex_drop(ctx, link);
}

static noinline void sp_mutex_abandon_oldest(const struct mutex_ctx *ctx)
{
	const struct sp_holds *holds = &ctx->data->holds;
	u32 *link = &ctx->locker->first;

	while (sp_hold_at(holds, *link)->next)
		link = &sp_hold_at(holds, *link)->next;
	sp_mutex_abandon(ctx, link);
}

static __always_inline u32 sp_mutex_caller_stack(struct sp_local *local, bool entered)
{
	u32 depth = sp_mutex_settings(local->inst)->depth;
	struct sp_trace trace;

	if (entered && depth == 1)
		return sp_capture_store_one(local, local->cpu->unwinder.origin.ip);

	trace = *sp_unwind_event(&local->cpu->unwinder, false);
	trace.flags = entered ? 0 : SP_STACK_IN_LOCK;
	trace.nr = min_t(u32, trace.nr, entered ? depth : depth + LOCK_FRAMES);
	return sp_capture_store(local, &trace, trace.nr);
}

static __always_inline struct sp_hold *sp_mutex_begin(const struct mutex_ctx *ctx, u64 lock,
						      enum sp_hold_state state, bool entered,
						      enum sp_access access)
{
	struct sp_local *local = ctx->local;
	struct sp_hold *hold;

	if (unlikely(ctx->locker->nr == SP_MAX_HELD))
		sp_mutex_abandon_oldest(ctx);
	hold = sp_hold_push(&ctx->data->holds, &ctx->own->spares, ctx->locker);
	if (unlikely(!hold)) {
		ctx->own->lost_holds++;
		return NULL;
	}

	hold->kstack = sp_mutex_caller_stack(local, entered);
	hold->state = state;
	hold->access = access;
	hold->entered = entered;
	hold->found = false;
	hold->selected = local->selected &&
			 sp_filter_selects(local->inst, ctx->task, current);
	hold->since_ns = sp_probe_now(local->cpu);
	/* Pairs with sp_holds_walk(). */
	smp_store_release(&hold->lock, lock);
	return hold;
}

static __always_inline struct sp_mutex_row *
sp_mutex_row(const struct mutex_ctx *ctx, const struct task_struct *p, const struct sp_hold *hold,
	     u64 lock, u64 ns)
{
	struct sp_instance *inst = ctx->local->inst;
	struct sp_rows *rows = sp_rows_of(inst, SP_TRACER_MUTEX, SP_MUTEX_CALLERS);
	struct sp_mutex_row key, *row;

	sp_party_of(&key.task, ctx->task, p);
	key.task.kstack = hold->kstack;
	key.task.tag = hold->access;
	key.lock = lock;
	row = sp_rows_get(ctx->local, ctx->task, rows, &key, MUTEX_KEY);
	if (unlikely(!row))
		sp_rows_lose(ctx->local, rows, ns);
	return row;
}

static __always_inline void sp_mutex_enter(const struct mutex_ctx *ctx, u64 lock, bool io)
{
	struct sp_hold *hold = sp_mutex_newest(ctx);

	/* The fast path gets past spinning waiters, and on old kernels past all. */
	if (unlikely(sp_may_have_waiters(&ctx->data->holders, lock)))
		sp_mutex_update_holders(ctx, SP_QUEUE_TRY, lock);

	/* mutex_lock_io() goes on to call mutex_lock(). */
	if (unlikely(hold->lock == lock) && hold->state == SP_HOLD_ASSUMED_IO)
		hold->state = SP_HOLD_ASSUMED;
	else
		sp_mutex_begin(ctx, lock, io ? SP_HOLD_ASSUMED_IO : SP_HOLD_ASSUMED, true,
			       SP_ACCESS_MUTEX);
}

static __always_inline void sp_mutex_unlock(const struct mutex_ctx *ctx, u64 lock)
{
	const struct sp_mutex_settings *settings = sp_mutex_settings(ctx->local->inst);
	u64 now = sp_probe_now(ctx->local->cpu), ns;
	u32 *link = &ctx->locker->first;
	struct sp_mutex_row *row;
	struct sp_hold *hold;

	if (unlikely(sp_may_have_waiters(&ctx->data->holders, lock)))
		sp_mutex_update_holders(ctx, SP_QUEUE_RELEASE, lock);

	for (;; link = &hold->next) {
		/* It was taken before the window opened. */
		if (!*link)
			return;
		hold = sp_hold_at(&ctx->data->holds, *link);
		if (hold->lock == lock)
			break;
	}
	if (unlikely(hold->state == SP_HOLD_WAITING)) {
		sp_mutex_abandon(ctx, link);
		return;
	}

	if (hold->selected && !settings->contended) {
		ns = sp_duration(ctx->local, hold->since_ns, now);
		ctx->own->waits += hold->state != SP_HOLD_WAITED;
		sp_total_add(&ctx->own->hold_ns, ns);
		row = sp_mutex_row(ctx, current, hold, settings->by_lock ? lock : 0, ns);
		if (likely(row)) {
			row->wait.count += hold->state != SP_HOLD_WAITED;
			sp_mutex_add_span(&row->hold, ns);
		}
	}
	sp_mutex_drop(ctx, link);
}

static void sp_mutex_begin_wait(const struct mutex_ctx *ctx, u64 lock, enum sp_lock_event event)
{
	enum sp_access access = event == SP_LOCK_READ_WAIT ? SP_ACCESS_READ :
				event == SP_LOCK_WRITE_WAIT ? SP_ACCESS_WRITE : SP_ACCESS_MUTEX;
	struct sp_hold *hold = sp_mutex_newest(ctx);

	if (hold->lock != lock && event == SP_LOCK_MAYBE_WAIT)
		return;
	if (hold->lock != lock)
		hold = sp_mutex_begin(ctx, lock, SP_HOLD_ASSUMED, false, access);
	if (!hold || hold->state == SP_HOLD_WAITING)
		return;

	hold->state = SP_HOLD_WAITING;
	hold->since_ns = sp_probe_now(ctx->local->cpu);
	hold->queued = hold->selected && sp_mutex_update_holders(ctx, SP_QUEUE_JOIN, lock);
	if (!hold->selected && sp_may_have_waiters(&ctx->data->holders, lock))
		sp_mutex_update_holders(ctx, SP_QUEUE_MISS, lock);
}

/* The end of a wait of @p, or of a try. The hook does not know the type of the lock at @address. */
static void sp_mutex_end_wait(const struct mutex_ctx *ctx, const struct task_struct *p,
			      u64 address, bool taken)
{
	u64 now = sp_probe_now(ctx->local->cpu), ns;
	struct sp_hold *hold = sp_mutex_newest(ctx);
	bool waited, owns = taken && !hold->access && p == current;
	struct sp_mutex_row *row;
	u64 lock = hold->lock;

	if ((lock ^ address) > SP_LOCK_TYPE_MASK || hold->state == SP_HOLD_WAITED)
		return;

	waited = hold->state == SP_HOLD_WAITING;
	if (waited && hold->queued)
		sp_mutex_update_holders(ctx, owns ? SP_QUEUE_WIN : SP_QUEUE_QUIT, lock);
	else if (!hold->access && p == current && sp_may_have_waiters(&ctx->data->holders, lock))
		sp_mutex_update_holders(ctx, taken ? SP_QUEUE_TAKE : SP_QUEUE_MISS, lock);

	ns = sp_duration(ctx->local, hold->since_ns, now);
	if (waited && hold->selected) {
		ctx->own->waits += !hold->access;
		ctx->own->wait_ns += hold->access ? 0 : ns;
		row = sp_mutex_row(ctx, p, hold, lock, ns);
		if (row) {
			sp_mutex_add_span(&row->wait, ns);
			row->interrupted += !taken;
		}
	}

	if (!taken || !hold->entered) {
		sp_mutex_drop(ctx, &ctx->locker->first);
	} else {
		hold->state = waited ? SP_HOLD_WAITED : SP_HOLD_ASSUMED;
		hold->since_ns = now;
	}
}

static noinline void sp_mutex_contend(struct sp_local *local, struct sp_task *task,
				      enum sp_lock_event event, u64 lock)
{
	struct mutex_ctx ctx;

	sp_mutex_ctx_init(&ctx, local, task);
	if (event >= SP_LOCK_WAIT && event <= SP_LOCK_WRITE_WAIT)
		sp_mutex_begin_wait(&ctx, lock, event);
	else
		sp_mutex_end_wait(&ctx, current, lock, event == SP_LOCK_TAKEN);
}

static __always_inline void sp_mutex_event(struct sp_local *local,
					   enum sp_lock_event event, u64 lock)
{
	struct sp_task *task = sp_sched_current(local);
	struct mutex_ctx ctx;

	if (unlikely(!task || !lock || sp_lock_is_ours(lock)))
		return;

	sp_mutex_ctx_init(&ctx, local, task);
	if (event == SP_LOCK_UNLOCK)
		sp_mutex_unlock(&ctx, lock);
	else if (event == SP_LOCK_ENTER || event == SP_LOCK_ENTER_IO)
		sp_mutex_enter(&ctx, lock, event == SP_LOCK_ENTER_IO);
	else
		sp_mutex_contend(local, task, event, lock);
}

static noinline void sp_mutex_waited(struct sp_local *local, struct sp_task *task,
			 struct task_struct *p, const struct sp_wait *wait)
{
	struct sp_hold *hold;
	struct mutex_ctx ctx;

	sp_mutex_ctx_init(&ctx, local, task);
	if (!sp_mutex_settings(local->inst)->contended) {
		ctx.locker->off.runnable_ns += wait->runq_ns;
		ctx.locker->off.blocked_ns += wait->total_ns - wait->runq_ns;
	}

	/* mutex_lock() can give up the CPU before it even tries. */
	hold = sp_mutex_newest(&ctx);
	if (hold->lock && hold->state < SP_HOLD_WAITING &&
	    task->self.tag == SP_STATE_PREEMPTED && sp_mutex_owner(hold->lock) != p)
		hold->since_ns = wait->end_ns;
	/* The hook may not see this one end, so its first wakeup must do. */
	if (hold->lock && hold->found && !sp_lock_wait_sees_all_ends())
		sp_mutex_end_wait(&ctx, p, hold->lock, true);
}

static void sp_mutex_found_wait(struct sp_local *local, struct sp_task *task, struct task_struct *p,
				u64 lock, u64 kinds, const struct sp_trace *stack)
{
	enum sp_lock_type type = lock & SP_LOCK_TYPE_MASK;
	struct sp_trace trace = *stack;
	struct sp_hold *hold;
	struct mutex_ctx ctx;

	sp_mutex_ctx_init(&ctx, local, task);
	if (type > SP_LOCK_PERCPU_RWSEM || ctx.locker->first || sp_lock_is_ours(lock))
		return;
	hold = sp_hold_push(&ctx.data->holds, &ctx.own->spares, ctx.locker);
	if (!hold) {
		ctx.own->lost_holds++;
		return;
	}

	trace.flags = SP_STACK_IN_LOCK;
	trace.nr = min_t(u32, trace.nr, sp_mutex_settings(local->inst)->depth + LOCK_FRAMES);
	hold->kstack = sp_capture_store(local, &trace, trace.nr);
	hold->state = SP_HOLD_WAITING;
	hold->access = type == SP_LOCK_MUTEX ? SP_ACCESS_MUTEX :
		       kinds & SP_FN(RWSEM_WRITE) ? SP_ACCESS_WRITE : SP_ACCESS_READ;
	hold->entered = false;
	hold->found = true;
	hold->selected = local->selected && sp_filter_selects(local->inst, task, p);
	hold->since_ns = local->inst->start_ns;
	hold->queued = hold->selected && sp_mutex_update_holders(&ctx, SP_QUEUE_JOIN, lock);
	/* Pairs with sp_holds_walk(). */
	smp_store_release(&hold->lock, lock);
}

static void sp_mutex_opened(struct sp_instance *inst)
{
	sp_look_for_lock_waits(inst, sp_mutex_found_wait);
}

static noinline void sp_mutex_exited(struct sp_local *local, struct sp_task *task)
{
	struct mutex_ctx ctx;

	sp_mutex_ctx_init(&ctx, local, task);
	while (ctx.locker->first)
		sp_mutex_abandon(&ctx, &ctx.locker->first);
}

static bool sp_mutex_is_listed(const struct sp_instance *inst, const struct sp_task *task,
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

static void sp_mutex_ongoing(struct sp_snapshot *snap, const struct sp_task *view,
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
		if (!sp_mutex_is_listed(snap->inst, view, &walk.hold))
			continue;
		open.task.kstack = walk.hold.kstack;
		open.lock = walk.hold.lock;
		open.access = walk.hold.access;
		open.flags = walk.hold.found ? SP_EVENT_CLIPPED : 0;
		open.length_ns = sp_elapsed(walk.hold.since_ns, snap->now_ns);
		open.kind = walk.hold.state == SP_HOLD_WAITING ? SP_OPEN_AWAITED :
								 SP_OPEN_HELD;
		sp_snapshot_add(snap, SP_REC_MUTEX_OPEN, SP_REC_ONGOING, &open,
				sizeof(open));
	}
}

static void sp_mutex_collect(struct sp_snapshot *snap)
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
	sp_snapshot_dropped_stacks(snap, SP_TRACER_MUTEX);
	sp_snapshot_loss(snap, "mutex", "lost_holds",
			 sp_local_sum(inst, SP_TRACER_MUTEX,
				      offsetof(struct mutex_local, lost_holds)), "");
	sp_snapshot_loss(snap, "mutex", "lost_holders",
			 (holder_rows ? holder_rows->evicted_count : 0) +
			 sp_local_sum(inst, SP_TRACER_MUTEX,
				      offsetof(struct mutex_local, lost_holders)),
			 "max_rows");
}

static void sp_mutex_mark(struct sp_instance *inst)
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
	.needs = sp_mutex_needs,
	.bytes = sp_mutex_bytes,
	.init = sp_mutex_setup,
	.local_bytes = sp_mutex_local_bytes,
	.opened = sp_mutex_opened,
	.ongoing = sp_mutex_ongoing,
	.collect = sp_mutex_collect,
	.mark = sp_mutex_mark,
};

static const struct sp_tracer_probes sp_mutex_probes = {
	.exited = sp_mutex_exited,
	.waited = sp_mutex_waited,
	.lock = sp_mutex_event,
};
