// SPDX-License-Identifier: GPL-2.0
#include "../core/sched.h"
#include "holders.h"
#include "mutex.h"

#define HOLDER_KEY	offsetof(struct sp_holder_row, count)
#define MAX_QUEUES	4096

/* A lock with waiters. A turn is the time for which one task holds it while they wait. */
struct queue {
	u32 next;
	u32 waiters;
	u64 lock;				/* 0 while it is free */
	const struct task_struct *holder;	/* only compared; may be NULL */
	u64 turn_ns;				/* when that began */
	struct sp_off_times off;		/* the holder's, then */
	sp_total_t waited_ns;			/* in it, up to @summed_ns */
	u64 summed_ns;
};

static bool sp_is_mutex(u64 lock)
{
	return (lock & SP_LOCK_TYPE_MASK) == SP_LOCK_MUTEX;
}

static const struct task_struct *sp_lock_owner(u64 lock)
{
	if ((lock & SP_LOCK_TYPE_MASK) == SP_LOCK_RWSEM)
		return sp_rwsem_writer(lock - SP_LOCK_RWSEM);
	return sp_is_mutex(lock) ? sp_mutex_owner(lock) : NULL;
}

/* Without that, there is no telling when a holder's turn ends. */
static bool sp_releases_are_seen(const struct sp_instance *inst, u64 lock)
{
	return sp_is_mutex(lock) && !sp_mutex_settings(inst)->contended;
}

static void sp_holders_merge(void *to, const void *data)
{
	const struct sp_holder_row *from = data;
	struct sp_holder_row *into = to;

	into->count += from->count;
	into->waited_ns += from->waited_ns;
	into->running_ns += from->running_ns;
	into->runnable_ns += from->runnable_ns;
	into->blocked_ns += from->blocked_ns;
}

/* The waits are in the waiters' rows too, and are lost only with those. */
static sp_total_t sp_holders_weight(const void *data, u64 *count)
{
	const struct sp_holder_row *row = data;

	*count = row->count;
	return row->waited_ns;
}

static size_t sp_holder_key_bytes(const struct sp_instance *inst)
{
	return sp_mutex_settings(inst)->contended ? 0 : HOLDER_KEY;
}

const struct sp_row_type sp_holder_rows = {
	.record = {
		.id = SP_REC_MUTEX_HOLDER,
		.nr_parties = 1,
		.lock_at = offsetof(struct sp_holder_row, lock),
		.trim_stack = sp_mutex_trim_stack,
	},
	.name = "holder_rows",
	.size = sizeof(struct sp_holder_row),
	.key_bytes = sp_holder_key_bytes,
	.merge = sp_holders_merge,
	.weight = sp_holders_weight,
};

static u32 sp_holders_capacity(const struct sp_instance *inst)
{
	return min_t(u32, inst->settings->max_tasks, MAX_QUEUES);
}

size_t sp_holders_bytes(const struct sp_instance *inst)
{
	return sp_pool_bytes(sp_holders_capacity(inst), sizeof(struct queue));
}

void sp_holders_init(struct sp_holders *holders, const struct sp_instance *inst,
		     const struct sp_holds *holds, void *zeroed)
{
	u32 i;

	holders->holds = holds;
	sp_pool_init(&holders->queues, zeroed, sp_holders_capacity(inst), sizeof(struct queue));
	for (i = 0; i < ARRAY_SIZE(holders->buckets); i++)
		raw_spin_lock_init(&holders->buckets[i].lock);
}

/* What can be told of another task from its record. */
struct holder_state {
	struct sp_task view;
	struct sp_off_times off;
	const struct sp_locker *locker;
};

static bool sp_holders_read_state(const struct sp_holders *holders,
				  const struct sp_instance *inst, const struct task_struct *p,
				  u64 now, struct holder_state *seen)
{
	struct sp_task *task = p ? sp_task_find(&inst->tasks, p) : NULL;
	struct sp_wait wait;
	int tries = 2;

	if (!task)
		return false;
	seen->locker = sp_locker_of(inst, task);
	do {
		if (!tries-- || !sp_task_read(task, &seen->view) || !seen->view.key)
			return false;
		seen->off = seen->locker->off;
	} while (!sp_task_unchanged(task, &seen->view));

	if (seen->view.activity != SP_RUNNING) {
		sp_wait_until(inst, &seen->view, now, &wait);
		seen->off.runnable_ns += wait.runq_ns;
		seen->off.blocked_ns += wait.total_ns - wait.runq_ns;
	}
	return true;
}

static void sp_holders_begin_turn(const struct sp_holders *holders,
				  const struct sp_instance *inst, struct queue *queue,
				  const struct task_struct *holder, u64 now)
{
	struct holder_state seen;

	queue->holder = NULL;
	queue->turn_ns = now;
	queue->waited_ns = 0;
	if (sp_holders_read_state(holders, inst, holder, now, &seen)) {
		queue->holder = holder;
		queue->off = seen.off;
	}
}

