// SPDX-License-Identifier: GPL-2.0
/* Writes a recording. Ids in the file are those of the profile. */
#include "lib/gzip.h"
#include "lib/progress.h"
#include "store/columns.h"

struct writer {
	FILE *out;
	u64 size;
	u64 length;		/* of the line at hand */
	u64 lines, expected_lines;
};

static void put_text(struct writer *w, const char *text)
{
	size_t length = strlen(text);

	fwrite_unlocked(text, 1, length, w->out);
	w->length += length;
}

static void put_number(struct writer *w, total_t number)
{
	put_text(w, total_text(number).text);
}

static void end_line(struct writer *w)
{
	put_text(w, "\n");
	w->size += max_u64(w->length, RECORDING_LINE_COST);
	w->length = 0;
	if (++w->lines % 4096 == 0)
		progress("Saving: %" PRIu64 "%%", min_u64(w->lines * 100 / w->expected_lines, 100));
}

/* The names of the columns follow. */
static void begin_table(struct writer *w, const char *name, u64 rows)
{
	put_text(w, "table\t");
	put_text(w, name);
	put_text(w, "\t");
	put_number(w, rows);
}

static void put_heading(struct writer *w, struct columns *columns, const struct schema *schema,
			u64 rows)
{
	columns_of(columns, schema);
	begin_table(w, schema->name, rows);
	for (size_t i = 0; i < columns->nr; i++) {
		put_text(w, "\t");
		put_text(w, columns->at[i].name);
	}
	end_line(w);
}

static void put_row(struct writer *w, const struct columns *columns, const void *row)
{
	for (size_t i = 0; i < columns->nr; i++) {
		const struct field *field = &columns->at[i].field;
		const void *value = field_at(row, field);

		if (i)
			put_text(w, "\t");
		if (field->type == FIELD_ENUM)
			put_text(w, field->names[*(const u32 *)value]);
		else if (field->type == FIELD_TOTAL)
			put_number(w, *(const total_t *)value);
		else if (field_size(field) == sizeof(u64))
			put_number(w, *(const u64 *)value);
		else
			put_number(w, *(const u32 *)value);
	}
	end_line(w);
}

static void put_rows(struct writer *w, const struct schema *schema, const void *rows, size_t nr)
{
	struct columns columns;

	put_heading(w, &columns, schema, nr);
	for (size_t i = 0; i < nr; i++)
		put_row(w, &columns, (const char *)rows + i * schema->size);
}

static void put_table(struct writer *w, const struct table *table)
{
	put_rows(w, table->schema, table->rows, table->nr);
}

static void put_names(struct writer *w, const struct profile *profile)
{
	struct columns columns;

	begin_table(w, "strings", profile->strings.nr);
	put_text(w, "\ttext");
	end_line(w);
	for (u32 id = 0; id < profile->strings.nr; id++) {
		put_text(w, profile_string(profile, id));
		end_line(w);
	}

	put_heading(w, &columns, &frame_schema, profile->frames.nr);
	for (u32 id = 0; id < profile->frames.nr; id++)
		put_row(w, &columns, profile_frame(profile, id));

	begin_table(w, "stacks", profile->stacks.nr);
	put_text(w, "\tframes");
	end_line(w);
	for (u32 id = 0; id < profile->stacks.nr; id++) {
		struct stack stack = profile_stack(profile, id);

		for (u32 i = 0; i < stack.nr; i++) {
			put_text(w, i ? " " : "");
			put_number(w, stack.frames[i]);
		}
		end_line(w);
	}
}

static void put_tracers(struct writer *w, const struct profile *profile)
{
	struct tracer_row rows[SP_NR_TRACERS];

	for (u32 i = 0; i < SP_NR_TRACERS; i++)
		rows[i] = (struct tracer_row){ i, profile->tracers >> i & 1,
					       profile->tracer_errors[i] };
	put_rows(w, &tracer_schema, rows, SP_NR_TRACERS);
}

u64 recording_rows(const struct profile *profile)
{
	u64 rows = (u64)profile->strings.nr + profile->frames.nr + profile->stacks.nr;

	for (int i = 0; i < NR_TABLES; i++)
		rows += profile->tables[i].nr;
	return rows;
}

u64 recording_save(const struct recording *recording, FILE *out)
{
	const struct profile *profile = &recording->profile;
	struct writer w = { gzip_writer(out), .expected_lines = recording_rows(profile) };

	put_text(&w, RECORDING_MAGIC);
	put_number(&w, RECORDING_VERSION);
	end_line(&w);

	/* Whatever a row names comes before it, and the rows of tasks have lists. */
	put_names(&w, profile);
	put_rows(&w, &trace_schema, profile, 1);
	put_tracers(&w, profile);
	put_table(&w, &recording->settings);
	for (int i = 0; i < NR_TABLES; i++)
		put_table(&w, &profile->tables[(NR_TASK_TABLES + i) % NR_TABLES]);

	put_text(&w, "end");
	end_line(&w);
	fclose(w.out);
	progress_end();
	return w.size;
}
