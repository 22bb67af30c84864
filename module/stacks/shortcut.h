/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From an event's origin straight to the id of its stack, if that is stored already.
 * Nearly every stack is. trail.c does this for x86's ORC, and frames.c for its frame pointers.
 */
#ifndef SP_SHORTCUT_H
#define SP_SHORTCUT_H

#include "unwind.h"

/* What one CPU keeps for one store, under the CPU's lock. It starts as zeros. */
struct sp_shortcuts;

#ifdef CONFIG_X86_64

/**
 * sp_shortcut_find() - the id of this event's stack
 * @own: for @stacks
 * @stacks: the store
 * @unwinder: this CPU's
 * @interrupt: as for sp_unwind_event()
 *
 * Context: A probe.
 * Return: the id, or SP_STACK_NONE if there is any doubt.
 */
u32 sp_shortcut_find(struct sp_shortcuts *own, const struct sp_stacks *stacks,
		     struct sp_unwinder *unwinder, bool interrupt);

/* After sp_shortcut_find() has failed, and the whole of sp_unwind_event() was stored as @id. */
void sp_shortcut_add(struct sp_shortcuts *own, struct sp_stacks *stacks,
		     struct sp_unwinder *unwinder, bool interrupt, u32 id);

#else

static inline u32 sp_shortcut_find(struct sp_shortcuts *own, const struct sp_stacks *stacks,
				   struct sp_unwinder *unwinder, bool interrupt)
{
	return SP_STACK_NONE;
}

static inline void sp_shortcut_add(struct sp_shortcuts *own, struct sp_stacks *stacks,
				   struct sp_unwinder *unwinder, bool interrupt, u32 id)
{
}

#endif

#ifdef CONFIG_UNWINDER_ORC

size_t sp_shortcuts_bytes(void);

/* Make room for the stacks that are common now, from time to time. */
void sp_shortcuts_age(struct sp_shortcuts *own);

/* For when stacks are about to be freed, or code has been loaded or freed. */
void sp_shortcuts_clear(struct sp_shortcuts *own);

#else

static inline size_t sp_shortcuts_bytes(void)
{
	return 0;
}

static inline void sp_shortcuts_age(struct sp_shortcuts *own)
{
}

static inline void sp_shortcuts_clear(struct sp_shortcuts *own)
{
}

#endif

#endif /* SP_SHORTCUT_H */
