// SPDX-License-Identifier: GPL-2.0
/* Taking a snapshot. */
#include <linux/slab.h>

#include "../lib/memory.h"
#include "copier.h"
#include "counters.h"
#include "filter.h"
#include "look.h"
#include "names.h"
#include "outage.h"
#include "reclaim.h"
#include "sched.h"
#include "snapshot.h"
#include "unload.h"

/* How often a task's rows are read again because it switched meanwhile. */
#define TASK_TRIES	3

/* A walk over rows. Those about the thread @exited_tid lose their ids. */
struct sp_row_visit {
	struct sp_snapshot *snap;
	u32 exited_tid;
};

static bool sp_collect_add_row(struct sp_rows *rows, void *row, void *arg)
{
	const struct sp_row_visit *visit = arg;
	void *to = sp_snapshot_reserve(visit->snap, rows->type->size);

	if (!to)
		return false;
	memcpy(to, row, rows->type->size);
	sp_row_drop_ids(rows, to, visit->exited_tid);
	sp_snapshot_commit(visit->snap, rows->type->record.id, 0, rows->type->size);
	return true;
}

static void sp_collect_read_clock(struct sp_snapshot *snap)
{
	snap->now_ns = READ_ONCE(snap->inst->end_ns) ?: local_clock();
}

static void sp_collect_add_ongoing(struct sp_snapshot *snap, struct sp_task *view)
{
	struct sp_instance *inst = snap->inst;
	const struct sp_tracer *tracer;
	struct sp_wait wait, *waits = NULL;

	if (view->activity != SP_RUNNING) {
		waits = &wait;
		sp_wait_until(inst, view, snap->now_ns, &wait);
		if (sp_copier_bytes(inst) && sp_copy_would_help(inst, view, &wait) &&
		    sp_copy_is_due(inst, view, &wait))
			sp_copy_remote(snap, view);
	}
	sp_for_each_tracer(tracer, inst) {
		if (tracer->ongoing)
			tracer->ongoing(snap, view, waits);
	}
}

/*
 * The scan's correction of a record can race with a wakeup, and leave its count
 * odd. One that stands still while all probes end is not being written.
 *
 * snap->now_ns becomes a time at which @view was true. A later reading of the clock,
 * by a reader that was preempted in between, would lengthen a wait that has ended.
 */
static void sp_collect_read_task(struct sp_snapshot *snap, struct sp_task *task,
				 struct sp_task *view)
{
	sp_collect_read_clock(snap);
	while (!sp_task_read(task, view)) {
		sp_probes_sync();
		if (sp_task_unchanged(task, view))
			break;
	}
	if (view->key && !READ_ONCE(snap->inst->end_ns))
		snap->now_ns = max3(snap->now_ns, view->since_ns, view->ready_ns);
}

/*
 * A wait that ends while its task's rows are read is in those or is ongoing,
 * and there is no telling which. A task that this keeps happening to has no
 * long wait to be missed.
 */
static void sp_collect_add_task(struct sp_snapshot *snap, u32 index)
{
	struct sp_task *task = sp_task_at(&snap->inst->tasks, index), view;
	struct sp_row_visit visit = { snap };
	size_t len = snap->len;
	int tries = TASK_TRIES;

	sp_collect_read_task(snap, task, &view);
	while (!(snap->flags & SP_SNAP_DRAIN) && tries--) {
		snap->len = len;
		visit.exited_tid = view.key ? 0 : view.self.tid;
		sp_rows_visit_task(snap->inst, index, sp_collect_add_row, &visit);
		if (!view.key || sp_task_unchanged(task, &view))
			break;
		sp_collect_read_task(snap, task, &view);
	}
	if (view.key && (snap->flags & SP_SNAP_ONGOING))
		sp_collect_add_ongoing(snap, &view);
}

static void sp_collect_add_status(struct sp_snapshot *snap)
{
	const struct sp_instance *inst = snap->inst;
	struct sp_tracer_status status;
	const char *reason;

	for (status.id = 0; status.id < SP_NR_TRACERS; status.id++) {
		status.error = inst->status[status.id].error;
		reason = inst->status[status.id].reason ?: sp_outage_collect(snap, status.id);
		if (inst->settings->tracers & BIT(status.id))
			sp_snapshot_add_text(snap, SP_REC_TRACER, &status,
					     sizeof(status), reason ?: "", "");
	}
}

