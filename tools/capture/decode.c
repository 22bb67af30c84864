// SPDX-License-Identifier: GPL-2.0
/* Turns records into rows, as their schemas say. */
#include "capture/decode.h"
#include "model/query.h"
#include "model/waits.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a field is read as its low bytes");

static void add(struct reader *r, enum table_id table, const void *row)
{
	table_add(&r->profile->tables[table], row);
}

static bool is_hidden(const struct reader *r, const char *comm, u64 id)
{
	return r->hidden_comm && id == r->hidden_pid &&
	       strncmp(comm, r->hidden_comm, SP_COMM_LEN) == 0;
}

static u32 checked_index(struct reader *r, const char *const *names, total_t index)
{
	for (u32 i = 0; names[i]; i++) {
		if (i == index)
			return i;
	}
	reader_fail(r, "a record has an unknown state or kind");
	return 0;
}

/* In a schema, a task's two ids are the fields after its name. */
static u32 task_name(struct reader *r, const char *comm, const struct field *field)
{
	const char *record = comm - field->wire.offset;

	return reader_name(r, comm, *(const u32 *)(record + field[1].wire.offset),
			   *(const u32 *)(record + field[2].wire.offset));
}

static void decode(struct reader *r, void *row, const void *record, const struct field *field)
{
	for (; field->name; field++) {
		const char *from = (const char *)record + field->wire.offset;
		void *to = (char *)row + field->offset;
		u32 size = field->wire.size;
		total_t number = 0;

		if (field->type == FIELD_STRUCT)
			decode(r, to, from, field->fields);
		if (field->type == FIELD_STRUCT || !size)
			continue;
		memcpy(&number, from, size);

		switch (field->type) {
		case FIELD_STRING:	/* a task's name, or a lock's address */
			*(u32 *)to = size == SP_COMM_LEN ? task_name(r, from, field) :
							   reader_lock(r, (u64)number);
			break;
		case FIELD_STACK:	/* only a user stack's id takes a whole word */
			*(u32 *)to = reader_stack(r, (u32)number, size == sizeof(u32));
			break;
		case FIELD_BOOL:
			*(u32 *)to = !!(number & (field->wire.mask ?: UINT32_MAX));
			break;
		case FIELD_ENUM:
			*(u32 *)to = checked_index(r, field->names, number);
			break;
		default:
			memcpy(to, &number, field_size(field));
		}
	}
}

/* These add what a row derives from its record, or takes from the bytes after it. */

static void name_waker(struct reader *r, u32 kind, struct party *waker)
{
	static const char *const names[] = {
		[SP_WAKER_UNKNOWN] = UNKNOWN_NAME,
		[SP_WAKER_HARDIRQ] = "[hardirq]",
		[SP_WAKER_SOFTIRQ] = "[softirq]",
		[SP_WAKER_PREEMPTED] = "[preempted]",
		[SP_WAKER_STILL_BLOCKED] = "[still blocked]",
	};

	if (kind != SP_WAKER_TASK)
		*waker = (struct party){
			.comm = profile_add_string(r->profile, names[kind]),
			.kstack = waker->kstack,
		};
}

static void complete_offwake(struct reader *r, void *data, const void *record)
{
	struct offwake_row *row = data;

	name_waker(r, row->waker_kind, &row->waker);
}

static void complete_wait(struct reader *r, void *data, const void *record)
{
	const struct sp_wait_event *from = record;
	struct wait_row *wait = data;

	wait->event.length_ns = excess(from->end_ns, from->start_ns);
	name_waker(r, wait->waker_kind, &wait->waker);
	if (wait->waker_kind != SP_WAKER_TASK)
		wait->waker_switches = 0;
}

static void name_idle(struct reader *r, struct occupant *task)
{
	if (!task->comm && !task->tid)
		task->comm = profile_add_string(r->profile, "[idle]");
}

static void complete_runq_wait(struct reader *r, void *data, const void *record)
{
	const struct sp_runq_wait *from = record;
	struct runq_wait *wait = data;
	const struct sp_occupant *next;

	wait->event.start_ns = from->end_ns - from->wait_ns;
	name_idle(r, &wait->prev);
	wait->ran.first = (u32)r->profile->tables[TABLE_OCCUPANTS].nr;
	for (; wait->ran.nr < from->nr && (next = reader_take(r, sizeof(*next))); wait->ran.nr++) {
		struct occupant task = {};

		decode(r, &task, next, schemas[TABLE_OCCUPANTS].fields);
		name_idle(r, &task);
		add(r, TABLE_OCCUPANTS, &task);
	}
}

static void complete_run(struct reader *r, void *data, const void *record)
{
	const struct sp_run *from = record;
	const struct sp_run_sample *next;
	struct run *run = data;

	run->sampled = !(from->flags & SP_EVENT_UNSAMPLED);
	run->kernel_ns = run->sampled ? excess(from->length_ns, from->user_ns) : 0;
	run->samples.first = (u32)r->profile->tables[TABLE_RUN_SAMPLES].nr;
	for (; run->samples.nr < from->nr_kept && (next = reader_take(r, sizeof(*next)));
	     run->samples.nr++) {
		struct run_sample sample = {};

		decode(r, &sample, next, schemas[TABLE_RUN_SAMPLES].fields);
		sample.kstack = reader_take_frames(r, next->nr, next->flags & SP_SAMPLE_TRUNCATED);
		add(r, TABLE_RUN_SAMPLES, &sample);
	}
}

