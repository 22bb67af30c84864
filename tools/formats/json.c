// SPDX-License-Identifier: GPL-2.0
/* JSON: an object on one line for each report. */
#include "formats/format.h"
#include "formats/json.h"

struct json {
	FILE *out;
	const struct profile *profile;
	const struct options *options;
	bool needs_comma;
};

static void put_text(const struct json *json, const char *text)
{
	while (*text) {
		size_t plain = strcspn(text, "\"\\");

		fwrite(text, 1, plain, json->out);
		text += plain;
		if (*text)
			fprintf(json->out, "\\%c", *text++);
	}
}

static void begin_value(struct json *json, const char *name)
{
	if (json->needs_comma)
		fputc(',', json->out);
	json->needs_comma = true;
	if (name) {
		fputc('"', json->out);
		put_text(json, name);
		fputs("\":", json->out);
	}
}

void json_open(struct json *json, const char *name, char bracket)
{
	begin_value(json, name);
	fputc(bracket, json->out);
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	fputc(bracket, json->out);
	json->needs_comma = true;
}

void json_string(struct json *json, const char *name, const char *text)
{
	json_open(json, name, '"');
	put_text(json, text);
	json_close(json, '"');
}

void json_number(struct json *json, const char *name, total_t number)
{
	begin_value(json, name);
	fputs(total_text(number).text, json->out);
}

void json_difference(struct json *json, const char *name, total_t a, total_t b)
{
	begin_value(json, name);
	fprintf(json->out, "%s%s", a < b ? "-" : "", total_text(a < b ? b - a : a - b).text);
}

void json_bool(struct json *json, const char *name, bool value)
{
	begin_value(json, name);
	fputs(value ? "true" : "false", json->out);
}

void json_id(struct json *json, const char *name, u32 string)
{
	json_string(json, name, profile_string(json->profile, string));
}

void json_stack(struct json *json, const char *name, struct stack stack)
{
	json_open(json, name, '[');
	for (u32 i = 0; i < stack.nr; i++) {
		const struct frame *frame = profile_frame(json->profile, stack.frames[i]);

		json_open(json, NULL, '"');
		put_text(json, profile_string(json->profile, frame->name));
		if (frame->offset)
			fprintf(json->out, "+0x%x", frame->offset);
		json_close(json, '"');
	}
	json_close(json, ']');
}

/* Where the frames of a user stack are from. */
static void json_files(struct json *json, struct stack stack)
{
	json_open(json, "user_files", '[');
	for (u32 i = 0; i < stack.nr; i++) {
		const struct frame *frame = profile_frame(json->profile, stack.frames[i]);

		json_open(json, NULL, '{');
		json_id(json, "file", frame->module);
		json_id(json, "build_id", frame->build_id);
		json_number(json, "file_offset", frame->file_offset);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void json_stack_field(struct json *json, const char *name, u32 id)
{
	struct stack stack;

	stack = profile_stack(json->profile, shown_stack(json->profile, json->options, id));
	json_stack(json, name, stack);
	if (json->options->offsets && stack.nr && streq(name, "user_stack"))
		json_files(json, stack);
}

void json_span_sum(struct json *json, const struct span_sum *sum)
{
	json_number(json, "count", sum->count);
	json_number(json, "total_ns", sum->total_ns);
	json_number(json, "max_ns", sum->max_ns);
	json_number(json, "mean_ns", mean_ns(sum));
}

void json_task(struct json *json, const struct party *task)
{
	json_id(json, "comm", task->comm);
	json_number(json, "tid", task->tid);
	json_number(json, "pid", task->tgid);
}

static void json_fields(struct json *json, const void *row, const struct field *field);

static void json_object(struct json *json, const char *name, const void *row,
			const struct field *fields)
{
	json_open(json, name, '{');
	json_fields(json, row, fields);
	json_close(json, '}');
}

static void json_rows(struct json *json, const char *name, const struct table *table,
		      struct list list)
{
	json_open(json, name, '[');
	for (u32 i = 0; i < list.nr; i++)
		json_object(json, NULL, table_row(table, list.first + i), table->schema->fields);
	json_close(json, ']');
}

static void json_fields(struct json *json, const void *row, const struct field *field)
{
	for (; field->name; field++) {
		const void *value = field_at(row, field);
		const u32 *word = value;

		switch (field->type) {
		case FIELD_U32:
			json_number(json, field->name, *word);
			break;
		case FIELD_BOOL:
			json_bool(json, field->name, *word);
			break;
		case FIELD_ENUM:
			json_string(json, field->name, field->names[*word]);
			break;
		case FIELD_STRING:
			json_id(json, field->name, *word);
			break;
		case FIELD_STACK:
			json_stack_field(json, field->name, *word);
			break;
		case FIELD_TOTAL:
			json_number(json, field->name, *(const total_t *)value);
			break;
		case FIELD_STRUCT:
			if (*field->name)
				json_object(json, field->name, value, field->fields);
			else
				json_fields(json, value, field->fields);
			break;
		case FIELD_LIST:
			json_rows(json, field->name, &json->profile->tables[field->table],
				  *(const struct list *)value);
			break;
		default:
			json_number(json, field->name, *(const u64 *)value);
		}
	}
}

void json_table(struct json *json, const struct table *table)
{
	json_rows(json, table->schema->name, table, (struct list){ 0, (u32)table->nr });
}

static void json_counters(struct json *json, const char *name, bool losses)
{
	const struct counter *counter;

	json_open(json, name, '{');
	table_for_each(counter, &json->profile->tables[TABLE_COUNTERS]) {
		if (!losses || (counter->kind == SP_COUNTER_LOSS && counter->value))
			json_number(json, profile_string(json->profile, counter->name),
				    counter->value);
	}
	json_close(json, '}');
}

void json_origin(struct json *json, const struct profile *profile)
{
	json_open(json, "host", '{');
	json_string(json, "name", profile_string(profile, profile->host.name));
	json_string(json, "release", profile_string(profile, profile->host.release));
	json_string(json, "machine", profile_string(profile, profile->host.machine));
	json_number(json, "cpus", profile->host.cpus);
	json_close(json, '}');

	json_open(json, "window", '{');
	json_number(json, "start_ns", profile->start_ns);
	json_number(json, "end_ns", profile->end_ns);
	json_number(json, "length_ns", profile_window_ns(profile));
	json_number(json, "realtime_ns", profile->realtime_ns);
	json_close(json, '}');
}

static void write_json(FILE *out, const struct profile *profile, const struct options *options)
{
	struct json *json = &(struct json){ out, profile, options };

	json_open(json, NULL, '{');
	json_number(json, "format_version", JSON_FORMAT_VERSION);
	json_string(json, "command", options->name);
	json_bool(json, "final", !profile->partial);
	json_origin(json, profile);
	json_counters(json, "counters", false);
	json_counters(json, "losses", true);
	options->views->json(json, profile, options);
	json_close(json, '}');
	fputc('\n', out);
}

const struct format json_format = {
	.name = "json",
	.view = VIEW_JSON,
	.traits = FORMAT_REPEATS | FORMAT_STREAMS,
	.write = write_json,
};
