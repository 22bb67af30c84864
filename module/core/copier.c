// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>

#include "../lib/ring.h"
#include "../stacks/user_copy.h"
#include "../stacks/user_rules.h"
#include "copier.h"
#include "sched.h"
#include "snapshot.h"

/* The reader, its helpers, and their workers. */
#define READER_GENERATIONS	3
/* Between two samples on one CPU. */
#define SAMPLE_GAP_NS		(10 * NSEC_PER_MSEC)
/* So many samples in a row call for a drain, and then one in each period. */
#define HURRY_BURST		8
#define HURRY_PERIOD_NS		(2ULL * NSEC_PER_SEC)

struct sp_copier {
	struct irq_work work;
	struct sp_local *local;
	const struct task_struct *target;	/* whose memory @work is to copy, or NULL */
	struct sp_user_copy *pending;		/* its registers at the switch */
	u64 taken;
	u64 skipped;
	u64 unsampled_ns;			/* of short waits, since the last sample */
	u64 next_sample_ns;
	struct sp_ring ring;
};

static u32 sp_copier_max_payload(const struct sp_instance *inst)
{
	return sizeof(struct sp_user_copy) +
	       inst->settings->stack_depth * sizeof(u64) +
	       round_up(inst->settings->user_copy_bytes, 8);
}

static u32 sp_copier_max_record(const struct sp_instance *inst)
{
	return sizeof(struct sp_rec) + sp_copier_max_payload(inst);
}

static u32 sp_copier_ring_bytes(const struct sp_instance *inst)
{
	return max_t(u32, inst->settings->user_copy_kb * SZ_1K,
		     sp_ring_min_size(sp_copier_max_record(inst)));
}

size_t sp_copier_bytes(const struct sp_instance *inst)
{
	if (!inst->settings->user_stacks || !inst->settings->user_copy_bytes)
		return 0;
	return sizeof(struct sp_copier) + sizeof(struct sp_user_copy) +
	       sp_copier_ring_bytes(inst);
}

/*
 * A helper is a descendant that still runs the reader's program. The exec id is
 * inherited and only grows, so a program that the reader starts cannot pass for
 * one, and neither can that program's children.
 */
bool sp_copy_would_echo(const struct sp_instance *inst, const struct task_struct *p)
{
	bool found = false;
	unsigned int i;

	if (sp_task_exec_id(p) != inst->reader_exec_id)
		return false;

	rcu_read_lock();
	for (i = 0; i < READER_GENERATIONS && !found; i++) {
		found = p->tgid == inst->reader_tgid;
		if (!pid_alive((struct task_struct *)p))	/* 3.10 lacks the const */
			break;
		p = rcu_dereference(p->real_parent);
	}
	rcu_read_unlock();
	return found;
}

static u32 sp_copier_new_id(struct sp_instance *inst)
{
	return atomic_inc_return(&inst->copy_ids) | SP_STACK_COPY;
}

static void sp_copier_add_memory(struct sp_local *local, struct sp_user_copy *copy)
{
	const struct sp_settings *settings = local->inst->settings;

	sp_user_copy_memory(copy, &local->cpu->unwinder, settings->stack_depth,
			    settings->user_copy_bytes);
}

static void sp_copier_commit(struct sp_local *local, const struct sp_user_copy *copy)
{
	struct sp_ring *ring = &local->copier->ring;

	sp_ring_commit(ring, SP_REC_USER_COPY,
		       sizeof(*copy) + copy->nr * sizeof(u64) +
		       round_up(copy->bytes, 8));
	local->copier->taken++;
	if (sp_ring_used(ring) > ring->size / 4)
		sp_instance_kick(local->inst);
}

/* Room for a record. While a copy is pending, room for that one is kept as well. */
static struct sp_user_copy *sp_copier_reserve(struct sp_local *local)
{
	struct sp_copier *copier = local->copier;
	struct sp_ring *ring = &copier->ring;
	struct sp_user_copy *copy = NULL;