static void sp_holders_sum_waits(struct queue *queue, u64 now)
{
	queue->waited_ns += (sp_total_t)sp_elapsed(queue->summed_ns, now) * queue->waiters;
	queue->summed_ns = now;
}

/*
 * The turn of @p up to @now, and the lock's holder as the task that it is.
 * Returns whether @p was seen to take the lock.
 */
static bool sp_holders_describe_turn(const struct sp_holders *holders, const struct queue *queue,
				     const struct holder_state *seen, u64 now,
				     struct sp_holder_row *row)
{
	u64 span = sp_elapsed(queue->turn_ns, now);
	struct sp_hold_walk walk;
	bool found = false;

	memset(row, 0, sizeof(*row));
	row->holder = seen->view.self;
	row->holder.kstack = SP_STACK_UNKNOWN;
	row->holder.ustack = SP_STACK_NONE;
	row->holder.tag = 0;
	row->lock = queue->lock;
	row->count = 1;
	row->waited_ns = queue->waited_ns;

	sp_holds_walk_start(&walk, seen->locker);
	while (!found && sp_holds_walk(holders->holds, &walk))
		found = walk.hold.lock == queue->lock &&
			walk.hold.state != SP_HOLD_WAITING;
	if (found)
		row->holder.kstack = walk.hold.kstack;

	if (queue->holder == seen->view.key) {
		row->blocked_ns = min(sp_elapsed(queue->off.blocked_ns,
						 seen->off.blocked_ns), span);
		row->runnable_ns = min(sp_elapsed(queue->off.runnable_ns,
						  seen->off.runnable_ns),
				       span - (u64)row->blocked_ns);
	} else if (found) {
		/* It won a race for the fast path. */
		span = min(span, sp_elapsed(walk.hold.since_ns, now));
		if (row->waited_ns > (sp_total_t)span * queue->waiters)
			row->waited_ns = (sp_total_t)span * queue->waiters;
	}
	row->running_ns = span - row->blocked_ns - row->runnable_ns;
	return found;
}

/* The row goes to the current task's tree, whomever it is about. */
static bool sp_holders_end_turn(const struct sp_holders *holders, struct sp_local *local,
				struct sp_task *task, const struct queue *queue,
				const struct task_struct *holder)
{
	struct sp_instance *inst = local->inst;
	u64 now = sp_probe_now(local->cpu);
	struct sp_holder_row turn, *row;
	struct holder_state seen;

	if (!sp_releases_are_seen(inst, queue->lock) ||
	    !sp_holders_read_state(holders, inst, holder, now, &seen))
		return true;

	sp_holders_describe_turn(holders, queue, &seen, now, &turn);
	if (holder == current)
		sp_task_name(turn.holder.comm, current);
	row = sp_rows_get(local, task, sp_rows_of(inst, SP_TRACER_MUTEX, SP_MUTEX_HOLDERS),
			  &turn, HOLDER_KEY);
	if (row)
		sp_holders_merge(row, &turn);
	return row;
}

static u32 *sp_holders_queue_link(struct sp_holders *holders, u64 lock)
{
	struct sp_queue_bucket *bucket = sp_queue_bucket(holders, lock);
	u32 *link = &bucket->first;
	struct queue *queue;

	lockdep_assert_held(&bucket->lock);
	for (; *link; link = &queue->next) {
		queue = sp_pool_cell(&holders->queues, *link);
		if (queue->lock == lock)
			break;
	}
	return link;
}

static bool sp_holders_add_queue(struct sp_holders *holders, u32 *link, u64 lock)
{
	u32 index = sp_pool_alloc(&holders->queues);
	struct queue *queue = sp_pool_cell(&holders->queues, index);

	if (!index)
		return false;
	memset(queue, 0, sizeof(*queue));
	WRITE_ONCE(queue->lock, lock);
	WRITE_ONCE(*link, index);
	return true;
}

static bool sp_holders_change(struct sp_holders *holders, struct sp_local *local,
			      struct sp_task *task, enum sp_queue_event event, u32 *link)
{
	struct queue *queue = sp_pool_cell(&holders->queues, *link);
	u64 now = sp_probe_now(local->cpu);
	u32 index = *link;
	bool done = true;

