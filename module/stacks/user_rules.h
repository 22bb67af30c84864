/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whole user stacks without frame pointers and without a copy, on x86-64.
 *
 * The reader unwinds a copy by CFI, and hands back a rule for each frame: see
 * enum sp_user_rule. A later stack whose every frame has a rule is walked here.
 * The table is a cache of single words, so it needs no lock.
 */
#ifndef SP_USER_RULES_H
#define SP_USER_RULES_H

#include "user.h"

#define SP_USER_RULE_BITS	13

struct sp_user_rules {
	u64 pairs[1 << SP_USER_RULE_BITS][2];	/* in each, 32 bits of a hash and then a rule */
	u32 generation;		/* keeps later stacks apart from those that are stored */
};

/* Rules are of the addresses that one program has in one process. */
static inline u64 sp_user_program(u32 tgid, u16 exec_id)
{
	return ((u64)tgid << 16 | exec_id) * SP_HASH_FACTOR;
}

/* Elsewhere a task can be at any instruction, and there would be no end of rules. */
static inline bool sp_user_rules_apply(const struct pt_regs *regs)
{
#ifdef CONFIG_X86_64
	return (long)regs->orig_ax >= 0;
#else
	return false;
#endif
}

/* These take one caller at a time. A rule can push another out. */
void sp_user_rules_add(struct sp_user_rules *rules, u64 program, u64 address, u32 rule);
void sp_user_rules_forget(struct sp_user_rules *rules);

/* As sp_user_walk(), for the process @tgid. NULL unless it reaches the outermost frame. */
struct sp_trace *sp_user_walk_by_rules(const struct sp_user_rules *rules,
				       struct sp_unwinder *unwinder, u32 tgid, u32 depth);

#endif /* SP_USER_RULES_H */