/* To be freed. NULL if it is hidden. */
static void *take_row(struct reader *r, enum table_id id, bool ongoing)
{
	static void (*const complete[NR_TASK_TABLES])(struct reader *, void *, const void *) = {
		[TABLE_OFFWAKE] = complete_offwake,
		[TABLE_RUNQ_WAITS] = complete_runq_wait,
		[TABLE_RUNS] = complete_run,
		[TABLE_WAITS] = complete_wait,
	};
	const struct sp_party *task = reader_take(r, schemas[id].record_size);
	struct task_row *row;

	if (!task || is_hidden(r, task->comm, task->tgid))
		return NULL;
	row = xzalloc(schemas[id].size);
	decode(r, row, task, schemas[id].fields);
	row->ongoing = ongoing;
	if (task->tid == SP_ID_MERGED) {
		row->task.tid = 0;
		row->task.tgid = 0;
	}
	if (complete[id])
		complete[id](r, row, task);
	return row;
}

static void read_row(struct reader *r, enum table_id id, bool ongoing)
{
	void *row = take_row(r, id, ongoing);

	if (row)
		add(r, id, row);
	free(row);
}

static void read_pattern(struct reader *r, const struct sp_rec *record)
{
	const struct sp_wait_event *from = record_payload(record);
	struct wait_row *pattern = take_row(r, TABLE_WAITS, false);
	struct dict_entry *entry;

	if (!pattern)
		return;
	entry = dict_add(&r->patterns, &from->switches, sizeof(from->switches));
	free(entry->pointer);
	entry->pointer = pattern;
}

static void read_packed_waits(struct reader *r)
{
	const struct sp_packed_waits *from = reader_take(r, sizeof(*from));

	if (!from || !reader_take(r, from->nr * sizeof(*from->waits)))
		return;
	for (u32 i = 0; i < from->nr; i++) {
		const struct sp_packed_wait *packed = &from->waits[i];
		const struct wait_row *pattern =
			dict_pointer(&r->patterns, &(u32){ packed->pattern }, sizeof(u32));
		struct wait_row *wait;

		/* Its task is hidden. */
		if (!pattern)
			continue;
		wait = table_add(&r->profile->tables[TABLE_WAITS], pattern);
		wait->event.start_ns = packed->start_ns;
		wait->event.length_ns = packed->length_ns;
		wait->event.cpu = from->cpu;
		wait->event.clipped = !!(packed->flags & SP_EVENT_CLIPPED);
		wait->runq_ns = (u64)packed->runq << (packed->coarse ? SP_COARSE_SHIFT : 0);
		wait->class = packed->class;
		wait->kthread = !!(packed->flags & SP_EVENT_KTHREAD);
		wait->switches = packed->switches;
		if (wait->waker_kind == SP_WAKER_TASK)
			wait->waker_switches = packed->waker_switches;
	}
}

static void read_header(struct reader *r)
{
	const struct sp_header *header = reader_take(r, sizeof(*header));
	struct profile *profile = r->profile;

	if (!header || header->protocol != SP_PROTOCOL) {
		reader_fail(r, "it is of another protocol");
		return;
	}
	if (!profile->end_ns)
		profile->start_ns = header->start_ns;
	profile->end_ns = header->end_ns;
	profile->realtime_ns = header->realtime_ns;
	profile->tracers = header->tracers;
}

static void read_tracer(struct reader *r)
{
	const struct sp_tracer_status *status = reader_take(r, sizeof(*status));
	const char *reason = reader_take_string(r);

	if (status && status->error)
		r->profile->tracer_errors[checked_index(r, tracer_names, status->id)] =
			profile_add_string(r->profile,
					   *reason ? reason : strerror((int)status->error));
}

/* A tracer's lost time is a row too, so that its rows add up. */
static void set_lost_row(struct reader *r, const char *counter, total_t ns)
{
	struct party task = { .comm = profile_add_string(r->profile, LOST_NAME) };
	struct table *tables = r->profile->tables;

	if (streq(counter, "offcpu.lost_ns")) {
		struct offcpu_row row = { task, .state = STATE_UNKNOWN };

		((struct offcpu_row *)table_add(&tables[TABLE_OFFCPU], &row))->sum.total_ns = ns;
	} else if (streq(counter, "offwake.lost_ns")) {
		struct offwake_row row = { task, .state = STATE_UNKNOWN, .waker = task };

		((struct offwake_row *)table_add(&tables[TABLE_OFFWAKE], &row))->sum.total_ns = ns;
	} else if (streq(counter, "mutex.lost_ns")) {
		struct mutex_row row = { task };

		row.task.kstack = reader_stack(r, SP_STACK_LOST, false);
		((struct mutex_row *)table_add(&tables[TABLE_MUTEX], &row))->wait.total_ns = ns;
	}
}

