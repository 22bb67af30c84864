// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "capture/host.h"
#include "capture/instance.h"
#include "capture/program.h"
#include "capture/reader.h"
#include "capture/session.h"
#include "capture/throttle.h"
#include "capture/user.h"
#include "lib/memory.h"
#include "views/unmatched.h"

#define DRAIN_PERIOD_NS	NSEC_PER_SEC
/* A drain makes events of its own, which must not keep us spinning. */
#define DRAIN_PAUSE_NS	(5 * NSEC_PER_MSEC)

struct session {
	const struct options *options;
	struct profile *profile;
	struct reader reader;
	struct program program;
	struct sp_symbols *symbols;	/* NULL without user stacks */
	struct snapshot held;		/* its copies are read, but not its rows */
	struct throttles *throttles;	/* NULL if no view can use them */
	int instance;
	bool cgroup1;
	bool has_ongoing;
	bool found;			/* some drain has had a wait, a run or a hold */
	bool out_of_memory;
	u64 start_ns;
	u64 drained_ns;
};

static const char *flag_of(const char *setting)
{
	for (const struct flag *flag = trace_flags; flag->name; flag++) {
		if (streq(flag->setting, setting))
			return flag->name;
	}
	return NULL;
}

static u32 user_stack(const struct sp_rec *record, void *context)
{
	struct session *s = context;

	return user_add_stack(s->profile, s->symbols, record);
}

static void add_rows(struct reader *reader, struct snapshot *snapshot)
{
	if (snapshot->data)
		reader_add_rows(reader, snapshot);
	free(snapshot->data);
	snapshot->data = NULL;
}

static void collect(struct session *s, bool ongoing)
{
	struct snapshot snapshot = instance_snapshot(ongoing ? "drain ongoing" : "drain");
	bool complete = reader_add_copies(&s->reader, &snapshot);

	if (s->has_ongoing)
		profile_drop_ongoing(s->profile);
	s->has_ongoing = ongoing;
	add_rows(&s->reader, &s->held);
	/*
	 * A copy can come one drain after its row. The rows of that drain are
	 * past this one's end, and can lack copies in turn, so they wait.
	 */
	if (!complete) {
		s->held = instance_snapshot("drain");
		reader_add_copies(&s->reader, &s->held);
	}
	add_rows(&s->reader, &snapshot);
	s->found |= has_findings(s->profile);

	if (s->symbols) {
		if (!s->held.data)
			sp_symbols_drained(s->symbols);
		user_add_counters(s->profile, s->symbols);
	}
	if (s->profile->runq_by == BY_CGROUP)
		host_name_cgroups(s->profile, s->cgroup1);
	s->out_of_memory = s->out_of_memory || memory_outgrown();
	if (s->throttles)
		throttles_update(s->throttles);
	s->drained_ns = monotonic_ns();
}

static void set_ids(const char *name, const struct ids *ids)
{
	char *list = ids_text(ids);

	/* Each goes alone first, so that an error names the one that is wrong. */
	for (size_t i = 0; i < ids->nr; i++)
		instance_set(name, name, "%d", ids->ids[i]);
	if (ids->nr > 1)
		instance_set(name, name, "%s", list);
	free(list);
}

/* Takes the values of two settings, which are NULL for their defaults. */
static void describe_runq(struct profile *profile, const char *by, const char *unit)
{
	int index = name_index(runq_by_names, streq(by, "cgroup1") ? "cgroup" : by);

	profile->runq_by = index < 0 ? BY_NONE : index;
	index = name_index(unit_names, unit);
	profile->runq_unit = index < 0 ? UNIT_US : index;
}

static void configure(struct session *s)
{
	const struct options *options = s->options;

	instance_set_tracers(options->tracers);
	instance_set("kernel_stacks", NULL, "%d", !streq(options->stacks, "user"));
	instance_set("user_stacks", NULL, "%d", options->user_stacks);
	set_ids("pid", &options->pids);
	set_ids("tid", &options->tids);
	for (size_t i = 0; i < options->nr_settings; i++) {
		const struct setting *setting = &options->settings[i];

		instance_set(setting->name, setting->flag, "%s", setting->value);
	}
	if (options->program && !(options->command->traits & COMMAND_ALL_TASKS)) {
		set_ids("pid", &(struct ids){ { s->program.pid }, 1 });
		instance_set("follow", NULL, "1");
	}

	describe_runq(s->profile, options_setting(options, "runqlat_by"),
		      options_setting(options, "runqlat_unit"));
	s->cgroup1 = s->profile->runq_by == BY_CGROUP && host_has_cpu_cgroup1();
	if (s->cgroup1)
		instance_set("runqlat_by", NULL, "cgroup1");
}

static void check_tracers(const struct session *s)
{
	const struct profile *profile = s->profile;

	if (profile->tracers && (s->options->command->traits & COMMAND_ANY_TRACERS))
		return;
	for (int i = 0; i < SP_NR_TRACERS; i++) {
		if (profile->tracer_errors[i])
			die("the %s tracer cannot run on this kernel: %s", tracer_names[i],
			    profile_string(profile, profile->tracer_errors[i]));
	}
}

