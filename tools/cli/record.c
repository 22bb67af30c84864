// SPDX-License-Identifier: GPL-2.0
/* record: one trace with every tracer, saved for report. */
#include <unistd.h>

#include "capture/session.h"
#include "lib/progress.h"
#include "lib/replace.h"
#include "store/recording.h"

#define TICK_NS	(250 * NSEC_PER_MSEC)

struct record_options {
	struct options common;
	const char *tracers;
	u64 max_mib;
};

#define OWN(member)	offsetof(struct record_options, member)

static void parse_runqlat_by(struct options *options, const char *arg)
{
	if (name_index(runq_by_names, arg) < 0)
		die_usage("--runqlat-by %s: give cpu, pid, tid, pidns or cgroup", arg);
	options_set(options, "runqlat_by", "runqlat-by", "%s", streq(arg, "cpu") ? "none" : arg);
}

/* The defaults are what "why" needs. */
static const struct flag flags[] = {
	{ "DURATION", 0, FLAG_ALIAS, .preset = "duration", .positional = true },
	{ "output", 'o', FLAG_STRING, "FILE", "save the recording there", OPTION(output) },
	{ "pid", 'p', FLAG_ALIAS, .preset = "pid" },
	{ "tid", 't', FLAG_ALIAS, .preset = "tid" },
	{ "tracers", 0, FLAG_STRING, "NAME,...", "only these tracers", OWN(tracers),
	  .fallback = "all" },
	{ "kernel-stacks-only", 'K', FLAG_STRING, NULL, "no user stacks", OPTION(stacks),
	  .preset = "kernel" },
	{ "runqlat-by", 0, FLAG_CUSTOM, "GROUP", "cpu, pid, tid, pidns or cgroup",
	  .fallback = "tid", .parse = parse_runqlat_by },
	{ "runqslower-us", 0, FLAG_NUMBER, "US", "the shortest wait for a CPU to list", 0,
	  "runqslower_us", .fallback = "500", .max = NSEC_PER_DAY / NSEC_PER_USEC },
	{ "longrun-ms", 0, FLAG_TIME, "MS", "the shortest run to list", 0, "longrun_us",
	  .fallback = "20.0", .min = 100 * NSEC_PER_USEC, .max = NSEC_PER_DAY,
	  .unit_ns = NSEC_PER_MSEC },
	{ "mutex-depth", 0, FLAG_NUMBER, "N", "frames of a mutex's caller", 0, "mutex_depth",
	  .fallback = "4", .min = 1, .max = 64 },
	{ "by-lock", 0, FLAG_BOOL, NULL, "keep uncontended mutexes apart too", 0, "mutex_by_lock" },
	{ "contended", 0, FLAG_BOOL, NULL, "mutex waits only, at no cost to uncontended locks", 0,
	  "mutex_contended" },
	{ "max-size", 0, FLAG_NUMBER, "MIB", "end the trace before it unpacks to this",
	  OWN(max_mib), .fallback = "1024", .min = 1, .max = MIB },
	{}
};

static u32 parse_tracers(const char *arg)
{
	char *list = xasprintf("%s", arg), *rest = list, *name;
	/* It costs next to nothing, and tells which process a thread is of. */
	u32 tracers = BIT(SP_TRACER_THREADS);

	while ((name = list_next(&rest))) {
		int id = name_index(tracer_names, name);

		if (id < 0 && !streq(name, "all"))
			die_usage("--tracers %s: give all, or some of offcpu,offwake,runqlat,runqslower,longrun,mutex",
				  arg);
		tracers |= id < 0 ? BIT(SP_NR_TRACERS) - 1 : BIT(id);
	}
	free(list);
	return tracers;
}

static void record_prepare(struct options *options)
{
	if (!options->output)
		die_usage("give the file to save to: schedprobe record -o FILE");
	options->tracers = parse_tracers(((struct record_options *)options)->tracers);
	options_set(options, "usual_events_kb", NULL, "1024");
}

static void note_ids(struct recording *recording, const char *name, const struct ids *ids)
{
	char *list = ids_text(ids);

	if (*list)
		recording_set(recording, name, list);
	free(list);
}

static void note_settings(struct recording *recording, const struct options *options)
{
	recording_set(recording, "tool", SP_VERSION);
	/* Its arguments can be secrets. */
	if (options->program)
		recording_set(recording, "program", options->program[0]);
	note_ids(recording, "pid", &options->pids);
	note_ids(recording, "tid", &options->tids);
	recording_set(recording, "user_stacks", options->user_stacks ? "1" : "0");
	for (size_t i = 0; i < options->nr_settings; i++)
		recording_set(recording, options->settings[i].name, options->settings[i].value);
}

static void wait_for_end(struct session *session, const struct profile *profile,
			 const struct record_options *own)
{
	/* The rest is for long lines, and for what the last drain brings. */
	u64 max_rows = own->max_mib * MIB / RECORDING_LINE_COST / 4 * 3, rows = 0;

	while (rows < max_rows &&
	       session_wait(session, monotonic_ns() + TICK_NS, -1) != SESSION_END) {
		rows = recording_rows(profile);
		/* A program has the terminal to itself. */
		if (!own->common.program)
			progress("Recording: %" PRIu64 " s, %" PRIu64 " rows. Hit Ctrl-C to end.",
				 (monotonic_ns() - session_start_ns(session)) / NSEC_PER_SEC, rows);
	}
	progress_end();
	if (rows >= max_rows)
		notice("warning: the recording is full, so the trace ends here; raise --max-size");
}

static int record_run(const struct options *options)
{
	struct recording recording;
	struct replacement file;
	struct session *session;
	u64 size;

	if (isatty(fileno(replace_open(&file, options->output, FILE_PRIVATE))))
		die_usage("a recording is binary; give -o FILE");

	/* The session makes the profile anew. */
	recording_init(&recording);
	profile_free(&recording.profile);
	session = session_start(options, &recording.profile);
	note_settings(&recording, options);
	session_release(session);
	wait_for_end(session, &recording.profile, (const void *)options);
	session_finish(session);

	size = recording_save(&recording, file.out);
	replace_close(&file);
	profile_warn(&recording.profile);
	if (size > RECORDING_MAX_MIB * MIB)
		notice("this recording is large; open it with report --max-size %" PRIu64,
		       size / MIB + 1);
	if (isatty(STDERR_FILENO) && !streq(options->output, "-"))
		notice("saved %.1f s; see schedprobe report %s",
		       (double)profile_window_ns(&recording.profile) / NSEC_PER_SEC,
		       options->output);
	recording_free(&recording);
	return session_end(session);
}

const struct command record_command = {
	.name = "record",
	.summary = "Save what all tracers see to a file",
	.traits = COMMAND_TRACES | COMMAND_USER_STACKS | COMMAND_ANY_TRACERS,
	.flags = flags,
	.options_size = sizeof(struct record_options),
	.prepare = record_prepare,
	.run = record_run,
};
