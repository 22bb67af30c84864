// SPDX-License-Identifier: GPL-2.0
/* Where each thread's time went: on a CPU, waiting for one, or blocked. */
#include <linux/sched/rt.h>

#include "../core/filter.h"
#include "../core/sched.h"
#include "../core/snapshot.h"

#define THREADS_KEY	sizeof(struct sp_party)

static void sp_threads_merge(void *to, const void *data)
{
	const struct sp_thread_row *from = data;
	struct sp_thread_row *into = to;
	unsigned int state;

	into->first_ns = min(into->first_ns, from->first_ns);
	into->last_ns = max(into->last_ns, from->last_ns);
	into->running_ns += from->running_ns;
	into->runq_ns += from->runq_ns;
	for (state = 0; state < SP_NR_STATES; state++)
		into->blocked_ns[state] += from->blocked_ns[state];
	into->switches += from->switches;
	into->read_bytes += from->read_bytes;
	into->written_bytes += from->written_bytes;
	into->exited |= from->exited;
}

static enum sp_rank sp_threads_rank(const struct task_struct *p)
{
	if (READ_ONCE(p->normal_prio) < MAX_RT_PRIO)
		return SP_RANK_REALTIME;
	return READ_ONCE(p->policy) == SCHED_IDLE ? SP_RANK_IDLE : SP_RANK_NICE_0 + task_nice(p);
}

static sp_total_t sp_threads_weight(const void *data, u64 *count)
{
	const struct sp_thread_row *row = data;

	*count = row->switches;
	return sp_elapsed(row->first_ns, row->last_ns);
}

static size_t sp_threads_key_bytes(const struct sp_instance *inst)
{
	return THREADS_KEY;
}

static const struct sp_row_type threads_rows = {
	.record = { .id = SP_REC_THREAD, .nr_parties = 1 },
	.name = "threads_rows",
	.size = sizeof(struct sp_thread_row),
	.key_bytes = sp_threads_key_bytes,
	.merge = sp_threads_merge,
	.weight = sp_threads_weight,
};

struct threads_task {
	u32 parent_tgid;	/* as it got its record: the kernel forgets one that exits */
	u64 read_bytes;		/* its totals, as far as they are in rows */
	u64 written_bytes;
};

static size_t sp_threads_task_bytes(const struct sp_instance *inst)
{
	return sizeof(struct threads_task);
}

static struct threads_task *sp_threads_of(const struct sp_instance *inst,
					  const struct sp_task *task)
{
	return sp_task_data(inst, SP_TRACER_THREADS, task, struct threads_task);
}

/* Add the I/O that @p has caused since the last call to @row, if there is one. */
static __always_inline void sp_threads_take_io(struct threads_task *own,
					       const struct task_struct *p,
					       struct sp_thread_row *row)
{
#ifdef CONFIG_TASK_IO_ACCOUNTING
	/* Other tasks' totals are in the same cache line. */
	if (likely(p->ioac.read_bytes == own->read_bytes &&
		   p->ioac.write_bytes == own->written_bytes))
		return;
	if (row) {
		row->read_bytes += p->ioac.read_bytes - own->read_bytes;
		row->written_bytes += p->ioac.write_bytes - own->written_bytes;
	}
	own->read_bytes = p->ioac.read_bytes;
	own->written_bytes = p->ioac.write_bytes;
#endif
}

static void sp_threads_added(struct sp_local *local, struct sp_task *task,
			     struct task_struct *p)
{
	const struct sp_instance *inst = local->inst;
	u32 tgid = 0;

	rcu_read_lock();
	if (pid_alive(p))
		tgid = task_tgid_nr_ns(rcu_dereference(p->real_parent), inst->pid_ns);
	rcu_read_unlock();
	WRITE_ONCE(sp_threads_of(inst, task)->parent_tgid, tgid);
	sp_threads_take_io(sp_threads_of(inst, task), p, NULL);
}

/* The row for the @ns that @p has just spent. */
static struct sp_thread_row *sp_threads_thread_row(struct sp_local *local, struct sp_task *task,
						   struct task_struct *p, u64 ns)
{
	struct sp_rows *rows = sp_rows_of(local->inst, SP_TRACER_THREADS, 0);
	u64 now = sp_probe_now(local->cpu);
	struct sp_thread_row *row;
	union {
		struct sp_party party;
		u64 aligned;
	} key;