static void check_memory(const struct profile *profile)
{
	u64 shrunk = (u64)profile_counter(profile, "memory.shrunk_bytes");
	u64 bytes = (u64)profile_counter(profile, "memory.bytes");

	if (shrunk)
		notice("memory is short, so the tables take %" PRIu64 " KiB, which is %" PRIu64
		       " KiB less than usual", bytes / 1024, shrunk / 1024);
}

struct session *session_start(const struct options *options, struct profile *profile)
{
	struct session *s = xzalloc(sizeof(*s));

	s->options = options;
	s->profile = profile;
	s->reader = (struct reader){ .profile = profile, .flag_of = flag_of, .context = s };
	profile_init(profile);
	profile->partial = true;
	host_describe(profile);

	memory_require();
	/* The child gets neither the instance nor our handling of signals. */
	if (options->program) {
		program_fork(&s->program, options->program);
		s->reader.hidden_comm = PROGRAM_MARKER;
		s->reader.hidden_pid = s->program.pid;
	}
	signals_catch(s->program.pid);
	s->instance = instance_open(true);
	configure(s);
	if (options->user_stacks) {
		s->symbols = user_symbols_create(options);
		s->reader.user_stack = user_stack;
	}

	if ((options->tracers & BIT(SP_TRACER_THREADS)) &&
	    (options->tracers & BIT(SP_TRACER_RUNQSLOWER)))
		s->throttles = throttles_begin(profile);

	instance_command("start");
	s->start_ns = monotonic_ns();
	if (options->duration_ns)
		instance_stop_in(options->duration_ns);
	collect(s, false);
	check_tracers(s);
	check_memory(profile);
	return s;
}

void session_release(struct session *s)
{
	if (s->options->verbose)
		notice("tracing");
	if (s->options->program)
		program_release(&s->program);
}

u64 session_start_ns(const struct session *s)
{
	return s->start_ns;
}

pid_t session_program(const struct session *s)
{
	return s->program.pid;
}

enum session_event session_wait(struct session *s, u64 deadline_ns, int fd)
{
	u64 duration_ns = s->options->duration_ns, now = monotonic_ns();
	u64 end_ns = duration_ns ? s->start_ns + duration_ns : NO_DEADLINE;
	bool pausing = now < s->drained_ns + DRAIN_PAUSE_NS;
	u64 wake_ns = s->drained_ns + (pausing ? DRAIN_PAUSE_NS : DRAIN_PERIOD_NS);
	struct pollfd fds[] = {
		{ pausing ? -1 : s->instance, POLLIN },
		{ s->symbols ? sp_symbols_fd(s->symbols) : -1, POLLIN },
		{ fd, POLLIN },
	};

	if (signals_ended() || program_has_exited(&s->program) || now >= end_ns)
		return SESSION_END;
	if (s->out_of_memory) {
		notice("warning: memory is running out, so the trace ends here; narrow it with a filter");
		return SESSION_END;
	}
	if (now >= deadline_ns)
		return SESSION_DEADLINE;

	wake_ns = min_u64(wake_ns, min_u64(deadline_ns, end_ns));
	signals_poll(fds, ARRAY_SIZE(fds), excess(wake_ns, now));
	if (fds[1].revents)
		sp_symbols_service(s->symbols);
	/* At a deadline or at the end, the caller's drain comes next anyway. */
	now = monotonic_ns();
	if (now < min_u64(deadline_ns, end_ns) && !signals_ended() &&
	    (fds[0].revents || now >= s->drained_ns + DRAIN_PERIOD_NS))
		collect(s, false);
	return fds[2].revents ? SESSION_INPUT : SESSION_PROGRESS;
}

void session_update(struct session *s)
{
	collect(s, true);
}

void session_finish(struct session *s)
{
	instance_command("stop");
	if (s->throttles)
		throttles_end(s->throttles);
	s->throttles = NULL;
	session_update(s);
	add_rows(&s->reader, &s->held);
	s->profile->partial = false;
	warn_unmatched(s->options, !profile_counter(s->profile, "filters.unmatched"), s->found);

	if (s->symbols)
		sp_symbols_destroy(s->symbols);
	reader_free(&s->reader);
}

int session_end(struct session *s)
{
	int status;

	/* The report first: closing waits a while for the probes to go. */
	fflush(stdout);
	instance_close();
	status = program_wait(&s->program);
	free(s);
	return status;
}

void session_read_default(struct profile *profile)
{
	struct reader reader = { .profile = profile };
	char by[16] = "", unit[16] = "";
	struct snapshot snapshot;

	profile_init(profile);
	host_describe(profile);
	instance_open(false);
	read_line(MODULE_PROC "/runqlat_by", by, sizeof(by));
	read_line(MODULE_PROC "/runqlat_unit", unit, sizeof(unit));
	describe_runq(profile, by, unit);

	snapshot = instance_snapshot("default");
	instance_close();
	add_rows(&reader, &snapshot);
	reader_free(&reader);
	host_name_cgroups(profile, streq(by, "cgroup1"));
}
