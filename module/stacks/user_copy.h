/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of a task's user registers and stack memory, for the tool to unwind by CFI. */
#ifndef SP_USER_COPY_H
#define SP_USER_COPY_H

#include "user.h"

/* Start @copy with the registers of @p, whose ids are in @party. */
void sp_user_copy_regs(struct sp_user_copy *copy, struct task_struct *p,
		       const struct sp_party *party, u64 now_ns);

/* Add the current task's frames and memory, and that of a stack which it has left. In a probe. */
void sp_user_copy_memory(struct sp_user_copy *copy, struct sp_unwinder *unwinder,
			 u32 depth, u32 max_bytes);

#endif /* SP_USER_COPY_H */
