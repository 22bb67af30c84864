// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <unistd.h>

#include "capture/host.h"
#include "capture/instance.h"
#include "capture/load.h"
#include "capture/look.h"
#include "capture/names.h"
#include "capture/program.h"
#include "capture/reader.h"
#include "capture/session.h"
#include "capture/thinning.h"
#include "capture/throttle.h"
#include "capture/user.h"
#include "lib/memory.h"

#define START_PATIENCE_NS (2 * NSEC_PER_SEC)
#define START_RETRY_US	200000
#define DRAIN_PERIOD_NS	NSEC_PER_SEC
/* A drain makes events of its own, which must not keep us spinning. */
#define DRAIN_PAUSE_NS	(5 * NSEC_PER_MSEC)
#define WAKE_PERIOD_NS	(250 * NSEC_PER_MSEC)
#define NEVER		UINT64_MAX

struct session {
	struct series series;
	const struct query *query;
	struct pace pace;
	struct profile chunk;
	struct reader reader;
	struct program program;
	struct sp_symbols *symbols;	/* NULL without user stacks */
	struct dict taught;		/* stacks whose rules this drain has sent */
	struct snapshot held;		/* its copies are read, but not its rows */
	struct looks *looks;		/* these are NULL if no view can use them */
	struct throttles *throttles;
	struct load *load;
	struct thinning thinning;
	struct dict seen, seen_now;	/* ongoing events that were given already */
	int instance;
	bool cgroup1;
	bool has_ongoing;		/* the chunk was cut by a snapshot with ongoing rows */
	bool found;			/* some drain has had a wait, a run or a hold */
	bool out_of_memory;
	u64 nr_chunks;
	u64 start_ns;			/* these by monotonic_ns() */
	u64 drained_ns;
	u64 cut_ns;			/* when the chunk is due to end */
};

static u32 user_stack(const struct sp_rec *record, void *context)
{
	struct session *s = context;

	return user_add_stack(&s->chunk, s->symbols, &s->taught, record);
}

/* The rows of this drain are past the end of the one at hand, and can lack copies in turn. */
static void fetch_copies(void *context)
{
	struct session *s = context;

	s->held = instance_drain(false);
	instance_check(reader_add_copies(&s->reader, &s->held));
}

static void add_held_rows(struct session *s)
{
	if (s->held.data)
		instance_check(reader_add_rows(&s->reader, &s->held, false));
	free(s->held.data);
	s->held.data = NULL;
}

static bool has_findings(const struct profile *chunk)
{
	for (int i = 0; i < NR_TASK_TABLES; i++) {
		if (i != TABLE_THREADS && i != TABLE_AWAITED && i != TABLE_WAITS &&
		    chunk->tables[i].nr)
			return true;
	}
	return chunk->tables[TABLE_RUNQ_GROUPS].nr;
}

static void drain_module(struct session *s, bool ongoing)
{
	size_t nr_waits = s->chunk.tables[TABLE_WAITS].nr;
	struct snapshot snapshot;

	if (ongoing)
		thinning_relax(&s->thinning);
	/* These first: naming the stacks can take long, and the host moves on meanwhile. */
	if (ongoing && s->looks)
		looks_take_last(s->looks);
	if (ongoing && s->load)
		load_update(s->load);
	snapshot = instance_drain(ongoing);
	instance_check(reader_add_copies(&s->reader, &snapshot));
	add_held_rows(s);
	instance_check(reader_add_rows(&s->reader, &snapshot, true));
	free(snapshot.data);
	if (!s->chunk.partial)
		add_held_rows(s);
	if (ongoing)
		reader_clip(&s->reader);
	if (ongoing && s->looks)
		looks_add_last(s->looks);
	else if (s->looks)
		looks_label_waits(s->looks, nr_waits);
	if (s->pace.max_waits)
		thinning_apply(&s->thinning, &s->chunk, s->pace.max_waits, ongoing);
	s->has_ongoing = ongoing;
	s->found |= has_findings(&s->chunk);

	if (s->symbols) {
		dict_clear(&s->taught);
		if (!s->held.data)
			sp_symbols_drained(s->symbols);
		user_add_counters(&s->chunk, s->symbols);
	}
	if (s->chunk.runq_by == BY_CGROUP)
		host_name_cgroups(&s->chunk, s->cgroup1);
	/* Ending the trace takes one more drain: a snapshot like this one, and its rows. */
	s->out_of_memory = s->out_of_memory || memory_outgrown(3 * snapshot.size);
	if (s->throttles)
		throttles_update(s->throttles, ongoing);
	s->drained_ns = monotonic_ns();
}

