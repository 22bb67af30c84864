// SPDX-License-Identifier: GPL-2.0
#include "capture.h"
#include "filter.h"
#include "sched.h"
#include "untracked.h"

/* So many dead tasks, or an eighth of the records, are worth a reclaim. */
#define MANY_DEAD	512

static __always_inline enum sp_state sp_sched_classify(unsigned int state)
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

/* The flags for a task that leaves this CPU in @state. */
static __always_inline u8 sp_sched_flags(const struct sp_local *local, bool chosen,
					 struct task_struct *p, enum sp_state state)
{
	if (unlikely(!chosen))
		return 0;
	if (!sp_filter_matches(local->inst, p))
		return SP_TASK_CHOSEN;
	return SP_TASK_CHOSEN | SP_TASK_MATCHED |
	       (local->profiled_states >> state & 1) * SP_TASK_PROFILED;
}

static __always_inline bool sp_sched_needs_record(struct sp_instance *inst,
						  struct task_struct *p, bool chosen)
{
	if (sp_is_idle(p))
		return false;
	/* A record is how a choice passes on to children. */
	return (chosen && (sp_filter_matches(inst, p) || inst->settings->follow)) ||
	       inst->all_tasks;
}

/* Describe @p as running since @since_ns. */
static void sp_sched_init_record(struct sp_local *local, struct sp_task *model,
				 struct task_struct *p, bool chosen, u64 since_ns)
{
	memset(model, 0, sizeof(*model));
	model->key = p;
	model->since_ns = since_ns;
	model->cpu = task_cpu(p);
	model->activity = SP_RUNNING;
	model->flags = chosen ? SP_TASK_CHOSEN : 0;
	model->switches = sp_task_switches(p);
	sp_task_name(model->self.comm, p);
	sp_task_ids(local->inst, p, &model->self.tid, &model->self.tgid);
}

/* A task without a record that is not running from now on is @waiting. */
static struct sp_task *sp_sched_add(struct sp_local *local, const struct sp_task *model,
				    struct task_struct *p, bool waiting)
{
	struct sp_task *task = sp_task_add(&local->inst->tasks, model);

	if (task)
		sp_tracers_added(local, task, p);
	else
		sp_untracked_out(local, p, waiting);
	return task;
}

static noinline struct sp_task *sp_sched_adopt(struct sp_local *local,
					       struct task_struct *p, bool chosen,
					       unsigned int state, bool leaving)
{
	struct sp_task model;

	sp_sched_init_record(local, &model, p, chosen, sp_probe_now(local->cpu));
	return sp_sched_add(local, &model, p, leaving &&
			    (sp_sched_flags(local, chosen, p,
					    sp_sched_classify(state)) & SP_TASK_PROFILED));
}

/* The record of @p, which has this CPU, if there is one. */
static __always_inline struct sp_task *sp_sched_running_task(struct sp_local *local,
							     const struct task_struct *p)
{
	if (likely(READ_ONCE(local->task->key) == p))
		return sp_not_null(local->task);
	return sp_task_find(&local->inst->tasks, p);
}

static noinline struct sp_task *sp_sched_adopt_current(struct sp_local *local)
{
	bool chosen = sp_filter_chooses(local->inst, current);

	if (!sp_sched_needs_record(local->inst, current, chosen))
		return NULL;
	return sp_sched_adopt(local, current, chosen, 0, false);
}

__always_inline struct sp_task *sp_sched_current(struct sp_local *local)
{
	return sp_sched_running_task(local, current) ?: sp_sched_adopt_current(local);
}

static void sp_sched_retire(struct sp_instance *inst, struct sp_task *task)
{
	struct sp_tasks *tasks = &inst->tasks;

	sp_task_retire(tasks, task);
	if (READ_ONCE(tasks->nr_dead) >=
	    min_t(u32, MANY_DEAD, tasks->pool.capacity / 8))
		sp_instance_kick(inst);
}

