/* SPDX-License-Identifier: GPL-2.0 */
/* What saving and loading share: the tables of a chunk, and their columns. */
#ifndef SP_COLUMNS_H
#define SP_COLUMNS_H

#include "store/text.h"

#define MAX_COLUMNS	64

/* A field that is no struct. A list is two FIELD_U32, of which the second has @list. */
struct column {
	char name[48];
	struct field field;	/* its offset is from the start of the row */
	const struct field *list;
};

struct columns {
	struct column at[MAX_COLUMNS];
	size_t nr;
};

struct tracer_row {
	u32 name;		/* not a string, but enum sp_tracer_id */
	u32 ran;
	u32 error;
};

/* Besides these and the profile's tables, there are "strings" and "stacks". */
extern const struct schema frame_schema;	/* struct frame */
extern const struct schema trace_schema;	/* the one row is struct profile */
extern const struct schema tracer_schema;	/* struct tracer_row */

void columns_of(struct columns *columns, const struct schema *schema);

#endif /* SP_COLUMNS_H */
