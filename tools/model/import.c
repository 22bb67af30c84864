// SPDX-License-Identifier: GPL-2.0
#include "model/import.h"

void import_begin(struct import *import, struct profile *to, const struct profile *from)
{
	*import = (struct import){
		.to = to,
		.from = from,
		.strings = xzalloc(from->strings.nr * sizeof(u32)),
		.frames = xzalloc(from->frames.nr * sizeof(u32)),
		.stacks = xzalloc(from->stacks.nr * sizeof(u32)),
		.row = xzalloc((size_t)2 * MAX_ROW_SIZE),
	};
}

void import_end(struct import *import)
{
	free(import->strings);
	free(import->frames);
	free(import->stacks);
	free(import->row);
}

static u32 import_string(struct import *import, u32 id)
{
	const struct dict_entry *entry = import->from->strings.entries[id];

	if (!import->strings[id])
		import->strings[id] =
			dict_add(&import->to->strings, entry->key, entry->size)->id + 1;
	return import->strings[id] - 1;
}

static u32 import_frame(struct import *import, u32 id)
{
	struct frame frame = *profile_frame(import->from, id);

	if (!import->frames[id]) {
		frame.name = import_string(import, frame.name);
		frame.module = import_string(import, frame.module);
		frame.build_id = import_string(import, frame.build_id);
		if (import->revise)
			import->revise(import->to, &frame, import->context);
		import->frames[id] = profile_add_frame(import->to, &frame) + 1;
	}
	return import->frames[id] - 1;
}

u32 import_stack(struct import *import, u32 id)
{
	struct stack stack = profile_stack(import->from, id);

	if (!import->stacks[id]) {
		u32 *frames = xreallocarray(NULL, stack.nr, sizeof(*frames));

		for (u32 i = 0; i < stack.nr; i++)
			frames[i] = import_frame(import, stack.frames[i]);
		import->stacks[id] = profile_add_stack(import->to, frames, stack.nr) + 1;
		free(frames);
	}
	return import->stacks[id] - 1;
}

static void translate(struct import *import, char *row, const struct field *field);

/* The rows of a list have no lists of their own, so one more buffer is enough. */
static void import_list(struct import *import, enum table_id id, struct list *list)
{
	struct table *table = &import->to->tables[id];
	char *row = (char *)import->row + MAX_ROW_SIZE;
	u32 first = list->first;

	list->first = (u32)table->nr;
	for (u32 i = 0; i < list->nr; i++) {
		memcpy(row, table_row(&import->from->tables[id], first + i), table->schema->size);
		translate(import, row, table->schema->fields);
		table_add(table, row);
	}
}

static void translate(struct import *import, char *row, const struct field *field)
{
	for (; field->name; field++) {
		void *value = row + field->offset;

		if (field->type == FIELD_STRING)
			*(u32 *)value = import_string(import, *(u32 *)value);
		else if (field->type == FIELD_STACK)
			*(u32 *)value = import_stack(import, *(u32 *)value);
		else if (field->type == FIELD_STRUCT)
			translate(import, value, field->fields);
		else if (field->type == FIELD_LIST)
			import_list(import, field->table, value);
		else if (field->is_instant)
			*(u64 *)value += import->shift_ns;
	}
}

void *import_row(struct import *import, struct table *table, const void *row)
{
	translate(import, memcpy(import->row, row, table->schema->size), table->schema->fields);
	return table_add(table, import->row);
}

void import_table(struct import *import, enum table_id id)
{
	const void *row;

	table_for_each(row, &import->from->tables[id])
		import_row(import, &import->to->tables[id], row);
}

void import_header(struct import *import)
{
	const struct profile *from = import->from;
	struct profile *to = import->to;

	to->host = (struct host){
		import_string(import, from->host.name), import_string(import, from->host.release),
		import_string(import, from->host.machine), from->host.cpus,
	};
	to->trace_id = from->trace_id;
	to->start_ns = from->start_ns + import->shift_ns;
	to->end_ns = from->end_ns + import->shift_ns;
	to->missing_ns = from->missing_ns;
	to->realtime_ns = from->realtime_ns;
	to->tracers = from->tracers;
	for (int i = 0; i < SP_NR_TRACERS; i++)
		to->tracer_errors[i] = import_string(import, from->tracer_errors[i]);
	to->runq_by = from->runq_by;
	to->runq_unit = from->runq_unit;
	to->partial = from->partial;
}

void profile_copy(struct profile *to, const struct profile *from, u32 tables)
{
	struct import import;

	profile_init(to);
	import_begin(&import, to, from);
	import_header(&import);
	for (int id = 0; id < NR_TABLES; id++) {
		if (tables & BIT(id))
			import_table(&import, id);
	}
	import_end(&import);
}
