// SPDX-License-Identifier: GPL-2.0
/* Histograms of the time from runnable to running. */
#include "../core/values.h"
#include "runqlat.h"

#define RUNQLAT_KEY	offsetof(struct sp_runq_row, total_ns)

static const char *const unit_words[] = { "ns", "us", "ms", NULL };
static const char *const group_words[] = {
	"none", "cpu", "pid", "tid", "pidns", "cgroup", "cgroup1", NULL
};

static const struct sp_setting runqlat_settings[] = {
	SP_TRACER_SETTING(SP_TRACER_RUNQLAT, runqlat, by, choice,
			  .words = group_words),
	SP_TRACER_SETTING(SP_TRACER_RUNQLAT, runqlat, unit, choice,
			  .words = unit_words, .initial = SP_UNIT_US),
	{ }
};

SP_PARAM(runqlat_by, "A histogram for each cpu, pid, tid, pidns, cgroup or cgroup1");
SP_PARAM(runqlat_unit, "ns, us or ms");

static const struct sp_runqlat_settings *sp_runqlat_settings(const struct sp_instance *inst)
{
	return (const void *)&inst->settings->of_tracer[SP_TRACER_RUNQLAT];
}

struct runqlat_local {
	enum sp_unit unit;
	bool grouped;
	struct sp_hist hist;
	/* What readers took from @hist. A maximum cannot be subtracted. */
	struct sp_hist taken;
};

static void sp_runqlat_merge(void *to, const void *data)
{
	const struct sp_runq_row *from = data;
	struct sp_runq_row *into = to;
	unsigned int i;

	into->total_ns += from->total_ns;
	into->max_ns = max(into->max_ns, from->max_ns);
	for (i = 0; i < SP_HIST_STEPS; i++)
		into->buckets[i] += from->buckets[i];
}

static sp_total_t sp_runqlat_weight(const void *data, u64 *count)
{
	const struct sp_runq_row *row = data;
	unsigned int i;

	*count = 0;
	for (i = 0; i < SP_HIST_STEPS; i++)
		*count += row->buckets[i];
	return row->total_ns;
}

static size_t sp_runqlat_key_bytes(const struct sp_instance *inst)
{
	return sp_runqlat_settings(inst)->by > SP_BY_CPU ? RUNQLAT_KEY : 0;
}

static const struct sp_row_type runqlat_rows = {
	.record = { .id = SP_REC_RUNQ_GROUP },
	.name = "runqlat_rows",
	.size = sizeof(struct sp_runq_row),
	.key_bytes = sp_runqlat_key_bytes,
	.merge = sp_runqlat_merge,
	.weight = sp_runqlat_weight,
};

/* Each record's PID namespace: an exiting task can wait after it has lost its ids. */
static size_t sp_runqlat_task_bytes(const struct sp_instance *inst)
{
	return sp_runqlat_settings(inst)->by == SP_BY_PIDNS ? sizeof(u32) : 0;
}

static size_t sp_runqlat_local_bytes(const struct sp_instance *inst)
{
	return sizeof(struct runqlat_local);
}

static void sp_runqlat_local_init(struct sp_local *local)
{
	struct runqlat_local *own = local->data[SP_TRACER_RUNQLAT];

	own->unit = sp_runqlat_settings(local->inst)->unit;
	own->grouped = sp_rows_of(local->inst, SP_TRACER_RUNQLAT, 0);
}

static void sp_runqlat_added(struct sp_local *local, struct sp_task *task,
			       struct task_struct *p)
{
	if (!sp_runqlat_task_bytes(local->inst))
		return;
	rcu_read_lock();
	*sp_task_data(local->inst, SP_TRACER_RUNQLAT, task, u32) = sp_task_pid_ns_ino(p);
	rcu_read_unlock();
}

/* 0 if @p had lost its ids before it got its record. */
static u32 sp_runqlat_pid_ns_of(const struct sp_instance *inst, const struct sp_task *task,
				struct task_struct *p)
{
	return sp_task_pid_ns_ino(p) ?: *sp_task_data(inst, SP_TRACER_RUNQLAT, task, u32);
}

