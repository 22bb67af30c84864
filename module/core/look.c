// SPDX-License-Identifier: GPL-2.0
#include "../lookup/lookup.h"
#include "../stacks/unwind.h"
#include "look.h"
#include "sched.h"

const struct sp_record_type sp_awaited_record = {
	.id = SP_REC_AWAITED,
	.nr_parties = 1,
	.lock_at = offsetof(struct sp_awaited, lock),
};

const struct sp_record_type sp_owner_record = { .id = SP_REC_OWNER, .nr_parties = 1 };

/* A reference to the task of a record, or NULL. */
static struct task_struct *sp_look_get_task(const struct sp_instance *inst,
					    const struct sp_task *view)
{
	struct task_struct *p;

	rcu_read_lock();
	p = sp_task_live(inst, view);
	if (p)
		get_task_struct(p);
	rcu_read_unlock();
	return p;
}

static void sp_look_add_holder(struct sp_lookup *lookup, u32 key, struct task_struct *p,
			       enum sp_evidence evidence)
{
	struct sp_snapshot *snap = lookup->context;
	struct sp_task *task = sp_task_find(&snap->inst->tasks, p), view;
	struct sp_owner owner = { .key = key };

	sp_task_comm(owner.task.comm, p);
	sp_task_ids(snap->inst, p, &owner.task.tid, &owner.task.tgid);
	owner.task.tag = evidence;
	owner.activity = sp_task_on_cpu(p) ? SP_RUNNING :
			 sp_task_state(p) ? SP_BLOCKED : SP_RUNNABLE;
	if (task && sp_task_read(task, &view) && view.key == p && view.activity != SP_RUNNING)
		owner.task.kstack = view.self.kstack;
	sp_snapshot_add(snap, SP_REC_OWNER, 0, &owner, sizeof(owner));
}

/* Reads a task's kernel stack into snap->stack, and returns its SP_FN(). */
static u64 sp_look_read_stack(struct sp_snapshot *snap, struct sp_lookup *lookup,
			      const struct sp_task *view)
{
	snap->stack->nr = 0;
	if (sp_stack_is_stored(view->self.kstack))
		sp_stacks_read(&snap->inst->stacks, view->self.kstack, snap->stack);
	return sp_lookup_kinds(lookup, snap->stack->frames, snap->stack->nr);
}

/* Whether a task is where it has chosen to be, as far as its stack tells. */
static bool sp_look_is_at_rest(const struct sp_task *view, u64 kinds)
{
	if (view->self.tag == SP_STATE_UNINTERRUPTIBLE || sp_sleep_is_forced(kinds))
		return false;
	return view->self.tag != SP_STATE_SLEEPING ||
	       (kinds & (SP_FN(FOR_WORK) | SP_FN(ACCEPT) | SP_FN(SLEEP) | SP_FN(CHILD)));
}

static bool sp_look_tells(const struct sp_found *found, const struct sp_task *view, u64 kinds)
{
	const struct sp_awaited *row = &found->row;

	if (row->kind == SP_OBJECT_FUTEX)
		return row->key || sp_futex_word_is_contended(row->value);
	return row->kind || view->self.tag == SP_STATE_UNINTERRUPTIBLE || sp_sleep_is_forced(kinds);
}

static void sp_look_at_wait(struct sp_snapshot *snap, struct sp_lookup *lookup,
			    const struct sp_task *view, struct task_struct *p)
{
	u64 kinds = sp_look_read_stack(snap, lookup, view);
	bool at_rest = sp_look_is_at_rest(view, kinds) ||
		       ((kinds & SP_FN(EPOLL)) && !lookup->thorough);
	struct sp_found *found;

	/* The freezer can take a task where it sleeps. */
	if (view->activity != SP_BLOCKED || (at_rest && !sp_task_cgroup_frozen(p)) ||
	    !sp_lookup_sleeper(lookup, p, view->switches, snap->stack->frames, snap->stack->nr))
		return;
	found = sp_lookup_object(lookup);
	if (!found || !sp_look_tells(found, view, kinds))
		return;

	found->row.task = view->self;
	found->row.task.ustack = SP_STACK_NONE;
	found->row.start_ns = sp_clip(snap->inst, view->since_ns);
	found->row.length_ns = sp_elapsed(found->row.start_ns, snap->now_ns);
	found->row.switches = lookup->sleeper.switches;
	if (view->since_ns < snap->inst->start_ns)
		found->row.flags |= SP_AWAITED_CLIPPED;
	/* Only waits that are older than the round can be seen to form a cycle. */
	sp_snapshot_add(snap, SP_REC_AWAITED,
			(snap->flags & SP_SNAP_ONGOING) && view->since_ns <= snap->now_ns ?
				SP_REC_ONGOING :
				0,
			&found->row, sizeof(found->row) + strlen(found->path) + 1);
}

static void sp_look_at_holder(struct sp_snapshot *snap, struct sp_lookup *lookup,
			      const struct sp_task *view, struct task_struct *p)
{
	u64 kinds = sp_look_read_stack(snap, lookup, view);

	/* Nobody holds a kernel lock where it waits for work, or for a futex. */
	if (view->self.tag != SP_STATE_PREEMPTED && view->self.tag != SP_STATE_UNINTERRUPTIBLE &&
	    !sp_sleep_is_forced(kinds) &&
	    (sp_look_is_at_rest(view, kinds) || (kinds & (SP_FN(FUTEX) | SP_FN_POLLS))))
		return;
	if (sp_lookup_sleeper(lookup, p, view->switches, snap->stack->frames, snap->stack->nr))
		sp_lookup_shared(lookup);
}

