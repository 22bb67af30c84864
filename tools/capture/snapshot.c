// SPDX-License-Identifier: GPL-2.0
#include "capture/snapshot.h"
#include "lib/dict.h"

/* What the records of one type look like. */
struct shape {
	size_t size;		/* without what follows */
	unsigned int strings;	/* that follow */
	unsigned int parties;	/* that it starts with */
	unsigned int max_tag;	/* of the first party */
	size_t lock;		/* the offset of a lock's address, or 0 */
	/* @spare is how many bytes follow. */
	bool (*is_valid)(const void *payload, size_t spare);
};

static bool is_valid_header(const void *payload, size_t spare)
{
	const struct sp_header *header = payload;

	return header->protocol == SP_PROTOCOL;
}

static bool is_valid_tracer(const void *payload, size_t spare)
{
	return ((const struct sp_tracer_status *)payload)->id < SP_NR_TRACERS;
}

static bool is_valid_counter(const void *payload, size_t spare)
{
	return ((const struct sp_counter *)payload)->kind <= SP_COUNTER_LOSS;
}

static bool is_valid_stack(const void *payload, size_t spare)
{
	const struct sp_stack *stack = payload;

	return stack->id >= SP_STACK_FIRST && !(stack->id & SP_STACK_COPY) &&
	       stack->nr <= spare / sizeof(__u64);
}

static bool is_valid_copy(const void *payload, size_t spare)
{
	const struct sp_user_copy *copy = payload;

	return (copy->id & SP_STACK_COPY) && copy->nr <= spare / sizeof(__u64) &&
	       copy->bytes <= spare - copy->nr * sizeof(__u64);
}

static bool is_valid_offwake(const void *payload, size_t spare)
{
	return ((const struct sp_offwake_row *)payload)->waker.tag <= SP_WAKER_STILL_BLOCKED;
}

static bool is_valid_group(const void *payload, size_t spare)
{
	return ((const struct sp_runq_row *)payload)->octave < SP_HIST_BUCKETS / SP_HIST_STEPS;
}

static bool is_valid_wait(const void *payload, size_t spare)
{
	const struct sp_runq_wait *wait = payload;

	return wait->nr <= spare / sizeof(wait->ran[0]);
}

static bool is_valid_run(const void *payload, size_t spare)
{
	const struct sp_run *run = payload;
	const struct sp_run_sample *sample = first_sample(run);

	for (u32 i = 0; i < run->nr_kept; i++) {
		if (spare < sizeof(*sample))
			return false;
		spare -= sizeof(*sample);
		if (sample->nr > spare / sizeof(__u64))
			return false;
		spare -= sample->nr * sizeof(__u64);
		sample = next_sample(sample);
	}
	return true;
}

static bool is_valid_open(const void *payload, size_t spare)
{
	return ((const struct sp_mutex_open *)payload)->kind <= SP_OPEN_AWAITED;
}

#define ANY_TAG		255
#define STATE_TAG	(SP_NR_STATES - 1)

static const struct shape shapes[] = {
	[SP_REC_HEADER] = { sizeof(struct sp_header), .is_valid = is_valid_header },
	[SP_REC_TRACER] = { offsetof(struct sp_tracer_status, reason), 1,
			    .is_valid = is_valid_tracer },
	[SP_REC_COUNTER] = { offsetof(struct sp_counter, text), 2, .is_valid = is_valid_counter },
	[SP_REC_SYMBOL] = { offsetof(struct sp_symbol, text), 2 },
	[SP_REC_STACK] = { sizeof(struct sp_stack), .is_valid = is_valid_stack },
	[SP_REC_USER_COPY] = { sizeof(struct sp_user_copy), .is_valid = is_valid_copy },
	[SP_REC_OFFCPU] = { sizeof(struct sp_offcpu_row), 0, 1, STATE_TAG },
	[SP_REC_OFFWAKE] = { sizeof(struct sp_offwake_row), 0, 2, STATE_TAG, 0, is_valid_offwake },
	[SP_REC_RUNQ_CPU] = { sizeof(struct sp_runq_cpu) },
	[SP_REC_RUNQ_GROUP] = { sizeof(struct sp_runq_row), .is_valid = is_valid_group },
	[SP_REC_RUNQ_WAIT] = { sizeof(struct sp_runq_wait), 0, 1, STATE_TAG, 0, is_valid_wait },
	[SP_REC_RUN] = { sizeof(struct sp_run), 0, 1, ANY_TAG, 0, is_valid_run },
	[SP_REC_MUTEX] = { sizeof(struct sp_mutex_row), 0, 1, ANY_TAG,
			   offsetof(struct sp_mutex_row, lock) },
	[SP_REC_MUTEX_HOLDER] = { sizeof(struct sp_holder_row), 0, 1, ANY_TAG,
				  offsetof(struct sp_holder_row, lock) },
	[SP_REC_MUTEX_OPEN] = { sizeof(struct sp_mutex_open), 0, 1, SP_BLOCKED,
				offsetof(struct sp_mutex_open, lock), is_valid_open },
	[SP_REC_THREAD] = { sizeof(struct sp_thread_row), 0, 1, ANY_TAG },
};