static void configure(struct session *s)
{
	const struct query *query = s->query;

	profile_set_setting(&s->chunk, "tool", SP_VERSION);
	/* Its arguments can be secrets. */
	if (query->program)
		profile_set_setting(&s->chunk, "program", query->program[0]);
	instance_configure(query, &s->chunk);
	if (!query->streams)
		instance_set("batch", "1");
	if (query->program && !query->all_tasks) {
		instance_set("pid", "%d", s->program.pid);
		instance_set("follow", "1");
	}
	s->chunk.runq_by = query->runq_by;
	s->chunk.runq_unit = query->runq_unit;
	s->cgroup1 = query->runq_by == BY_CGROUP && host_has_cpu_cgroup1();
	if (s->cgroup1)
		instance_set("runqlat_by", "cgroup1");
}

static void check_start(const struct session *s)
{
	const struct profile *chunk = &s->chunk;
	u64 shrunk = (u64)profile_counter(chunk, "memory.shrunk_bytes");
	u64 bytes = (u64)profile_counter(chunk, "memory.bytes");

	for (int i = 0; i < SP_NR_TRACERS; i++) {
		if (chunk->tracer_errors[i] && !(chunk->tracers && s->query->any_tracers))
			die("the %s tracer cannot run on this kernel: %s", tracer_names[i],
			    profile_string(chunk, chunk->tracer_errors[i]));
	}
	if (shrunk)
		notice("memory is short, so the tables take %" PRIu64 " KiB, which is %" PRIu64
		       " KiB less than usual", bytes / 1024, shrunk / 1024);
}

static u64 end_of(const struct session *s)
{
	return s->query->duration_ns ? s->start_ns + s->query->duration_ns : NEVER;
}

static bool has_ended(struct session *s)
{
	return signals_ended() || program_has_exited(&s->program) || monotonic_ns() >= end_of(s);
}

/* Waits for something to do, and drains if that is due. Returns false at the trace's end. */
static bool wait_a_little(struct session *s)
{
	u64 limit_ns = min_u64(s->cut_ns, end_of(s)), now = monotonic_ns();
	bool pausing = now < s->drained_ns + DRAIN_PAUSE_NS;
	u64 wake_ns = s->drained_ns + (pausing ? DRAIN_PAUSE_NS : DRAIN_PERIOD_NS);
	struct pollfd fds[] = {
		{ pausing ? -1 : s->instance, POLLIN },
		{ s->symbols ? sp_symbols_fd(s->symbols) : -1, POLLIN },
		s->pace.poll ? *s->pace.poll : (struct pollfd){ -1 },
	};

	if (s->pace.wake)
		wake_ns = min_u64(wake_ns, now + WAKE_PERIOD_NS);
	if (s->looks)
		wake_ns = min_u64(wake_ns, looks_due_ns(s->looks));
	if (s->out_of_memory) {
		notice("warning: memory is running out, so the trace ends here; narrow it with a filter");
		return false;
	}
	fds[2].revents = 0;
	signals_poll(fds, ARRAY_SIZE(fds),
		     signals_ended() ? 0 : excess(min_u64(wake_ns, limit_ns), now));
	if (fds[1].revents)
		sp_symbols_service(s->symbols);
	now = monotonic_ns();
	if (has_ended(s))
		return false;
	if (s->looks && now >= looks_due_ns(s->looks))
		looks_take(s->looks);
	/* At the end of a chunk a drain comes anyway. */
	if (now < limit_ns && (fds[0].revents || now >= s->drained_ns + DRAIN_PERIOD_NS))
		drain_module(s, false);
	if (s->pace.poll)
		s->pace.poll->revents = fds[2].revents;
	return !s->pace.wake || s->pace.wake(&s->chunk, s->pace.context);
}

static bool is_news(const void *row, void *context)
{
	const struct event *event = row;
	const u64 key[] = { event->task.tid, event->start_ns };
	struct session *s = context;

	if (!event->ongoing)
		return true;
	dict_add(&s->seen_now, key, sizeof(key));
	return !dict_find(&s->seen, key, sizeof(key));
}

static bool has_news(struct session *s)
{
	struct table *tables = s->chunk.tables;

	if (s->has_ongoing) {
		table_filter(&tables[TABLE_RUNQ_WAITS], is_news, s);
		table_filter(&tables[TABLE_RUNS], is_news, s);
		dict_clear(&s->seen);
		s->seen = s->seen_now;
		s->seen_now = (struct dict){};
	}
	return tables[TABLE_RUNQ_WAITS].nr || tables[TABLE_RUNS].nr;
}

/*
 * Chunks keep to their beat. After one that took long, beats are skipped, so that
 * keys and drains still get half of a period.
 */
static void go_past_cut(struct session *s)
{
	u64 period_ns = s->pace.period_ns;

	if (!s->has_ongoing)
		return;
	s->has_ongoing = false;
	profile_clear_rows(&s->chunk);
	reader_renew(&s->reader);
	s->cut_ns += (excess(monotonic_ns() + period_ns / 2, s->cut_ns) / period_ns + 1) *
		     period_ns;
}

