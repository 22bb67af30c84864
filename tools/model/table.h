/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tables of plain rows. A schema describes each field of a row, so that one
 * piece of code can decode, merge, print or save the rows of any table.
 */
#ifndef SP_TABLE_H
#define SP_TABLE_H

#include "lib/dict.h"

enum field_type {
	FIELD_U32,
	FIELD_BOOL,	/* a u32 */
	FIELD_ENUM,	/* a u32 that indexes @names */
	FIELD_STRING,	/* a u32: see profile_string() */
	FIELD_STACK,	/* a u32: see profile_stack() */
	FIELD_U64,
	FIELD_COUNT,	/* a u64; these four say how equal keys merge */
	FIELD_SUM,	/* unlike a count, it is split between chunks: see carry.h */
	FIELD_MAX,
	FIELD_MIN,
	FIELD_TOTAL,	/* a total_t; equal keys add up */
	FIELD_STRUCT,	/* described by @fields; without a name, as if inline */
	FIELD_LIST,	/* a struct list of rows of @table */
};

struct list {
	u32 first;
	u32 nr;
};

/* Where a field is in the module's record. One of size 0 is derived, or a struct. */
struct wire {
	u32 offset;
	u32 size;
	u32 mask;	/* of a FIELD_BOOL that is one of several flags */
};

/* An array of these ends with a NULL name. */
struct field {
	const char *name;
	enum field_type type;
	u32 offset;
	struct wire wire;
	bool is_instant;	/* a point in time, on the profile's clock */
	union {
		const char *const *names;	/* up to a NULL */
		const struct field *fields;
		u32 table;			/* enum table_id */
	};
};

/*
 * The first @key_size bytes of a row, which have no padding, are its key. Rows
 * with equal keys merge; a u32 outside the key takes the latest value but 0.
 * Without a key, rows are only appended.
 */
struct schema {
	const char *name;
	const struct field *fields;
	u32 size;
	u32 key_size;
	u32 tracers;		/* a bit for each that makes such rows; 0 if any trace has them */
	u32 record;		/* the enum sp_rec_type that a row is decoded from, or 0 */
	u32 record_size;
};

#define MAX_ROW_SIZE	256

/* Starts as { .schema = ... }. Adding a row can move the others. */
struct table {
	const struct schema *schema;
	void *rows;
	size_t nr;
	size_t room;
	struct dict keys;
};

typedef int (*row_compare_fn)(const void *a, const void *b, void *context);
typedef bool (*row_filter_fn)(const void *row, void *context);

static inline void *table_row(const struct table *table, size_t index)
{
	return (char *)table->rows + index * table->schema->size;
}

static inline const void *field_at(const void *row, const struct field *field)
{
	return (const char *)row + field->offset;
}

/* Of a field that is neither a struct nor a list. */
static inline size_t field_size(const struct field *field)
{
	if (field->type == FIELD_TOTAL)
		return sizeof(total_t);
	return field->type >= FIELD_U64 ? sizeof(u64) : sizeof(u32);
}

#define table_for_each(row, table) \
	for (size_t _i = 0; _i < (table)->nr && ((row) = table_row(table, _i)); _i++)

/* Returns the table's row, into which @row was merged or copied. */
void *table_add(struct table *table, const void *row);
void table_filter(struct table *table, row_filter_fn keep, void *context);
void table_sort(struct table *table, row_compare_fn compare, void *context);
/* Sorts by the u64 at @offset of each row. */
void table_sort_up(struct table *table, size_t offset);
void table_sort_down(struct table *table, size_t offset);
/* The same by a total_t. */
void table_sort_up_by_total(struct table *table, size_t offset);
void table_sort_down_by_total(struct table *table, size_t offset);
/* Frees the rows, and leaves @table empty. */
void table_clear(struct table *table);

#endif /* SP_TABLE_H */
