// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>

#include "../lib/work.h"
#include "capture.h"
#include "reclaim.h"

/* The worker rests this many times as long as it worked. */
#define REST_FACTOR	4
/* The same for the tracers' deferred work. If that is late, only detail is lost. */
#define DEFERRED_FACTOR	100
#define MIN_REST_MS	20
#define MAX_REST_MS	1000
#define MIN_YIELD_MS	100

static void sp_reclaim_mark_party(struct sp_stacks *stacks, const struct sp_party *party)
{
	sp_stacks_mark(stacks, party->kstack);
	sp_stacks_mark(stacks, party->ustack);
}

static bool sp_reclaim_mark_row(struct sp_rows *rows, void *row, void *stacks)
{
	const struct sp_party *parties = row;
	u32 i;

	for (i = 0; i < rows->type->record.nr_parties; i++)
		sp_reclaim_mark_party(stacks, &parties[i]);
	return true;
}

/*
 * Ids travel from records and tracers to rows, and never back. Marking in that
 * order finds one that moves meanwhile.
 */
static void sp_reclaim_mark_stacks(struct sp_instance *inst)
{
	const struct sp_tracer *tracer;
	const struct sp_task *task;
	u32 index;

	for (index = 1; index <= READ_ONCE(inst->tasks.pool.touched); index++) {
		task = sp_task_at(&inst->tasks, index);
		if (READ_ONCE(task->key)) {
			sp_reclaim_mark_party(&inst->stacks, &task->self);
			sp_reclaim_mark_party(&inst->stacks, &task->waker);
		}
		cond_resched();
	}
	sp_for_each_tracer(tracer, inst) {
		if (tracer->mark)
			tracer->mark(inst);
	}
	/* An id that a probe had in hand is in its row after this. */
	sp_probes_sync();
	sp_rows_visit_all(inst, sp_reclaim_mark_row, &inst->stacks);
}

void sp_reclaim_stacks(struct sp_instance *inst)
{
	lockdep_assert_held(&inst->lock);
	sp_stacks_unmark(&inst->stacks);
	sp_reclaim_mark_stacks(inst);
	sp_stacks_condemn(&inst->stacks);
	sp_capture_forget(inst);
	sp_reclaim_mark_stacks(inst);
	sp_stacks_sweep(&inst->stacks);
}

static bool sp_reclaim_stacks_were_lost(struct sp_instance *inst)
{
	const struct sp_local *local;
	u64 lost = 0;

	sp_for_each_local(local, inst)
		lost += READ_ONCE(local->stacks_lost);
	swap(lost, inst->stacks_lost_seen);
	return lost != inst->stacks_lost_seen;
}

struct marking {
	const struct sp_rows *rows;
	struct sp_stacks *stacks;
};

static bool sp_reclaim_mark_table(struct sp_rows *rows, void *row, void *arg)
{
	const struct marking *marking = arg;

	return rows == marking->rows && sp_reclaim_mark_row(rows, row, marking->stacks);
}

/* Up to four tables name stacks. One that names less than its share does not fill the store. */
static bool sp_reclaim_fills_store(struct sp_instance *inst, const struct sp_rows *rows)
{
	struct marking marking = { rows, &inst->stacks };

	sp_stacks_unmark(&inst->stacks);
	sp_rows_visit_all(inst, sp_reclaim_mark_table, &marking);
	return sp_stacks_nr_marked(&inst->stacks) > READ_ONCE(inst->stacks.nr) / 4;
}

/*
 * A table that is all but full gives up its least rows' ids, then their stacks,
 * then the rows. If the stacks that rows name leave no room for new ones, the
 * least rows give up only those.
 */
static void sp_reclaim_make_room(struct sp_instance *inst)
{
	bool crowded = sp_reclaim_stacks_were_lost(inst);
	const struct sp_tracer *tracer;
	struct sp_rows *rows;

	sp_rows_reap(inst);
	if (crowded || sp_pool_above(&inst->stacks.pool, 14)) {
		sp_reclaim_stacks(inst);
		crowded = crowded && sp_pool_above(&inst->stacks.pool, 14);
	}

	sp_for_each_table(rows, inst) {
		if (crowded && sp_reclaim_fills_store(inst, rows))
			sp_rows_shed(inst, rows);
		if (READ_ONCE(rows->table.pool.used) >= rows->kick_at)
			sp_rows_evict(inst, rows);
	}
	if (!crowded)
		return;
	sp_for_each_tracer(tracer, inst) {
		if (tracer->shed)
			tracer->shed(inst);
	}
	sp_reclaim_stacks(inst);
}