static const struct shape *shape_of(const struct sp_rec *record)
{
	return &shapes[record->type < ARRAY_SIZE(shapes) ? record->type : 0];
}

static bool has_shape(const struct sp_rec *record)
{
	const struct sp_party *party = record_payload(record);
	const struct shape *shape = shape_of(record);
	const char *end = (const char *)record_next(record);
	const char *rest = record_payload(record);

	if (record->size - sizeof(*record) < shape->size)
		return false;
	rest += shape->size;
	for (unsigned int i = 0; i < shape->strings; i++) {
		if (!memchr(rest, '\0', end - rest))
			return false;
		rest = next_string(rest);
	}
	if (shape->parties && party->tag > shape->max_tag)
		return false;
	return !shape->is_valid || shape->is_valid(record_payload(record), end - rest);
}

static const char *check_records(const struct snapshot *snapshot)
{
	const struct sp_rec *record = snapshot->data;

	for (size_t left = snapshot->size;; record = record_next(record)) {
		if (left < sizeof(*record) || record->size > left)
			return "it is cut short";
		if (record->size < sizeof(*record) || record->size % 8)
			return "a record has an impossible size";
		if ((record->type == SP_REC_HEADER) != (record == snapshot->data))
			return "it does not start with its one header";
		if (!has_shape(record))
			return "a record does not fit its type";
		left -= record->size;
		if (record->type == SP_REC_END)
			return left ? "it goes on after its end" : NULL;
	}
}

void record_stacks(const struct sp_rec *record, stack_id_fn fn, void *context)
{
	const struct sp_party *parties = record_payload(record);
	const struct sp_run *run = record_payload(record);
	const struct sp_run_sample *sample;

	for (unsigned int i = 0; i < shape_of(record)->parties; i++) {
		fn(parties[i].kstack, false, context);
		fn(parties[i].ustack, true, context);
	}
	if (record->type != SP_REC_RUN)
		return;
	sample = first_sample(run);
	for (u32 i = 0; i < run->nr_kept; i++, sample = next_sample(sample))
		fn(sample->ustack, true, context);
}

struct names {
	struct dict symbols;
	struct dict stacks;	/* the value says whether it is a user stack */
	const char *fault;
};

static void need_stack(u32 id, bool user, void *context)
{
	struct names *names = context;
	const struct dict_entry *entry;

	if (id < SP_STACK_FIRST || (id & SP_STACK_COPY))
		return;
	entry = dict_find(&names->stacks, &id, sizeof(id));
	if (!entry || entry->value != user)
		names->fault = "a row names a stack that is not there";
}

static void need_symbols(struct names *names, const __u64 *addresses, u32 nr)
{
	for (u32 i = 0; i < nr; i++) {
		if (!dict_find(&names->symbols, &addresses[i], sizeof(*addresses)))
			names->fault = "an address has no symbol";
	}
}

static void need_names(struct names *names, const struct sp_rec *record)
{
	const __u64 *lock = (const __u64 *)record_payload(record) + shape_of(record)->lock / 8;
	const struct sp_stack *stack = record_payload(record);
	const struct sp_run *run = record_payload(record);
	const struct sp_run_sample *sample;

	record_stacks(record, need_stack, names);
	if (shape_of(record)->lock && *lock)
		need_symbols(names, lock, 1);
	if (record->type == SP_REC_STACK && !(stack->flags & SP_STACK_USER))
		need_symbols(names, stack->frames, stack->nr);
	if (record->type != SP_REC_RUN)
		return;
	sample = first_sample(run);
	for (u32 i = 0; i < run->nr_kept; i++, sample = next_sample(sample))
		need_symbols(names, sample->frames, sample->nr);
}

static const char *check_names(const struct snapshot *snapshot)
{
	const struct sp_rec *record;
	struct names names = {};

	snapshot_for_each(record, snapshot) {
		const struct sp_symbol *symbol = record_payload(record);
		const struct sp_stack *stack = record_payload(record);

		if (record->type == SP_REC_SYMBOL)
			dict_add(&names.symbols, &symbol->address, sizeof(symbol->address));
		if (record->type == SP_REC_STACK)
			dict_add(&names.stacks, &stack->id, sizeof(stack->id))->value =
				!!(stack->flags & SP_STACK_USER);
	}
	snapshot_for_each(record, snapshot)
		need_names(&names, record);
	dict_clear(&names.symbols);
	dict_clear(&names.stacks);
	return names.fault;
}

const char *snapshot_check(const struct snapshot *snapshot)
{
	const char *fault = check_records(snapshot);

	return fault ? fault : check_names(snapshot);
}
