// SPDX-License-Identifier: GPL-2.0
/* runqslower: each long wait for a CPU, and who ran meanwhile. */
#include "views/view.h"

struct runqslower_options {
	struct options common;
	bool previous;
	bool ran;
	bool whole_comm;
};

#define OWN(member)	offsetof(struct runqslower_options, member)

static const struct flag flags[] = {
	{ "MIN_US", 0, FLAG_TIME, "US", "the shortest wait to show", QUERY(runqslower_ns),
	  .fallback = "10000", .positional = true, .max = NSEC_PER_DAY, .unit_ns = NSEC_PER_USEC },
	{ "previous", 'P', FLAG_BOOL, NULL, "show the task that ran last", OWN(previous) },
	{ "ran", 'r', FLAG_BOOL, NULL, "show all that ran meanwhile, and how long", OWN(ran) },
	{ "pid", 'p', FLAG_ALIAS, .preset = "pid" },
	{ "tid", 't', FLAG_ALIAS, .preset = "tid" },
	{ "comm", 'c', FLAG_ALIAS, NULL, "only tasks whose name starts with this",
	  .preset = "comm" },
	{ "whole-comm", 0, FLAG_BOOL, NULL, "--comm is the whole name", OWN(whole_comm) },
	{}
};

static void runqslower_prepare(struct options *options)
{
	const struct runqslower_options *own = (const void *)options;

	options->query.comm_prefix = options->query.comm && !own->whole_comm;
}

static int compare_ends(const void *left, const void *right, void *context)
{
	const struct event *a = left, *b = right;

	if (a->ongoing != b->ongoing)
		return compare_u64(a->ongoing, b->ongoing);
	return compare_u64(a->start_ns + a->length_ns, b->start_ns + b->length_ns);
}

static struct table select_waits(const struct profile *profile, const struct options *options)
{
	struct table waits = { .schema = &schemas[TABLE_RUNQ_WAITS] };
	const struct runq_wait *wait;

	table_for_each(wait, &profile->tables[TABLE_RUNQ_WAITS]) {
		if (wait->event.length_ns >= options->query.runqslower_ns)
			table_add(&waits, wait);
	}
	table_sort(&waits, compare_ends, NULL);
	return waits;
}

static void print_share(FILE *out, const char *comm, const char *tid, u64 ns)
{
	fprintf(out, "%8s   %-14s %-6s %14" PRIu64 "\n", "ran:", comm, tid, ns / NSEC_PER_USEC);
}

static void print_occupants(FILE *out, const struct profile *profile,
			    const struct runq_wait *wait)
{
	u64 rest = excess(wait->event.length_ns, wait->idle_ns);

	for (u32 i = 0; i < wait->ran.nr; i++) {
		const struct occupant *task = table_row(&profile->tables[TABLE_OCCUPANTS],
							wait->ran.first + i);
		char tid[16];

		snprintf(tid, sizeof(tid), "%u", task->tid);
		print_share(out, profile_string(profile, task->comm), tid, task->ran_ns);
		rest = excess(rest, task->ran_ns);
	}
	if (wait->idle_ns >= NSEC_PER_USEC)
		print_share(out, "[idle]", "-", wait->idle_ns);
	if (rest >= NSEC_PER_USEC)
		print_share(out, "[others]", "-", rest);
}

static void print_wait(FILE *out, const struct profile *profile,
		       const struct runqslower_options *own, const struct runq_wait *wait)
{
	const struct event *event = &wait->event;

	fprintf(out, "%s %-16s %-6u %14" PRIu64,
		profile_clock(profile, event->start_ns + event->length_ns, 0).text,
		profile_string(profile, event->task.comm), event->task.tid,
		event->length_ns / NSEC_PER_USEC);
	if (own->previous)
		fprintf(out, " %-16s %u", profile_string(profile, wait->prev.comm), wait->prev.tid);
	fputc('\n', out);
	if (own->ran)
		print_occupants(out, profile, wait);
}

static void runqslower_text(FILE *out, const struct profile *profile,
			    const struct options *options)
{
	const struct runqslower_options *own = (const void *)options;
	struct table waits = select_waits(profile, options);
	const char *heading = "\nStill waiting for a CPU:\n";
	const struct runq_wait *wait;

	table_for_each(wait, &waits) {
		const struct event *event = &wait->event;

		/* The table is not over yet, and holds waits that have ended. */
		if (event->ongoing && profile->partial) {
			fflush(out);
			notice("%s (%u) is still waiting for CPU %u, after %" PRIu64 " us",
			       profile_string(profile, event->task.comm), event->task.tid,
			       event->cpu, event->length_ns / NSEC_PER_USEC);
			continue;
		}
		if (event->ongoing) {
			fputs(heading, out);
			heading = "";
		}
		print_wait(out, profile, own, wait);
	}
	table_clear(&waits);
}

static void runqslower_json(struct json *json, const struct profile *profile,
			    const struct options *options)
{
	struct table waits = select_waits(profile, options);

	json_table(json, &waits);
	table_clear(&waits);
}

static void runqslower_banner(FILE *out, const struct options *options)
{
	const struct runqslower_options *own = (const void *)options;

	fprintf(out, "Tracing run queue latency higher than %" PRIu64 " us\n",
		options->query.runqslower_ns / NSEC_PER_USEC);
	fprintf(out, "%-8s %-16s %-6s %14s", "TIME", "COMM", "TID", "LAT(us)");
	if (own->previous)
		fprintf(out, " %-16s %s", "PREV COMM", "PREV TID");
	fputc('\n', out);
}

const struct command runqslower_command = {
	.name = "runqslower",
	.summary = "Each long wait for a CPU, and who ran meanwhile",
	.traits = COMMAND_TRACES | COMMAND_REPORTS | COMMAND_STREAMS,
	.tracers = BIT(SP_TRACER_RUNQSLOWER),
	.flags = flags,
	.options_size = sizeof(struct runqslower_options),
	.prepare = runqslower_prepare,
	.views.banner = runqslower_banner,
	.views.text = runqslower_text,
	.views.json = runqslower_json,
};