/* To be freed. */
static char *loss_warning(const char *counter, const char *remedy)
{
	static const char *const words[][2] = {
		{ ".lost_ns", "could not be attributed" },
		{ ".blind_ns", "or less went unseen, because kprobes were switched off" },
		{ ".lost_holds", "holds were lost" },
		{ "stacks.lost", "stacks were lost" },
		{ ".dropped_stacks", "rows gave up their stacks" },
		{ "stacks.truncated", "stacks were cut at the depth limit" },
		{ ".truncated_stacks", "stacks were cut at the depth limit" },
		{ ".negative_durations", "times were negative, since the CPUs' clocks disagree, and count as 0" },
		{ "user_copies.skipped", "user stacks were walked by frame pointer only" },
		{ "", "events were lost" },
	};
	const struct setting *setting = setting_find(remedy);
	char *warning;
	size_t i = 0;

	while (!ends_with(counter, words[i][0]))
		i++;
	warning = xasprintf("%s (%s)", words[i][1], counter);
	if (setting && setting->flag)
		append(&warning, "; raise --%s", setting->flag);
	return warning;
}

static void read_counter(struct reader *r)
{
	const struct sp_counter *from = reader_take(r, offsetof(struct sp_counter, text));
	const char *name = reader_take_string(r), *remedy = reader_take_string(r);
	const struct counter *counter;
	char *warning;

	if (!from)
		return;
	warning = from->kind == SP_COUNTER_LOSS ? loss_warning(name, remedy) : xzalloc(1);
	counter = profile_set_counter(r->profile, name, checked_index(r, counter_names, from->kind),
				      warning, from->value);
	free(warning);
	if (counter->kind == SP_COUNTER_LOSS && counter->value)
		set_lost_row(r, name, counter->value);
}

/* Adds @group, with the count of its @nr buckets from the bucket @first on. */
static void add_group(struct reader *r, struct runq_group group, const __u64 *counts, u32 first,
		      u32 nr)
{
	for (u32 i = 0; i < nr; i++) {
		struct runq_bucket bucket = { group.id, group.by, first + i, counts[i] };

		if (counts[i])
			add(r, TABLE_RUNQ_BUCKETS, &bucket);
		group.sum.count += counts[i];
	}
	if (group.sum.count)
		add(r, TABLE_RUNQ_GROUPS, &group);
}

static void read_runq_cpu(struct reader *r)
{
	const struct sp_runq_cpu *from = reader_take(r, sizeof(*from));

	if (from)
		add_group(r, (struct runq_group){ from->cpu, BY_CPU, 0,
						  { 0, from->hist.total_ns, from->hist.max_ns } },
			  from->hist.buckets, 0, SP_HIST_BUCKETS);
}

static void read_runq_group(struct reader *r)
{
	const struct sp_runq_row *from = reader_take(r, sizeof(*from));
	struct runq_group group = { .by = r->profile->runq_by };

	if (!from || group.by == BY_CPU)
		return;
	if (from->octave >= SP_HIST_BUCKETS / SP_HIST_STEPS)
		reader_fail(r, "a histogram has too many buckets");
	group.id = from->group;
	group.sum = (struct span_sum){ 0, from->total_ns, from->max_ns };
	if (!is_hidden(r, from->comm, from->group))
		group.name = profile_add_name(r->profile, from->comm, SP_COMM_LEN);
	add_group(r, group, from->buckets, (u32)from->octave * SP_HIST_STEPS, SP_HIST_STEPS);
}

static void read_gap(struct reader *r)
{
	const struct sp_gap *from = reader_take(r, sizeof(*from));
	struct gap_row gap = {};

	if (!from)
		return;
	decode(r, &gap, from, schemas[TABLE_GAPS].fields);
	waits_add_gap(r->profile, &gap);
}

void decode_record(struct reader *r, const struct sp_rec *record, void *unused)
{
	static void (*const others[SP_NR_REC_TYPES])(struct reader *) = {
		[SP_REC_HEADER] = read_header,
		[SP_REC_TRACER] = read_tracer,
		[SP_REC_COUNTER] = read_counter,
		[SP_REC_RUNQ_CPU] = read_runq_cpu,
		[SP_REC_RUNQ_GROUP] = read_runq_group,
		[SP_REC_GAP] = read_gap,
		[SP_REC_PACKED_WAITS] = read_packed_waits,
	};

	if (record->type == SP_REC_WAIT && (record->flags & SP_REC_PATTERN)) {
		read_pattern(r, record);
		return;
	}
	if (record->type < SP_NR_REC_TYPES && others[record->type])
		others[record->type](r);
	for (enum table_id id = 0; id < NR_TASK_TABLES; id++) {
		if (schemas[id].record && schemas[id].record == record->type)
			read_row(r, id, record->flags & SP_REC_ONGOING);
	}
}
