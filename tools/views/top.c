// SPDX-License-Identifier: GPL-2.0
/* top: threads by where their time goes, interval by interval. */
#include <unistd.h>

#include "analysis/interval.h"
#include "capture/session.h"
#include "formats/format.h"
#include "formats/json.h"
#include "views/top_screen.h"
#include "views/view.h"

struct top_options {
	struct options common;
	struct selection selection;
	u64 rows;
	bool batch;
};

#define OWN(member)	offsetof(struct top_options, member)

static void parse_sort(struct options *options, const char *arg)
{
	for (enum column i = 0; i < NR_COLUMNS; i++) {
		if (strcasecmp(arg, column_names[i]) == 0) {
			((struct top_options *)options)->selection.sort = i;
			return;
		}
	}
	die_usage("--sort %s: give stall, run, runq, sleep, io, mutex, tid, pid or command", arg);
}

static const struct flag flags[] = {
	{ "INTERVAL", 0, FLAG_ALIAS, .preset = "interval", .positional = true },
	{ "COUNT", 0, FLAG_ALIAS, .preset = "count", .positional = true },
	{ "interval", 'd', FLAG_TIME, "SECONDS", "the time that each table covers",
	  OPTION(interval_ns), .fallback = "2", .min = 10 * NSEC_PER_MSEC, .max = NSEC_PER_DAY,
	  .unit_ns = NSEC_PER_SEC },
	{ "count", 'n', FLAG_NUMBER, "N", "end after so many tables", OPTION(count), .min = 1,
	  .max = UINT32_MAX },
	{ "batch", 'b', FLAG_BOOL, NULL, "plain text, as when this is no terminal", OWN(batch) },
	{ "sort", 's', FLAG_CUSTOM, "COLUMN", "the title of the column to sort by",
	  .fallback = "stall", .parse = parse_sort },
	{ "reverse", 'r', FLAG_BOOL, NULL, "sort the other way", OWN(selection.reverse) },
	{ "filter", 'f', FLAG_STRING, "TEXT", "only names with this in them, or this id",
	  OWN(selection.filter) },
	{ "no-idle", 'i', FLAG_BOOL, NULL, "no threads that slept all through",
	  OWN(selection.no_idle) },
	{ "rows", 0, FLAG_NUMBER, "N", "threads in each table of plain text or JSON", OWN(rows),
	  .min = 1, .max = UINT32_MAX },
	{ "pid", 'p', FLAG_ALIAS, .preset = "pid" },
	{ "tid", 't', FLAG_ALIAS, .preset = "tid" },
	{ "user-threads-only", 'u', FLAG_STRING, NULL, "no kernel threads", OPTION(kind), "kind",
	  "user" },
	{ "user-stacks", 0, FLAG_STRING, NULL, "user stacks even when all tasks are traced",
	  OPTION(stacks), .preset = "user + kernel" },
	{ "kernel-stacks-only", 'K', FLAG_STRING, NULL, "no user stacks", OPTION(stacks),
	  .preset = "kernel" },
	{}
};

/* Each table unwinds every blocked thread anew, which is much for a whole host. */
static void top_prepare(struct options *options)
{
	if (!options->stacks)
		options->user_stacks = options->pids.nr || options->tids.nr || options->comm ||
				       options->cgroup || options->program;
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

	fprintf(out, "%.8s  ", view_clock(profile, profile->end_ns).text);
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
		json_open(json, NULL, '{');
		task_json(json, listing.rows[i]);
		json_close(json, '}');
	}
	json_close(json, ']');
	listing_free(&listing);
	tasks_free(&tasks);
}

static bool wants_screen(const struct top_options *own)
{
	const struct options *options = &own->common;

	/* A program has the terminal to itself. */
	return !own->batch && options->format == &text_format && !options->output &&
	       !options->program && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
	       !streq(getenv("TERM"), "dumb");
}

/* Shows all intervals but the last, to @out or else on the screen. Returns whether it is wanted. */
static bool repeat(struct session *session, struct profile *profile, struct carry *carry,
		   const struct options *options, FILE *out)
{
	u64 interval_ns = options->interval_ns, tables = 0;
	/* Nobody likes to look at an empty screen. */
	u64 next_ns = session_start_ns(session) +
		      (out ? interval_ns : min_u64(interval_ns, NSEC_PER_SEC / 2));
	enum session_event event;

	while ((event = session_wait(session, next_ns, out ? -1 : STDIN_FILENO)) != SESSION_END) {
		if (!out && !screen_input(event == SESSION_INPUT))
			break;
		if (event != SESSION_DEADLINE)
			continue;
		if (++tables == options->count + !out && options->count)
			break;
		session_update(session);
		interval_clip(carry, profile);
		if (!out)
			screen_update(profile);
		else if (!output_report(out, profile, options))
			return false;
		profile_next_window(profile);
		/* If a table takes longer than its interval, keys must still get their turn. */
		next_ns = max_u64(next_ns + interval_ns, monotonic_ns() + interval_ns / 2);
	}
	return out;
}

static int top_run(const struct options *options)
{
	const struct top_options *own = (const void *)options;
	struct carry carry = {};
	struct profile profile;
	struct session *session = session_start(options, &profile);
	FILE *out = wants_screen(own) ? NULL : output_open(options);
	bool wanted;

	session_release(session);
	if (!out)
		screen_open(&own->selection);
	wanted = repeat(session, &profile, &carry, options, out);
	screen_close();
	session_finish(session);
	if (wanted) {
		interval_clip(&carry, &profile);
		output_report(out, &profile, options);
	}
	if (out)
		output_close(out);
	carry_free(&carry);
	profile_free(&profile);
	return session_end(session);
}

const struct command top_command = {
	.name = "top",
	.summary = "A live table of threads, by where their time goes",
	.traits = COMMAND_TRACES | COMMAND_REPORTS | COMMAND_USER_STACKS,
	.tracers = BIT(SP_TRACER_THREADS) | BIT(SP_TRACER_OFFWAKE),
	.flags = flags,
	.options_size = sizeof(struct top_options),
	.prepare = top_prepare,
	.run = top_run,
	.text = top_text,
	.json = top_json,
};