static void sp_collect_add_data(struct sp_snapshot *snap)
{
	struct sp_instance *inst = snap->inst;
	const struct sp_tracer *tracer;
	struct sp_row_visit visit = { snap };
	u32 index;

	if (snap->flags & SP_SNAP_DRAIN) {
		sp_rows_reap(inst);
		sp_rows_harvest(inst);
	}
	sp_rows_visit_archives(inst, sp_collect_add_row, &visit);

	for (index = 1; snap->flags != SP_SNAP_DRAIN && sp_snapshot_goes_on(snap) &&
	     index <= READ_ONCE(inst->tasks.pool.touched); index++)
		sp_collect_add_task(snap, index);

	sp_for_each_tracer(tracer, inst) {
		sp_collect_read_clock(snap);
		if (tracer->collect)
			tracer->collect(snap);
	}
	sp_copy_collect(snap);
}

static void sp_collect_consume(struct sp_instance *inst)
{
	const struct sp_tracer *tracer;
	struct sp_local *local;
	unsigned long flags;

	sp_rows_drop_archives(inst);
	sp_for_each_local(local, inst) {
		flags = sp_cpu_lock(local->id);
		sp_for_each_tracer(tracer, inst) {
			if (tracer->consume)
				tracer->consume(local);
		}
		sp_copy_consume(local);
		sp_cpu_unlock(local->id, flags);
	}
	if (!inst->end_ns && sp_pool_above(&inst->stacks.pool, 4))
		sp_reclaim_stacks(inst);
}

static void sp_collect_fill(struct sp_snapshot *snap)
{
	struct sp_instance *inst = snap->inst;
	/* The tool looks many times between two drains, which tell it the rest. */
	bool described = !((inst->settings->private || snap->nr_chosen) &&
			   (snap->flags & SP_SNAP_LOOK));
	struct sp_header header = {
		.protocol = SP_PROTOCOL,
		.tracers = inst->tracers,
		.start_ns = inst->start_ns,
	};

	snap->len = 0;
	snap->unnamed = false;
	snap->unloads = sp_unload_count();
	memset(snap->sums, 0, sizeof(snap->sums));

	sp_snapshot_add(snap, SP_REC_HEADER, 0, &header, sizeof(header));
	if (described)
		sp_collect_add_status(snap);
	if (inst->tracers && !(snap->flags & SP_SNAP_LOOK))
		sp_collect_add_data(snap);
	if (inst->tracers && (snap->flags & (SP_SNAP_LOOK | SP_SNAP_PAST)))
		sp_look(snap);

	/* Last, so that nothing in the snapshot is longer than its window. */
	sp_collect_read_clock(snap);
	header.end_ns = snap->now_ns;
	header.realtime_ns = ktime_to_ns(ktime_get_real()) -
			     sp_elapsed(header.end_ns, local_clock());
	if (!snap->error)
		memcpy(sp_payload(snap->data), &header, sizeof(header));

	if (described) {
		sp_counters_collect(snap);
		sp_filter_collect(snap);
	}
	sp_names_add(snap);
	sp_snapshot_add(snap, SP_REC_END, 0, "", 0);
}

/* Names are in doubt if a module went meanwhile. That seldom happens twice. */
static void sp_fill_named(struct sp_snapshot *snap)
{
	sp_collect_fill(snap);
	if (snap->unnamed && !snap->error)
		sp_collect_fill(snap);
}

/* Only an instance's one reader drains it, so the lock is free. */
static void sp_drain(struct sp_snapshot *snap)
{
	struct sp_instance *inst = snap->inst;

	down_write(&inst->lock);
	WRITE_ONCE(inst->due, false);
	/* An event is either in this drain, or asks for the next. */
	sp_probes_sync();
	sp_fill_named(snap);
	if (!snap->error && inst->tracers)
		sp_collect_consume(inst);
	up_write(&inst->lock);
}

static void sp_read_in_place(struct sp_snapshot *snap)
{
	u64 cpu_ns = READ_ONCE(current->se.sum_exec_runtime);
	struct sp_instance *inst = snap->inst;

	sp_reclaim_yield(inst);
	snap->error = down_read_killable(&inst->lock);
	if (snap->error)
		return;
	sp_fill_named(snap);
	up_read(&inst->lock);
	if (!snap->nr_chosen)
		sp_reclaim_note_reader(inst, READ_ONCE(current->se.sum_exec_runtime) - cpu_ns);
}

int sp_snapshot_take(struct sp_snapshot *snap, struct sp_instance *inst,
		     unsigned int flags, unsigned int types)
{
	snap->len = 0;
	snap->stack = kmalloc(sizeof(*snap->stack) + SP_MAX_DEPTH * sizeof(u64),
			      SP_GFP);
	if (!snap->stack)
		return -ENOMEM;
	snap->inst = inst;
	memcpy(snap->settings, inst->settings->of_tracer, sizeof(snap->settings));
	snap->flags = flags;
	snap->types = types;
	snap->error = 0;

	if (flags & SP_SNAP_DRAIN)
		sp_drain(snap);
	else
		sp_read_in_place(snap);
	if (snap->error)
		snap->len = 0;

	kfree(snap->stack);
	snap->inst = NULL;
	return snap->error;
}