static void sp_runqlat_name_group(struct sp_runq_row *key, const struct sp_instance *inst,
				  const struct sp_task *task, struct task_struct *p)
{
	enum sp_group_by by = sp_runqlat_settings(inst)->by;

	memset(key, 0, RUNQLAT_KEY);
	rcu_read_lock();
	switch (by) {
	case SP_BY_PID:
		key->group = task->self.tgid;
		sp_task_comm(key->comm, pid_alive(p) ? p->group_leader : p);
		break;
	case SP_BY_TID:
		key->group = task->self.tid;
		sp_task_comm(key->comm, p);
		break;
	case SP_BY_PIDNS:
		key->group = sp_runqlat_pid_ns_of(inst, task, p);
		break;
	default:
		key->group = sp_task_cgroup_ino(p, by == SP_BY_CGROUP1);
	}
	rcu_read_unlock();
}

static noinline void sp_runqlat_add_to_group(struct sp_local *local, struct sp_task *task,
					     struct task_struct *p, u32 bucket, u64 ns)
{
	struct sp_rows *rows = sp_rows_of(local->inst, SP_TRACER_RUNQLAT, 0);
	struct sp_runq_row key, *row = NULL;

	sp_runqlat_name_group(&key, local->inst, task, p);
	key.octave = bucket / SP_HIST_STEPS;
	if (key.group || sp_runqlat_settings(local->inst)->by != SP_BY_PIDNS)
		row = sp_rows_get(local, task, rows, &key, RUNQLAT_KEY);
	if (!row) {
		sp_rows_lose(local, rows, ns);
		return;
	}
	row->buckets[bucket % SP_HIST_STEPS]++;
	row->total_ns += ns;
	row->max_ns = max(row->max_ns, ns);
}

static __always_inline void sp_runqlat_scheduled(struct sp_local *local, struct sp_task *task,
					   struct task_struct *p, u64 now_ns)
{
	struct runqlat_local *own = local->data[SP_TRACER_RUNQLAT];
	u64 ns = sp_elapsed(task->ready_ns, now_ns);
	u32 bucket;

	/* A part of a latency is no latency: skip those from before the window. */
	if (unlikely(!(task->flags & SP_TASK_MATCHED) || !local->selected ||
		     task->activity != SP_RUNNABLE ||
		     task->ready_ns < local->inst->start_ns))
		return;

	/* Or the compiler works on it as a signed number, which takes longer. */
	OPTIMIZER_HIDE_VAR(ns);
	bucket = sp_hist_bucket(ns, own->unit);
	sp_hist_add(&own->hist, bucket, ns);
	if (unlikely(own->grouped))
		sp_runqlat_add_to_group(local, task, p, bucket, ns);
}

static void sp_runqlat_collect(struct sp_snapshot *snap)
{
	struct runqlat_local *own;
	struct sp_local *local;
	struct sp_runq_cpu *row;
	unsigned long flags;

	sp_for_each_local(local, snap->inst) {
		row = local->selected ? sp_snapshot_reserve(snap, sizeof(*row)) : NULL;
		if (!row)
			continue;
		own = local->data[SP_TRACER_RUNQLAT];
		flags = sp_cpu_lock(local->id);
		sp_hist_merge(&own->taken, &own->hist);
		memset(&own->hist, 0, sizeof(own->hist));
		row->hist = own->taken;
		sp_cpu_unlock(local->id, flags);

		row->cpu = local->id;
		row->reserved = 0;
		sp_snapshot_commit(snap, SP_REC_RUNQ_CPU, 0, sizeof(*row));
	}
	sp_snapshot_lost(snap, SP_TRACER_RUNQLAT, 0);
}

static void sp_runqlat_consume(struct sp_local *local)
{
	struct runqlat_local *own = local->data[SP_TRACER_RUNQLAT];

	memset(&own->taken, 0, sizeof(own->taken));
}

static const struct sp_tracer sp_tracer_runqlat = {
	.id = SP_TRACER_RUNQLAT,
	.options = {
		.name = "runqlat",
		.settings = runqlat_settings,
		.by_default = true,
		.implies = BIT(SP_TRACER_RUNQSLOWER),
	},
	.rows = { &runqlat_rows },
	.task_bytes = sp_runqlat_task_bytes,
	.local_bytes = sp_runqlat_local_bytes,
	.local_init = sp_runqlat_local_init,
	.collect = sp_runqlat_collect,
	.consume = sp_runqlat_consume,
};

static const struct sp_tracer_probes sp_runqlat_probes = {
	.added = sp_runqlat_added,
	.scheduled = sp_runqlat_scheduled,
};
