// SPDX-License-Identifier: GPL-2.0
/* Reads the text of a chunk, which anybody may have made. */
#include <errno.h>
#include <stdarg.h>

#include "lib/progress.h"
#include "store/columns.h"
#include "store/migrate.h"

/* Of a table in the file, where a later release may have added some. */
#define MAX_FILE_COLUMNS	256
#define MAX_TOTAL		(~(total_t)0)

/* From the ids of the file to those of the profile. */
struct id_map {
	u32 *ids;
	size_t nr, room;
};

struct loader {
	struct text_source *source;
	struct profile *profile;
	char *fault;
	char *line;
	size_t line_room;
	struct dict seen;		/* the names of the tables so far */
	struct id_map strings, frames, stacks;
	u64 listed[NR_TABLES];		/* where the last list of each table ended */
	bool has_trace;

	/* The table at hand. */
	struct columns known;
	const struct column *order[MAX_FILE_COLUMNS];	/* NULL for one to skip */
	size_t nr_columns;
	void *row;
	u32 stack[RECORDING_MAX_FRAMES];
};

/* These return false. The first fault is the one that counts. */
static __printf(2, 3) bool refuse(struct loader *l, const char *fmt, ...)
{
	char text[256];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	if (!l->fault)
		l->fault = xasprintf("%s", text);
	return false;
}

static bool bad_line(struct loader *l, const char *what)
{
	return refuse(l, "is damaged: line %" PRIu64 " has %s", l->source->line_number, what);
}

static bool too_large(struct loader *l)
{
	return refuse(l, "unpacks to more than %" PRIu64
		      " MiB; if you trust it, give a larger --max-size before its name",
		      l->source->max_size / MIB);
}

static bool read_failed(struct loader *l)
{
	l->source->cut_short = !ferror(l->source->in) || errno == ENODATA;
	if (l->source->cut_short)
		return refuse(l, "is cut short; copy it again");
	if (errno == EBADMSG)
		return refuse(l, "is damaged: its compressed data or checksum is wrong");
	return refuse(l, "cannot be read: %s", strerror(errno));
}

static bool next_line(struct loader *l)
{
	u64 left = excess(l->source->max_size, l->source->size);
	size_t length = 0;
	int c;

	l->source->line_number++;
	do {
		c = getc_unlocked(l->source->in);
		if (c == EOF)
			return read_failed(l);
		if (c < ' ' && c != '\t' && c != '\n')
			return bad_line(l, "a control code");
		if (length >= left)
			return too_large(l);
		if (length >= l->line_room)
			l->line = grow(l->line, &l->line_room, length + 1, 1);
		l->line[length++] = (char)c;
	} while (c != '\n');
	l->line[length - 1] = '\0';

	l->source->size += max_u64(length, RECORDING_LINE_COST);
	if (l->source->line_number % 4096 == 0)
		progress("Loading: %" PRIu64 " rows", l->source->line_number);
	return l->source->size <= l->source->max_size || too_large(l);
}

static bool parse_total(struct loader *l, const char *text, total_t max, total_t *number)
{
	*number = 0;
	if (!text || !*text)
		return bad_line(l, "no number where one belongs");
	for (; *text; text++) {
		u64 digit = (u64)(*text - '0');

		if (digit > 9)
			return bad_line(l, "no number where one belongs");
		if (*number > MAX_TOTAL / 10 || *number * 10 > MAX_TOTAL - digit)
			return bad_line(l, "a number out of range");
		*number = *number * 10 + digit;
	}
	return *number <= max || bad_line(l, "a number out of range");
}

static bool parse_number(struct loader *l, const char *text, u64 max, u64 *number)
{
	total_t total;
	bool valid = parse_total(l, text, max, &total);

	*number = (u64)total;
	return valid;
}

static bool parse_id(struct loader *l, const char *text, const struct id_map *map, u32 *id)
{
	u64 number;

	if (!parse_number(l, text, UINT32_MAX, &number))
		return false;
	if (number >= map->nr)
		return bad_line(l, "the id of something that is not there");
	*id = map->ids[number];
	return true;
}

static void map_add(struct id_map *map, u32 id)
{
	map->ids = grow(map->ids, &map->room, map->nr + 1, sizeof(*map->ids));
	map->ids[map->nr++] = id;
}