	sp_holders_sum_waits(queue, now);
	if (event == SP_QUEUE_JOIN) {
		if (!queue->waiters++ || queue->holder == current)
			sp_holders_begin_turn(holders, local->inst, queue,
					      sp_lock_owner(queue->lock), now);
	} else if (event == SP_QUEUE_TRY) {
		/* If it fails, SP_QUEUE_JOIN or SP_QUEUE_MISS corrects this. */
		if (!queue->holder && !sp_lock_owner(queue->lock))
			sp_holders_begin_turn(holders, local->inst, queue, current, now);
	} else if (event == SP_QUEUE_MISS) {
		if (queue->holder == current && sp_lock_owner(queue->lock) != current)
			sp_holders_begin_turn(holders, local->inst, queue,
					      sp_lock_owner(queue->lock), now);
	} else if (event == SP_QUEUE_QUIT) {
		if (!--queue->waiters)
			done = sp_holders_end_turn(holders, local, task, queue, queue->holder);
	} else if (event == SP_QUEUE_RELEASE) {
		done = sp_holders_end_turn(holders, local, task, queue, current);
		sp_holders_begin_turn(holders, local->inst, queue, NULL, now);
	} else {
		/* The time since the release was nobody's. */
		queue->waiters -= event == SP_QUEUE_WIN;
		sp_holders_begin_turn(holders, local->inst, queue,
				      queue->waiters ? current : NULL, now);
	}

	if (!queue->waiters) {
		WRITE_ONCE(*link, queue->next);
		WRITE_ONCE(queue->lock, 0);
		sp_pool_free(&holders->queues, index);
	}
	return done;
}

bool sp_holders_tell(struct sp_holders *holders, struct sp_local *local,
		     struct sp_task *task, enum sp_queue_event event, u64 lock)
{
	struct sp_queue_bucket *bucket = sp_queue_bucket(holders, lock);
	bool done = true;
	u32 *link;

	raw_spin_lock(&bucket->lock);
	link = sp_holders_queue_link(holders, lock);
	if (!*link && event == SP_QUEUE_JOIN)
		done = sp_holders_add_queue(holders, link, lock);
	if (*link)
		done = sp_holders_change(holders, local, task, event, link);
	raw_spin_unlock(&bucket->lock);
	return done;
}

static bool sp_holders_copy_queue(struct sp_holders *holders, u32 index, struct queue *copy)
{
	const struct queue *queue = sp_pool_cell(&holders->queues, index);
	u64 lock = READ_ONCE(queue->lock);
	struct sp_queue_bucket *bucket = sp_queue_bucket(holders, lock);
	unsigned long flags;
	bool found;

	if (!lock)
		return false;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	found = *sp_holders_queue_link(holders, lock) == index;
	if (found)
		*copy = *queue;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return found;
}

static void sp_holders_add_holder(const struct sp_holders *holders, struct sp_snapshot *snap,
				  struct queue *queue)
{
	const struct sp_instance *inst = snap->inst;
	const struct task_struct *holder = queue->holder;
	bool releases_seen = sp_releases_are_seen(inst, queue->lock);
	struct sp_mutex_open open = { .kind = SP_OPEN_HELD };
	struct sp_holder_row row;
	struct holder_state seen;
	bool listed;

	if (!holder || !releases_seen)
		holder = sp_lock_owner(queue->lock);
	if (!sp_holders_read_state(holders, inst, holder, snap->now_ns, &seen))
		return;

	sp_holders_sum_waits(queue, snap->now_ns);
	listed = sp_holders_describe_turn(holders, queue, &seen, snap->now_ns, &row);
	if (releases_seen && holder == queue->holder)
		sp_snapshot_add(snap, SP_REC_MUTEX_HOLDER, SP_REC_ONGOING, &row,
				sizeof(row));
	if (listed)
		return;

	open.task = row.holder;
	open.task.tag = seen.view.activity;
	open.lock = queue->lock;
	open.access = sp_is_mutex(queue->lock) ? SP_ACCESS_MUTEX : SP_ACCESS_WRITE;
	open.flags = SP_EVENT_CLIPPED;
	if (holder == queue->holder)
		open.length_ns = sp_elapsed(queue->turn_ns, snap->now_ns);
	sp_snapshot_add(snap, SP_REC_MUTEX_OPEN, SP_REC_ONGOING, &open, sizeof(open));
}

void sp_holders_ongoing(struct sp_holders *holders, struct sp_snapshot *snap)
{
	struct queue queue;
	u32 index;

	for (index = 1; index <= READ_ONCE(holders->queues.touched) &&
	     sp_snapshot_goes_on(snap); index++) {
		if (sp_holders_copy_queue(holders, index, &queue))
			sp_holders_add_holder(holders, snap, &queue);
	}
}

bool sp_holders_is_awaited(struct sp_holders *holders, u64 lock)
{
	struct sp_queue_bucket *bucket = sp_queue_bucket(holders, lock);
	unsigned long flags;
	bool awaited;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	awaited = *sp_holders_queue_link(holders, lock);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return awaited;
}
