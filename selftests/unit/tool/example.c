// SPDX-License-Identifier: GPL-2.0
#include "example.h"
#include "formats/format.h"

#define MS	NSEC_PER_MSEC

void *put(struct snapshot *snapshot, enum sp_rec_type type, u32 flags, size_t size)
{
	struct sp_rec *record;

	size = sizeof(*record) + (size + 7) / 8 * 8;
	snapshot->data = xreallocarray(snapshot->data, snapshot->size + size, 1);
	record = memset((char *)snapshot->data + snapshot->size, 0, size);
	*record = (struct sp_rec){ type, flags, size };
	snapshot->size += size;
	return record + 1;
}

void put_header(struct snapshot *snapshot, u64 start_ns, u64 end_ns)
{
	struct sp_header *header = put(snapshot, SP_REC_HEADER, 0, sizeof(*header));

	/* The clock's 0 is at noon, UTC. */
	*header = (struct sp_header){ SP_PROTOCOL, 0x7f, start_ns, end_ns,
				      NSEC_PER_DAY / 2 + end_ns };
}

void put_symbol(struct snapshot *snapshot, u64 address, const char *name, u32 offset)
{
	struct sp_symbol *symbol = put(snapshot, SP_REC_SYMBOL, 0, sizeof(*symbol) + strlen(name));

	symbol->address = address;
	symbol->offset = offset;
	strcpy(symbol->text, name);
}

void put_counter(struct snapshot *snapshot, const char *name, enum sp_counter_kind kind,
		 const char *setting, total_t value)
{
	struct sp_counter *counter = put(snapshot, SP_REC_COUNTER, 0,
					 sizeof(*counter) + strlen(name) + strlen(setting));

	counter->value = value;
	counter->kind = kind;
	strcpy(stpcpy(counter->text, name) + 1, setting);
}

void put_stack(struct snapshot *snapshot, u32 id, u32 flags, const u64 *frames)
{
	struct sp_stack *stack;
	u32 nr = 0;

	while (frames[nr])
		nr++;
	stack = put(snapshot, SP_REC_STACK, 0, sizeof(*stack) + nr * sizeof(*frames));
	*stack = (struct sp_stack){ .id = id, .flags = flags, .nr = nr };
	memcpy(stack->frames, frames, nr * sizeof(*frames));
}

enum { READ = SP_STACK_FIRST, READ_ELSEWHERE, WAKE, LOCK, USER };

static const struct sp_party demo = { "demo", READ, SP_STATE_SLEEPING, USER, 4242, 4240 };
static const struct sp_party writer = { "writer", WAKE, SP_WAKER_TASK, 0, 4243, 4243 };
static const struct sp_party locker = { "demo", LOCK, 0, 0, 4242, 4240 };

static void put_off_rows(struct snapshot *s)
{
	struct sp_offwake_row *wake;
	struct sp_offcpu_row *off;

	off = put(s, SP_REC_OFFCPU, 0, sizeof(*off));
	*off = (struct sp_offcpu_row){ demo, { 2, 1500000600, 1000000000, 63000 } };
	off = put(s, SP_REC_OFFCPU, SP_REC_ONGOING, sizeof(*off));
	*off = (struct sp_offcpu_row){ demo, { 1, 500112600, 500112600 } };
	off->task.kstack = READ_ELSEWHERE;
	off = put(s, SP_REC_OFFCPU, 0, sizeof(*off));
	*off = (struct sp_offcpu_row){ { "a;\033\\\xff\"\xc3\xa9 1", .tid = 7 }, { 1, 5000 } };

	wake = put(s, SP_REC_OFFWAKE, 0, sizeof(*wake));
	*wake = (struct sp_offwake_row){ demo, writer, { 3, 2000113000, 1000000000, 63000 } };
	wake = put(s, SP_REC_OFFWAKE, 0, sizeof(*wake));
	*wake = (struct sp_offwake_row){ { "hog", .tid = 4250 }, { .tag = SP_WAKER_PREEMPTED },
					 { 1, 9000, 9000, 9000 } };
}

