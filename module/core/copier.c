// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>
#include <linux/sizes.h>

#include "../lib/ring.h"
#include "../stacks/user.h"
#include "copier.h"
#include "sched.h"
#include "snapshot.h"

/* The reader, its helpers, and their workers. */
#define READER_GENERATIONS	3

struct sp_copier {
	struct irq_work work;
	struct sp_local *local;
	const struct task_struct *awaited;	/* by @work, or NULL */
	struct sp_user_copy *draft;		/* its registers at the switch */
	u64 taken;
	u64 skipped;
	struct sp_ring ring;
};

static u32 max_payload(const struct sp_instance *inst)
{
	return sizeof(struct sp_user_copy) +
	       inst->settings->stack_depth * sizeof(u64) +
	       round_up(inst->settings->user_copy_bytes, 8);
}

static u32 max_record(const struct sp_instance *inst)
{
	return sizeof(struct sp_rec) + max_payload(inst);
}

static u32 ring_bytes(const struct sp_instance *inst)
{
	return max_t(u32, inst->settings->user_copy_kb * SZ_1K,
		     sp_ring_min_size(max_record(inst)));
}

size_t sp_copier_bytes(const struct sp_instance *inst)
{
	if (!inst->settings->user_stacks || !inst->settings->user_copy_bytes)
		return 0;
	return sizeof(struct sp_copier) + sizeof(struct sp_user_copy) +
	       ring_bytes(inst);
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

static u32 new_id(struct sp_instance *inst)
{
	return atomic_inc_return(&inst->copy_ids) | SP_STACK_COPY;
}

static void describe(struct sp_user_copy *copy, struct task_struct *p,
		     const struct sp_party *party, u64 now_ns)
{
	struct pt_regs *regs = task_pt_regs(p);

	memset(copy, 0, sizeof(*copy));
	copy->tid = party->tid;
	copy->tgid = party->tgid;
	copy->time_ns = now_ns;
	copy->switches = sp_task_switches(p);
	copy->ip = instruction_pointer(regs);
	copy->sp = sp_user_stack_pointer(p, regs);
	copy->valid_regs = sp_user_dwarf_regs(p, regs, copy->regs);
}

/* No frame is above the start of the main stack, or a thread's control block. */
static unsigned long stack_end(unsigned long sp, unsigned long most)
{
	unsigned long marks[] = {
		current->mm->start_stack, sp_user_thread_pointer()
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(marks); i++) {
		if (marks[i] > sp)
			most = min(most, marks[i] - sp);
	}
	return sp + most;
}

/* Add the current task's frames and memory, up to the first absent page. */
static void fill_copy(struct sp_local *local, struct sp_user_copy *copy)
{
	const struct sp_settings *settings = local->inst->settings;
	unsigned long end = stack_end(copy->sp, settings->user_copy_bytes);
	const struct sp_trace *trace;
	unsigned long at, piece;
	void *to;

	trace = sp_user_walk(local->cpu, settings->stack_depth);
	copy->nr = min_t(u32, trace->nr, settings->stack_depth);
	if (copy->nr < trace->nr || (trace->flags & SP_STACK_TRUNCATED))
		copy->flags |= SP_COPY_TRUNCATED;
	memcpy(copy->frames, trace->frames, copy->nr * sizeof(u64));

	to = copy->frames + copy->nr;
	for (at = copy->sp; at < end; at += piece) {
		piece = min(end - at, PAGE_SIZE - offset_in_page(at));
		if (!sp_user_may_read() || !sp_user_read(to + copy->bytes, at, piece))
			break;
		copy->bytes += piece;
	}
	memset(to + copy->bytes, 0, -copy->bytes % 8);
}

static void commit(struct sp_local *local, const struct sp_user_copy *copy)
{
	struct sp_ring *ring = &local->copier->ring;

	sp_ring_commit(ring, SP_REC_USER_COPY,
		       sizeof(*copy) + copy->nr * sizeof(u64) +
		       round_up(copy->bytes, 8));
	local->copier->taken++;
	if (sp_ring_used(ring) > ring->size / 4)
		sp_instance_kick(local->inst);
}

/* Room for a record, which no other takes before the awaited one has it. */
static struct sp_user_copy *reserve(struct sp_local *local)
{
	struct sp_copier *copier = local->copier;
	struct sp_ring *ring = &copier->ring;
	struct sp_user_copy *copy = NULL;

	if (!copier->awaited ||
	    ring->size - sp_ring_used(ring) >= 3 * ring->max_record)
		copy = sp_ring_reserve(ring, max_payload(local->inst));
	if (!copy)
		copier->skipped++;
	return copy;
}

/* Keep the promise of an id: with the memory if @arrived, else with the pc. */
static void deliver(struct sp_local *local, bool arrived)
{
	struct sp_copier *copier = local->copier;
	struct sp_user_copy *copy;

	copier->awaited = NULL;
	copy = reserve(local);
	if (!copy)
		return;

	*copy = *copier->draft;
	if (arrived) {
		fill_copy(local, copy);
	} else {
		copy->flags |= SP_COPY_TRUNCATED;
		copy->frames[copy->nr++] = copy->ip;
		copier->skipped++;
	}
	commit(local, copy);
}

/* Whether the awaited task is here, and has not gone on in user mode. */
static bool has_arrived(const struct sp_copier *copier)
{
	struct pt_regs *regs = task_pt_regs(current);

	return copier->awaited == current && sp_user_has_stack(current) &&
	       copier->draft->ip == instruction_pointer(regs) &&
	       copier->draft->sp == sp_user_stack_pointer(current, regs);
}

static void after_switch(struct irq_work *work)
{
	struct sp_copier *copier = container_of(work, struct sp_copier, work);
	struct sp_cpu *cpu = sp_probe_enter();

	if (!cpu)
		return;
	if (copier->awaited && cpu == copier->local->cpu)
		deliver(copier->local, has_arrived(copier));
	sp_probe_exit(cpu);
}

void sp_copy_next(struct sp_local *local, struct task_struct *next,
		  struct sp_party *party)
{
	struct sp_copier *copier = local->copier;

	if (copier->awaited)
		deliver(local, false);
	if (!sp_user_has_stack(next) || sp_copy_would_echo(local->inst, next) ||
	    !reserve(local))
		return;

	describe(copier->draft, next, party, sp_probe_now(local->cpu));
	copier->draft->id = new_id(local->inst);
	copier->awaited = next;
	party->ustack = copier->draft->id;
	irq_work_queue(&copier->work);
}

void sp_copy_current(struct sp_local *local, struct sp_party *party)
{
	struct sp_user_copy *copy;

	if (!local->copier || !sp_user_has_stack(current))
		return;
	copy = reserve(local);
	if (!copy)
		return;

	describe(copy, current, party, sp_probe_now(local->cpu));
	copy->id = new_id(local->inst);
	fill_copy(local, copy);
	party->ustack = copy->id;
	commit(local, copy);
}

/* The pi_lock keeps the task's stack, where its registers are, from going. */
static bool describe_waiter(struct sp_snapshot *snap, const struct sp_task *view,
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
			describe(copy, p, &view->self, snap->now_ns);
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
	if (!copy || !describe_waiter(snap, view, copy))
		return;

	copy->id = new_id(snap->inst);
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
	copier->draft = (void *)(copier + 1);
	sp_irq_work_init_hard(&copier->work, after_switch);
	sp_ring_init(&copier->ring, copier->draft + 1, ring_bytes(local->inst),
		     max_record(local->inst), false);
}

void sp_copier_stop(struct sp_local *local)
{
	unsigned long flags;

	if (!local->copier)
		return;

	irq_work_sync(&local->copier->work);
	flags = sp_cpu_lock(local->id);
	if (local->copier->awaited)
		deliver(local, false);
	sp_cpu_unlock(local->id, flags);
}