static void finish(struct session *s)
{
	instance_command("stop");
	s->chunk.partial = false;
	drain_module(s, true);
	user_name_late(&s->reader, s->symbols);
	query_warn_unmatched(s->query, !profile_counter(&s->chunk, "filters.unmatched"), s->found,
			     NULL);
	/* The report can need their memory. */
	sp_symbols_destroy(s->symbols);
	reader_free(&s->reader);
}

static struct profile *next_chunk(struct series *series, bool more)
{
	struct session *s = (struct session *)series;

	if (!s->chunk.partial)
		return NULL;
	if (s->nr_chunks++)
		profile_next_window(&s->chunk);
	for (go_past_cut(s); more && wait_a_little(s); go_past_cut(s)) {
		if (monotonic_ns() >= s->cut_ns) {
			/* After a long drain, the window can be closed already. */
			if (s->nr_chunks == s->pace.count || has_ended(s))
				break;
			drain_module(s, true);
		}
		if (s->pace.by_event ? has_news(s) : s->has_ongoing) {
			user_name_late(&s->reader, s->symbols);
			return &s->chunk;
		}
	}
	finish(s);
	return &s->chunk;
}

static bool has_tracer(const struct query *query, enum sp_tracer_id id)
{
	return query->tracers & BIT(id);
}

/* What why needs of the host is the rise of counters, from just before the window. */
static void begin_counters(struct session *s)
{
	if (!has_tracer(s->query, SP_TRACER_THREADS) || !has_tracer(s->query, SP_TRACER_RUNQSLOWER))
		return;
	throttles_free(s->throttles);
	load_free(s->load);
	s->throttles = throttles_begin(&s->chunk);
	s->load = load_begin(&s->chunk);
}

/* What a host that thrashes can give changes by the moment, and the module asks only once. */
static void start_instance(struct session *s)
{
	u64 until_ns;

	begin_counters(s);
	until_ns = monotonic_ns() + START_PATIENCE_NS;
	while (monotonic_ns() < until_ns && !signals_ended()) {
		if (instance_try_start())
			return;
		usleep(START_RETRY_US);
		begin_counters(s);
	}
	instance_command("start");
}

struct session *session_start(const struct query *query)
{
	struct session *s = xzalloc(sizeof(*s));

	s->series.next = next_chunk;
	s->query = query;
	s->reader = (struct reader){
		.profile = &s->chunk,
		.fetch_copies = fetch_copies,
		.context = s,
		.whole_name = names_find,
		/* The samples of a run are named only once it is long. */
		.keep_copies_ns = query->longrun_ns == UNSET ? 0 : query->longrun_ns,
	};
	profile_init(&s->chunk);
	s->chunk.partial = true;
	s->chunk.trace_id = clock_ns(CLOCK_REALTIME) ^ (u64)getpid() << 40;
	host_describe(&s->chunk);

	memory_require();
	/* The child gets neither the instance nor our handling of signals. */
	if (query->program) {
		program_fork(&s->program, query->program);
		s->reader.hidden_comm = PROGRAM_MARKER;
		s->reader.hidden_pid = s->program.pid;
	}
	signals_catch(s->program.pid);
	s->instance = instance_open(true);
	configure(s);
	if (query->user_stacks) {
		s->symbols = user_symbols_create(query);
		s->reader.user_stack = user_stack;
	}
	/* What top and why need. */
	if (has_tracer(query, SP_TRACER_THREADS) && has_tracer(query, SP_TRACER_OFFWAKE))
		s->looks = looks_begin(&s->reader, s->symbols, query->duration_ns);

	start_instance(s);
	s->start_ns = monotonic_ns();
	if (query->duration_ns)
		instance_stop_in(query->duration_ns);
	drain_module(s, false);
	check_start(s);
	return s;
}

struct series *session_release(struct session *s, const struct pace *pace)
{
	s->pace = *pace;
	s->pace.max_waits = pace->max_waits ?: s->query->max_waits;
	s->cut_ns = pace->period_ns ? s->start_ns + pace->first_ns : NEVER;
	if (s->query->program)
		program_release(&s->program);
	return &s->series;
}

struct pace *session_pace(struct session *s)
{
	return &s->pace;
}

u64 session_elapsed_ns(const struct session *s)
{
	return monotonic_ns() - s->start_ns;
}

pid_t session_program(const struct session *s)
{
	return s->program.pid;
}

int session_end(struct session *s)
{
	int status;

	/* The report first: closing waits a while for the probes to go. */
	fflush(stdout);
	instance_close();
	status = program_wait(&s->program);
	looks_free(s->looks);
	throttles_free(s->throttles);
	load_free(s->load);
	dict_clear(&s->seen);
	profile_free(&s->chunk);
	free(s);
	return status;
}
