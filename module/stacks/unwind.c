// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>
#include <linux/stacktrace.h>

#include "../lib/task.h"
#include "kretprobe.h"
#include "unwind.h"

/* One in so many cached stacks is compared with the kernel's. */
#define CHECK_EVERY	1024

enum sp_cache_mode {
	CACHE_OFF,
	CACHE_ON,
	CACHE_CHECK,
};

static const char *const mode_names[] = { "off", "on", "check" };
static enum sp_cache_mode cache_mode __read_mostly = CACHE_ON;

static int sp_unwind_set_mode(const char *text, const struct kernel_param *kp)
{
	char word[16];
	unsigned int i;

	if (strscpy(word, skip_spaces(text), sizeof(word)) < 0)
		return -EINVAL;
	strim(word);
	for (i = 0; i < ARRAY_SIZE(mode_names); i++) {
		if (!strcasecmp(word, mode_names[i]) ||
		    (word[0] == '0' + i && !word[1])) {
			WRITE_ONCE(cache_mode, i);
			return 0;
		}
	}
	return -EINVAL;
}

static int sp_unwind_get_mode(char *buffer, const struct kernel_param *kp)
{
	return sprintf(buffer, "%s\n", mode_names[READ_ONCE(cache_mode)]);
}

static const struct kernel_param_ops mode_ops = {
	.set = sp_unwind_set_mode,
	.get = sp_unwind_get_mode,
};
module_param_cb(unwind_cache, &mode_ops, NULL, 0600);
MODULE_PARM_DESC(unwind_cache, "Cached unwinding: on, off, or check to compare every stack");

/* The rest of a kernel stack's @trace stays zero. */
static void sp_unwind_finish(struct sp_trace *trace, const u64 *frames, u32 nr)
{
	trace->frames = frames;
	trace->flags = nr > SP_MAX_DEPTH ? SP_STACK_TRUNCATED : 0;
	trace->nr = min_t(u32, nr, SP_MAX_DEPTH);
}

/*
 * Ask the kernel's unwinder, and drop what comes before the origin. @buffer[0]
 * stays free. Returns the first frame.
 */
static u64 *sp_unwind_by_kernel(const struct sp_origin *origin, bool interrupt,
				u64 *buffer, u32 *nr)
{
	struct pt_regs *regs = origin->frame ? NULL : origin->regs;
	unsigned long *entries = (unsigned long *)buffer + 1;
	u32 room = SP_UNWIND_ROOM - 1, first, reach;

	buffer++;
	if (interrupt)
		*nr = sp_stack_save_handler(regs, entries, room);
	else if (regs)
		*nr = sp_stack_save_regs(regs, entries, room);
	else
		*nr = sp_stack_save_here(entries, room);

	reach = regs ? min(*nr, 2U) : *nr;
	for (first = 0; first < reach && buffer[first] != origin->ip; first++)
		;
	if (first == reach) {
		/* At a function's entry, frame pointers skip the caller. */
		first = 0;
		buffer[0] = origin->ip;
		*nr = regs ? max(*nr, 1U) : 1;
	}
	*nr = sp_kretprobe_splice(current, buffer + first, *nr - first,
			       room - first);
	return buffer + first;
}

__always_inline bool sp_unwind_cache_is_on(void)
{
	return IS_ENABLED(CONFIG_X86_64) && READ_ONCE(cache_mode) != CACHE_OFF;
}

__always_inline bool sp_unwind_trusts(struct sp_unwinder *unwinder)
{
	return ++unwinder->scratch->counts.cached % CHECK_EVERY &&
	       READ_ONCE(cache_mode) == CACHE_ON;
}

static bool sp_unwind_count_check(struct sp_scratch *scratch, bool same)
{
	scratch->counts.checked++;
	if (!same) {
		scratch->counts.mismatched++;
		WRITE_ONCE(cache_mode, CACHE_OFF);
	}
	return same;
}