	sp_party_of(&key.party, task, p);
	key.party.tag = !!(p->flags & PF_KTHREAD);
	row = sp_rows_get(local, task, rows, &key, THREADS_KEY);
	if (!row) {
		sp_rows_lose(local, rows, ns);
		return NULL;
	}
	if (!row->last_ns) {
		row->first_ns = now - ns;
		row->parent_tgid = READ_ONCE(sp_threads_of(local->inst, task)->parent_tgid);
	}
	row->last_ns = now;
	return row;
}

static void sp_threads_add_wait(struct sp_thread_row *row, const struct sp_task *task,
				const struct sp_wait *wait)
{
	row->runq_ns += wait->runq_ns;
	row->blocked_ns[task->self.tag] += wait->total_ns - wait->runq_ns;
}

static noinline void sp_threads_waited(struct sp_local *local, struct sp_task *task,
			   struct task_struct *p, const struct sp_wait *wait)
{
	struct sp_thread_row *row;

	if (!(task->flags & SP_TASK_MATCHED))
		return;
	row = sp_threads_thread_row(local, task, p, wait->total_ns);
	if (row)
		sp_threads_add_wait(row, task, wait);
}

static noinline void sp_threads_ran(struct sp_local *local, struct sp_task *task,
			struct task_struct *p, bool last)
{
	u64 ns = sp_elapsed(sp_clip(local->inst, task->since_ns),
			    sp_probe_now(local->cpu));
	struct sp_thread_row *row;

	if (!sp_filter_selects(local->inst, task, p))
		return;
	row = sp_threads_thread_row(local, task, p, ns);
	if (row) {
		row->running_ns += ns;
		row->switches++;
		row->exited = last;
	}
	sp_threads_take_io(sp_threads_of(local->inst, task), p, row);
}

static void sp_threads_ongoing(struct sp_snapshot *snap, const struct sp_task *task,
			       const struct sp_wait *wait)
{
	struct sp_thread_row row = { .task = task->self };
	struct sp_instance *inst = snap->inst;
	bool selected = task->flags & SP_TASK_MATCHED;
	const struct sp_task *record;
	struct task_struct *p;

	row.task.kstack = SP_STACK_NONE;
	row.task.ustack = SP_STACK_NONE;
	row.task.tag = 0;

	rcu_read_lock();
	p = sp_task_live(inst, task);
	if (p) {
		row.task.tag = !!(p->flags & PF_KTHREAD);
		row.inner_tid = task_pid_nr_ns(p, task_active_pid_ns(p) ?: inst->pid_ns);
		row.cpu = task_cpu(p) + 1;
		row.cpus_allowed = READ_ONCE(p->nr_cpus_allowed);
		row.rank = sp_threads_rank(p);
	}
	if (p && !wait) {
		selected = sp_filter_selects(inst, task, p);
		sp_task_name(row.task.comm, p);
	}
	rcu_read_unlock();
	if (!selected)
		return;

	/* @task is a copy. Under the instance's lock, no record is freed. */
	record = sp_task_find(&inst->tasks, task->key);
	row.parent_tgid = record ? READ_ONCE(sp_threads_of(inst, record)->parent_tgid) : 0;
	row.last_ns = snap->now_ns;
	row.first_ns = min(sp_clip(inst, task->since_ns), row.last_ns);
	if (wait)
		sp_threads_add_wait(&row, task, wait);
	else
		row.running_ns = row.last_ns - row.first_ns;
	sp_snapshot_add(snap, SP_REC_THREAD, SP_REC_ONGOING, &row, sizeof(row));
}

static void sp_threads_collect(struct sp_snapshot *snap)
{
	sp_snapshot_lost(snap, SP_TRACER_THREADS, 0);
}

static const struct sp_tracer sp_tracer_threads = {
	.id = SP_TRACER_THREADS,
	.options = {
		.name = "threads",
		.private = true,
	},
	.rows = { &threads_rows },
	.task_bytes = sp_threads_task_bytes,
	.ongoing = sp_threads_ongoing,
	.collect = sp_threads_collect,
};

static const struct sp_tracer_probes sp_threads_probes = {
	.added = sp_threads_added,
	.ran = sp_threads_ran,
	.waited = sp_threads_waited,
};
