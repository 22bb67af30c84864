// SPDX-License-Identifier: GPL-2.0
#include "capture.h"
#include "copy.h"
#include "filter.h"
#include "sched.h"
#include "untracked.h"

/* So many dead tasks, or an eighth of the records, are worth a reclaim. */
#define MANY_DEAD	512

static __always_inline enum sp_state classify(unsigned int state)
{
	if (state & TASK_INTERRUPTIBLE)
		return SP_STATE_SLEEPING;
	if (!state)
		return SP_STATE_PREEMPTED;
	if (state & TASK_NOLOAD)
		return SP_STATE_IDLE;
	if (state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT | TASK_FROZEN))
		return SP_STATE_UNINTERRUPTIBLE;
	if (state & (__TASK_STOPPED | __TASK_TRACED | TASK_PARKED))
		return SP_STATE_STOPPED;
	/* TASK_WAKING: a waker has overwritten it already. */
	return SP_STATE_SLEEPING;
}

static __always_inline bool profiles(const struct sp_local *local,
				     enum sp_state state)
{
	return local->selected && local->inst->profiling &&
	       (local->inst->settings->state & BIT(state));
}

/* The flags for a task that leaves this CPU in @state. */
static __always_inline u8 judge(const struct sp_local *local, bool chosen,
				struct task_struct *p, enum sp_state state)
{
	if (!chosen)
		return 0;
	if (!sp_filter_matches(local->inst, p))
		return SP_TASK_CHOSEN;
	return SP_TASK_CHOSEN | SP_TASK_MATCHED |
	       (profiles(local, state) ? SP_TASK_PROFILED : 0);
}

static __always_inline bool deserves_record(const struct sp_instance *inst,
					    struct task_struct *p, bool chosen)
{
	if (sp_is_idle(p))
		return false;
	/* A record is how a choice passes on to children. */
	return inst->all_tasks ||
	       (chosen && (sp_filter_matches(inst, p) || inst->settings->follow));
}

/* Describe @p as running since @since_ns. */
static void draft(struct sp_local *local, struct sp_task *model,
		  struct task_struct *p, bool chosen, u64 since_ns)
{
	memset(model, 0, sizeof(*model));
	model->key = p;
	model->since_ns = since_ns;
	model->cpu = task_cpu(p);
	model->activity = SP_RUNNING;
	model->flags = chosen ? SP_TASK_CHOSEN : 0;
	model->switches = sp_task_switches(p);
	sp_task_comm(model->self.comm, p);
	sp_task_ids(local->inst, p, &model->self.tid, &model->self.tgid);
}

/* A task without a record that is not running from now on is @waiting. */
static struct sp_task *add(struct sp_local *local, const struct sp_task *model,
			   struct task_struct *p, bool waiting)
{
	struct sp_task *task = sp_task_add(&local->inst->tasks, model);

	if (!task)
		sp_untracked_out(local, p, waiting);
	return task;
}

static noinline struct sp_task *adopt(struct sp_local *local,
				      struct task_struct *p, bool chosen,
				      unsigned int state, bool leaving)
{
	struct sp_task model;

	draft(local, &model, p, chosen, sp_probe_now(local->cpu));
	return add(local, &model, p, leaving &&
		   (judge(local, chosen, p, classify(state)) & SP_TASK_PROFILED));
}

struct sp_task *sp_sched_current(struct sp_local *local)
{
	struct sp_instance *inst = local->inst;
	struct sp_task *task = sp_task_find(&inst->tasks, current);
	bool chosen;

	if (likely(task))
		return task;
	chosen = sp_filter_chooses(inst, current);
	if (!deserves_record(inst, current, chosen))
		return NULL;
	return adopt(local, current, chosen, 0, false);
}

static __always_inline void tell_ran(struct sp_local *local,
				     struct sp_task *task,
				     struct task_struct *p, bool last)
{
	const sp_ran_t *ran = local->inst->on.ran;

	for (; unlikely(*ran) && sp_started(local->inst); ran++)
		(*ran)(local, task, p, last);
}

static void retire(struct sp_instance *inst, struct sp_task *task)
{
	struct sp_tasks *tasks = &inst->tasks;

	sp_task_retire(tasks, task);
	if (READ_ONCE(tasks->nr_dead) >=
	    min_t(u32, MANY_DEAD, tasks->pool.capacity / 8))
		sp_instance_kick(inst);
}

static noinline void switch_out(struct sp_local *local, struct sp_task *task,
				struct task_struct *p, unsigned int raw_state)
{
	enum sp_state state = classify(raw_state);
	u64 now = sp_probe_now(local->cpu);

	if (unlikely(raw_state & TASK_DEAD)) {
		tell_ran(local, task, p, true);
		retire(local->inst, task);
		return;
	}

	sp_task_write_begin(task);
	tell_ran(local, task, p, false);
	task->since_ns = now;
	task->ready_ns = now;
	task->switches = sp_task_switches(p);
	task->cpu = local->id;
	WRITE_ONCE(task->flags,
		   judge(local, task->flags & SP_TASK_CHOSEN, p, state));
	/* A waker that finds it blocked goes by the flags. */
	smp_store_release(&task->activity, raw_state ? SP_BLOCKED : SP_RUNNABLE);
	sp_party_of(&task->self, task, p);
	if (task->flags & SP_TASK_PROFILED)
		sp_capture_task(local, &task->self);
	task->self.tag = state;
	sp_task_write_end(task);
}

static noinline void switch_in(struct sp_local *local, struct sp_task *task,
			       struct task_struct *p)
{
	struct sp_instance *inst = local->inst;
	u64 now = sp_probe_now(local->cpu);
	const sp_waited_t *waited;
	struct sp_wait wait;

