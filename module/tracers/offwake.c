// SPDX-License-Identifier: GPL-2.0
/* Off-CPU time by sleeper and waker. */
#include "../core/capture.h"
#include "../core/copier.h"
#include "../hooks/loopback.h"
#include "offwake.h"
#include "waits.h"

#define OFFWAKE_KEY	offsetof(struct sp_offwake_row, sum)
/* A server that ever new processes wake must not fill the default instance. */
#define OFFWAKE_SHORT_KEY	offsetof(struct sp_offwake_row, waker.tid)

struct offwake_local {
	struct sp_wait_counts counts;
	const struct sp_offwake_row *latest;
	struct sp_offwake_row preempted;	/* a key, but for the task */
};

static void sp_offwake_merge(void *into, const void *from)
{
	sp_wait_merge(&((struct sp_offwake_row *)into)->sum,
		      &((const struct sp_offwake_row *)from)->sum);
}

static sp_total_t sp_offwake_weight(const void *data, u64 *count)
{
	const struct sp_offwake_row *row = data;

	*count = row->sum.count;
	return row->sum.total_ns;
}

static size_t sp_offwake_key_bytes(const struct sp_instance *inst)
{
	return inst->settings->private ? OFFWAKE_KEY : OFFWAKE_SHORT_KEY;
}

static const struct sp_row_type offwake_rows = {
	.record = { .id = SP_REC_OFFWAKE, .nr_parties = 2 },
	.name = "offwake_rows",
	.size = sizeof(struct sp_offwake_row),
	.key_bytes = sp_offwake_key_bytes,
	.merge = sp_offwake_merge,
	.weight = sp_offwake_weight,
};

static unsigned int sp_offwake_needs(const struct sp_instance *inst)
{
	return BIT(SP_HOOK_WAKING);
}

static size_t sp_offwake_local_bytes(const struct sp_instance *inst)
{
	return sizeof(struct offwake_local);
}

static void sp_offwake_local_init(struct sp_local *local)
{
	struct offwake_local *own = local->data[SP_TRACER_OFFWAKE];

	own->preempted.waker.tag = SP_WAKER_PREEMPTED;
}

/* These are woken on the way out of an interrupt, when it no longer shows. */
static __always_inline bool sp_offwake_runs_softirqs(const struct task_struct *p)
{
	return (p->flags & PF_KTHREAD) &&
	       (!memcmp(p->comm, "ksoftirq", 8) || !memcmp(p->comm, "ktimers/", 8));
}

static __always_inline enum sp_waker_kind
sp_offwake_waker_kind(const struct sp_cpu *cpu, const struct task_struct *p)
{
	if (sp_in_hardirq())
		return SP_WAKER_HARDIRQ;
	if (in_serving_softirq() || sp_offwake_runs_softirqs(p))
		return SP_WAKER_SOFTIRQ;
	if (sp_is_idle(current) || !sp_origin_on_task_stack(&cpu->unwinder.origin))
		return SP_WAKER_HARDIRQ;
	return SP_WAKER_TASK;
}

/* A task that has not left its CPU yet may still turn out to be wanted. */
static __always_inline bool sp_offwake_is_unwanted(struct sp_task *task)
{
	/* Pairs with switch_out(). */
	bool blocked = smp_load_acquire(&task->activity) == SP_BLOCKED;

	return !(READ_ONCE(task->flags) &
		 (blocked ? SP_TASK_PROFILED : SP_TASK_CHOSEN));
}

static bool sp_offwake_has_waited_long(struct sp_local *local, const struct sp_task *task)
{
	return READ_ONCE(task->activity) == SP_BLOCKED &&
	       sp_elapsed(READ_ONCE(task->since_ns), sp_probe_now(local->cpu)) >=
	       max(local->inst->copy_ns, local->inst->min_ns);
}

