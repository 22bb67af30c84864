// SPDX-License-Identifier: GPL-2.0
/* The names that a snapshot's rows refer to: symbols, stacks and copies of user stacks. */
#include "capture/decode.h"
#include "capture/names.h"
#include "model/samples.h"

#define STACK_IS_USER	(UINT64_C(1) << 32)

/* A thread that has not run since has the same stack, which need not be fetched again. */
struct sleeper {
	u64 tid;
	u64 switches;
};

/* In the place of a dict entry's value. */
union copy_value {
	u64 value;
	struct {
		u32 stack;
		u32 generation;		/* in which it was last needed; 0 for only now */
	};
};

void reader_fail(struct reader *r, const char *fault)
{
	if (!r->fault)
		r->fault = fault;
}

static void begin_record(struct reader *r, const struct sp_rec *record)
{
	r->at = record_payload(record);
	r->end = (const char *)record_next(record);
}

const void *reader_take(struct reader *r, size_t size)
{
	if (size > (size_t)(r->end - r->at)) {
		reader_fail(r, "a record is too short for its type");
		return NULL;
	}
	r->at += size;
	return r->at - size;
}

const char *reader_take_string(struct reader *r)
{
	return reader_take(r, strnlen(r->at, r->end - r->at) + 1) ?: "";
}

static u32 mark_stack(struct profile *profile, const char *name, bool user)
{
	u32 frame = profile_add_mark(profile, name, user ? FRAME_USER : 0);

	return profile_add_stack(profile, &frame, 1);
}

static u32 user_stack(struct reader *r, const struct sp_rec *record)
{
	return r->user_stack ? r->user_stack(record, r->context) :
			       mark_stack(r->profile, UNKNOWN_NAME, true);
}

static void set_copy(struct dict *copies, const void *key, size_t size, u32 stack, u32 generation)
{
	const union copy_value copy = { .stack = stack, .generation = generation };

	dict_add(copies, key, size)->value = copy.value;
}

static union copy_value copy_of(const struct dict_entry *entry)
{
	return (union copy_value){ entry->value };
}

static void read_copy(struct reader *r, const struct sp_rec *record)
{
	const struct sp_user_copy *copy = reader_take(r, sizeof(*copy));
	const struct dict_entry *known;
	struct sleeper sleeper;
	u32 stack;

	if (!copy || !reader_take(r, copy->nr * sizeof(__u64)) || !reader_take(r, copy->bytes))
		return;
	if (!(copy->flags & SP_COPY_REMOTE)) {
		set_copy(&r->copies, &copy->id, sizeof(copy->id), user_stack(r, record),
			 r->generation + 1);
		return;
	}
	sleeper = (struct sleeper){ copy->tid, copy->switches };
	known = dict_find(&r->copies, &sleeper, sizeof(sleeper));
	stack = known ? copy_of(known).stack : user_stack(r, record);
	set_copy(&r->copies, &copy->id, sizeof(copy->id), stack, 0);
	/* One frame and a mark are all that a failed fetch gives. */
	if (copy->tid && profile_stack(r->profile, stack).nr > 2)
		set_copy(&r->copies, &sleeper, sizeof(sleeper), stack, r->generation + 1);
}

const char *reader_add_copies(struct reader *r, const struct snapshot *snapshot)
{
	const char *at = r->at, *end = r->end;
	const struct sp_rec *record;

	snapshot_for_each(record, snapshot) {
		begin_record(r, record);
		if (record->type == SP_REC_USER_COPY)
			read_copy(r, record);
	}
	/* fetch_copies() is called in the middle of a row. */
	r->at = at;
	r->end = end;
	return r->fault;
}

static u32 find_copy(struct reader *r, u32 id)
{
	const struct dict_entry *entry = dict_find(&r->copies, &id, sizeof(id));

	if (!entry && r->may_fetch) {
		r->may_fetch = false;
		r->fetch_copies(r->context);
		entry = dict_find(&r->copies, &id, sizeof(id));
	}
	if (!entry)
		return mark_stack(r->profile, LOST_NAME, true);
	if (copy_of(entry).generation)
		set_copy(&r->copies, &id, sizeof(id), copy_of(entry).stack, r->generation + 1);
	return copy_of(entry).stack;
}

