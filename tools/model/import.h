/* SPDX-License-Identifier: GPL-2.0 */
/* Copies rows from one profile to another, with just the names that they use. */
#ifndef SP_IMPORT_H
#define SP_IMPORT_H

#include "model/profile.h"

struct import {
	struct profile *to;
	const struct profile *from;
	u64 shift_ns;		/* added to points in time */
	/* Optional: changes a frame, whose strings are those of @to already. */
	void (*revise)(struct profile *to, struct frame *frame, void *context);
	void *context;

	/* Private. By the ids of @from: the id in @to plus 1, or 0. */
	u32 *strings, *frames, *stacks;
	void *row;
};

/* @from must get no new names until import_end(). */
void import_begin(struct import *import, struct profile *to, const struct profile *from);
void import_end(struct import *import);

u32 import_stack(struct import *import, u32 id);
/* Adds @row to @table, and its lists to the tables of @import->to. Returns as table_add(). */
void *import_row(struct import *import, struct table *table, const void *row);
void import_table(struct import *import, enum table_id id);
/* The host, the window and the tracers. */
void import_header(struct import *import);

/* Initializes @to, with the header of @from and the tables that have a bit in @tables. */
void profile_copy(struct profile *to, const struct profile *from, u32 tables);

#endif /* SP_IMPORT_H */