	if (!copier->target ||
	    ring->size - sp_ring_used(ring) >= 3 * ring->max_record)
		copy = sp_ring_reserve(ring, sp_copier_max_payload(local->inst));
	if (!copy)
		copier->skipped++;
	return copy;
}

/* A row has the pending copy's id, so add it: with memory if @arrived, else with the pc. */
static void sp_copier_deliver(struct sp_local *local, bool arrived)
{
	struct sp_copier *copier = local->copier;
	struct sp_user_copy *copy;

	copier->target = NULL;
	copy = sp_copier_reserve(local);
	if (!copy)
		return;

	*copy = *copier->pending;
	if (arrived) {
		sp_copier_add_memory(local, copy);
	} else {
		copy->flags |= SP_COPY_TRUNCATED;
		copy->frames[copy->nr++] = copy->ip;
		copier->skipped++;
	}
	sp_copier_commit(local, copy);
}

/* Whether the target task is here, and has not gone on in user mode. */
static bool sp_copier_has_arrived(const struct sp_copier *copier)
{
	struct pt_regs *regs = task_pt_regs(current);

	return copier->target == current && sp_user_has_stack(current) &&
	       copier->pending->ip == instruction_pointer(regs) &&
	       copier->pending->sp == sp_user_stack_pointer(current, regs);
}

static void sp_copier_after_switch(struct irq_work *work)
{
	struct sp_copier *copier = container_of(work, struct sp_copier, work);
	struct sp_cpu *cpu = sp_probe_enter();

	if (!cpu)
		return;
	if (copier->target && cpu == copier->local->cpu)
		sp_copier_deliver(copier->local, sp_copier_has_arrived(copier));
	sp_probe_exit(cpu);
}

static bool sp_copier_copy_next(struct sp_local *local, struct task_struct *next,
				struct sp_party *party)
{
	struct sp_copier *copier = local->copier;

	if (copier->target)
		sp_copier_deliver(local, false);
	if (!sp_user_has_stack(next) || sp_copy_would_echo(local->inst, next) ||
	    !sp_copier_reserve(local))
		return false;

	sp_user_copy_regs(copier->pending, next, party, sp_probe_now(local->cpu));
	copier->pending->id = sp_copier_new_id(local->inst);
	copier->target = next;
	party->ustack = copier->pending->id;
	irq_work_queue(&copier->work);
	return true;
}

/* Rules should come soon, but for some programs there are none. CPUs may race here. */
static void sp_copier_hurry(struct sp_instance *inst, u64 now_ns)
{
	u64 hurried_ns = max(READ_ONCE(inst->hurried_ns), now_ns);

	if (READ_ONCE(inst->due) || hurried_ns - now_ns >= HURRY_BURST * HURRY_PERIOD_NS)
		return;
	WRITE_ONCE(inst->hurried_ns, hurried_ns + HURRY_PERIOD_NS);
	sp_instance_kick(inst);
}

/* A sample falls on a wait in proportion to its length, and leaves room for long waits. */
noinline void sp_copy_waited(struct sp_local *local, struct sp_task *task,
			     struct task_struct *next)
{
	const struct sp_wait *wait = &local->wait;
	struct sp_copier *copier = local->copier;
	struct sp_instance *inst = local->inst;

	if (sp_copy_is_due(inst, task, wait)) {
		sp_copier_copy_next(local, next, &task->self);
		return;
	}
	if (wait->end_ns < copier->next_sample_ns || !sp_user_rules_apply(task_pt_regs(next)))
		return;
	copier->unsampled_ns += wait->total_ns;
	if (copier->unsampled_ns < inst->copy_ns)
		return;
	copier->unsampled_ns = 0;
	if (sp_ring_used(&copier->ring) < copier->ring.size / 4 &&
	    sp_copier_copy_next(local, next, &task->self)) {
		copier->next_sample_ns = wait->end_ns + SAMPLE_GAP_NS;
		sp_copier_hurry(inst, wait->end_ns);
	}
}