static noinline void sp_sched_last_switch(struct sp_local *local, struct sp_task *task,
					  struct task_struct *p)
{
	sp_tracers_ran(local, task, p, true);
	sp_sched_retire(local->inst, task);
}

static __always_inline void sp_sched_switch_out(struct sp_local *local, struct sp_task *task,
						struct task_struct *p, unsigned int raw_state,
						u64 now)
{
	enum sp_state state = sp_sched_classify(raw_state);
	u8 flags = sp_sched_flags(local, task->flags & SP_TASK_CHOSEN, p, state);

	sp_task_write_begin(task);
	sp_tracers_ran(local, task, p, false);
	task->since_ns = now;
	task->ready_ns = now;
	task->cpu = local->id;
	WRITE_ONCE(task->flags, flags);
	/* A waker that finds it blocked goes by the flags. */
	smp_store_release(&task->activity, raw_state ? SP_BLOCKED : SP_RUNNABLE);
	sp_party_update(&task->self, p, state);
	if (flags & SP_TASK_PROFILED) {
		task->switches = sp_task_switches(p);
		if (sp_capture_task(local, &task->self))
			WRITE_ONCE(task->flags, flags | SP_TASK_UNWOUND);
	}
	sp_task_write_end(task);
}

static __always_inline void sp_sched_switch_in(struct sp_local *local, struct sp_task *task,
					       struct task_struct *p, u64 now)
{
	local->task = task;
	sp_task_write_begin(task);
	if (likely(task->activity != SP_RUNNING)) {
		/* Another CPU's clock can have given either time. */
		if (unlikely(now < task->ready_ns || task->ready_ns < task->since_ns))
			local->negative_durations++;
		sp_tracers_waited(local, task, p, now);
	}
	task->since_ns = now;
	task->activity = SP_RUNNING;
	sp_task_write_end(task);
}

static noinline struct sp_task *sp_sched_adopt_leaving(struct sp_local *local,
						       struct task_struct *p, unsigned int state)
{
	bool chosen = sp_filter_chooses(local->inst, p);

	if (!sp_sched_needs_record(local->inst, p, chosen) || (state & TASK_DEAD))
		return NULL;
	return sp_sched_adopt(local, p, chosen, state, true);
}

/*
 * A task gets its record from the scan or at its birth. It can come to deserve
 * one later only by changing its name, kind or cgroup, or if it found none then.
 */
static __always_inline bool sp_sched_may_lack_record(const struct sp_instance *inst,
						     struct task_struct *p)
{
	if (unlikely(READ_ONCE(inst->overflowed)))
		return true;
	return inst->filters != SP_FILTER_IDS && !sp_is_idle(p) &&
	       (inst->all_tasks || sp_filter_test(inst, p));
}

__always_inline void sp_sched_switch(struct sp_local *local, struct task_struct *prev,
				     struct task_struct *next, unsigned int state)
{
	struct sp_task *task = sp_sched_running_task(local, prev);
	struct sp_instance *inst = local->inst;

	/* Keep the compiler from working ahead on what may not be needed. */
	asm volatile("" : "+r" (state), "+r" (next));

	local->curr = next;
	if (unlikely(!task) && sp_sched_may_lack_record(inst, prev))
		task = sp_sched_adopt_leaving(local, prev, state);
	sp_tracers_switched(local, prev, next);

	if (likely(task && !(state & TASK_DEAD)))
		sp_sched_switch_out(local, task, prev, state, sp_probe_now(local->cpu));
	else if (task)
		sp_sched_last_switch(local, task, prev);

	task = sp_task_find(&inst->tasks, next);
	if (likely(task))
		sp_sched_switch_in(local, task, next, sp_probe_now(local->cpu));
	else if (unlikely(READ_ONCE(inst->overflowed)))
		sp_untracked_in(local, next);
}