u32 reader_stack(struct reader *r, u32 id, bool user)
{
	static const char *const marks[SP_STACK_FIRST] = {
		[SP_STACK_LOST] = LOST_NAME,
		[SP_STACK_NEW] = NEW_TASK_NAME,
		[SP_STACK_UNKNOWN] = UNKNOWN_NAME,
	};
	const struct dict_entry *entry;

	if (id < SP_STACK_FIRST)
		return marks[id] ? mark_stack(r->profile, marks[id], user) : 0;
	if (id & SP_STACK_COPY)
		return find_copy(r, id);
	entry = dict_find(&r->stacks, &id, sizeof(id));
	if (entry && !!(entry->value & STACK_IS_USER) == user)
		return (u32)entry->value;
	reader_fail(r, "a row names a stack that is not there");
	return 0;
}

static void read_symbol(struct reader *r)
{
	const struct sp_symbol *symbol = reader_take(r, offsetof(struct sp_symbol, text));
	struct frame frame = {};

	if (!symbol)
		return;
	frame.name = profile_add_name(r->profile, reader_take_string(r), SIZE_MAX / 2);
	frame.module = profile_add_name(r->profile, reader_take_string(r), SIZE_MAX / 2);
	frame.offset = symbol->offset;
	dict_add(&r->symbols, &symbol->address, sizeof(symbol->address))->value =
		profile_add_frame(r->profile, &frame);
}

static u32 frame_at(struct reader *r, __u64 address)
{
	const struct dict_entry *entry = dict_find(&r->symbols, &address, sizeof(address));

	if (entry)
		return (u32)entry->value;
	reader_fail(r, "an address has no symbol");
	return profile_add_mark(r->profile, UNKNOWN_NAME, 0);
}

u32 reader_take_frames(struct reader *r, u32 nr, bool truncated)
{
	const __u64 *addresses = reader_take(r, nr * sizeof(*addresses));
	u32 *frames, id;

	if (!addresses)
		return 0;
	frames = xreallocarray(NULL, nr + 1, sizeof(*frames));
	for (u32 i = 0; i < nr; i++)
		frames[i] = frame_at(r, addresses[i]);
	if (truncated)
		frames[nr++] = profile_add_mark(r->profile, TRUNCATED_NAME, 0);
	id = profile_add_stack(r->profile, frames, nr);
	free(frames);
	return id;
}

static void read_stack(struct reader *r, const struct sp_rec *record)
{
	const struct sp_stack *stack = reader_take(r, sizeof(*stack));
	u64 value;

	if (!stack)
		return;
	if (!(stack->flags & SP_STACK_USER))
		value = reader_take_frames(r, stack->nr, stack->flags & SP_STACK_TRUNCATED);
	else if (reader_take(r, stack->nr * sizeof(__u64)))
		value = user_stack(r, record) | STACK_IS_USER;
	else
		return;
	dict_add(&r->stacks, &stack->id, sizeof(stack->id))->value = value;
}

static void read_queue(struct reader *r)
{
	const struct sp_workqueue *queue = reader_take(r, sizeof(*queue));

	if (queue)
		dict_add(&r->queues, &queue->id, sizeof(queue->id))->pointer = (void *)queue;
}

static u32 worker_name(struct reader *r, const struct sp_worker_comm *worker)
{
	const struct sp_workqueue *queue =
		dict_pointer(&r->queues, &(u64){ worker->queue }, sizeof(u64));
	char name[SP_COMM_LEN + SP_QUEUE_LEN + 2];

	snprintf(name, sizeof(name), SP_WORKER_PREFIX "%.*s%s%.*s", (int)sizeof(worker->rest),
		 worker->rest, queue ? "-" : "", SP_QUEUE_LEN, queue ? queue->name : "");
	return profile_add_name(r->profile, name, sizeof(name));
}

u32 reader_name(struct reader *r, const char *comm, u32 tid, u32 tgid)
{
	const struct sp_worker_comm *worker = (const void *)comm;

	if (!worker->zero && worker->rest[0])
		return worker_name(r, worker);
	if (r->whole_name && tid && tid == tgid && strnlen(comm, SP_COMM_LEN) == SP_COMM_LEN - 1)
		return profile_add_name(r->profile, r->whole_name(&r->names, comm, tid),
					SIZE_MAX / 2);
	return profile_add_name(r->profile, comm, SP_COMM_LEN);
}