void sp_copy_current(struct sp_local *local, struct sp_party *party)
{
	struct sp_user_copy *copy;

	if (!local->copier || !sp_user_has_stack(current))
		return;
	copy = sp_copier_reserve(local);
	if (!copy)
		return;

	sp_user_copy_regs(copy, current, party, sp_probe_now(local->cpu));
	copy->id = sp_copier_new_id(local->inst);
	sp_copier_add_memory(local, copy);
	party->ustack = copy->id;
	sp_copier_commit(local, copy);
}

/* The pi_lock keeps the task's stack, where its registers are, from going. */
static bool sp_copier_describe_waiter(struct sp_snapshot *snap, const struct sp_task *view,
				      struct sp_user_copy *copy)
{
	struct task_struct *p;
	unsigned long flags;
	bool valid = false;

	rcu_read_lock();
	p = sp_task_live(snap->inst, view);
	if (p && !sp_copy_would_echo(snap->inst, p)) {
		raw_spin_lock_irqsave(&p->pi_lock, flags);
		if (!(sp_task_state(p) & TASK_DEAD) && sp_user_has_stack(p)) {
			sp_user_copy_regs(copy, p, &view->self, snap->now_ns);
			/* The registers first, then the proof of their age. */
			smp_rmb();
			valid = !sp_task_on_cpu(p) &&
				(u32)sp_task_switches(p) == view->switches;
		}
		raw_spin_unlock_irqrestore(&p->pi_lock, flags);
	}
	rcu_read_unlock();
	return valid;
}

void sp_copy_remote(struct sp_snapshot *snap, struct sp_task *view)
{
	struct sp_stack *stack = snap->stack;
	struct sp_user_copy *copy;

	stack->nr = 0;
	stack->flags = SP_STACK_TRUNCATED;
	if (sp_stack_is_stored(view->self.ustack))
		sp_stacks_read(&snap->inst->stacks, view->self.ustack, stack);

	copy = sp_snapshot_reserve(snap, sizeof(*copy) + stack->nr * sizeof(u64));
	if (!copy || !sp_copier_describe_waiter(snap, view, copy))
		return;

	copy->id = sp_copier_new_id(snap->inst);
	copy->flags = SP_COPY_REMOTE;
	if (stack->flags & SP_STACK_TRUNCATED)
		copy->flags |= SP_COPY_TRUNCATED;
	copy->nr = stack->nr;
	memcpy(copy->frames, stack->frames, stack->nr * sizeof(u64));
	view->self.ustack = copy->id;
	sp_snapshot_commit(snap, SP_REC_USER_COPY, 0,
			   sizeof(*copy) + stack->nr * sizeof(u64));
}

void sp_copy_collect(struct sp_snapshot *snap)
{
	u64 taken = 0, skipped = 0;
	struct sp_local *local;

	sp_for_each_local(local, snap->inst) {
		if (!local->copier)
			return;
		sp_snapshot_ring(snap, local, &local->copier->ring, NULL);
		taken += READ_ONCE(local->copier->taken);
		skipped += READ_ONCE(local->copier->skipped);
	}
	sp_snapshot_total(snap, "user_copies", "taken", taken);
	sp_snapshot_loss(snap, "user_copies", "skipped", skipped, "user_copy_kb");
}

void sp_copy_consume(struct sp_local *local)
{
	if (local->copier)
		sp_ring_consume(&local->copier->ring);
}

void sp_copier_init(struct sp_local *local)
{
	struct sp_copier *copier = local->copier;

	copier->local = local;
	copier->pending = (void *)(copier + 1);
	sp_irq_work_init_hard(&copier->work, sp_copier_after_switch);
	sp_ring_init(&copier->ring, copier->pending + 1, sp_copier_ring_bytes(local->inst),
		     sp_copier_max_record(local->inst), false);
}

void sp_copier_stop(struct sp_local *local)
{
	unsigned long flags;

	if (!local->copier)
		return;

	irq_work_sync(&local->copier->work);
	flags = sp_cpu_lock(local->id);
	if (local->copier->target)
		sp_copier_deliver(local, false);
	sp_cpu_unlock(local->id, flags);
}
