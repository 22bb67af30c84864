/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the stack that the current task has left for another one. The results are
 * only hints at what to copy: the tool follows a pointer into them, or not, by CFI.
 */
#ifndef SP_USER_SWITCH_H
#define SP_USER_SWITCH_H

#include "../uapi.h"
#include "user.h"

/* The end of the alternate signal stack if @sp is on it, or else 0. */
static inline unsigned long sp_user_altstack_end(unsigned long sp)
{
	return sp - current->sas_ss_sp < current->sas_ss_size ?
	       current->sas_ss_sp + current->sas_ss_size : 0;
}

/**
 * sp_user_find_switch() - where the rest of the call chain is
 * @sp: the user stack pointer
 * @words: a copy of the stack from there on
 * @nr: of those
 * @pieces: gets up to SP_MAX_PIECES ranges of memory, and is otherwise left alone
 *
 * Context: A probe that sp_user_may_read().
 */
void sp_user_find_switch(unsigned long sp, const u64 *words, size_t nr,
			 struct sp_user_piece *pieces);

#endif /* SP_USER_SWITCH_H */