u32 reader_lock(struct reader *r, __u64 address)
{
	char *name;
	u32 id;

	if (!address)
		return 0;
	name = frame_text(r->profile, profile_frame(r->profile, frame_at(r, address)));
	id = profile_add_string(r->profile, name);
	free(name);
	return id;
}

const char *reader_visit(struct reader *r, const struct snapshot *snapshot, record_fn *visit,
			 void *context)
{
	const struct sp_rec *record;
	struct wait_row *pattern;

	snapshot_for_each(record, snapshot) {
		begin_record(r, record);
		if (record->type == SP_REC_SYMBOL)
			read_symbol(r);
		else if (record->type == SP_REC_WORKQUEUE)
			read_queue(r);
	}
	snapshot_for_each(record, snapshot) {
		begin_record(r, record);
		if (record->type == SP_REC_STACK)
			read_stack(r, record);
	}
	snapshot_for_each(record, snapshot) {
		begin_record(r, record);
		visit(r, record, context);
	}
	dict_clear(&r->symbols);
	dict_clear(&r->stacks);
	dict_clear(&r->queues);
	dict_for_each_pointer(pattern, &r->patterns)
		free(pattern);
	dict_clear(&r->patterns);
	return r->fault;
}

const char *reader_add_rows(struct reader *r, const struct snapshot *snapshot, bool may_fetch)
{
	r->may_fetch = may_fetch && r->fetch_copies;
	return reader_visit(r, snapshot, decode_record, NULL);
}

/*
 * A snapshot's window ends after all its work, which a starved reader can take
 * seconds for. A chunk ends when its threads were measured, so that their times fill it.
 */
static void end_with_threads(struct profile *chunk)
{
	const struct thread_row *thread;
	u64 end_ns = 0;

	table_for_each(thread, &chunk->tables[TABLE_THREADS])
		end_ns = max_u64(end_ns, thread->ongoing ? thread->last_ns : 0);
	if (end_ns > chunk->start_ns && end_ns < chunk->end_ns) {
		chunk->realtime_ns -= chunk->end_ns - end_ns;
		chunk->end_ns = end_ns;
	}
}

void reader_clip(struct reader *r)
{
	if (r->profile->partial)
		end_with_threads(r->profile);
	carry_clip(&r->carry, r->profile);
}

/* A copy stays for the generation after the last one that needed it. */
static void renew_copies(struct reader *r, struct import *import)
{
	struct dict kept = {};

	if (r->profile->end_ns - r->generation_ns >= r->keep_copies_ns) {
		r->generation++;
		r->generation_ns = r->profile->end_ns;
	}
	for (u32 i = 0; i < r->copies.nr; i++) {
		const struct dict_entry *entry = r->copies.entries[i];
		union copy_value copy = copy_of(entry);

		if (copy.generation && copy.generation >= r->generation)
			set_copy(&kept, entry->key, entry->size, import_stack(import, copy.stack),
				 copy.generation);
	}
	dict_clear(&r->copies);
	r->copies = kept;
}

void reader_renew(struct reader *r)
{
	struct profile old = *r->profile;
	struct import import;

	profile_copy(r->profile, &old, BIT(TABLE_COUNTERS) | BIT(TABLE_SETTINGS));
	import_begin(&import, r->profile, &old);
	carry_import(&r->carry, &import);
	renew_copies(r, &import);
	import_end(&import);
	profile_free(&old);
}

void reader_revise(struct reader *r,
		   void (*revise)(struct profile *to, struct frame *frame, void *context),
		   void *context)
{
	struct profile old = *r->profile;
	struct import import;

	profile_copy(r->profile, &old, 0);
	import_begin(&import, r->profile, &old);
	import.revise = revise;
	import.context = context;
	for (enum table_id id = 0; id < NR_TABLES; id++) {
		/* These come with the rows that list them. */
		if (id != TABLE_OCCUPANTS && id != TABLE_RUN_SAMPLES)
			import_table(&import, id);
	}
	carry_import(&r->carry, &import);
	for (u32 i = 0; i < r->copies.nr; i++) {
		const struct dict_entry *entry = r->copies.entries[i];
		union copy_value copy = copy_of(entry);

		set_copy(&r->copies, entry->key, entry->size, import_stack(&import, copy.stack),
			 copy.generation);
	}
	import_end(&import);
	profile_free(&old);
}

void reader_free(struct reader *r)
{
	names_forget(&r->names);
	carry_free(&r->carry);
	dict_clear(&r->copies);
}
