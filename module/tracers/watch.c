// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>

#include "../core/names.h"
#include "../core/sched.h"
#include "../lib/memory.h"
#include "timeline.h"
#include "wait_class.h"
#include "watch.h"

#define WATCH_AFTER_NS		(100 * NSEC_PER_MSEC)
#define WATCH_PERIOD_MS		250
#define WATCH_MAX_PERIOD_MS	10000
/* The worker rests this many times as long as it took. */
#define WATCH_REST_FACTOR	100
#define WATCH_SPARE_BYTES	SZ_4M
#define WATCH_MAX_RECORD	(sizeof(struct sp_rec) + sizeof(struct sp_awaited) + SP_PATH_LEN)

static size_t sp_watch_ring_bytes(size_t budget)
{
	return max_t(size_t, round_down(budget / 32, 8), sp_ring_min_size(WATCH_MAX_RECORD));
}

size_t sp_watch_bytes(size_t budget)
{
	return sizeof(struct sp_watch) + sp_watch_ring_bytes(budget);
}

/* Tells a task's wait from its others, and from a record that is still all zeros. */
static u32 sp_watch_token(u64 since_ns)
{
	return (u32)since_ns + 1;
}

/* Returns the token of a stall that has had no look yet, or 0. */
static u32 sp_watch_is_due(struct sp_instance *inst, struct sp_task *task, u64 now_ns)
{
	struct sp_timeline_task *own = sp_timeline_task_of(inst, task);
	enum sp_wait_class class;
	struct sp_task view;
	struct sp_wait wait;

	if (READ_ONCE(task->activity) != SP_BLOCKED ||
	    own->watched == sp_watch_token(READ_ONCE(task->since_ns)) ||
	    !sp_task_read(task, &view) || !view.key || !(view.flags & SP_TASK_PROFILED))
		return 0;
	sp_wait_until(inst, &view, now_ns, &wait);
	if (wait.total_ns < WATCH_AFTER_NS)
		return 0;

	rcu_read_lock();
	class = sp_class_of_ongoing(&view, sp_task_live(inst, &view), &wait);
	rcu_read_unlock();
	if (class == SP_WAIT_STALL)
		return sp_watch_token(view.since_ns);
	own->watched = sp_watch_token(view.since_ns);
	return 0;
}

/* It goes on where the last round stopped, so that a flood of stalls starves no record. */
static u32 sp_watch_find_due(struct sp_watch *watch)
{
	struct sp_instance *inst = watch->inst;
	u32 touched = READ_ONCE(inst->tasks.pool.touched), left, nr = 0;
	u64 now_ns = local_clock();

	/* A record's memory lasts as long as the instance, whoever it is of. */
	for (left = touched; left && nr < SP_WATCH_BATCH; left--) {
		watch->index = watch->index < touched ? watch->index + 1 : 1;
		watch->due[nr] = watch->index;
		watch->tokens[nr] = sp_watch_is_due(inst, sp_task_at(&inst->tasks, watch->index),
						    now_ns);
		nr += !!watch->tokens[nr];
		if (!(left % 64))
			cond_resched();
	}
	return nr;
}

/* It keeps no stack id and no address, which could come to mean something else. */
static void sp_watch_keep(struct sp_watch *watch, const struct sp_snapshot *snap,
			  const struct sp_rec *rec)
{
	struct sp_awaited *found = sp_payload(rec);
	const struct sp_symbol *lock = sp_names_symbol(snap, found->lock);
	u32 bytes = rec->size - sizeof(*rec);
	unsigned long flags;

	if (found->lock && lock && !*found->name)
		snprintf(found->name, sizeof(found->name), lock->offset ? "%s+0x%x" : "%s",
			 lock->text, lock->offset);
	found->lock = 0;
	found->task.kstack = SP_STACK_NONE;

	flags = sp_cpu_lock(watch->keeper->id);
	memcpy(sp_ring_reserve(&watch->objects, bytes), found, bytes);
	sp_ring_commit(&watch->objects, SP_REC_WAS_AWAITED, bytes);
	sp_cpu_unlock(watch->keeper->id, flags);
}

static void sp_watch_look(struct sp_watch *watch, u32 nr)
{
	struct sp_snapshot *snap = kzalloc(sizeof(*snap), SP_GFP);
	struct sp_instance *inst = watch->inst;
	const struct sp_rec *rec;

	if (!snap)
		return;
	snap->chosen = watch->due;
	snap->nr_chosen = nr;
	if (sp_snapshot_take(snap, inst, SP_SNAP_LOOK, BIT(SP_REC_AWAITED)))
		nr = 0;
	while (nr--)
		sp_timeline_task_of(inst, sp_task_at(&inst->tasks, watch->due[nr]))->watched =
			watch->tokens[nr];
	sp_for_each_rec(rec, snap) {
		if (rec->type == SP_REC_AWAITED && ((struct sp_awaited *)sp_payload(rec))->kind)
			sp_watch_keep(watch, snap, rec);
	}
	sp_snapshot_free(snap);
	kfree(snap);
}

static void sp_watch_work(struct work_struct *work)
{
	struct sp_watch *watch = container_of(work, struct sp_watch, work.work);
	u64 began_ns = local_clock(), rest_ms;
	u32 nr = sp_watch_find_due(watch);
	unsigned int flags;

	/* A hung disk makes stalls, and reclaim must not wait for it under the instance's lock. */
	if (nr && sp_memory_spare() >= WATCH_SPARE_BYTES) {
		flags = memalloc_noio_save();
		sp_watch_look(watch, nr);
		memalloc_noio_restore(flags);
	}
	rest_ms = sp_elapsed(began_ns, local_clock()) * WATCH_REST_FACTOR / NSEC_PER_MSEC;
	sp_work_queue(&watch->work, msecs_to_jiffies(clamp_t(u64, rest_ms, WATCH_PERIOD_MS,
							     WATCH_MAX_PERIOD_MS)));
}

void sp_watch_init(struct sp_watch *watch, struct sp_instance *inst, size_t budget)
{
	INIT_DELAYED_WORK(&watch->work, sp_watch_work);
	watch->inst = inst;
	sp_ring_init(&watch->objects, watch + 1, sp_watch_ring_bytes(budget), WATCH_MAX_RECORD,
		     true);
}

void sp_watch_start(struct sp_watch *watch)
{
	watch->keeper = sp_next_local(watch->inst, NULL);
	sp_work_queue(&watch->work, msecs_to_jiffies(WATCH_PERIOD_MS));
}

void sp_watch_stop(struct sp_watch *watch)
{
	cancel_delayed_work_sync(&watch->work);
}

void sp_watch_collect(struct sp_snapshot *snap, struct sp_watch *watch)
{
	sp_snapshot_ring(snap, watch->keeper, &watch->objects, NULL);
}
