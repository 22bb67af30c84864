// SPDX-License-Identifier: GPL-2.0
/*
 * Most of the ORC unwinder's time goes into searching its tables for the same
 * few hundred return addresses. The tables are not exported, but what it does
 * with an entry depends on nothing but that address, sp and bp. So the entry can
 * be read off one step of it, and the same step with a poisoned bp:
 *
 *   - If poison makes no difference to sp, the frame has a fixed size. If the
 *     poison comes out again, the function leaves bp alone; otherwise it pushed
 *     bp, to the slot that holds the new value.
 *   - If it does, and the frame ends at bp + 16, it is a frame-pointer frame.
 *
 * Anything else gets no rule: realigned stacks, changes of stack, interrupted
 * kernel code, generated code, and return trampolines, whose addresses are
 * never a caller's.
 */
#include <linux/mm.h>
#include <asm/unwind.h>

#include "store.h"
#include "unwind_cache.h"

enum rule_kind {
	RULE_FIXED,		/* the next frame is at sp + size */
	RULE_FRAME,		/* it is at bp + 16 */
	RULE_REGS,		/* saved registers are at sp + regs_at */
	RULE_END,		/* the first frame of a kernel thread, or on the interrupt stack */
	RULE_OPAQUE,
};

/*
 * bp_slot: 0 if bp is kept, else where it was pushed, from the next frame. If
 * that is not known, it names the return address, which no frame is taken for.
 */
#define BP_UNKNOWN	(-8)
#define BP_FIRST_SLOT	(-16)
#define BP_LAST_SLOT	(-56)	/* there are six callee-saved registers */
#define BP_POISON	0x100

/* The size in the other rules. It leads past the top, which spares a test. */
#define NO_SIZE		U16_MAX

/* Rules that lose bp are looked at again after so many walks that needed it. */
#define MAX_DOUBTS	16

/* An ftrace trampoline calls its tracer within so many bytes. */
#define FTRACE_CALL_WITHIN	256

static __always_inline struct sp_unwind_rule *
sp_cache_rule_set(struct sp_unwind_cache *cache, unsigned long ip)
{
	return cache->rules[(u32)ip * 0x61c88647U >> (32 - SP_UNWIND_CACHE_BITS)];
}

static __always_inline struct sp_unwind_rule *
sp_cache_find_rule(struct sp_unwind_cache *cache, unsigned long ip)
{
	struct sp_unwind_rule *set = sp_cache_rule_set(cache, ip);

	if (likely(set[0].ip == (long)ip))
		return sp_not_null(&set[0]);
	return set[1].ip == (long)ip ? sp_not_null(&set[1]) : NULL;
}

static void sp_cache_add_rule(struct sp_unwind_cache *cache, unsigned long ip,
			      struct sp_unwind_rule rule)
{
	struct sp_unwind_rule *place = sp_cache_find_rule(cache, ip);

	BUILD_BUG_ON((THREAD_SIZE - 1) / (NO_SIZE + 1));
	if (rule.kind != RULE_FIXED)
		rule.size = NO_SIZE;
	rule.ip = ip;
	if (rule.ip != (long)ip)
		return;
	if (!place) {
		place = sp_cache_rule_set(cache, ip);
		place[1] = place[0];
	}
	*place = rule;
}

static s8 sp_cache_find_bp_slot(const struct unwind_state *from,
				const struct unwind_state *to)
{
	s8 slot, found = 0;

	for (slot = BP_FIRST_SLOT;
	     slot >= BP_LAST_SLOT && to->sp + slot >= from->sp; slot -= 8) {
		if (sp_stack_word(to->sp + slot) == to->bp)
			found = found ? BP_UNKNOWN : slot;
	}
	return found ?: BP_UNKNOWN;
}

/*
 * An ftrace trampoline has ORC data, but no notifier says when it is freed and
 * no export tells it from a module's code. It starts a page among the modules,
 * and its frame holds a pt_regs. The few functions that do too stay uncached.
 */
static bool sp_cache_may_be_ftrace(const struct unwind_state *from,
				   const struct unwind_state *to)
{
	return from->ip >= MODULES_VADDR &&
	       offset_in_page(from->ip) < FTRACE_CALL_WITHIN &&
	       to->sp - from->sp >= sizeof(struct pt_regs);
}

/* The rule for a step between two call frames on one stack. */
static struct sp_unwind_rule sp_cache_call_rule(const struct unwind_state *from,
						const struct unwind_state *to)
{
	struct sp_unwind_rule rule = { .kind = RULE_OPAQUE };
	struct unwind_state trial = *from;

	if (sp_cache_may_be_ftrace(from, to))
		return rule;

	trial.bp = BP_POISON;
	if (unwind_next_frame(&trial) && trial.sp == to->sp) {
		rule.kind = RULE_FIXED;
		rule.size = to->sp - from->sp;
		if (trial.bp != BP_POISON)
			rule.bp_slot = sp_cache_find_bp_slot(from, to);
	} else if (from->ip < MODULES_VADDR && to->sp == from->bp + 16 &&
		   from->bp >= from->sp && to->bp == sp_stack_word(from->bp)) {
		/* Among the modules it can be BPF code, which is freed unannounced. */
		rule.kind = RULE_FRAME;
	}
	return rule;
}

