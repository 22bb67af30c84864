// SPDX-License-Identifier: GPL-2.0
/* timeline: single waits, in the order of time. */
#include "analysis/place.h"
#include "views/view.h"

/* Some 140 MiB. */
#define MAX_WAITS	1000000

struct timeline_options {
	struct options common;
	u64 min_ns;
};

static const struct flag flags[] = {
	{ "DURATION", 0, FLAG_ALIAS, .preset = "duration", .positional = true },
	{ "duration", 'd', FLAG_ALIAS, .preset = "duration" },
	{ "pid", 'p', FLAG_ALIAS, .preset = "pid" },
	{ "tid", 't', FLAG_ALIAS, .preset = "tid" },
	{ "user-threads-only", 'u', FLAG_CHOICE, NULL, "no kernel threads", QUERY(kind),
	  .choice = THREADS_USER },
	{ "kernel-threads-only", 'k', FLAG_CHOICE, NULL, "only kernel threads", QUERY(kind),
	  .choice = THREADS_KERNEL },
	{ "min-block-time", 'm', FLAG_TIME, "US", "the shortest wait to show",
	  offsetof(struct timeline_options, min_ns), .max = NSEC_PER_DAY,
	  .unit_ns = NSEC_PER_USEC },
	{ "state", 0, FLAG_STATES, "STATES", "only waits in these of R,S,D,I,T", QUERY(states) },
	{ "kernel-stacks-only", 'K', FLAG_CHOICE, NULL, "no user stacks", OPTION(stacks),
	  .choice = STACKS_KERNEL },
	SINCE_FLAG,
	UNTIL_FLAG,
	{}
};

static void timeline_prepare(struct options *options)
{
	const struct timeline_options *own = (void *)options;

	options->query.max_waits = options->live ? MAX_WAITS : 0;
	options->exact_slice = true;
	if (options->live && !options_ask_past(options) && own->min_ns)
		options->query.min_ns = own->min_ns;
}

static u64 min_ns(const struct options *options)
{
	return ((const struct timeline_options *)options)->min_ns;
}

static int compare_starts(const void *left, const void *right, void *context)
{
	const struct event *a = left, *b = right;

	return compare_u64(a->start_ns, b->start_ns) ?: compare_u64(a->task.tid, b->task.tid) ?:
	       compare_u64(a->ongoing, b->ongoing);
}

static bool timeline_shows(const struct wait_row *wait, const struct options *options)
{
	const struct event *event = &wait->event;

	/* A thread that is running has an ongoing wait of no length. */
	return event->length_ns >= max_u64(min_ns(options), event->ongoing) &&
	       event_end_ns(event) >= options->from_ns && event->start_ns <= options->to_ns;
}

static struct table select_waits(const struct profile *profile, const struct options *options)
{
	struct table waits = { .schema = &schemas[TABLE_WAITS] };
	const struct wait_row *wait;
	size_t nr = 0;

	table_for_each(wait, &profile->tables[TABLE_WAITS]) {
		if (timeline_shows(wait, options))
			table_add(&waits, wait);
	}
	table_sort(&waits, compare_starts, NULL);
	/* One that ended while the module was read is there twice. */
	table_for_each(wait, &waits) {
		const struct event *last = nr ? table_row(&waits, nr - 1) : NULL;

		if (!last || !wait->event.ongoing || !last->task.tid ||
		    last->task.tid != wait->event.task.tid ||
		    last->start_ns != wait->event.start_ns)
			memmove(table_row(&waits, nr++), wait, sizeof(*wait));
	}
	waits.nr = nr;
	return waits;
}

static void print_waker(FILE *out, const struct profile *profile, const struct wait_row *wait)
{
	u32 handler = source_of(profile, wait->waker.kstack).handler;

	if (wait->waker_kind == SP_WAKER_TASK)
		fprintf(out, "; woken by %s (%u)", profile_string(profile, wait->waker.comm),
			wait->waker.tid);
	else if (wait->waker_kind == SP_WAKER_HARDIRQ || wait->waker_kind == SP_WAKER_SOFTIRQ)
		fprintf(out, "; woken by %s%s%s", profile_string(profile, wait->waker.comm),
			handler ? " " : "", profile_string(profile, handler));
}

static void print_wait(FILE *out, const struct profile *profile, const struct options *options,
		       const struct wait_row *wait)
{
	const struct event *event = &wait->event;
	struct party task = event->task;
	char *comm = view_word(profile_string(profile, task.comm)), *place;

	view_party(profile, options, &task);
	place = place_text(profile, place_of(profile, &task));
	fprintf(out, "%s %12.3f %10.3f %-15s %7u %c %s",
		profile_clock(profile, event->start_ns, 6).text, to_ms(event->length_ns),
		to_ms(wait->runq_ns), comm, task.tid, (STATE_LETTERS "?")[wait->state],
		*place ? place : "-");
	if (wait->object.name)
		fprintf(out, "; for %s%s", profile_string(profile, wait->object.name),
			wait->inferred ? " (inferred)" : "");
	print_waker(out, profile, wait);
	fprintf(out, "%s%s\n", event->clipped ? " [began earlier]" : "",
		event->ongoing ? " [still waiting]" : "");
	free(place);
	free(comm);
}

static void timeline_text(FILE *out, const struct profile *profile, const struct options *options)
{
	struct table waits = select_waits(profile, options);
	const struct wait_row *wait;

	fprintf(out, "%-15s %12s %10s %-15s %7s %c %s\n", "START", "LENGTH(ms)", "RUNQ(ms)", "COMM",
		"TID", 'S', "WHERE");
	table_for_each(wait, &waits)
		print_wait(out, profile, options, wait);
	table_clear(&waits);
	view_warn_of_gaps(profile, options, min_ns(options));
}

static void timeline_json(struct json *json, const struct profile *profile,
			  const struct options *options)
{
	struct table waits = select_waits(profile, options);

	json_table(json, &waits);
	json_table(json, &profile->tables[TABLE_GAPS]);
	table_clear(&waits);
	view_warn_of_gaps(profile, options, min_ns(options));
}

static void timeline_waits(struct table *waits, struct table *gaps, const struct profile *profile,
			   const struct options *options)
{
	u64 left_out_ns = options->query.states ? UINT64_MAX : min_ns(options);
	const struct wait_row *wait;

	table_for_each(wait, &profile->tables[TABLE_WAITS]) {
		if (timeline_shows(wait, options) ||
		    (wait->event.ongoing && !wait->event.length_ns))
			table_add(waits, wait);
	}
	table_add(gaps, &(struct gap_row){ profile->start_ns, profile->end_ns, left_out_ns,
					   SP_ANY_WAIT_CLASS });
	view_warn_of_gaps(profile, options, min_ns(options));
}

const struct command timeline_command = {
	.name = "timeline",
	.summary = "Single waits in the order of time, as a list or for Perfetto",
	.traits = COMMAND_TRACES | COMMAND_REPORTS | COMMAND_USER_STACKS | COMMAND_SHOWS_PROGRESS,
	.tracers = BIT(SP_TRACER_TIMELINE) | BIT(SP_TRACER_OFFWAKE) | BIT(SP_TRACER_THREADS),
	.required = BIT(SP_TRACER_TIMELINE),
	.flags = flags,
	.options_size = sizeof(struct timeline_options),
	.prepare = timeline_prepare,
	.views.text = timeline_text,
	.views.json = timeline_json,
	.views.waits = timeline_waits,
};
