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

static inline struct sp_run_sample *sp_run_first(const struct sp_run *run)
{
	return (void *)(run + 1);
}

static inline struct sp_run_sample *
sp_run_next(const struct sp_run_sample *sample)
{
	return (void *)(sample->frames + sample->nr);
}

void sp_names_init(void);

#endif /* SP_NAMES_H */
