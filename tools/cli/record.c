// SPDX-License-Identifier: GPL-2.0
/* record: a trace with every tracer, saved chunk by chunk for report. */
#include <unistd.h>

#include "cli/cli.h"
#include "lib/memory.h"
#include "lib/progress.h"
#include "store/text.h"
#include "store/writer.h"

#define FILE_INTERVAL_NS	(2 * NSEC_PER_SEC)
#define FOLDER_INTERVAL_NS	(5 * NSEC_PER_SEC)
#define MAX_FOLDER_INTERVAL_NS	(60 * NSEC_PER_SEC)
#define FILE_RUNQSLOWER_NS	(500 * NSEC_PER_USEC)
/* Longer than the drain that one event calls for, or that would cause the next. */
#define FOLDER_RUNQSLOWER_NS	(2 * NSEC_PER_MSEC)
/* A little under 100 MB a day. */
#define FOLDER_BYTES_PER_SEC	1000
/* The single waits that any chunk has room for. A file has more while it is small. */
#define WAITS_PER_SEC		8
#define MIN_WAITS		64
#define MAX_WAITS		131072
#define USUAL_KEEP_NS		(7 * NSEC_PER_DAY)

struct record_options {
	struct options common;
	struct destination to;
	const char *tracers;
	u64 max_mib;
	bool holds;
	bool adapts;		/* a history's chunks are as long as their size needs */
};

#define OWN(member)	offsetof(struct record_options, member)

/* The defaults are what "why" needs. */
static const struct flag flags[] = {
	{ "DURATION", 0, FLAG_ALIAS, .preset = "duration", .positional = true },
	{ "output", 'o', FLAG_STRING, "FILE", "save the recording there", OWN(to.file) },
	{ "dir", 0, FLAG_STRING, "DIR", "or keep a history in this folder", OWN(to.folder) },
	{ "keep", 0, FLAG_TIME, "DAYS", "how much history [7d]", OWN(to.keep_ns),
	  .min = NSEC_PER_SEC, .max = MAX_LENGTH_NS, .unit_ns = NSEC_PER_DAY },
	{ "max-size", 0, FLAG_NUMBER, "MIB", "the most that the folder or the file may take",
	  OWN(max_mib), .fallback = "1024", .min = 1, .max = MIB },
	{ "interval", 0, FLAG_TIME, "SECONDS", "the length of a chunk [2; with --dir, 5 to 60]",
	  OPTION(interval_ns), .min = 100 * NSEC_PER_MSEC, .max = NSEC_PER_DAY,
	  .unit_ns = NSEC_PER_SEC },
	{ "pid", 'p', FLAG_ALIAS, .preset = "pid" },
	{ "tid", 't', FLAG_ALIAS, .preset = "tid" },
	{ "tracers", 0, FLAG_STRING, "NAME,...", "only these tracers", OWN(tracers),
	  .fallback = "all" },
	{ "kernel-stacks-only", 'K', FLAG_CHOICE, NULL, "no user stacks", OPTION(stacks),
	  .choice = STACKS_KERNEL },
	{ "runqlat-by", 0, FLAG_WORD, "GROUP", "cpu, pid, tid, pidns or cgroup", QUERY(runq_by),
	  .fallback = "tid", .words = runq_by_names },
	{ "runqslower-us", 0, FLAG_TIME, "US",
	  "the shortest wait for a CPU to list [500; with --dir, 2000]",
	  QUERY(runqslower_ns), .max = NSEC_PER_DAY, .unit_ns = NSEC_PER_USEC },
	{ "longrun-ms", 0, FLAG_TIME, "MS", "the shortest run to list", QUERY(longrun_ns),
	  .fallback = "20.0", .min = 100 * NSEC_PER_USEC, .max = NSEC_PER_DAY,
	  .unit_ns = NSEC_PER_MSEC },
	{ "mutex-depth", 0, FLAG_NUMBER, "N", "frames of a mutex's caller", QUERY(mutex_depth),
	  .fallback = "4", .min = 1, .max = 64 },
	{ "holds", 0, FLAG_BOOL, NULL, "hold times of mutexes too, at a cost to all of them",
	  OWN(holds) },
	{ "by-lock", 0, FLAG_BOOL, NULL, "the same, for each lock apart", QUERY(mutex_by_lock) },
	{ "contended", 0, FLAG_BOOL, NULL, "mutex waits only [the default]",
	  QUERY(mutex_contended) },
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
			die_usage("--tracers %s: give all, or some of offcpu,offwake,runqlat,runqslower,longrun,mutex,timeline",
				  arg);
		tracers |= id < 0 ? ALL_TRACERS : BIT(id);
	}
	free(list);
	return tracers | (tracers & BIT(SP_TRACER_TIMELINE) ? BIT(SP_TRACER_OFFWAKE) : 0);
}

static void record_prepare(struct options *options)
{
	struct record_options *own = (void *)options;
	struct destination *to = &own->to;

	if (!to->file && !to->folder)
		die_usage("give the file to save to: schedprobe record -o FILE, or a folder with --dir DIR");
	if (to->file && (to->folder || to->keep_ns))
		die_usage("--output saves one file; --dir and --keep are for a history, without it");
	to->keep_ns = to->keep_ns ?: USUAL_KEEP_NS;
	to->max_bytes = own->max_mib * MIB;
	own->adapts = to->folder && !options->interval_ns;
	if (!options->interval_ns)
		options->interval_ns = to->file ? FILE_INTERVAL_NS : FOLDER_INTERVAL_NS;
	if (options->query.runqslower_ns == UNSET)
		options->query.runqslower_ns = to->file ? FILE_RUNQSLOWER_NS : FOLDER_RUNQSLOWER_NS;
	options->query.tracers = parse_tracers(own->tracers);
	options->query.any_tracers = true;
	options->query.usual_events_kb = 1024;
	options->query.mutex_contended |= !own->holds && !options->query.mutex_by_lock;
}

