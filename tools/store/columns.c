// SPDX-License-Identifier: GPL-2.0
#include "store/columns.h"

static const struct field frame_fields[] = {
	{ "name", FIELD_STRING, offsetof(struct frame, name) },
	{ "offset", FIELD_U32, offsetof(struct frame, offset) },
	{ "flags", FIELD_U32, offsetof(struct frame, flags) },
	{ "file", FIELD_STRING, offsetof(struct frame, module) },
	{ "build_id", FIELD_STRING, offsetof(struct frame, build_id) },
	{ "file_offset", FIELD_U64, offsetof(struct frame, file_offset) },
	{}
};

static const struct field trace_fields[] = {
	{ "host", FIELD_STRING, offsetof(struct profile, host.name) },
	{ "release", FIELD_STRING, offsetof(struct profile, host.release) },
	{ "machine", FIELD_STRING, offsetof(struct profile, host.machine) },
	{ "cpus", FIELD_U32, offsetof(struct profile, host.cpus) },
	{ "start_ns", FIELD_U64, offsetof(struct profile, start_ns) },
	{ "end_ns", FIELD_U64, offsetof(struct profile, end_ns) },
	{ "realtime_ns", FIELD_U64, offsetof(struct profile, realtime_ns) },
	{ "trace_id", FIELD_U64, offsetof(struct profile, trace_id) },
	{ "partial", FIELD_BOOL, offsetof(struct profile, partial) },
	{ "runq_by", FIELD_ENUM, offsetof(struct profile, runq_by), .names = runq_by_names },
	{ "runq_unit", FIELD_ENUM, offsetof(struct profile, runq_unit), .names = unit_names },
	{}
};

static const struct field tracer_fields[] = {
	{ "name", FIELD_ENUM, offsetof(struct tracer_row, name), .names = tracer_names },
	{ "ran", FIELD_BOOL, offsetof(struct tracer_row, ran) },
	{ "error", FIELD_STRING, offsetof(struct tracer_row, error) },
	{}
};

const struct schema frame_schema = { "frames", frame_fields, sizeof(struct frame) };
const struct schema trace_schema = { "trace", trace_fields, sizeof(struct profile) };
const struct schema tracer_schema = { "tracers", tracer_fields, sizeof(struct tracer_row) };

static const struct field list_fields[] = {
	{ "first", FIELD_U32, offsetof(struct list, first) },
	{ "count", FIELD_U32, offsetof(struct list, nr) },
	{}
};

static void add_columns(struct columns *columns, const struct field *field, const char *prefix,
			u32 offset)
{
	for (; field->name; field++) {
		struct column column = { .field = *field };

		snprintf(column.name, sizeof(column.name), "%s%s%s", prefix,
			 *prefix && *field->name ? "." : "", field->name);
		column.field.offset += offset;
		if (field->type == FIELD_STRUCT) {
			add_columns(columns, field->fields, column.name, column.field.offset);
		} else if (field->type == FIELD_LIST) {
			add_columns(columns, list_fields, column.name, column.field.offset);
			columns->at[columns->nr - 1].list = field;
		} else if (columns->nr < MAX_COLUMNS) {
			columns->at[columns->nr++] = column;
		} else {
			die("a table has too many columns");
		}
	}
}

void columns_of(struct columns *columns, const struct schema *schema)
{
	columns->nr = 0;
	add_columns(columns, schema->fields, "", 0);
}