/* Take one step with the real unwinder. Returns whether to go on. */
static bool sp_cache_learn_step(struct sp_unwind_cache *cache,
				struct unwind_state *state, unsigned long top)
{
	const struct sp_unwind_rule opaque = { .kind = RULE_OPAQUE };
	struct unwind_state from = *state;
	struct sp_unwind_rule rule = opaque;
	const struct sp_unwind_rule *known;
	bool more = unwind_next_frame(state);

	if (state->error) {
		/* Code without ORC data, which can come and go unannounced. */
		more = false;
	} else if (!more) {
		rule.kind = RULE_END;
	} else if (state->stack_info.type != from.stack_info.type) {
		/* Above a handler's first frame, there is only the way back to the task's stack. */
		if (state->stack_info.type == STACK_TYPE_TASK && top - from.sp <= 8)
			rule.kind = RULE_END;
		more = false;
	} else if (state->regs) {
		if (state->full_regs && (unsigned long)state->regs - from.sp <= 16) {
			rule.kind = RULE_REGS;
			rule.regs_at = (unsigned long)state->regs - from.sp;
		}
		more = false;
	} else if (state->sp < from.sp + 8 || state->sp > top) {
		more = false;
	} else {
		if (sp_stack_word(state->sp - 8) != state->ip)
			sp_cache_add_rule(cache, sp_stack_word(state->sp - 8), opaque);
		known = sp_cache_find_rule(cache, from.ip);
		if (known && (known->kind != RULE_FIXED || known->bp_slot != BP_UNKNOWN))
			return true;
		rule = sp_cache_call_rule(&from, state);
	}
	sp_cache_add_rule(cache, from.ip, rule);
	return more;
}

/* The end of the stack that @sp is on, or 0 if the cache cannot walk that. */
static __always_inline unsigned long sp_cache_top(const struct sp_unwind_cache *cache,
						  unsigned long sp, bool interrupt)
{
	unsigned long top = (unsigned long)task_pt_regs(current);

	if (likely(sp > (unsigned long)task_stack_page(current) && sp <= top))
		return top;
	return interrupt && cache->irq_top - sp < IRQ_STACK_SIZE ? cache->irq_top : 0;
}

static noinline void sp_cache_learn(struct sp_unwind_cache *cache, const struct sp_origin *origin,
				    bool interrupt)
{
	unsigned long sp = sp_origin_sp(origin), top;
	struct unwind_state state;
	u32 steps = SP_MAX_DEPTH;

	unwind_start(&state, current, origin->frame ? NULL : origin->regs, NULL);
	while (!unwind_done(&state) && state.sp != sp && --steps)
		unwind_next_frame(&state);
	if (unwind_done(&state) || state.error || state.regs || state.sp != sp)
		return;
	if (state.ip != origin->ip) {
		sp_cache_add_rule(cache, origin->ip,
				  (struct sp_unwind_rule){ .kind = RULE_OPAQUE });
		return;
	}
	if (state.stack_info.type == STACK_TYPE_IRQ)
		cache->irq_top = (unsigned long)state.stack_info.end;
	top = sp_cache_top(cache, sp, interrupt);
	while (top && steps-- && unwind_get_return_address(&state) &&
	       sp_cache_learn_step(cache, &state, top))
		;
}

/* Whether a rule that leads to no further call frame ends a whole stack at @sp. */
static __always_inline bool sp_cache_is_last(enum rule_kind kind, u8 regs_at, unsigned long sp,
					     unsigned long top, bool interrupt)
{
	/* Before 4.19, a step that fails further down looks like the last one. */
	if (kind != RULE_REGS)
		return kind == RULE_END && top - sp <= 16;
	return interrupt || (sp + regs_at == top && user_mode((struct pt_regs *)top));
}

__always_inline u32 sp_unwind_cached(struct sp_unwind_cache *cache,
				     const struct sp_origin *origin,
				     bool interrupt, u64 *frames)
{
	unsigned long ip = origin->ip, sp = sp_origin_sp(origin), bp = sp_origin_bp(origin);
	unsigned long top = sp_cache_top(cache, sp, interrupt);
	const struct sp_unwind_rule *rule;
	u64 *frame = frames;

	BUILD_BUG_ON(IRQ_STACK_SIZE > THREAD_SIZE);
	if (unlikely(!top)) {
		if (interrupt && cache->irq_top == ULONG_MAX)
			sp_cache_learn(cache, origin, interrupt);
		return 0;
	}

	/*
	 * sp only grows, by a word at least, and never past @top: all reads are
	 * between the two, and @frames has room for all that can come.
	 */
	while (likely((rule = sp_cache_find_rule(cache, ip)))) {
		*frame++ = ip;
		sp += rule->size;
		if (likely(sp <= top)) {
			if (rule->bp_slot)
				bp = sp_stack_word(sp + rule->bp_slot);
		} else if (rule->kind == RULE_FRAME) {
			if (unlikely(bp < sp - NO_SIZE || bp > top - 16)) {
				if (++cache->doubts % MAX_DOUBTS)
					return 0;
				break;
			}
			sp = bp + 16;
			bp = sp_stack_word(bp);
		} else {
			return sp_cache_is_last(rule->kind, rule->regs_at, sp - NO_SIZE, top,
						interrupt) &&
			       frame - frames <= SP_MAX_DEPTH ? frame - frames : 0;
		}
		ip = sp_stack_word(sp - 8);
	}
	sp_cache_learn(cache, origin, interrupt);
	return 0;
}
