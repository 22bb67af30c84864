// SPDX-License-Identifier: GPL-2.0
#include "../stacks/shortcut.h"
#include "../stacks/user_rules.h"
#include "capture.h"

/* A walk that stopped at the limit has as many frames, and says that there were more. */
static __always_inline bool sp_trace_exceeds(const struct sp_trace *trace, u32 depth)
{
	return unlikely(trace->nr >= depth) &&
	       (trace->nr > depth || (trace->flags & SP_STACK_TRUNCATED));
}

static noinline u32 sp_capture_store_new(struct sp_local *local,
					 const struct sp_trace *trace)
{
	struct sp_instance *inst = local->inst;
	u32 id = sp_stacks_add(&inst->stacks, trace, sp_probe_now(local->cpu));

	if (id == SP_STACK_LOST)
		local->stacks_lost++;
	if (id == SP_STACK_LOST ||
	    sp_pool_above(&inst->stacks.pool, inst->settings->private ? 8 : 14))
		sp_instance_kick(inst);
	return id;
}

static noinline u32 sp_capture_store_part(struct sp_local *local, const struct sp_trace *trace,
					  u32 depth)
{
	struct sp_trace part = *trace;

	local->stacks_truncated++;
	part.nr = depth;
	part.flags |= SP_STACK_TRUNCATED;
	return sp_stacks_find(&local->inst->stacks, &part) ?: sp_capture_store_new(local, &part);
}

noinline u32 sp_capture_store(struct sp_local *local, const struct sp_trace *trace,
			      u32 depth)
{
	if (unlikely(sp_trace_exceeds(trace, depth)))
		return sp_capture_store_part(local, trace, depth);
	return sp_stacks_find_hashed(&local->inst->stacks, trace,
				     sp_hash_frames(trace)) ?: sp_capture_store_new(local, trace);
}

noinline u32 sp_capture_store_one(struct sp_local *local, u64 ip)
{
	struct sp_trace trace = { .frames = &ip, .nr = 1 };

	return sp_stacks_find_hashed(&local->inst->stacks, &trace,
				     sp_hash_frames(&trace)) ?: sp_capture_store_new(local, &trace);
}

/* @found is what a shortcut gave, if anything, and is to be checked. */
static noinline u32 sp_capture_slowly(struct sp_local *local, bool interrupt, u32 found)
{
	struct sp_unwinder *unwinder = &local->cpu->unwinder;
	u32 depth = local->inst->settings->stack_depth, id;
	const struct sp_trace *trace;

	sp_shortcuts_age(local->shortcuts);
	if (found && sp_unwind_confirms(unwinder, interrupt, &local->inst->stacks, found))
		return found;

	trace = sp_unwind_event(unwinder, interrupt);
	id = sp_capture_store(local, trace, depth);
	if (!found && id != SP_STACK_LOST && !sp_trace_exceeds(trace, depth))
		sp_shortcut_add(local->shortcuts, &local->inst->stacks, unwinder, interrupt, id);
	return id;
}

static __always_inline u32 sp_capture_event(struct sp_local *local, bool interrupt)
{
	struct sp_unwinder *unwinder = &local->cpu->unwinder;
	u32 id = SP_STACK_NONE;

	if (likely(sp_unwind_cache_is_on()))
		id = sp_shortcut_find(local->shortcuts, &local->inst->stacks, unwinder, interrupt);
	if (likely(id && sp_unwind_trusts(unwinder)))
		return id;
	return sp_capture_slowly(local, interrupt, id);
}

static noinline u32 sp_capture_kernel(struct sp_local *local)
{
	return sp_capture_event(local, false);
}

static noinline bool sp_capture_user(struct sp_local *local, struct sp_party *party)
{
	const struct sp_user_rules *rules = local->inst->user_rules;
	struct sp_unwinder *unwinder = &local->cpu->unwinder;
	u32 depth = local->inst->settings->stack_depth;
	struct sp_trace *trace = NULL;

	if (!sp_user_has_stack(current))
		return false;
	if (rules)
		trace = sp_user_walk_by_rules(rules, unwinder, party->tgid, depth);
	if (!trace)
		trace = sp_user_walk(unwinder, depth);
	trace->tgid = party->tgid;
	party->ustack = sp_capture_store(local, trace, depth);
	return (trace->flags & SP_STACK_WHOLE) && party->ustack != SP_STACK_LOST;
}

__always_inline bool sp_capture_task(struct sp_local *local, struct sp_party *party)
{
	const struct sp_settings *settings = local->inst->settings;

	if (settings->kernel_stacks)
		party->kstack = sp_capture_kernel(local);
	return settings->user_stacks && sp_capture_user(local, party);
}

void sp_capture_handler(struct sp_local *local, struct sp_party *party)
{
	if (local->inst->settings->kernel_stacks)
		party->kstack = sp_capture_event(local, true);
}

bool sp_capture_sender(struct sp_local *local, struct sp_party *party)
{
	sp_capture_handler(local, party);
	return local->inst->settings->user_stacks && sp_capture_user(local, party);
}

void sp_capture_other(struct sp_local *local, struct task_struct *p,
		      struct sp_party *party)
{
	const struct sp_settings *settings = local->inst->settings;
	struct sp_trace trace;
	u64 ip;

	if (settings->kernel_stacks)
		party->kstack = sp_unwind_task(&local->cpu->unwinder, p, &trace) ?
			sp_capture_store(local, &trace, settings->stack_depth) :
			SP_STACK_UNKNOWN;

	/* Its memory is out of reach. A copy follows when it runs. */
	if (settings->user_stacks && sp_user_has_stack(p)) {
		ip = instruction_pointer(task_pt_regs(p));
		trace.frames = &ip;
		trace.tgid = party->tgid;
		trace.exec_id = sp_user_exec_id(p);
		trace.flags = SP_STACK_USER | SP_STACK_TRUNCATED;
		trace.nr = 1;
		party->ustack = sp_capture_store(local, &trace, SP_MAX_DEPTH);
	}
}

void sp_capture_forget(struct sp_instance *inst)
{
	struct sp_local *local;
	unsigned long flags;

	sp_for_each_local(local, inst) {
		flags = sp_cpu_lock(local->id);
		if (local->shortcuts)
			sp_shortcuts_clear(local->shortcuts);
		sp_cpu_unlock(local->id, flags);
		cond_resched();
	}
}
