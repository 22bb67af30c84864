// SPDX-License-Identifier: GPL-2.0
/*
 * With frame pointers, most of the kernel unwinder's time goes into checking each
 * address. This walk checks none. Its result counts only if the kernel's unwinder has
 * once given the same for such a walk. It is not enough that it is in the store: where
 * two tracers have each replaced one return address, the unwinder undoes only one.
 */
#include "kretprobe.h"
#include "shortcut.h"

/* The outermost frame, with its return address and any padding, is so near a task's registers. */
#define LAST_FRAME_WITHIN	48

struct sp_frame_walk {
	unsigned long fp;
	unsigned long floor;	/* frames only lead upwards */
	u64 *end;
	u64 hash;
};

/* Follow the frames that end by @top. */
static __always_inline void sp_frames_follow(struct sp_frame_walk *walk, unsigned long top)
{
	unsigned long fp = walk->fp, ip;

	/* An odd one leads to the registers of an interrupt. */
	while (fp >= walk->floor && fp <= top - 16 && !(fp % 8)) {
		ip = sp_stack_word(fp + 8);
		*walk->end++ = ip;
		walk->hash = sp_hash_frame(walk->hash, ip);
		walk->floor = fp + 16;
		fp = sp_stack_word(fp);
	}
	walk->fp = fp;
}

/* An interrupt stack's end is not exported. So each further page is tried before it is read. */
static __always_inline void sp_frames_follow_handler(struct sp_frame_walk *walk)
{
	unsigned long sp = walk->floor, top = PAGE_ALIGN(sp), word;

	for (;;) {
		sp_frames_follow(walk, top);
		if (likely(sp_on_task_stack(walk->fp)) || walk->fp % 8 || walk->fp < walk->floor ||
		    walk->fp - sp > IRQ_STACK_SIZE - 16 || top + PAGE_SIZE - sp > IRQ_STACK_SIZE ||
		    !sp_kernel_read(&word, top))
			return;
		top += PAGE_SIZE;
	}
}

static __always_inline u32 sp_frames_find(const struct sp_stacks *stacks,
					  struct sp_unwinder *unwinder, bool interrupt)
{
	const struct sp_origin *origin = &unwinder->origin;
	u64 *frames = unwinder->scratch->cache.frames;
	struct sp_frame_walk walk = { sp_origin_bp(origin), sp_origin_sp(origin), frames };
	struct sp_trace trace = { frames };

	BUILD_BUG_ON(THREAD_SIZE > IRQ_STACK_SIZE);
	if (!origin->frame && origin->with_callee) {
		*walk.end++ = instruction_pointer(origin->regs);
		walk.hash = sp_hash_frame(0, frames[0]);
	}
	*walk.end++ = origin->ip;
	walk.hash = sp_hash_frame(walk.hash, origin->ip);

	if (likely(sp_on_task_stack(walk.floor))) {
		/* Old entry code can save only a part of the registers, and call from there. */
		sp_frames_follow(&walk, (unsigned long)task_stack_page(current) + THREAD_SIZE);
		if (!interrupt &&
		    walk.floor + LAST_FRAME_WITHIN < (unsigned long)task_pt_regs(current))
			return SP_STACK_NONE;
	} else if (interrupt) {
		sp_frames_follow_handler(&walk);
	} else {
		return SP_STACK_NONE;
	}

	trace.nr = walk.end - frames;
	unwinder->scratch->cache.nr = trace.nr;
	if (walk.end - frames > SP_MAX_DEPTH || sp_kretprobe_find(frames, trace.nr) != trace.nr)
		return SP_STACK_NONE;
	return sp_stacks_find_hashed(stacks, &trace, walk.hash);
}

__always_inline u32 sp_shortcut_find(struct sp_shortcuts *own, const struct sp_stacks *stacks,
				     struct sp_unwinder *unwinder, bool interrupt)
{
	u32 id = sp_frames_find(stacks, unwinder, interrupt);

	return likely(id && sp_stacks_is_literal(stacks, id)) ? id : SP_STACK_NONE;
}

/* Old unwinders find the caller behind the graph tracer's trampoline only at times. */
static bool sp_frames_met_graph_tracer(const struct sp_unwind_cache *cache)
{
	u32 i;

	for (i = 0; i < cache->nr; i++) {
		if (cache->frames[i] == sp_graph_trampoline)
			return true;
	}
	return false;
}

void sp_shortcut_add(struct sp_shortcuts *own, struct sp_stacks *stacks,
		     struct sp_unwinder *unwinder, bool interrupt, u32 id)
{
	if (sp_unwind_cache_is_on() && sp_frames_find(stacks, unwinder, interrupt) == id &&
	    !sp_frames_met_graph_tracer(&unwinder->scratch->cache))
		sp_stacks_set_literal(stacks, id);
}
