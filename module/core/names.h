/* SPDX-License-Identifier: GPL-2.0 */
/* The stacks and symbols that a snapshot's records name. */
#ifndef SP_NAMES_H
#define SP_NAMES_H

#include "snapshot.h"

/* Add a record for each, while the snapshot is taken. */
void sp_names_add(struct sp_snapshot *snap);

/* Find them again. NULL for a stack that is not a stored one. */
const struct sp_stack *sp_names_stack(const struct sp_snapshot *snap, u32 id);
const struct sp_symbol *sp_names_symbol(const struct sp_snapshot *snap,
					u64 address);

static inline const char *sp_symbol_module(const struct sp_symbol *symbol)
{
	return symbol->text + strlen(symbol->text) + 1;
}

/* For a record type's name_frames(): name the frame that is at offset @at of the snapshot. */
void sp_names_add_frame(struct sp_namer *namer, size_t at);
/* What is at that offset. The pointer goes stale with the next name. */
const void *sp_namer_data(const struct sp_namer *namer, size_t at);

/*
 * Drop the innermost frames of @stack while they are in functions of the kernel
 * proper that have one of these SP_FN() @kinds. The last frame always stays.
 */
void sp_names_skip_frames(const struct sp_snapshot *snap, struct sp_stack *stack, u64 kinds);

void sp_names_init(void);

#endif /* SP_NAMES_H */
