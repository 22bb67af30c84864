/* SPDX-License-Identifier: GPL-2.0 */
/* Brings the frames that symbols/ finds into a profile. */
#ifndef SP_USER_H
#define SP_USER_H

#include "capture/reader.h"
#include "model/query.h"
#include "symbols/symbols.h"

struct sp_symbols *user_symbols_create(const struct query *query);
/*
 * Returns the profile's stack for an SP_REC_STACK or an SP_REC_USER_COPY. Sends the
 * module a copy's rules, unless @taught says that it has just got them.
 */
u32 user_add_stack(struct profile *profile, struct sp_symbols *symbols, struct dict *taught,
		   const struct sp_rec *record);
/*
 * Gives frames the names that have come since they were added, and must precede any
 * report of them. All ids can change. @symbols may be NULL.
 */
void user_name_late(struct reader *reader, struct sp_symbols *symbols);
void user_add_counters(struct profile *profile, struct sp_symbols *symbols);

#endif /* SP_USER_H */