static void put_runq_rows(struct snapshot *s)
{
	struct sp_runq_wait *wait;
	struct sp_runq_row *group;
	struct sp_runq_cpu *cpu;

	/* Ten waits of 1 us, and 200 of 3 us. */
	cpu = put(s, SP_REC_RUNQ_CPU, 0, sizeof(*cpu));
	*cpu = (struct sp_runq_cpu){ 1, 0, { 610000, 3000, { [64] = 10, [76] = 200 } } };
	group = put(s, SP_REC_RUNQ_GROUP, 0, sizeof(*group));
	*group = (struct sp_runq_row){ 4240, 9, "demo", 600000, 3000, { [4] = 200 } };
	put_counter(s, "runqlat.lost_ns", SP_COUNTER_LOSS, "max_rows", 10000);

	wait = put(s, SP_REC_RUNQ_WAIT, SP_REC_ONGOING, sizeof(*wait));
	*wait = (struct sp_runq_wait){ { "starved", .tid = 9 }, 3000 * MS, 20 * MS };
	wait = put(s, SP_REC_RUNQ_WAIT, 0, sizeof(*wait) + sizeof(wait->ran[0]));
	*wait = (struct sp_runq_wait){ { "demo", .tid = 4242 }, 1500 * MS, 15321000, 21000,
				       { "hog", 4250 }, .nr = 1 };
	wait->ran[0] = (struct sp_occupant){ "hog", 4250, 4250, 15 * MS };
}

static void put_run(struct snapshot *s)
{
	struct sp_run_sample *sample;
	struct sp_run *run;

	run = put(s, SP_REC_RUN, 0, sizeof(*run) + 2 * sizeof(*sample) + sizeof(u64));
	*run = (struct sp_run){ { "kworker/1:2", .tid = 77 }, 1250 * MS, 312450000, 100 * MS,
				0, 50 * MS, .cpu = 1, .nr_taken = 26, .nr_kept = 2 };
	sample = (struct sp_run_sample *)(run + 1);
	*sample = (struct sp_run_sample){ 10 * MS, .nr = 1 };
	sample->frames[0] = 5;
	sample = (struct sp_run_sample *)&sample->frames[1];
	*sample = (struct sp_run_sample){ 90 * MS, 40 * MS, SP_STACK_COPY | 1, SP_SAMPLE_USER };
}

static void put_mutex_rows(struct snapshot *s)
{
	struct sp_holder_row *holder;
	struct sp_mutex_open *open;
	struct sp_mutex_row *row;

	row = put(s, SP_REC_MUTEX, 0, sizeof(*row));
	*row = (struct sp_mutex_row){ locker, 0, { 2 }, { 2, 30000, 20000 } };
	row = put(s, SP_REC_MUTEX, 0, sizeof(*row));
	*row = (struct sp_mutex_row){ locker, 8, { 2, 6000, 3000 }, { 2, 70000, 40000 } };
	row = put(s, SP_REC_MUTEX, 0, sizeof(*row));
	*row = (struct sp_mutex_row){ writer, 0, { 9 }, { 9, 900, 100 } };
	holder = put(s, SP_REC_MUTEX_HOLDER, 0, sizeof(*holder));
	*holder = (struct sp_holder_row){ writer, 8, 2, 6000, 1000, 2000, 3000 };
	open = put(s, SP_REC_MUTEX_OPEN, SP_REC_ONGOING, sizeof(*open));
	*open = (struct sp_mutex_open){ locker, 8, 777, SP_OPEN_HELD, .flags = SP_EVENT_CLIPPED };
}

struct snapshot example_snapshot(void)
{
	struct sp_tracer_status *status;
	struct sp_thread_row *thread;
	struct sp_user_copy *copy;
	struct snapshot s = {};

