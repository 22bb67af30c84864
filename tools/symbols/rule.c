// SPDX-License-Identifier: GPL-2.0
/* Finds the module's rule for a site, by running its program on made-up registers and memory. */
#include "site.h"
#include "../../module/uapi.h"

#define MADE_UP_SP	((UINT64_C(1) << 40) + 8)
#define MADE_UP_FP	((UINT64_C(1) << 41) + 8)
/* Each word holds its own address, with this bit. */
#define LOADED		(UINT64_C(1) << 62)
#define NOT_PLAIN	(SYM_SITE_SIGNAL | SYM_SITE_SWITCH | SYM_SITE_SKIPS | SYM_SITE_ESTIMATED)

static bool read_made_up(void *context, u64 address, u64 *value)
{
	*value = address | LOADED;
	return true;
}

u32 sym_site_rule(const struct sym_site *site, const struct sym_op *ops)
{
	struct sym_regs regs = { .known = SYM_BIT(SYM_SP) | SYM_BIT(SYM_FP) };
	const struct sym_memory memory = { .elsewhere = read_made_up };
	u64 cfa, size, saved;

	if (site->flags & SYM_SITE_OUTERMOST)
		return SP_RULE_OUTERMOST;
	regs.value[SYM_SP] = MADE_UP_SP;
	regs.value[SYM_FP] = MADE_UP_FP;
	if (!(site->flags & (SYM_SITE_CFI | SYM_SITE_DERIVED)) || (site->flags & NOT_PLAIN) ||
	    !sym_site_run(site, ops, &memory, &regs) ||
	    (~regs.known & (SYM_BIT(SYM_SP) | SYM_BIT(SYM_FP))))
		return 0;

	cfa = regs.value[SYM_SP];
	size = cfa - (cfa < MADE_UP_FP ? MADE_UP_SP : MADE_UP_FP);
	saved = regs.value[SYM_FP] == MADE_UP_FP ? 0 : (cfa | LOADED) - regs.value[SYM_FP];
	if (regs.value[SYM_PC] != ((cfa - 8) | LOADED) || !size || (size | saved) % 8 ||
	    size / 8 >= SP_RULE_CFA_MASK || saved / 8 > UINT32_MAX >> SP_RULE_FP_SHIFT ||
	    (!saved && regs.value[SYM_FP] != MADE_UP_FP))
		return 0;
	return (u32)(size / 8 | (cfa < MADE_UP_FP ? 0 : SP_RULE_FROM_FP) |
		     saved / 8 << SP_RULE_FP_SHIFT);
}