/* There is room before @frames. */
static void sp_unwind_finish_event(struct sp_trace *trace, const struct sp_origin *origin,
				   u64 *frames, u32 nr)
{
	bool with_callee = !origin->frame && origin->with_callee;

	if (with_callee)
		frames[-1] = instruction_pointer(origin->regs);
	sp_unwind_finish(trace, frames - with_callee, nr + with_callee);
}

bool sp_unwind_confirms(struct sp_unwinder *unwinder, bool interrupt,
			const struct sp_stacks *stacks, u32 id)
{
	struct sp_scratch *scratch = unwinder->scratch;
	struct sp_trace trace = { };
	u64 *frames;
	u32 nr;

	frames = sp_unwind_by_kernel(&unwinder->origin, interrupt, scratch->spare_frames, &nr);
	sp_unwind_finish_event(&trace, &unwinder->origin, frames, nr);
	return sp_unwind_count_check(scratch, sp_stacks_has(stacks, id, &trace) ||
				     sp_unwind_cache_knows_more(&scratch->cache, trace.frames,
								trace.nr));
}

/* With the @nr frames that the cache gave, if any, to be compared. Returns their true number. */
static noinline u32 sp_unwind_fill_slowly(struct sp_unwinder *unwinder, bool interrupt, u32 nr)
{
	struct sp_scratch *scratch = unwinder->scratch;
	u64 *frames = scratch->kernel_frames + 1;
	const u64 *real;
	u32 real_nr;

	real = sp_unwind_by_kernel(&unwinder->origin, interrupt, scratch->spare_frames, &real_nr);
	if (!nr)
		scratch->counts.uncached++;
	else if (sp_unwind_count_check(scratch, real_nr == nr &&
				       !memcmp(real, frames, nr * sizeof(*frames))))
		return nr;
	unwinder->captured &= ~SP_CAPTURED_BY_CACHE;
	memcpy(frames, real, real_nr * sizeof(*frames));
	return real_nr;
}

noinline const struct sp_trace *sp_unwind_event(struct sp_unwinder *unwinder, bool interrupt)
{
	struct sp_scratch *scratch = unwinder->scratch;
	u64 *frames = scratch->kernel_frames + 1;
	struct sp_trace *trace = &scratch->kernel;
	u32 nr = 0;

	if (unwinder->captured & SP_CAPTURED_KERNEL)
		return trace;
	unwinder->captured |= SP_CAPTURED_KERNEL | SP_CAPTURED_BY_CACHE;
	if (likely(sp_unwind_cache_is_on()))
		nr = sp_unwind_cached(&scratch->cache, &unwinder->origin, interrupt, frames);
	if (unlikely(!nr || !sp_unwind_trusts(unwinder)))
		nr = sp_unwind_fill_slowly(unwinder, interrupt, nr);
	sp_unwind_finish_event(trace, &unwinder->origin, frames, nr);
	return trace;
}

void sp_unwind_regs(struct sp_unwinder *unwinder, struct pt_regs *regs,
		    struct sp_trace *trace)
{
	u64 *frames = unwinder->scratch->spare_frames;
	u32 nr;

	memset(trace, 0, sizeof(*trace));
	nr = sp_stack_save_interrupted(regs, (unsigned long *)frames, SP_UNWIND_ROOM);
	sp_unwind_finish(trace, frames,
			 sp_kretprobe_splice(current, frames, nr, SP_UNWIND_ROOM));
}

bool sp_unwind_task(struct sp_unwinder *unwinder, struct task_struct *p,
		    struct sp_trace *trace)
{
	unsigned long switches = sp_task_switches(p);
	u64 *frames = unwinder->scratch->spare_frames;
	u32 nr;

	memset(trace, 0, sizeof(*trace));
	nr = sp_stack_save_task(p, (unsigned long *)frames, SP_UNWIND_ROOM);
	/* A runnable task can be taken by another CPU at any time. */
	smp_rmb();
	if (!nr || sp_task_on_cpu(p) || sp_task_switches(p) != switches)
		return false;
	sp_unwind_finish(trace, frames, sp_kretprobe_splice(p, frames, nr, SP_UNWIND_ROOM));
	return true;
}
