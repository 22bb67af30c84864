// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>

#include "user_rules.h"

static __always_inline u64 sp_user_rule_hash(u64 program, u64 address)
{
	return (address ^ program) * SP_HASH_FACTOR;
}

static __always_inline u32 sp_user_rule_index(u64 hash)
{
	return hash >> (64 - SP_USER_RULE_BITS);
}

static __always_inline bool sp_user_rule_is_for(u64 word, u64 hash)
{
	return (u32)word == (u32)hash;
}

void sp_user_rules_add(struct sp_user_rules *rules, u64 program, u64 address, u32 rule)
{
	u64 hash = sp_user_rule_hash(program, address);
	u64 *pair = rules->pairs[sp_user_rule_index(hash)];

	if (!sp_user_rule_is_for(pair[0], hash))
		WRITE_ONCE(pair[1], pair[0]);
	WRITE_ONCE(pair[0], (u64)rule << 32 | (u32)hash);
}

void sp_user_rules_forget(struct sp_user_rules *rules)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(rules->pairs); i++) {
		WRITE_ONCE(rules->pairs[i][0], 0);
		WRITE_ONCE(rules->pairs[i][1], 0);
	}
	WRITE_ONCE(rules->generation, rules->generation + 1);
}

/* 0 if there is none. */
static __always_inline u32 sp_user_rule_of(const struct sp_user_rules *rules, u64 program,
					   u64 address)
{
	u64 hash = sp_user_rule_hash(program, address);
	const u64 *pair = rules->pairs[sp_user_rule_index(hash)];
	u64 word = READ_ONCE(pair[0]);

	if (unlikely(!sp_user_rule_is_for(word, hash))) {
		word = READ_ONCE(pair[1]);
		if (!sp_user_rule_is_for(word, hash))
			return 0;
	}
	return word >> 32;
}

/*
 * Add return addresses after @frame, whose @rule is given, up to @last, and then the
 * word that ends the stack. Returns where that is, or NULL.
 */
static __always_inline u64 *sp_user_follow_rules(const struct sp_user_rules *rules, u64 program,
						 u32 rule, const struct pt_regs *regs,
						 u64 *frame, const u64 *last)
{
	unsigned long limit = TASK_SIZE - 2 * sizeof(long), ip, word, at;
	unsigned long sp = sp_user_stack_pointer(current, regs), fp = sp_user_frame_pointer(regs);
	u32 sum = 0;

	if (!sp_user_may_read() || !sp_user_words_begin(limit))
		return NULL;
	while (rule != SP_RULE_OUTERMOST) {
		if (!rule || frame == last)
			goto failed;
		sp = (rule & SP_RULE_FROM_FP ? fp : sp) + (rule & SP_RULE_CFA_MASK) * sizeof(long);
		at = sp - 2 * sizeof(long);
		if (at >= limit || !sp_user_two_words(at, limit, &word, &ip))
			goto failed;
		/* A function that keeps a frame pointer saves the old one first. */
		if (rule >> SP_RULE_FP_SHIFT == 2) {
			fp = word;
		} else if (rule >> SP_RULE_FP_SHIFT) {
			at = sp - (rule >> SP_RULE_FP_SHIFT) * sizeof(long);
			if (at >= limit || !sp_user_two_words(at, limit, &fp, &word))
				goto failed;
		}
		sum += rule;
		*++frame = ip;
		rule = sp_user_rule_of(rules, program, ip);
	}
	sp_user_words_end();
	*++frame = (u64)READ_ONCE(rules->generation) << 32 | (u32)(sum + rule);
	return frame;

failed:
	sp_user_words_end();
	return NULL;
}

struct sp_trace *sp_user_walk_by_rules(const struct sp_user_rules *rules,
				       struct sp_unwinder *unwinder, u32 tgid, u32 depth)
{
	struct sp_scratch *scratch = unwinder->scratch;
	struct pt_regs *regs = task_pt_regs(current);
	u64 *frames = scratch->user_frames, *last;
	struct sp_trace *trace = &scratch->user;
	u16 exec_id = sp_user_exec_id(current);
	u64 program = sp_user_program(tgid, exec_id);
	u32 rule = sp_user_rule_of(rules, program, instruction_pointer(regs));

	if (!rule || !sp_user_rules_apply(regs) || depth < 2)
		return NULL;

	/* Other instances have other rules, so they cannot share this walk. */
	unwinder->captured &= ~SP_CAPTURED_USER;
	frames[0] = instruction_pointer(regs);
	pagefault_disable();
	last = sp_user_follow_rules(rules, program, rule, regs, frames, frames + depth - 2);
	pagefault_enable();
	if (!last)
		return NULL;

	trace->frames = frames;
	trace->nr = last + 1 - frames;
	trace->flags = SP_STACK_USER | SP_STACK_WHOLE;
	trace->exec_id = exec_id;
	return trace;
}