static void sp_run_deferred(struct sp_instance *inst)
{
	u64 began_ns = local_clock(), ended_ns;
	const struct sp_tracer *tracer;

	if (began_ns < inst->next_deferred_ns)
		return;
	sp_for_each_tracer(tracer, inst) {
		if (tracer->deferred)
			tracer->deferred(inst);
	}
	ended_ns = local_clock();
	inst->next_deferred_ns = ended_ns + sp_elapsed(began_ns, ended_ns) * DEFERRED_FACTOR;
}

static void sp_reclaim_work(struct work_struct *work)
{
	struct sp_instance *inst =
		container_of(work, struct sp_instance, reclaim.work);
	unsigned long began = jiffies, rest = msecs_to_jiffies(MIN_REST_MS);
	bool locked;

	/* Only under PREEMPT_RT, in place of sp_reclaim_kick_readers(). */
	if (inst->settings->private) {
		wake_up_interruptible(&inst->readers);
		return;
	}

	/* Waiting for the lock would keep new readers behind one that is stalled. */
	locked = down_write_trylock(&inst->lock);
	WRITE_ONCE(inst->reclaim_blocked, !locked);
	if (locked) {
		sp_reclaim_make_room(inst);
		up_write(&inst->lock);
		wake_up_interruptible(&inst->readers);
		rest = clamp((jiffies - began) * REST_FACTOR, rest, msecs_to_jiffies(MAX_REST_MS));
	}
	sp_run_deferred(inst);

	WRITE_ONCE(inst->next_reclaim, jiffies + rest);
	if (locked)
		WRITE_ONCE(inst->due, false);
	else
		sp_work_queue(&inst->reclaim, rest);
}

/* A reader that takes much longer than its CPU time is stalled, and not waited for. */
void sp_reclaim_yield(struct sp_instance *inst)
{
	u64 ms = MIN_YIELD_MS + 2 * READ_ONCE(inst->read_cost_ns) / NSEC_PER_MSEC;

	wait_event_interruptible_timeout(inst->readers, !READ_ONCE(inst->reclaim_blocked),
					 msecs_to_jiffies(ms));
}

void sp_reclaim_note_reader(struct sp_instance *inst, u64 cpu_ns)
{
	u64 before_ns = READ_ONCE(inst->read_cost_ns);

	WRITE_ONCE(inst->read_cost_ns, max(cpu_ns, before_ns - before_ns / 16));
}

static void sp_reclaim_kick_readers(struct irq_work *work)
{
	struct sp_instance *inst = container_of(work, struct sp_local, kick)->inst;

	wake_up_interruptible(&inst->readers);
}

static void sp_reclaim_kick_worker(struct irq_work *work)
{
	struct sp_instance *inst = container_of(work, struct sp_local, kick)->inst;
	long delay = READ_ONCE(inst->next_reclaim) - jiffies;

	sp_work_queue(&inst->reclaim, max(delay, 0L));
}

void sp_reclaim_setup(struct sp_instance *inst)
{
	INIT_DELAYED_WORK(&inst->reclaim, sp_reclaim_work);
	init_waitqueue_head(&inst->readers);
	inst->next_reclaim = jiffies;
}

void sp_reclaim_setup_local(struct sp_local *local)
{
	/*
	 * Under PREEMPT_RT the thread for plain irq_works can be parked, or
	 * starved. A hard one may not take a wait queue's lock, and lockdep
	 * holds other kernels to that too.
	 */
	if (local->inst->settings->private && !IS_ENABLED(CONFIG_PREEMPT_RT))
		init_irq_work(&local->kick, sp_reclaim_kick_readers);
	else
		sp_irq_work_init_hard(&local->kick, sp_reclaim_kick_worker);
}

void sp_reclaim_cancel(struct sp_instance *inst)
{
	struct sp_local *local;

	sp_for_each_local(local, inst)
		irq_work_sync(&local->kick);
	cancel_delayed_work_sync(&inst->reclaim);
}