struct recorder {
	const struct record_options *own;
	struct session *session;
	struct writer writer;
	u64 event_rows;		/* unlike others, these do not merge when chunks are added up */
	u64 waits;		/* among those */
	u64 saved_ns;
	bool full;
};

static bool watch(const struct profile *chunk, void *context)
{
	struct recorder *r = context;
	const struct destination *to = &r->own->to;
	u64 rows = r->event_rows + profile_count_rows(chunk);

	/* A program has the terminal to itself. */
	if (!r->own->common.query.program)
		progress("Recording: %" PRIu64 " s, %" PRIu64 " KiB. Hit Ctrl-C to end.",
			 session_elapsed_ns(r->session) / NSEC_PER_SEC, r->writer.bytes / 1024);
	/* The last quarter is for long lines, and for what the last drain brings. */
	r->full = to->file && r->writer.bytes + rows * RECORDING_LINE_COST >= to->max_bytes / 4 * 3;
	return writer_flush(&r->writer) && !r->full;
}

static void warn_of_all_losses(struct profile *last)
{
	struct counter *counter;

	table_for_each(counter, &last->tables[TABLE_COUNTERS]) {
		counter->value += counter->earlier;
		counter->earlier = 0;
	}
	profile_warn(last);
}

/* Single waits get a quarter of a file, so that they do not end the recording early. */
static u64 room_for_waits(const struct recorder *r, u64 period_ns)
{
	u64 least = max_u64(period_ns / NSEC_PER_SEC * WAITS_PER_SEC, MIN_WAITS);
	u64 left = excess(r->own->to.max_bytes / 4 / RECORDING_LINE_COST, r->waits);
	u64 chunks = excess(r->own->common.query.duration_ns, r->saved_ns) / period_ns + 1;

	if (r->own->to.folder)
		return least;
	return max_u64(least, min_u64(left / max_u64(chunks, 16), MAX_WAITS));
}

/* The next chunk may be as large as the last, of @bytes, and makes up for any excess. */
static u64 history_period_ns(const struct recorder *r, u64 bytes)
{
	u64 owed = excess(r->writer.bytes, r->saved_ns / NSEC_PER_SEC * FOLDER_BYTES_PER_SEC);
	u64 ns = ((bytes + owed) / FOLDER_BYTES_PER_SEC + 1) * NSEC_PER_SEC;

	return min_u64(max_u64(ns, FOLDER_INTERVAL_NS), MAX_FOLDER_INTERVAL_NS);
}

static void plan_next_chunk(const struct recorder *r, u64 bytes)
{
	struct pace *pace = session_pace(r->session);

	if (r->own->adapts)
		pace->period_ns = history_period_ns(r, bytes);
	pace->max_waits = room_for_waits(r, pace->period_ns);
}

static bool save_chunk(struct profile *chunk, void *context)
{
	struct recorder *r = context;
	u64 bytes = r->writer.bytes;
	bool more = writer_add(&r->writer, chunk);

	for (int id = 0; id < NR_TABLES; id++)
		r->event_rows += schemas[id].key_size ? 0 : chunk->tables[id].nr;
	r->waits += chunk->tables[TABLE_WAITS].nr;
	r->saved_ns += profile_window_ns(chunk);
	plan_next_chunk(r, r->writer.bytes - bytes);
	if (!chunk->partial) {
		progress_end();
		if (r->full)
			notice("warning: the recording is full, so the trace ends here; raise --max-size");
		warn_of_all_losses(chunk);
		/* The trace may have ended for want of memory, and saving needs some. */
		profile_clear_rows(chunk);
	}
	return more;
}

static int record_run(const struct options *options)
{
	struct recorder r = { (const void *)options };
	const char *name = r.own->to.file ?: r.own->to.folder;
	const struct pace pace = {
		.first_ns = min_u64(options->interval_ns, FILE_INTERVAL_NS),
		.period_ns = options->interval_ns,
		.max_waits = room_for_waits(&r, options->interval_ns),
		.wake = watch,
		.poll = &r.writer.poll,
		.context = &r,
	};
	bool saved;
	int status;

	memory_return_large_blocks();
	writer_start(&r.writer, &r.own->to);
	r.session = session_start(&options->query);
	trace_feed(r.session, options, &pace, save_chunk);
	saved = writer_finish(&r.writer);
	if (saved && isatty(STDERR_FILENO) && !streq(name, "-"))
		notice("saved %.1f s; see schedprobe report %s", (double)r.saved_ns / NSEC_PER_SEC,
		       name);
	status = session_end(r.session);
	return saved ? status : EXIT_FAILURE;
}

const struct command record_command = {
	.name = "record",
	.summary = "Save what all tracers see to a file, or keep a history in a folder",
	.traits = COMMAND_TRACES | COMMAND_USER_STACKS,
	.flags = flags,
	.options_size = sizeof(struct record_options),
	.prepare = record_prepare,
	.run = record_run,
};