	put_header(&s, 1000 * MS, 3000 * MS);
	put_off_rows(&s);
	put_runq_rows(&s);
	put_run(&s);
	put_mutex_rows(&s);
	thread = put(&s, SP_REC_THREAD, 0, sizeof(*thread));
	*thread = (struct sp_thread_row){ { "demo", .tid = 4242 }, 1000 * MS, 3000 * MS, 2000 * MS };
	status = put(&s, SP_REC_TRACER, 0, sizeof(*status) + 1);
	status->id = SP_TRACER_MUTEX;
	copy = put(&s, SP_REC_USER_COPY, 0, sizeof(*copy) + 16);
	*copy = (struct sp_user_copy){ SP_STACK_COPY | 1, .ip = 3, .bytes = 16 };
	put(&s, 999, 0, 8);

	put_symbol(&s, 1, "schedule", 0x5a);
	put_symbol(&s, 2, "pipe_read", 0x10);
	put_symbol(&s, 3, "pipe_read", 0x20);
	put_symbol(&s, 4, "try_to_wake_up", 0x30);
	put_symbol(&s, 5, "pipe_write", 0x40);
	put_symbol(&s, 6, "demo_write", 0x2e);
	put_symbol(&s, 7, "vfs_write", 0x50);
	put_symbol(&s, 8, "demo_state", 0x8);
	put_stack(&s, READ, 0, (u64[]){ 1, 2, 0 });
	put_stack(&s, READ_ELSEWHERE, 0, (u64[]){ 1, 3, 0 });
	put_stack(&s, WAKE, 0, (u64[]){ 4, 5, 0 });
	put_stack(&s, LOCK, SP_STACK_TRUNCATED, (u64[]){ 6, 7, 0 });
	put_stack(&s, USER, SP_STACK_USER, (u64[]){ 1, 2, 0 });
	put(&s, SP_REC_END, 0, 0);
	return s;
}

static u32 name_user_stack(const struct sp_rec *record, void *profile)
{
	const struct sp_user_copy *copy = record_payload(record);
	const struct sp_stack *stack = record_payload(record);
	bool is_copy = record->type == SP_REC_USER_COPY;
	u32 frames[4], nr = is_copy ? 1 : min_u64(stack->nr, ARRAY_SIZE(frames));

	for (u32 i = 0; i < nr; i++) {
		char *name = xasprintf("user%llu", is_copy ? copy->ip : stack->frames[i]);
		struct frame frame = {
			.name = profile_add_string(profile, name),
			.flags = FRAME_USER,
		};

		frames[i] = profile_add_frame(profile, &frame);
		free(name);
	}
	return profile_add_stack(profile, frames, nr);
}

void example_reader(struct reader *reader, struct profile *profile)
{
	profile_init(profile);
	profile->runq_by = BY_PID;
	*reader = (struct reader){ profile, name_user_stack, .context = profile };
}

bool feed(struct reader *reader, struct snapshot snapshot)
{
	bool taken = !snapshot_check(&snapshot) && !reader_add_copies(reader, &snapshot) &&
		     !reader_add_rows(reader, &snapshot, false);

	free(snapshot.data);
	return taken;
}

void example_profile(struct profile *profile)
{
	struct reader reader;

	example_reader(&reader, profile);
	expect(feed(&reader, example_snapshot()), reader.fault);
	reader_free(&reader);
}

const struct options *parse(const char *line)
{
	static struct parsed {
		struct parsed *next;
		struct options *options;
		char *args[16], text[256];
	} *all;
	struct parsed *new = xzalloc(sizeof(*new));
	char *rest = strcpy(new->text, line);

	new->next = all;
	all = new;
	for (int i = 0; rest; i++)
		new->args[i] = strsep(&rest, " ");
	new->options = options_parse(command_find(new->args[0]), new->args + 1, false);
	return new->options;
}

char *render(const struct profile *profile, const struct options *options)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	options->format->write(out, profile, options);
	fclose(out);
	return text;
}