static void sp_look_at_each(struct sp_snapshot *snap, struct sp_lookup *lookup,
			    void (*look)(struct sp_snapshot *snap, struct sp_lookup *lookup,
					 const struct sp_task *view, struct task_struct *p))
{
	struct sp_instance *inst = snap->inst;
	struct task_struct *p;
	struct sp_task view;
	u32 i, index;

	for (i = 0; i < (snap->nr_chosen ?: READ_ONCE(inst->tasks.pool.touched)) &&
	     sp_snapshot_goes_on(snap) && !lookup->error; i++) {
		index = snap->nr_chosen ? snap->chosen[i] : i + 1;
		if (!sp_task_read(sp_task_at(&inst->tasks, index), &view) || !view.key ||
		    view.activity == SP_RUNNING || !(view.flags & SP_TASK_PROFILED))
			continue;
		p = sp_look_get_task(inst, &view);
		if (p) {
			look(snap, lookup, &view, p);
			put_task_struct(p);
		}
	}
}

void sp_look(struct sp_snapshot *snap)
{
	struct sp_lookup *lookup = sp_lookup_begin(snap->inst->pid_ns);

	if (!lookup) {
		snap->error = -ENOMEM;
		return;
	}
	lookup->holder = sp_look_add_holder;
	lookup->context = snap;
	lookup->thorough = snap->flags & SP_SNAP_ONGOING;
	snap->now_ns = READ_ONCE(snap->inst->end_ns) ?: local_clock();

	sp_look_at_each(snap, lookup, sp_look_at_wait);
	if (sp_lookup_has_shared(lookup) && sp_snapshot_wants(snap, SP_REC_OWNER))
		sp_look_at_each(snap, lookup, sp_look_at_holder);
	if (lookup->thorough)
		sp_lookup_peers(lookup);
	snap->error = snap->error ?: lookup->error;
	sp_lookup_end(lookup);
}

/* The locks under which a task stays asleep, and may be unwound: see sp_sched_scan_task(). */
struct sp_pin {
	struct task_struct *p;
	struct sp_local *local;
	unsigned long flags, cpu_flags;
};

/* Whether the task has slept since before the window, with @switches. Always to be unpinned. */
static bool sp_look_pin(struct sp_pin *pin, struct sp_instance *inst, const struct sp_task *task,
			unsigned long switches)
	__acquires(&pin->p->pi_lock)
{
	struct task_struct *p = pin->p;
	unsigned int state;

	raw_spin_lock_irqsave(&p->pi_lock, pin->flags);
	pin->local = sp_local_of(inst, task_cpu(p)) ?: sp_next_local(inst, NULL);
	pin->cpu_flags = sp_cpu_lock(pin->local->id);
	pin->local->cpu->now_ns = local_clock();
	state = sp_task_state(p);
	return (state & TASK_NORMAL) && !(state & TASK_NOLOAD) && !sp_task_on_cpu(p) &&
	       sp_task_switches(p) == switches && task->key == p &&
	       task->activity == SP_BLOCKED && task->since_ns < inst->start_ns;
}

static void sp_look_unpin(struct sp_pin *pin)
	__releases(&pin->p->pi_lock)
{
	sp_cpu_unlock(pin->local->id, pin->cpu_flags);
	raw_spin_unlock_irqrestore(&pin->p->pi_lock, pin->flags);
}

/* The lock that the task of @pin waits for, or 0. Leaves its stack in @trace. */
static u64 sp_look_find_lock(struct sp_lookup *lookup, struct sp_instance *inst,
			     const struct sp_task *task, struct sp_pin *pin, struct sp_trace *trace)
{
	unsigned long switches = sp_task_switches(pin->p);
	bool unwound;

	unwound = sp_look_pin(pin, inst, task, switches) &&
		  sp_unwind_task(&pin->local->cpu->unwinder, pin->p, trace);
	if (unwound)
		trace->frames = memcpy(lookup->frames_kept, trace->frames, trace->nr * sizeof(u64));
	sp_look_unpin(pin);
	if (!unwound || !(sp_lookup_kinds(lookup, trace->frames, trace->nr) & SP_FN_KERNEL_LOCKS) ||
	    !sp_lookup_sleeper(lookup, pin->p, switches, trace->frames, trace->nr))
		return 0;
	return sp_lookup_lock(lookup);
}

void sp_look_for_lock_waits(struct sp_instance *inst,
			    void (*found)(struct sp_local *local, struct sp_task *task,
					  struct task_struct *p, u64 lock, u64 kinds,
					  const struct sp_trace *trace))
{
	struct sp_lookup *lookup = sp_lookup_begin(inst->pid_ns);
	struct sp_task *task, view;
	struct sp_trace trace;
	struct sp_pin pin;
	u32 index;
	u64 lock;

	if (!lookup)
		return;
	down_read(&inst->lock);
	for (index = 1; index <= READ_ONCE(inst->tasks.pool.touched) &&
	     sp_lookup_goes_on(lookup); index++) {
		task = sp_task_at(&inst->tasks, index);
		pin.p = sp_task_read(task, &view) && view.key && view.activity == SP_BLOCKED ?
			sp_look_get_task(inst, &view) : NULL;
		if (!pin.p)
			continue;
		lock = sp_look_find_lock(lookup, inst, task, &pin, &trace);
		if (lock) {
			if (sp_look_pin(&pin, inst, task, lookup->sleeper.switches))
				found(pin.local, task, pin.p, lock, lookup->sleeper.kinds, &trace);
			sp_look_unpin(&pin);
		}
		put_task_struct(pin.p);
	}
	up_read(&inst->lock);
	sp_lookup_end(lookup);
}
