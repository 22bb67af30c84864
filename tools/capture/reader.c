// SPDX-License-Identifier: GPL-2.0
#include "capture/reader.h"
#include "model/samples.h"

static u32 mark_stack(struct profile *profile, const char *name, bool user)
{
	u32 frame = profile_add_mark(profile, name, user ? FRAME_USER : 0);

	return profile_add_stack(profile, &frame, 1);
}

static u32 user_stack(struct reader *r, const struct sp_rec *record)
{
	return r->user_stack ? r->user_stack(record, r->context) :
			       mark_stack(r->profile, "[unknown]", true);
}

struct census {
	const struct dict *copies;
	bool complete;
};

static void count_copy(u32 id, bool user, void *context)
{
	struct census *census = context;

	if ((id & SP_STACK_COPY) && !dict_find(census->copies, &id, sizeof(id)))
		census->complete = false;
}

bool reader_add_copies(struct reader *r, const struct snapshot *snapshot)
{
	struct census census = { &r->copies, true };
	const struct sp_rec *record;

	snapshot_for_each(record, snapshot) {
		const struct sp_user_copy *copy = record_payload(record);

		if (record->type == SP_REC_USER_COPY)
			dict_add(&r->copies, &copy->id, sizeof(u32))->value = user_stack(r, record);
	}
	snapshot_for_each(record, snapshot)
		record_stacks(record, count_copy, &census);
	return census.complete;
}

static void read_symbol(struct reader *r, const struct sp_symbol *symbol)
{
	struct frame frame = {
		.name = profile_add_name(r->profile, symbol->text, SIZE_MAX / 2),
		.module = profile_add_name(r->profile, next_string(symbol->text), SIZE_MAX / 2),
		.offset = symbol->offset,
	};

	dict_add(&r->symbols, &symbol->address, sizeof(symbol->address))->value =
		profile_add_frame(r->profile, &frame);
}

static u32 frame_at(const struct reader *r, __u64 address)
{
	return (u32)dict_find(&r->symbols, &address, sizeof(address))->value;
}

static u32 kernel_stack(struct reader *r, const __u64 *addresses, u32 nr, bool truncated)
{
	r->frames = grow(r->frames, &r->room, nr + 1, sizeof(*r->frames));
	for (u32 i = 0; i < nr; i++)
		r->frames[i] = frame_at(r, addresses[i]);
	if (truncated)
		r->frames[nr++] = profile_add_mark(r->profile, TRUNCATED_NAME, 0);
	return profile_add_stack(r->profile, r->frames, nr);
}

static void read_stack(struct reader *r, const struct sp_rec *record)
{
	const struct sp_stack *stack = record_payload(record);
	u32 id;

	if (stack->flags & SP_STACK_USER)
		id = user_stack(r, record);
	else
		id = kernel_stack(r, stack->frames, stack->nr, stack->flags & SP_STACK_TRUNCATED);
	dict_add(&r->stacks, &stack->id, sizeof(stack->id))->value = id;
}

static u32 stack_of(struct reader *r, u32 id, bool user)
{
	static const char *const marks[SP_STACK_FIRST] = {
		[SP_STACK_LOST] = LOST_NAME,
		[SP_STACK_NEW] = "[new task]",
		[SP_STACK_UNKNOWN] = "[unknown]",
	};
	const struct dict_entry *entry;

	if (id < SP_STACK_FIRST)
		return marks[id] ? mark_stack(r->profile, marks[id], user) : 0;
	entry = dict_find(id & SP_STACK_COPY ? &r->copies : &r->stacks, &id, sizeof(id));
	return entry ? (u32)entry->value : mark_stack(r->profile, LOST_NAME, user);
}

static u32 lock_of(struct reader *r, __u64 address)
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

static u32 comm_of(struct reader *r, const char *comm)
{
	return profile_add_name(r->profile, comm, SP_COMM_LEN);
}

static bool is_hidden(const struct reader *r, const char *comm, u64 id)
{
	return r->hidden_comm && id == r->hidden_pid &&
	       strncmp(comm, r->hidden_comm, SP_COMM_LEN) == 0;
}

