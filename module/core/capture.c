// SPDX-License-Identifier: GPL-2.0
#include "../stacks/unwind.h"
#include "../stacks/user.h"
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

static noinline u32 sp_capture_kernel(struct sp_local *local)
{
	const struct sp_instance *inst = local->inst;
	struct sp_unwinder *unwinder = &local->cpu->unwinder;
	const struct sp_trace *trace;

	if (likely(!(unwinder->captured & SP_CAPTURED_KERNEL)))
		sp_unwind_fill(unwinder, false);
	trace = &unwinder->scratch->kernel;
	if (unlikely(sp_trace_exceeds(trace, inst->settings->stack_depth)))
		return sp_capture_store_part(local, trace, inst->settings->stack_depth);
	return sp_stacks_find_hashed(&inst->stacks, trace,
				     unwinder->scratch->kernel_hash) ?: sp_capture_store_new(local,
											     trace);
}

static noinline void sp_capture_user(struct sp_local *local, struct sp_party *party)
{
	u32 depth = local->inst->settings->stack_depth;
	struct sp_trace *trace;

	if (!sp_user_has_stack(current))
		return;
	trace = sp_user_walk(&local->cpu->unwinder, depth);
	trace->tgid = party->tgid;
	party->ustack = sp_capture_store(local, trace, depth);
}

__always_inline void sp_capture_task(struct sp_local *local, struct sp_party *party)
{
	const struct sp_settings *settings = local->inst->settings;

	if (settings->kernel_stacks)
		party->kstack = sp_capture_kernel(local);
	if (settings->user_stacks)
		sp_capture_user(local, party);
}

void sp_capture_handler(struct sp_local *local, struct sp_party *party)
{
	const struct sp_settings *settings = local->inst->settings;

	if (settings->kernel_stacks)
		party->kstack = sp_capture_store(local,
						 sp_unwind_event(&local->cpu->unwinder, true),
						 settings->stack_depth);
}

void sp_capture_sender(struct sp_local *local, struct sp_party *party)
{
	sp_capture_handler(local, party);
	if (local->inst->settings->user_stacks)
		sp_capture_user(local, party);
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
