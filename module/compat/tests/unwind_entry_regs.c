// SPDX-License-Identifier: GPL-2.0
#include <asm/unwind.h>

static inline struct pt_regs *test(struct unwind_state *state)
{
	return unwind_get_entry_regs(state, NULL);
}
