// SPDX-License-Identifier: GPL-2.0
#include "model/table.h"

static void merge(char *into, const char *from, const struct field *field)
{
	for (; field->name; field++) {
		const void *other = from + field->offset;
		void *own = into + field->offset;

		switch (field->type) {
		case FIELD_COUNT:
		case FIELD_SUM:
			*(u64 *)own += *(const u64 *)other;
			break;
		case FIELD_TOTAL:
			*(total_t *)own += *(const total_t *)other;
			break;
		case FIELD_MAX:
			*(u64 *)own = max_u64(*(u64 *)own, *(const u64 *)other);
			break;
		case FIELD_MIN:
			*(u64 *)own = min_u64(*(u64 *)own, *(const u64 *)other);
			break;
		case FIELD_STRUCT:
			merge(own, other, field->fields);
			break;
		case FIELD_U64:
		case FIELD_LIST:
			break;
		default:
			if (*(const u32 *)other)
				*(u32 *)own = *(const u32 *)other;
		}
	}
}

/* Sorting and filtering drop the index, as rows are seldom added afterwards. */
static void *find_key(struct table *table, const void *row)
{
	u32 size = table->schema->key_size;
	struct dict_entry *entry;

	for (size_t i = table->keys.nr ? table->nr : 0; i < table->nr; i++)
		dict_add(&table->keys, table_row(table, i), size)->value = i + 1;

	entry = dict_add(&table->keys, row, size);
	if (entry->value)
		return table_row(table, entry->value - 1);
	entry->value = table->nr + 1;
	return NULL;
}

void *table_add(struct table *table, const void *row)
{
	const struct schema *schema = table->schema;
	void *own = schema->key_size ? find_key(table, row) : NULL;

	if (own) {
		merge(own, row, schema->fields);
		return own;
	}
	table->rows = grow(table->rows, &table->room, table->nr + 1, schema->size);
	return memcpy(table_row(table, table->nr++), row, schema->size);
}

void table_filter(struct table *table, row_filter_fn keep, void *context)
{
	size_t kept = 0;
	void *row;

	table_for_each(row, table) {
		if (keep(row, context))
			memmove(table_row(table, kept++), row, table->schema->size);
	}
	if (kept != table->nr)
		dict_clear(&table->keys);
	table->nr = kept;
}

void table_sort(struct table *table, row_compare_fn compare, void *context)
{
	dict_clear(&table->keys);
	if (table->nr)
		qsort_r(table->rows, table->nr, table->schema->size, compare, context);
}

static int compare_up(const void *a, const void *b, void *offset)
{
	size_t index = *(size_t *)offset / sizeof(u64);

	return compare_u64(((const u64 *)a)[index], ((const u64 *)b)[index]);
}

static int compare_down(const void *a, const void *b, void *offset)
{
	return -compare_up(a, b, offset);
}

void table_sort_up(struct table *table, size_t offset)
{
	table_sort(table, compare_up, &offset);
}

void table_sort_down(struct table *table, size_t offset)
{
	table_sort(table, compare_down, &offset);
}

static int compare_totals_up(const void *a, const void *b, void *offset)
{
	size_t at = *(size_t *)offset;

	return compare_total(*(const total_t *)((const char *)a + at),
			     *(const total_t *)((const char *)b + at));
}

static int compare_totals_down(const void *a, const void *b, void *offset)
{
	return -compare_totals_up(a, b, offset);
}

void table_sort_up_by_total(struct table *table, size_t offset)
{
	table_sort(table, compare_totals_up, &offset);
}

void table_sort_down_by_total(struct table *table, size_t offset)
{
	table_sort(table, compare_totals_down, &offset);
}

void table_clear(struct table *table)
{
	dict_clear(&table->keys);
	free(table->rows);
	table->rows = NULL;
	table->nr = 0;
	table->room = 0;
}