	sp_task_write_begin(task);
	if (likely(task->activity != SP_RUNNING && sp_started(inst))) {
		sp_wait_until(inst, task, now, &wait);
		if (local->copier && sp_copy_is_due(inst, task, &wait))
			sp_copy_next(local, p, &task->self);
		for (waited = inst->on.waited; *waited; waited++)
			(*waited)(local, task, p, &wait);
	}
	task->since_ns = now;
	task->activity = SP_RUNNING;
	sp_task_write_end(task);
}

void sp_sched_switch(struct sp_local *local, struct task_struct *prev,
		     struct task_struct *next, unsigned int state)
{
	struct sp_instance *inst = local->inst;
	const sp_switched_t *switched;
	struct sp_task *task;
	bool chosen;

	local->curr = next;
	task = sp_task_find(&inst->tasks, prev);
	if (!task) {
		chosen = sp_filter_chooses(inst, prev);
		if (deserves_record(inst, prev, chosen) && !(state & TASK_DEAD))
			task = adopt(local, prev, chosen, state, true);
	}

	for (switched = inst->on.switched; *switched; switched++)
		(*switched)(local, prev, next);

	if (task)
		switch_out(local, task, prev, state);

	task = sp_task_find(&inst->tasks, next);
	if (task)
		switch_in(local, task, next);
	else if (unlikely(READ_ONCE(inst->overflowed)))
		sp_untracked_in(local, next);
}

void sp_sched_running(struct sp_local *local)
{
	struct sp_task *task = sp_task_find(&local->inst->tasks, current);

	local->curr = current;
	if (task)
		switch_in(local, task, current);
}

void sp_sched_enqueue(struct sp_local *local, struct sp_task *task,
		      struct task_struct *p)
{
	u64 now;

	/* A wakeup can also find its task still running, or just preempted. */
	if (task->activity != SP_BLOCKED)
		return;

	now = sp_probe_now(local->cpu);
	sp_task_write_begin(task);
	task->ready_ns = now;
	task->cpu = task_cpu(p);
	task->activity = SP_RUNNABLE;
	sp_task_write_end(task);
}

static bool inherits_choice(const struct sp_instance *inst)
{
	const struct sp_task *parent;

	if (!inst->settings->follow)
		return false;
	parent = sp_task_find(&inst->tasks, current);
	return parent && (parent->flags & SP_TASK_CHOSEN);
}

void sp_sched_new(struct sp_local *local, struct task_struct *p)
{
	struct sp_instance *inst = local->inst;
	bool chosen = sp_filter_chooses(inst, p) || inherits_choice(inst);
	struct sp_task *task = sp_task_find(&inst->tasks, p), model;

	/* The scan can come upon a task before its first wakeup. */
	if (task)
		retire(inst, task);
	if (!deserves_record(inst, p, chosen))
		return;

	draft(local, &model, p, chosen, sp_probe_now(local->cpu));
	model.ready_ns = model.since_ns;
	model.activity = SP_RUNNABLE;
	model.flags = judge(sp_local_of(inst, model.cpu) ?: local, chosen, p,
			    SP_STATE_PREEMPTED);
	model.self.kstack = SP_STACK_NEW;
	model.self.tag = SP_STATE_PREEMPTED;

	task = add(local, &model, p, model.flags & SP_TASK_PROFILED);
	if (task && inst->on.waking)
		inst->on.waking(local, task, p);
}

/*
 * Under the lock of the task's CPU, no probe there is half-way through a switch
 * of it: either one has made its record, or the next one finds this.
 */
static void scan_locked(struct sp_local *local, struct task_struct *p,
			unsigned int state)
{
	struct sp_instance *inst = local->inst;
	bool chosen = sp_filter_chooses(inst, p);
	struct sp_task model;

	if (sp_task_find(&inst->tasks, p) || !deserves_record(inst, p, chosen))
		return;

	draft(local, &model, p, chosen, 0);
	if (local->curr != p) {
		if (state == TASK_WAKING)
			state = 0;
		model.activity = state ? SP_BLOCKED : SP_RUNNABLE;
		model.self.tag = classify(state);
		model.flags = judge(local, chosen, p, classify(state)) |
			      SP_TASK_FOUND;
		if (model.flags & SP_TASK_PROFILED)
			sp_capture_other(local, p, &model.self);
	}
	add(local, &model, p, model.flags & SP_TASK_PROFILED);
}

/* The pi_lock keeps a task from being woken, and from reaching TASK_DEAD. */
static void scan_task(struct sp_instance *inst, struct task_struct *p)
{
	unsigned long flags, cpu_flags;
	struct sp_local *local;
	unsigned int state;

	raw_spin_lock_irqsave(&p->pi_lock, flags);
	local = sp_local_of(inst, task_cpu(p)) ?: sp_next_local(inst, NULL);
	cpu_flags = sp_cpu_lock(local->id);
	state = sp_task_state(p);
	if (!(state & (TASK_DEAD | TASK_NEW))) {
		local->cpu->now_ns = local_clock();
		scan_locked(local, p, state);
	}
	sp_cpu_unlock(local->id, cpu_flags);
	raw_spin_unlock_irqrestore(&p->pi_lock, flags);
}

void sp_sched_scan(struct sp_instance *inst)
{
	struct task_struct *p;
	struct pid *pid;
	int nr = 0;

	do {
		rcu_read_lock();
		pid = find_ge_pid(nr + 1, &init_pid_ns);
		nr = pid_nr(pid);
		p = pid_task(pid, PIDTYPE_PID);
		if (p)
			scan_task(inst, p);
		rcu_read_unlock();
		cond_resched();
	} while (nr);
}