/* Correct the record of the task that was last seen to get this CPU. */
static void sp_sched_correct_curr(struct sp_local *local, enum sp_activity activity)
{
	struct sp_task *task;

	task = local->curr ? sp_task_find(&local->inst->tasks, local->curr) : NULL;
	if (!task || task->activity == activity)
		return;

	sp_task_write_begin(task);
	task->activity = activity;
	task->flags &= SP_TASK_CHOSEN;
	sp_task_write_end(task);
}

void sp_sched_offline(struct sp_local *local)
{
	sp_sched_correct_curr(local, SP_BLOCKED);
	local->curr = NULL;
}

__always_inline void sp_sched_enqueue(struct sp_local *local, struct sp_task *task,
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

static bool sp_sched_inherits_choice(const struct sp_instance *inst)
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
	bool chosen = sp_filter_chooses(inst, p) || sp_sched_inherits_choice(inst);
	struct sp_task *task = sp_task_find(&inst->tasks, p), model;

	/* The scan can come upon a task before its first wakeup. */
	if (task)
		sp_sched_retire(inst, task);
	if (!sp_sched_needs_record(inst, p, chosen))
		return;

	sp_sched_init_record(local, &model, p, chosen, sp_probe_now(local->cpu));
	model.ready_ns = model.since_ns;
	model.activity = SP_RUNNABLE;
	model.flags = sp_sched_flags(sp_local_of(inst, model.cpu) ?: local, chosen, p,
				     SP_STATE_PREEMPTED);
	model.self.kstack = SP_STACK_NEW;
	model.self.tag = SP_STATE_PREEMPTED;

	task = sp_sched_add(local, &model, p, model.flags & SP_TASK_PROFILED);
	if (task && (inst->hooks & BIT(SP_HOOK_WAKING)))
		sp_tracers_waking(local, task, p);
}

/*
 * Under the lock of the task's CPU, no probe there is half-way through a switch
 * of it: either one has made its record, or the next one finds this.
 */
static void sp_sched_scan_locked(struct sp_local *local, struct task_struct *p,
				 unsigned int state)
{
	struct sp_instance *inst = local->inst;
	bool chosen = sp_filter_chooses(inst, p);
	struct sp_task model;

	if (sp_task_find(&inst->tasks, p) || !sp_sched_needs_record(inst, p, chosen))
		return;

	sp_sched_init_record(local, &model, p, chosen, 0);
	if (local->curr != p) {
		if (state == TASK_WAKING)
			state = 0;
		model.activity = state ? SP_BLOCKED : SP_RUNNABLE;
		model.self.tag = sp_sched_classify(state);
		model.flags = sp_sched_flags(local, chosen, p, sp_sched_classify(state)) |
			      SP_TASK_FOUND;
		if (model.flags & SP_TASK_PROFILED)
			sp_capture_other(local, p, &model.self);
	}
	sp_sched_add(local, &model, p, model.flags & SP_TASK_PROFILED);
}

/* The pi_lock keeps a task from being woken, and from reaching TASK_DEAD. */
static void sp_sched_scan_task(struct sp_instance *inst, struct task_struct *p)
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
		sp_sched_scan_locked(local, p, state);
	}
	sp_cpu_unlock(local->id, cpu_flags);
	raw_spin_unlock_irqrestore(&p->pi_lock, flags);
}

bool sp_sched_scan(struct sp_instance *inst)
{
	struct sp_local *local;
	struct task_struct *p;
	unsigned long flags;
	struct pid *pid;
	int nr = 0;

	do {
		rcu_read_lock();
		pid = find_ge_pid(nr + 1, &init_pid_ns);
		nr = pid_nr(pid);
		p = pid_task(pid, PIDTYPE_PID);
		if (p)
			sp_sched_scan_task(inst, p);
		rcu_read_unlock();
		if (sp_should_stop())
			return false;
	} while (nr);

	/* Another CPU can have pulled a task, and run it, as it got its record. */
	sp_for_each_local(local, inst) {
		flags = sp_cpu_lock(local->id);
		sp_sched_correct_curr(local, SP_RUNNING);
		sp_cpu_unlock(local->id, flags);
	}
	return true;
}
