/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Waits, runs and holds that cross from one chunk into the next.
 *
 * The module gives an ongoing one from its start, in every snapshot and again when
 * it has ended. To clip a chunk, the time that the chunk before had of it is taken
 * off. To add chunks up, that time is moved to the row that it was taken from, so
 * that a sum has each wait whole, under its final stack and waker.
 *
 * Only time moves. A wait counts once in each chunk, and its max_ns is never clipped.
 */
#ifndef SP_CARRY_H
#define SP_CARRY_H

#include "model/import.h"

/*
 * The ongoing rows of the last two chunks. What ends while a snapshot is being
 * taken is missing from that one, and comes a chunk late. All zeros is none.
 */
struct carry {
	struct table rows[NR_TASK_TABLES];
};

/* Whether rows of this table can cross. */
bool carry_has_table(enum table_id id);

/* Clips @chunk, whose names the carried rows have, and carries its ongoing rows on. */
void carry_clip(struct carry *carry, struct profile *chunk);
/* Gives the carried rows the names of @import->to. */
void carry_import(struct carry *carry, struct import *import);

/* Adds a clipped chunk's rows of these tables to @import->to, but for the ongoing ones. */
void carry_join(struct carry *carry, struct import *import);
/* Adds the carried rows to @sum. Unless it @ends_here, nobody saw how they ended. */
void carry_flush(struct carry *carry, struct profile *sum, bool ends_here);

void carry_free(struct carry *carry);

#endif /* SP_CARRY_H */
