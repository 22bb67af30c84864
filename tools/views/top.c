// SPDX-License-Identifier: GPL-2.0
/* top: threads by where their time goes, interval by interval. */
#include <unistd.h>

#include "views/top_screen.h"
#include "views/view.h"

struct top_options {
	struct options common;
	struct selection selection;
	u64 rows;
	bool batch;
};

#define OWN(member)	offsetof(struct top_options, member)

static const struct flag flags[] = {
	{ "INTERVAL", 0, FLAG_ALIAS, .preset = "interval", .positional = true },
	{ "COUNT", 0, FLAG_ALIAS, .preset = "count", .positional = true },
	{ "interval", 'd', FLAG_TIME, "SECONDS", "the time that each table covers",
	  OPTION(interval_ns), .fallback = "2", .min = 10 * NSEC_PER_MSEC, .max = NSEC_PER_DAY,
	  .unit_ns = NSEC_PER_SEC },
	{ "count", 'n', FLAG_NUMBER, "N", "end after so many tables", OPTION(count), .min = 1,
	  .max = UINT32_MAX },
	{ "batch", 'b', FLAG_BOOL, NULL, "plain text, as when this is no terminal", OWN(batch) },
	{ "sort", 's', FLAG_WORD, "COLUMN", "the title of the column to sort by",
	  OWN(selection.sort), .fallback = "stall", .words = column_names },
	{ "reverse", 'r', FLAG_BOOL, NULL, "sort the other way", OWN(selection.reverse) },
	{ "filter", 'f', FLAG_STRING, "TEXT", "only names with this in them, or this id",
	  OWN(selection.filter) },
	{ "no-idle", 'i', FLAG_BOOL, NULL, "no threads that slept all through",
	  OWN(selection.no_idle) },
	{ "rows", 0, FLAG_NUMBER, "N", "threads in each table of plain text or JSON", OWN(rows),
	  .min = 1, .max = UINT32_MAX },
	{ "pid", 'p', FLAG_ALIAS, .preset = "pid" },
	{ "tid", 't', FLAG_ALIAS, .preset = "tid" },
	{ "user-threads-only", 'u', FLAG_CHOICE, NULL, "no kernel threads", QUERY(kind),
	  .choice = THREADS_USER },
	{ "user-stacks", 0, FLAG_CHOICE, NULL, "user stacks even when all tasks are traced",
	  OPTION(stacks), .choice = STACKS_BOTH },
	{ "kernel-stacks-only", 'K', FLAG_CHOICE, NULL, "no user stacks", OPTION(stacks),
	  .choice = STACKS_KERNEL },
	{}
};

static void top_prepare(struct options *options)
{
	struct query *query = &options->query;

	/* Each table unwinds every blocked thread anew, which is much for a whole host. */
	if (options->stacks == STACKS_USUAL)
		query->user_stacks = query->pids.nr || query->tids.nr || query->comm ||
				     query->cgroup || query->program;
	/* A recording is one table. */
	if (!options->live)
		options->interval_ns = query->duration_ns = 0;
}

static size_t list(struct listing *listing, struct tasks *tasks, const struct profile *profile,
		   const struct options *options)
{
	const struct top_options *own = (const void *)options;

	tasks_init(tasks, profile);
	listing_fill(listing, tasks, profile_window_ns(profile), &own->selection);
	if (!listing->nr && own->selection.filter)
		notice("warning: no thread matched --filter %s%s", own->selection.filter,
		       own->selection.no_idle ? " --no-idle" : "");
	return own->rows ? min_u64(own->rows, listing->nr) : listing->nr;
}

static void print_and_free(FILE *out, char *line)
{
	fprintf(out, "%s\n", line);
	free(line);
}

static void top_text(FILE *out, const struct profile *profile, const struct options *options)
{
	struct listing listing = {};
	struct tasks tasks;
	size_t nr = list(&listing, &tasks, profile, options);
	int start, length;

	fprintf(out, "%s  ", profile_clock(profile, profile->end_ns, 0).text);
	print_and_free(out, listing_summary(&listing));
	print_and_free(out, listing_heading(true, COLUMN_TID, &start, &length));
	for (size_t i = 0; i < nr; i++)
		print_and_free(out, listing_row(&listing, listing.rows[i], true));
	fputc('\n', out);
	listing_free(&listing);
	tasks_free(&tasks);
}

static void top_json(struct json *json, const struct profile *profile,
		     const struct options *options)
{
	struct listing listing = {};
	struct tasks tasks;
	size_t nr = list(&listing, &tasks, profile, options);

	json_open(json, "threads", '[');
	for (size_t i = 0; i < nr; i++) {
		struct object object = listing_object(listing.rows[i]);

		json_open(json, NULL, '{');
		view_task_json(json, listing.rows[i]);
		view_object_json(json, &object);
		json_close(json, '}');
	}
	json_close(json, ']');
	listing_free(&listing);
	tasks_free(&tasks);
}

static bool open_if_wanted(const struct options *options)
{
	const struct top_options *own = (const void *)options;

	/* A program has the terminal to itself. */
	if (own->batch || options->format != &text_format || options->output ||
	    options->query.program || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    streq(getenv("TERM"), "dumb"))
		return false;
	screen_open(&own->selection);
	return true;
}

static const struct screen screen = { open_if_wanted, screen_update, screen_input, screen_close };

const struct command top_command = {
	.name = "top",
	.summary = "A live table of threads, by where their time goes",
	.traits = COMMAND_TRACES | COMMAND_REPORTS | COMMAND_USER_STACKS,
	.tracers = BIT(SP_TRACER_THREADS) | BIT(SP_TRACER_OFFWAKE),
	.flags = flags,
	.options_size = sizeof(struct top_options),
	.prepare = top_prepare,
	.screen = &screen,
	.views.text = top_text,
	.views.json = top_json,
};