static struct party party_of(struct reader *r, const struct sp_party *party)
{
	return (struct party){
		.comm = comm_of(r, party->comm),
		.tid = party->tid,
		.tgid = party->tgid,
		.kstack = stack_of(r, party->kstack, false),
		.ustack = stack_of(r, party->ustack, true),
	};
}

static void add(struct reader *r, enum table_id table, const void *row)
{
	table_add(&r->profile->tables[table], row);
}

static void read_header(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_header *header = payload;
	struct profile *profile = r->profile;

	if (!profile->end_ns)
		profile->start_ns = header->start_ns;
	profile->end_ns = header->end_ns;
	profile->realtime_ns = header->realtime_ns;
	profile->tracers = header->tracers;
}

static void read_tracer(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_tracer_status *status = payload;

	if (status->error)
		r->profile->tracer_errors[status->id] =
			profile_add_string(r->profile, *status->reason ? status->reason :
					   strerror((int)status->error));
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

		row.task.kstack = mark_stack(r->profile, LOST_NAME, false);
		((struct mutex_row *)table_add(&tables[TABLE_MUTEX], &row))->wait.total_ns = ns;
	}
}

static const char *loss_words(const char *counter)
{
	static const char *const words[][2] = {
		{ ".lost_ns", "could not be attributed" },
		{ ".blind_ns", "or less went unseen, because kprobes were switched off" },
		{ ".lost_holds", "holds were lost" },
		{ "stacks.lost", "stacks were lost" },
		{ "stacks.truncated", "stacks were cut at the depth limit" },
		{ ".truncated_stacks", "stacks were cut at the depth limit" },
		{ ".negative_durations", "times were negative, since the CPUs' clocks disagree, and count as 0" },
		{ "user_copies.skipped", "user stacks were walked by frame pointer only" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (ends_with(counter, words[i][0]))
			return words[i][1];
	}
	return "events were lost";
}

static void read_counter(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_counter *from = payload;
	const char *setting = next_string(from->text);
	const char *flag = r->flag_of ? r->flag_of(setting) : NULL;
	const struct counter *counter;
	char *warning;

	if (from->kind != SP_COUNTER_LOSS)
		warning = xzalloc(1);
	else if (*setting)
		warning = xasprintf("%s (%s); raise %s%s", loss_words(from->text), from->text,
				    flag ? "--" : "", flag ? flag : setting);
	else
		warning = xasprintf("%s (%s)", loss_words(from->text), from->text);
	counter = profile_set_counter(r->profile, from->text, from->kind, warning, from->value);
	free(warning);
	if (counter->value)
		set_lost_row(r, from->text, counter->value);
}

static struct span_sum sum_of(const struct sp_wait_sum *sum)
{
	return (struct span_sum){ sum->count, sum->total_ns, sum->max_ns };
}

static void read_offcpu(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_offcpu_row *from = payload;
	struct offcpu_row row = {
		.task = party_of(r, &from->task),
		.ongoing = ongoing,
		.state = from->task.tag,
		.sum = sum_of(&from->sum),
		.runq_ns = from->sum.runq_ns,
	};

	add(r, TABLE_OFFCPU, &row);
}

static void read_offwake(struct reader *r, const void *payload, bool ongoing)
{
	static const char *const names[] = {
		[SP_WAKER_UNKNOWN] = "[unknown]",
		[SP_WAKER_HARDIRQ] = "[hardirq]",
		[SP_WAKER_SOFTIRQ] = "[softirq]",
		[SP_WAKER_PREEMPTED] = "[preempted]",
		[SP_WAKER_STILL_BLOCKED] = "[still blocked]",
	};
	const struct sp_offwake_row *from = payload;
	struct offwake_row row = {
		.task = party_of(r, &from->task),
		.ongoing = ongoing,
		.state = from->task.tag,
		.waker_kind = from->waker.tag,
		.waker = party_of(r, &from->waker),
		.sum = sum_of(&from->sum),
		.runq_ns = from->sum.runq_ns,
	};

	if (row.waker_kind != SP_WAKER_TASK)
		row.waker = (struct party){
			.comm = profile_add_string(r->profile, names[row.waker_kind]),
			.kstack = row.waker.kstack,
		};
	add(r, TABLE_OFFWAKE, &row);
}

/* Adds @group, with the count of its @nr buckets from the bucket @first on. */
static void add_group(struct reader *r, struct runq_group *group, const __u64 *counts, u32 first,
		      u32 nr)
{
	for (u32 i = 0; i < nr; i++) {
		struct runq_bucket bucket = { group->id, group->by, first + i, counts[i] };

		if (counts[i])
			add(r, TABLE_RUNQ_BUCKETS, &bucket);
		group->sum.count += counts[i];
	}
	if (group->sum.count)
		add(r, TABLE_RUNQ_GROUPS, group);
}

static void read_runq_cpu(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_runq_cpu *from = payload;
	struct runq_group group = {
		.id = from->cpu,
		.by = BY_CPU,
		.sum = { 0, from->hist.total_ns, from->hist.max_ns },
	};

	add_group(r, &group, from->hist.buckets, 0, SP_HIST_BUCKETS);
}

static void read_runq_group(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_runq_row *from = payload;
	struct runq_group group = {
		.id = from->group,
		.by = r->profile->runq_by,
		.name = is_hidden(r, from->comm, from->group) ? 0 : comm_of(r, from->comm),
		.sum = { 0, from->total_ns, from->max_ns },
	};

	if (group.by != BY_CPU)
		add_group(r, &group, from->buckets, (u32)from->octave * SP_HIST_STEPS,
			  SP_HIST_STEPS);
}

static struct occupant occupant_of(struct reader *r, const struct sp_occupant *task)
{
	u32 comm = task->comm[0] || task->tid ? comm_of(r, task->comm) :
						profile_add_string(r->profile, "[idle]");

	return (struct occupant){ comm, task->tid, task->tgid, task->ran_ns };
}

static void read_runq_wait(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_runq_wait *from = payload;
	struct runq_wait wait = {
		.event = { party_of(r, &from->task), ongoing, from->end_ns - from->wait_ns,
			   from->wait_ns, from->cpu, !!(from->flags & SP_EVENT_CLIPPED) },
		.state = from->task.tag,
		.migrated = !!(from->flags & SP_EVENT_MIGRATED),
		.idle_ns = from->idle_ns,
		.prev = occupant_of(r, &from->prev),
		.ran = { (u32)r->profile->tables[TABLE_OCCUPANTS].nr, from->nr },
	};

	for (u32 i = 0; i < from->nr; i++) {
		struct occupant task = occupant_of(r, &from->ran[i]);

		add(r, TABLE_OCCUPANTS, &task);
	}
	add(r, TABLE_RUNQ_WAITS, &wait);
}

static void read_run(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_run *from = payload;
	const struct sp_run_sample *sample = first_sample(from);
	bool sampled = !(from->flags & SP_EVENT_UNSAMPLED);
	struct run run = {
		.event = { party_of(r, &from->task), ongoing, from->start_ns, from->length_ns,
			   from->cpu, !!(from->flags & SP_EVENT_CLIPPED) },
		.user_ns = from->user_ns,
		.kernel_ns = sampled ? excess(from->length_ns, from->user_ns) : 0,
		.starved_ns = from->starved_ns,
		.gap_ns = from->gap_ns,
		.kthread = !!(from->flags & SP_EVENT_KTHREAD),
		.sampled = sampled,
		.nr_taken = from->nr_taken,
		.samples = { (u32)r->profile->tables[TABLE_RUN_SAMPLES].nr, from->nr_kept },
	};

	for (u32 i = 0; i < from->nr_kept; i++, sample = next_sample(sample)) {
		struct run_sample row = {
			.offset_ns = sample->offset_ns,
			.gap_ns = sample->gap_ns,
			.user_mode = !!(sample->flags & SP_SAMPLE_USER),
			.kstack = kernel_stack(r, sample->frames, sample->nr,
					       sample->flags & SP_SAMPLE_TRUNCATED),
			.ustack = stack_of(r, sample->ustack, true),
		};

		add(r, TABLE_RUN_SAMPLES, &row);
	}
	add(r, TABLE_RUNS, &run);
}

static void read_mutex(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_mutex_row *from = payload;
	struct mutex_row row = {
		.task = party_of(r, &from->task),
		.ongoing = ongoing,
		.lock = lock_of(r, from->lock),
		.wait = { from->wait.count, from->wait.total_ns, from->wait.max_ns },
		.hold = { from->hold.count, from->hold.total_ns, from->hold.max_ns },
		.interrupted = from->interrupted,
	};

	add(r, TABLE_MUTEX, &row);
}

static void read_holder(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_holder_row *from = payload;
	struct holder_row row = {
		.task = party_of(r, &from->holder),
		.ongoing = ongoing,
		.lock = lock_of(r, from->lock),
		.count = from->count,
		.waited_ns = from->waited_ns,
		.running_ns = from->running_ns,
		.runnable_ns = from->runnable_ns,
		.blocked_ns = from->blocked_ns,
	};

	add(r, TABLE_HOLDERS, &row);
}

static void read_open(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_mutex_open *from = payload;
	struct open_lock row = {
		.task = party_of(r, &from->task),
		.ongoing = true,
		.lock = lock_of(r, from->lock),
		.kind = from->kind,
		.activity = from->task.tag,
		.clipped = !!(from->flags & SP_EVENT_CLIPPED),
		.length_ns = from->length_ns,
	};

	add(r, TABLE_OPEN_LOCKS, &row);
}

static void read_thread(struct reader *r, const void *payload, bool ongoing)
{
	const struct sp_thread_row *from = payload;
	struct thread_row row = {
		.task = party_of(r, &from->task),
		.ongoing = ongoing,
		.kthread = !!from->task.tag,
		.parent_tgid = from->parent_tgid,
		.exited = !!from->exited,
		.first_ns = from->first_ns,
		.last_ns = from->last_ns,
		.running_ns = from->running_ns,
		.runq_ns = from->runq_ns,
		.switches = from->switches,
	};

	memcpy(row.blocked_ns, from->blocked_ns, sizeof(row.blocked_ns));
	add(r, TABLE_THREADS, &row);
}

static const struct {
	void (*read)(struct reader *r, const void *payload, bool ongoing);
	bool of_task;		/* it starts with a struct sp_party */
} types[] = {
	[SP_REC_HEADER] = { read_header },
	[SP_REC_TRACER] = { read_tracer },
	[SP_REC_COUNTER] = { read_counter },
	[SP_REC_OFFCPU] = { read_offcpu, true },
	[SP_REC_OFFWAKE] = { read_offwake, true },
	[SP_REC_RUNQ_CPU] = { read_runq_cpu },
	[SP_REC_RUNQ_GROUP] = { read_runq_group },
	[SP_REC_RUNQ_WAIT] = { read_runq_wait, true },
	[SP_REC_RUN] = { read_run, true },
	[SP_REC_MUTEX] = { read_mutex, true },
	[SP_REC_MUTEX_HOLDER] = { read_holder, true },
	[SP_REC_MUTEX_OPEN] = { read_open, true },
	[SP_REC_THREAD] = { read_thread, true },
};

void reader_add_rows(struct reader *r, const struct snapshot *snapshot)
{
	const struct sp_rec *record;

	snapshot_for_each(record, snapshot) {
		if (record->type == SP_REC_SYMBOL)
			read_symbol(r, record_payload(record));
	}
	snapshot_for_each(record, snapshot) {
		if (record->type == SP_REC_STACK)
			read_stack(r, record);
	}
	snapshot_for_each(record, snapshot) {
		const void *payload = record_payload(record);
		const struct sp_party *task = payload;

		if (record->type >= ARRAY_SIZE(types) || !types[record->type].read ||
		    (types[record->type].of_task && is_hidden(r, task->comm, task->tgid)))
			continue;
		types[record->type].read(r, payload, record->flags & SP_REC_ONGOING);
	}
	dict_clear(&r->symbols);
	dict_clear(&r->stacks);
}

void reader_free(struct reader *r)
{
	dict_clear(&r->copies);
	free(r->frames);
}
