/* SPDX-License-Identifier: GPL-2.0 */
/* What saving and loading share: the tables of a recording, and their columns. */
#ifndef SP_COLUMNS_H
#define SP_COLUMNS_H

#include "store/recording.h"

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
extern const struct schema setting_schema;	/* struct recorded_setting */

void columns_of(struct columns *columns, const struct schema *schema);

static inline size_t field_size(const struct field *field)
{
	if (field->type == FIELD_TOTAL)
		return sizeof(total_t);
	if (field->type == FIELD_U64 || field->type == FIELD_SUM ||
	    field->type == FIELD_MAX || field->type == FIELD_MIN)
		return sizeof(u64);
	return sizeof(u32);
}

#endif /* SP_COLUMNS_H */
