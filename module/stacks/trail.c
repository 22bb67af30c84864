// SPDX-License-Identifier: GPL-2.0
/*
 * A trail is a stored stack as the unwind cache walked it: where each return address
 * lay, and what it was. A return address decides where the next one is. So a stack
 * that has the same words in those places is the same stack, and needs no walk.
 *
 * The first word that differs also chooses the next trail to try.
 */
#include <linux/sizes.h>

#include "shortcut.h"

#define TRAIL_BITS	8
#define TRAIL_STEPS	31
#define TRAIL_TRIES	6
/*
 * Trails are never replaced. All go once false ones have cost more than laying
 * them anew would, and the commonest come back first.
 */
#define MAX_FALSE_TRAILS	8192

/*
 * A leg is a run of frames of fixed sizes. Its places count from its first return address,
 * and its last step is a rule, which no word can match: code addresses are negative.
 */
struct sp_step {
	union {
		s32 ip;
		struct {
			u8 kind;
			u8 regs_at;
			u16 next_span;
		} rule;
	};
	u16 at;
	s16 bp_at;		/* for RULE_FRAME */
};

struct sp_trail {
	u32 id;			/* SP_STACK_NONE while it is free */
	u32 span;		/* the last place of the first leg */
	struct sp_step steps[TRAIL_STEPS];
};

struct sp_shortcuts {
	struct sp_trail trails[1 << TRAIL_BITS];
	struct sp_trail *vacant;	/* where the last search ended, if it failed */
	u32 false_trails;
};

size_t sp_shortcuts_bytes(void)
{
	return sizeof(struct sp_shortcuts);
}

/*
 * Whether the stack from @base, where its first return address is, follows @trail.
 * If a word differs, that goes into *@hash. No word at or above @top is read.
 */
static __always_inline bool sp_trail_follow(const struct sp_trail *trail, unsigned long base,
					    unsigned long top, bool interrupt, u64 *hash)
{
	const struct sp_step *step = trail->steps;
	unsigned long span = trail->span, sp, bp;

	while (likely(base + span + 8 <= top)) {
		while (sp_stack_word(base + step->at) == (long)step->ip)
			step++;
		/* Or the loop would keep copies of all that it loads. */
		OPTIMIZER_HIDE_VAR(step);
		if (unlikely(step->ip < 0)) {
			*hash += sp_stack_word(base + step->at);
			break;
		}
		sp = base + step->at + 8;
		if (step->rule.kind != RULE_FRAME)
			return sp_cache_is_last(step->rule.kind, step->rule.regs_at, sp, top,
						interrupt);
		bp = sp_stack_word(base + step->bp_at);
		if (unlikely(bp < sp || bp > top))
			break;
		base = bp + 8;
		span = step++->rule.next_span;
	}
	return false;
}

__always_inline u32 sp_shortcut_find(struct sp_shortcuts *own, const struct sp_stacks *stacks,
				     struct sp_unwinder *unwinder, bool interrupt)
{
	unsigned long sp = sp_origin_sp(&unwinder->origin);
	unsigned long top = sp_cache_top(&unwinder->scratch->cache, sp, interrupt);
	u64 hash = unwinder->origin.ip;
	unsigned int tries = TRAIL_TRIES;
	struct sp_trail *trail;

	do {
		hash *= SP_HASH_FACTOR;
		trail = &own->trails[hash >> (64 - TRAIL_BITS)];
		if (unlikely(!trail->id)) {
			own->vacant = trail;
			return SP_STACK_NONE;
		}
		if (likely(sp_trail_follow(trail, sp - 8, top, interrupt, &hash)))
			return trail->id;
		own->false_trails++;
	} while (--tries);
	own->vacant = NULL;
	return SP_STACK_NONE;
}

/* Go the way that sp_unwind_cached() has just gone. Returns false if it does not fit. */
static bool sp_trail_lay(struct sp_trail *trail, struct sp_unwind_cache *cache,
			 const struct sp_origin *origin)
{
	/* Where bp is, from @base. At a function's entry it is in no place, which is 0. */
	s16 bp_at = origin->frame ? -8 : 0;
	struct sp_step *step = trail->steps, *leg = NULL;
	unsigned long base = sp_origin_sp(origin) - 8, ip;
	const struct sp_unwind_rule *rule;
	u16 at = 0;

	while (step + 2 <= trail->steps + TRAIL_STEPS) {
		ip = sp_stack_word(base + at);
		rule = sp_cache_find_rule(cache, ip);
		if (!rule)
			break;
		*step++ = (struct sp_step){ { .ip = ip }, .at = at };
		if (rule->kind == RULE_FIXED) {
			if (at + rule->size >= SZ_32K)
				break;
			at += rule->size;
			if (rule->bp_slot)
				bp_at = at + 8 + rule->bp_slot;
			continue;
		}

		if (leg)
			leg->rule.next_span = at;
		else
			trail->span = at;
		leg = step++;
		*leg = (struct sp_step){ { .rule = { rule->kind, rule->regs_at } }, at, bp_at };
		if (rule->kind != RULE_FRAME)
			return true;
		if (!bp_at)
			break;
		base = sp_stack_word(base + bp_at) + 8;
		at = 0;
		bp_at = -8;
	}
	return false;
}

void sp_shortcut_add(struct sp_shortcuts *own, struct sp_stacks *stacks,
		     struct sp_unwinder *unwinder, bool interrupt, u32 id)
{
	if (own->vacant && (unwinder->captured & SP_CAPTURED_BY_CACHE) &&
	    sp_trail_lay(own->vacant, &unwinder->scratch->cache, &unwinder->origin))
		own->vacant->id = id;
	own->vacant = NULL;
}

void sp_shortcuts_age(struct sp_shortcuts *own)
{
	if (own->false_trails >= MAX_FALSE_TRAILS)
		sp_shortcuts_clear(own);
}

void sp_shortcuts_clear(struct sp_shortcuts *own)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(own->trails); i++)
		own->trails[i].id = SP_STACK_NONE;
	own->vacant = NULL;
	own->false_trails = 0;
}