static bool parse_cell(struct loader *l, const struct field *field, const char *text)
{
	void *value = (char *)l->row + field->offset;
	u64 number;
	int index;

	switch (field->type) {
	case FIELD_STRING:
		return parse_id(l, text, &l->strings, value);
	case FIELD_STACK:
		return parse_id(l, text, &l->stacks, value);
	case FIELD_ENUM:
		index = name_index(field->names, text);
		if (index < 0)
			return refuse(l, "is damaged, or from a later release: line %" PRIu64
				      " has the %s '%.32s'", l->source->line_number, field->name,
				      text);
		*(u32 *)value = index;
		return true;
	case FIELD_U32:
	case FIELD_BOOL:
		if (!parse_number(l, text, field->type == FIELD_BOOL ? 1 : UINT32_MAX, &number))
			return false;
		*(u32 *)value = (u32)number;
		return true;
	case FIELD_TOTAL:
		return parse_total(l, text, MAX_TOTAL, value);
	default:
		return parse_number(l, text, UINT64_MAX, value);
	}
}

static bool parse_string(struct loader *l, char *text)
{
	map_add(&l->strings, profile_add_string(l->profile, text));
	return true;
}

static bool parse_stack(struct loader *l, char *text)
{
	u32 nr = 0;

	for (char *rest = *text ? text : NULL; rest; nr++) {
		if (nr == RECORDING_MAX_FRAMES)
			return bad_line(l, "a stack that is too deep");
		if (!parse_id(l, strsep(&rest, " "), &l->frames, &l->stack[nr]))
			return false;
	}
	map_add(&l->stacks, profile_add_stack(l->profile, l->stack, nr));
	return true;
}

/* Lists that overlapped would let a small file make a report without end. */
static bool check_lists(struct loader *l)
{
	for (size_t i = 0; i < l->known.nr; i++) {
		const struct column *column = &l->known.at[i];
		const struct list *list;
		u32 table;

		if (!column->list)
			continue;
		table = column->list->table;
		list = (const void *)((const char *)field_at(l->row, &column->field) -
				      offsetof(struct list, nr));
		if (!list->nr)
			continue;
		if (list->first < l->listed[table])
			return bad_line(l, "a list that is out of order");
		l->listed[table] = (u64)list->first + list->nr;
		if (l->listed[table] > l->profile->tables[table].nr)
			return bad_line(l, "a list of rows that are not there");
	}
	return true;
}

static void take_frame(struct loader *l)
{
	map_add(&l->frames, profile_add_frame(l->profile, l->row));
}

static void take_trace(struct loader *l)
{
	for (size_t i = 0; i < l->known.nr; i++) {
		const struct field *field = &l->known.at[i].field;

		memcpy((char *)l->profile + field->offset, field_at(l->row, field),
		       field_size(field));
	}
	l->has_trace = true;
}

static void take_tracer(struct loader *l)
{
	const struct tracer_row *row = l->row;

	l->profile->tracers |= row->ran << row->name;
	l->profile->tracer_errors[row->name] = row->error;
}

/* Where the rows of a table go. All zeros skips them. */
struct sink {
	const struct schema *schema;
	void (*take)(struct loader *l);
	struct table *table;
	/* Instead of those, for a table of one column. */
	bool (*parse)(struct loader *l, char *text);
};

static const struct schema string_schema = {
	"strings", (const struct field[]){ { "text" }, {} }
};

static const struct schema stack_schema = {
	"stacks", (const struct field[]){ { "frames" }, {} }
};

static struct sink find_sink(struct loader *l, const char *name)
{
	const struct sink sinks[] = {
		{ &string_schema, .parse = parse_string },
		{ &stack_schema, .parse = parse_stack },
		{ &frame_schema, take_frame },
		{ &trace_schema, take_trace },
		{ &tracer_schema, take_tracer },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sinks); i++) {
		if (streq(sinks[i].schema->name, name))
			return sinks[i];
	}
	for (int i = 0; i < NR_TABLES; i++) {
		if (streq(schemas[i].name, name))
			return (struct sink){ &schemas[i], .table = &l->profile->tables[i] };
	}
	return (struct sink){};
}