static __always_inline void sp_offwake_waking(struct sp_local *local, struct sp_task *task,
					      const struct task_struct *p)
{
	struct sp_party *waker = &task->waker;
	enum sp_waker_kind kind;
	bool whole = false;

	if (sp_offwake_is_unwanted(task))
		return;

	kind = sp_offwake_waker_kind(local->cpu, p);
	if (kind == SP_WAKER_TASK) {
		sp_party_of_current(waker, local);
		whole = sp_capture_task(local, waker);
	} else if (kind == SP_WAKER_SOFTIRQ && in_serving_softirq() && sp_softirq_is_for_sender()) {
		kind = SP_WAKER_TASK;
		sp_party_of_current(waker, local);
		whole = sp_capture_sender(local, waker);
	} else {
		memset(waker, 0, sizeof(*waker));
		sp_capture_handler(local, waker);
	}
	if (unlikely(local->copier) && kind == SP_WAKER_TASK && !whole &&
	    sp_offwake_has_waited_long(local, task) && !sp_copy_would_echo(local->inst, p))
		sp_copy_current(local, waker);
	waker->tag = kind;
}

static __always_inline struct sp_offwake_row *
sp_offwake_find_row(struct sp_local *local, struct offwake_local *own, struct sp_task *task)
{
	const struct sp_offwake_row *key = (const void *)&task->self;
	struct sp_instance *inst = local->inst;
	struct sp_rows *rows = sp_rows_of(inst, SP_TRACER_OFFWAKE, 0);
	struct sp_offwake_row *row;

	if (!sp_task_has_slept(task)) {
		own->preempted.task = task->self;
		key = &own->preempted;
	}
	if (inst->settings->private)
		return sp_rows_get(local, task, rows, key, OFFWAKE_KEY);

	row = sp_rows_get(local, task, rows, key, OFFWAKE_SHORT_KEY);
	if (row) {
		row->waker.tid = key->waker.tid;
		row->waker.tgid = key->waker.tgid;
	}
	return row;
}

static __always_inline void sp_offwake_waited(struct sp_local *local, struct sp_task *task,
			   struct task_struct *p, const struct sp_wait *wait)
{
	struct offwake_local *own = local->data[SP_TRACER_OFFWAKE];
	struct sp_offwake_row *row;

	if (!sp_wait_counts(local->inst, task, wait, &own->counts.left_out_ns))
		return;
	row = sp_offwake_find_row(local, own, task);
	own->latest = row;
	if (likely(row))
		sp_wait_add(&row->sum, wait);
	else
		sp_rows_lose(local, sp_rows_of(local->inst, SP_TRACER_OFFWAKE, 0), wait->total_ns);
}

const struct sp_offwake_row *sp_offwake_latest_row(const struct sp_local *local)
{
	return ((const struct offwake_local *)local->data[SP_TRACER_OFFWAKE])->latest;
}

static void sp_offwake_ongoing(struct sp_snapshot *snap, const struct sp_task *task,
			       const struct sp_wait *wait)
{
	struct sp_offwake_row row;

	if (!wait ||
	    !sp_wait_counts(snap->inst, task, wait,
			    &sp_ongoing_waits(snap, SP_TRACER_OFFWAKE)->left_out_ns))
		return;

	memset(&row, 0, sizeof(row));
	row.task = task->self;
	sp_waker_of(task, &row.waker);
	sp_wait_add(&row.sum, wait);
	sp_snapshot_add(snap, SP_REC_OFFWAKE, SP_REC_ONGOING, &row, sizeof(row));
}

static void sp_offwake_collect(struct sp_snapshot *snap)
{
	sp_waits_collect(snap, SP_TRACER_OFFWAKE);
}

static const struct sp_tracer sp_tracer_offwake = {
	.id = SP_TRACER_OFFWAKE,
	.options = {
		.name = "offwake",
		.by_default = true,
	},
	.wait_stacks = true,
	.rows = { &offwake_rows },
	.needs = sp_offwake_needs,
	.local_bytes = sp_offwake_local_bytes,
	.local_init = sp_offwake_local_init,
	.ongoing = sp_offwake_ongoing,
	.collect = sp_offwake_collect,
};

static const struct sp_tracer_probes sp_offwake_probes = {
	.waking = sp_offwake_waking,
	.waited = sp_offwake_waited,
};
