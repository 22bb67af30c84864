// SPDX-License-Identifier: GPL-2.0
/*
 * export: the default instance in Prometheus's text format. No label names a
 * task, a stack, a lock or a CPU, so every host has the same few series.
 */
#include "model/hist.h"
#include "views/command.h"

#define EXPORT_FORMAT_VERSION	1

/* Edges of the histogram, as powers of two of its scaled values: 1 us to 17 s. */
#define FIRST_EDGE	10
#define LAST_EDGE	34

struct metrics {
	FILE *out;
	const struct profile *profile;
	const char *name, *type, *help;	/* the type is NULL once it is written */
};

static void begin(struct metrics *m, const char *name, const char *type, const char *help)
{
	m->name = name;
	m->type = type;
	m->help = help;
}

/* Writes a series up to its value. @label can be NULL. */
static void put_series(struct metrics *m, const char *suffix, const char *label, const char *text)
{
	if (m->type)
		fprintf(m->out, "# HELP schedprobe_%s %s\n# TYPE schedprobe_%s %s\n", m->name,
			m->help, m->name, m->type);
	m->type = NULL;
	fprintf(m->out, "schedprobe_%s%s", m->name, suffix);
	if (label) {
		fprintf(m->out, "{%s=\"", label);
		for (; *text; text++)
			fprintf(m->out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
		fputs("\"}", m->out);
	}
}

static void put_number(struct metrics *m, const char *suffix, const char *label, const char *text,
		       total_t number)
{
	put_series(m, suffix, label, text);
	fprintf(m->out, " %s\n", total_text(number).text);
}

static void put_seconds(struct metrics *m, const char *suffix, const char *label, const char *text,
			total_t ns)
{
	put_series(m, suffix, label, text);
	fprintf(m->out, " %s.%09" PRIu64 "\n", total_text(ns / NSEC_PER_SEC).text,
		(u64)(ns % NSEC_PER_SEC));
}

static bool runs(const struct metrics *m, enum sp_tracer_id tracer)
{
	return m->profile->tracers & BIT(tracer);
}

static void put_status(struct metrics *m)
{
	const struct profile *profile = m->profile;

	begin(m, "format_version", "gauge", "The version of this set of metrics.");
	put_number(m, "", NULL, NULL, EXPORT_FORMAT_VERSION);
	begin(m, "snapshot_time_seconds", "gauge", "When these values were read, since 1970.");
	put_seconds(m, "", NULL, NULL, profile->realtime_ns);
	begin(m, "window_seconds", "gauge", "Time since the counters were last reset.");
	put_seconds(m, "", NULL, NULL, profile_window_ns(profile));

	begin(m, "tracer_running", "gauge", "Whether the tracer is on.");
	for (int i = 0; i < SP_TRACER_THREADS; i++)
		put_number(m, "", "tracer", tracer_names[i], runs(m, i));
	begin(m, "tracer_failed", "gauge", "Whether the tracer was asked for and cannot run.");
	for (int i = 0; i < SP_TRACER_THREADS; i++)
		put_number(m, "", "tracer", tracer_names[i], !!profile->tracer_errors[i]);
}

/* Powers of two are edges of the module's buckets, so these counts are exact. */
static void put_histogram(struct metrics *m)
{
	double seconds = 1e-9;
	unsigned int next = 0;
	struct hist hist;
	u64 count = 0;

	hist_of_all(&hist, m->profile);
	for (unsigned int unit = UNIT_NS; unit < hist.unit; unit++)
		seconds *= 1000.0 / 1024;
	begin(m, "runq_wait_seconds", "histogram", "Time from runnable to running.");
	for (unsigned int power = FIRST_EDGE; power <= LAST_EDGE; power++) {
		char edge[32];

		/* The bucket that starts at 2^3 is number 8, and each power adds 8. */
		while (next < (power - 2) * SP_HIST_STEPS)
			count += hist.buckets[next++];
		snprintf(edge, sizeof(edge), "%.12g", seconds * (double)(UINT64_C(1) << power));
		put_number(m, "_bucket", "le", edge, count);
	}
	put_number(m, "_bucket", "le", "+Inf", hist.sum.count);
	put_seconds(m, "_sum", NULL, NULL, hist.sum.total_ns);
	put_number(m, "_count", NULL, NULL, hist.sum.count);
}

static void put_offcpu(struct metrics *m)
{
	begin(m, "offcpu_seconds_total", "counter",
	      "Time off the CPU, by the state in which tasks left it.");
	for (int state = 0; state < SP_NR_STATES; state++) {
		char *name = xasprintf("offcpu.%s_ns", state_names[state]);

		put_seconds(m, "", "state", state_names[state], profile_counter(m->profile, name));
		free(name);
	}
}

static void put_mutex(struct metrics *m)
{
	begin(m, "mutex_waits_total", "counter", "Attempts to take a mutex that have ended.");
	put_number(m, "", NULL, NULL, profile_counter(m->profile, "mutex.waits"));
	begin(m, "mutex_wait_seconds_total", "counter", "Time spent waiting for mutexes.");
	put_seconds(m, "", NULL, NULL, profile_counter(m->profile, "mutex.wait_ns"));
	begin(m, "mutex_hold_seconds_total", "counter", "Time for which mutexes were held.");
	put_seconds(m, "", NULL, NULL, profile_counter(m->profile, "mutex.hold_ns"));
}

static u64 longest_event(const struct table *table)
{
	const struct event *event;
	u64 ns = 0;

	table_for_each(event, table) {
		if (event->ongoing)
			ns = max_u64(ns, event->length_ns);
	}
	return ns;
}

static void put_ongoing(struct metrics *m)
{
	const struct table *tables = m->profile->tables;
	const struct open_lock *open;
	u64 mutex_ns = 0;

	table_for_each(open, &tables[TABLE_OPEN_LOCKS]) {
		if (open->kind == SP_OPEN_AWAITED && open->access == SP_ACCESS_MUTEX)
			mutex_ns = max_u64(mutex_ns, open->length_ns);
	}
	begin(m, "longest_ongoing_seconds", "gauge", "The longest wait or run that has not ended.");
	if (runs(m, SP_TRACER_OFFCPU)) {
		put_seconds(m, "", "kind", "uninterruptible",
			    profile_counter(m->profile, "offcpu.longest_stuck_ns"));
		put_seconds(m, "", "kind", "killable",
			    profile_counter(m->profile, "offcpu.longest_killable_ns"));
	}
	if (runs(m, SP_TRACER_RUNQSLOWER))
		put_seconds(m, "", "kind", "runq", longest_event(&tables[TABLE_RUNQ_WAITS]));
	if (runs(m, SP_TRACER_LONGRUN))
		put_seconds(m, "", "kind", "run", longest_event(&tables[TABLE_RUNS]));
	if (runs(m, SP_TRACER_MUTEX))
		put_seconds(m, "", "kind", "mutex", mutex_ns);
}

/* The gauges whose names end in @suffix, labelled by the rest. */
static void put_tables(struct metrics *m, const char *suffix)
{
	const struct counter *counter;

	table_for_each(counter, &m->profile->tables[TABLE_COUNTERS]) {
		const char *name = profile_string(m->profile, counter->name);
		char *stem = xasprintf("%.*s", (int)excess(strlen(name), strlen(suffix)), name);

		if (counter->kind == SP_COUNTER_GAUGE && ends_with(name, suffix))
			put_number(m, "", "table", stem, counter->value);
		free(stem);
	}
}

static void put_losses(struct metrics *m, bool times)
{
	const struct counter *counter;

	table_for_each(counter, &m->profile->tables[TABLE_COUNTERS]) {
		const char *name = profile_string(m->profile, counter->name);

		if (counter->kind == SP_COUNTER_LOSS && ends_with(name, "_ns") == times)
			(times ? put_seconds : put_number)(m, "", "stat", name, counter->value);
	}
}

/* The default instance keeps the latest events, and counts the others. */
static void put_events(struct metrics *m, const char *tracer, enum table_id table)
{
	char *name = xasprintf("%s.overwritten", tracer);
	total_t count = profile_counter(m->profile, name);
	const struct event *event;

	table_for_each(event, &m->profile->tables[table])
		count += !event->ongoing;
	put_number(m, "", "tracer", tracer, count);
	free(name);
}

static void put_counters(struct metrics *m)
{
	begin(m, "events_total", "counter", "Waits and runs over the tracer's threshold.");
	if (runs(m, SP_TRACER_RUNQSLOWER))
		put_events(m, "runqslower", TABLE_RUNQ_WAITS);
	if (runs(m, SP_TRACER_LONGRUN))
		put_events(m, "longrun", TABLE_RUNS);
	begin(m, "lost_total", "counter", "Events, rows and stacks that went missing.");
	put_losses(m, false);
	begin(m, "lost_seconds_total", "counter", "Time that could not be attributed.");
	put_losses(m, true);
	begin(m, "table_used", "gauge", "Entries of a table that are in use.");
	put_tables(m, ".used");
	begin(m, "table_capacity", "gauge", "Entries that a table has room for.");
	put_tables(m, ".capacity");
	begin(m, "memory_bytes", "gauge", "Kernel memory of the instance.");
	put_number(m, "", NULL, NULL, profile_counter(m->profile, "memory.bytes"));
}

static void export_text(FILE *out, const struct profile *profile, const struct options *options)
{
	struct metrics m = { out, profile };

	put_status(&m);
	if (runs(&m, SP_TRACER_RUNQLAT))
		put_histogram(&m);
	if (runs(&m, SP_TRACER_OFFCPU))
		put_offcpu(&m);
	if (runs(&m, SP_TRACER_MUTEX))
		put_mutex(&m);
	put_ongoing(&m);
	put_counters(&m);
}

static const struct flag flags[] = {
	{ "output", 'o', FLAG_STRING, "FILE", "replace this file, such as DIR/schedprobe.prom",
	  OPTION(output) },
	{}
};

const struct command export_command = {
	.name = "export",
	.summary = "Histograms, totals and losses as Prometheus metrics",
	.flags = flags,
	.views.for_monitoring = true,
	.views.text = export_text,
};