static bool match_columns(struct loader *l, const struct schema *schema, char *names)
{
	bool taken[MAX_COLUMNS] = {};

	l->known.nr = 0;
	if (schema)
		columns_of(&l->known, schema);
	for (l->nr_columns = 0; names; l->nr_columns++) {
		const char *name = strsep(&names, "\t");
		size_t i = 0;

		if (l->nr_columns == MAX_FILE_COLUMNS)
			return bad_line(l, "too many columns");
		while (i < l->known.nr && !streq(l->known.at[i].name, name))
			i++;
		l->order[l->nr_columns] = i < l->known.nr ? &l->known.at[i] : NULL;
		if (i == l->known.nr) {
			l->source->has_unknown = true;
			continue;
		}
		if (taken[i])
			return bad_line(l, "a column twice");
		taken[i] = true;
	}
	return true;
}

static bool load_row(struct loader *l, const struct sink *sink)
{
	char *rest = l->line;

	if (sink->schema)
		memset(l->row, 0, sink->schema->size);
	for (size_t i = 0; i < l->nr_columns; i++) {
		char *cell = strsep(&rest, "\t");

		if (!cell)
			return bad_line(l, "too few values");
		if (l->order[i] && !(sink->parse ? sink->parse(l, cell) :
						   parse_cell(l, &l->order[i]->field, cell)))
			return false;
	}
	if (rest)
		return bad_line(l, "too many values");
	if (!check_lists(l))
		return false;
	if (sink->take)
		sink->take(l);
	if (sink->table)
		table_add(sink->table, l->row);
	return true;
}

static bool load_table(struct loader *l)
{
	char *rest = l->line;
	const char *name;
	struct sink sink;
	u64 rows;

	if (!streq(strsep(&rest, "\t"), "table") || !rest)
		return bad_line(l, "no table where one belongs");
	name = strsep(&rest, "\t");
	if (dict_add(&l->seen, name, strlen(name))->value++)
		return bad_line(l, "a table for the second time");
	sink = find_sink(l, name);
	if (!parse_number(l, strsep(&rest, "\t"), UINT64_MAX, &rows) ||
	    !match_columns(l, sink.schema, rest))
		return false;
	if (rows > (l->source->max_size - l->source->size) / RECORDING_LINE_COST)
		return too_large(l);

	l->row = xreallocarray(l->row, 1, sink.schema ? sink.schema->size : 0);
	while (rows--) {
		if (!next_line(l) || !load_row(l, &sink))
			return false;
	}
	return true;
}

static bool load_version(struct loader *l)
{
	u64 version;

	for (size_t i = 0; i < strlen(RECORDING_MAGIC); i++) {
		int c = getc(l->source->in);

		if (ferror(l->source->in) || (c == EOF && i))
			return read_failed(l);
		if (c == EOF)
			return refuse(l, "is empty or cut short");
		if (c != RECORDING_MAGIC[i])
			return refuse(l, l->source->line_number ? "is damaged: it goes on after its end" :
				      "is not a recording; schedprobe record makes one");
	}
	if (!next_line(l) || !parse_number(l, l->line, UINT32_MAX, &version))
		return false;
	if (version > RECORDING_VERSION)
		return refuse(l, "has format version %" PRIu64
			      ", and this release reads up to %d; use a later schedprobe",
			      version, RECORDING_VERSION);
	l->source->version = version;
	return version || bad_line(l, "version 0");
}

static bool load_all(struct loader *l)
{
	if (!load_version(l))
		return false;
	while (next_line(l) && !streq(l->line, "end")) {
		if (!load_table(l))
			return false;
	}
	if (l->fault)
		return false;
	/* This is also what has the checksum compared. */
	l->source->ended = ungetc(getc(l->source->in), l->source->in) == EOF;
	if (ferror(l->source->in))
		return read_failed(l);
	if (!l->source->ended && l->source->version == 1)
		return refuse(l, "is damaged: it goes on after its end");
	return l->has_trace || refuse(l, "is damaged: it has no trace");
}

char *text_load(struct text_source *source, struct profile *chunk)
{
	struct loader l = { source, chunk };

	profile_init(chunk);
	if (load_all(&l) && source->version == 1)
		migrate_version_1(chunk);
	dict_clear(&l.seen);
	free(l.strings.ids);
	free(l.frames.ids);
	free(l.stacks.ids);
	free(l.line);
	free(l.row);
	return l.fault;
}
