// SPDX-License-Identifier: GPL-2.0
/* Writes a chunk as text. Its ids are those of the profile. */
#include "store/columns.h"

static void put_number(FILE *out, total_t number, char after)
{
	fputs_unlocked(total_text(number).text, out);
	putc_unlocked(after, out);
}

static void put_heading(FILE *out, struct columns *columns, const struct schema *schema,
			size_t rows)
{
	columns_of(columns, schema);
	fprintf(out, "table\t%s\t%zu", schema->name, rows);
	for (size_t i = 0; i < columns->nr; i++)
		fprintf(out, "\t%s", columns->at[i].name);
	fputc('\n', out);
}

/* A column's text in the row before. Most are the same in the next. */
struct cell {
	u64 value;
	size_t length;
	struct digits digits;
};

static void fill_cell(struct cell *cell, const struct field *field, const void *value)
{
	if (field->type == FIELD_ENUM)
		*(char *)mempcpy(cell->digits.text, field->names[cell->value],
				 strnlen(field->names[cell->value], sizeof(cell->digits) - 1)) = 0;
	else
		cell->digits = total_text(field->type == FIELD_TOTAL ? *(const total_t *)value :
								       cell->value);
	cell->length = strlen(cell->digits.text);
}

static void put_row(FILE *out, const struct columns *columns, struct cell *cells, const void *row)
{
	char line[MAX_COLUMNS * sizeof(struct digits)], *to = line;

	for (size_t i = 0; i < columns->nr; i++) {
		const struct field *field = &columns->at[i].field;
		const void *at = field_at(row, field);
		u64 value = field_size(field) == sizeof(u32) ? *(const u32 *)at : *(const u64 *)at;
		struct cell *cell = &cells[i];

		if (value != cell->value || !cell->length || field->type == FIELD_TOTAL) {
			cell->value = value;
			fill_cell(cell, field, at);
		}
		memcpy(to, &cell->digits, sizeof(cell->digits));
		to += cell->length;
		*to++ = '\t';
	}
	to[-1] = '\n';
	fwrite_unlocked(line, 1, to - line, out);
}

static void put_rows(FILE *out, const struct schema *schema, const void *rows, size_t nr)
{
	struct cell cells[MAX_COLUMNS] = {};
	struct columns columns;

	if (nr)
		put_heading(out, &columns, schema, nr);
	for (size_t i = 0; i < nr; i++)
		put_row(out, &columns, cells, (const char *)rows + i * schema->size);
}

static void put_names(FILE *out, const struct profile *chunk)
{
	struct cell cells[MAX_COLUMNS] = {};
	struct columns columns;

	fprintf(out, "table\tstrings\t%u\ttext\n", chunk->strings.nr);
	for (u32 id = 0; id < chunk->strings.nr; id++)
		fprintf(out, "%s\n", profile_string(chunk, id));

	put_heading(out, &columns, &frame_schema, chunk->frames.nr);
	for (u32 id = 0; id < chunk->frames.nr; id++)
		put_row(out, &columns, cells, profile_frame(chunk, id));

	fprintf(out, "table\tstacks\t%u\tframes\n", chunk->stacks.nr);
	for (u32 id = 0; id < chunk->stacks.nr; id++) {
		struct stack stack = profile_stack(chunk, id);

		for (u32 i = 0; i < stack.nr; i++)
			put_number(out, stack.frames[i], i + 1 < stack.nr ? ' ' : '\n');
		if (!stack.nr)
			fputc('\n', out);
	}
}

void text_save(const struct profile *chunk, FILE *out)
{
	struct tracer_row tracers[SP_NR_TRACERS];

	fprintf(out, RECORDING_MAGIC "%d\n", RECORDING_VERSION);
	/* Whatever a row names comes before it, and the rows of tasks have lists. */
	put_names(out, chunk);
	put_rows(out, &trace_schema, chunk, 1);
	for (u32 i = 0; i < SP_NR_TRACERS; i++)
		tracers[i] = (struct tracer_row){ i, chunk->tracers >> i & 1,
						  chunk->tracer_errors[i] };
	put_rows(out, &tracer_schema, tracers, SP_NR_TRACERS);
	for (int i = 0; i < NR_TABLES; i++) {
		const struct table *table = &chunk->tables[(NR_TASK_TABLES + i) % NR_TABLES];

		put_rows(out, table->schema, table->rows, table->nr);
	}
	fputs("end\n", out);
}
