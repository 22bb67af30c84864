// SPDX-License-Identifier: GPL-2.0
/* Shows a live trace: one report, one for each interval, a stream of events, or a screen. */
#include <unistd.h>

#include "analysis/past.h"
#include "capture/once.h"
#include "cli/cli.h"
#include "formats/format.h"
#include "lib/progress.h"
#include "model/filter.h"

/*
 * How often a stream looks for events that are still going on. The kernel stops a
 * real-time hog once a second, and looks in step with that could all miss its runs.
 */
#define LOOK_PERIOD_NS	(900 * NSEC_PER_MSEC)
/* Nobody likes to look at an empty screen for longer. */
#define FIRST_SCREEN_NS	(NSEC_PER_SEC / 2)

struct trace {
	const struct options *options;
	struct session *session;
	const struct screen *screen;
	struct pollfd keyboard;
	FILE *out;		/* unless there is a screen */
	bool unread;		/* its reader has gone */
};

void trace_feed(struct session *session, const struct options *options, const struct pace *pace,
		chunk_fn *take)
{
	if (options->verbose)
		notice("tracing");
	series_for_each(session_release(session, pace), take, pace->context);
}

static bool report_chunk(struct profile *chunk, void *context)
{
	struct trace *t = context;

	progress_end();
	t->unread = t->unread || !output_report(t->out, chunk, t->options);
	return !t->unread;
}

static bool show_progress(const struct profile *chunk, void *context)
{
	const struct trace *t = context;

	progress("Tracing: %" PRIu64 " s of %.9g. Hit Ctrl-C to end.",
		 session_elapsed_ns(t->session) / NSEC_PER_SEC,
		 (double)t->options->query.duration_ns / NSEC_PER_SEC);
	return true;
}

static void feed_reports(struct trace *t, u32 traits, struct pace *pace)
{
	const struct options *options = t->options;

	if ((traits & COMMAND_STREAMS) && (options->format->traits & FORMAT_STREAMS))
		*pace = (struct pace){ LOOK_PERIOD_NS, LOOK_PERIOD_NS, .by_event = true,
				       .context = t };
	/* A program has the terminal to itself. */
	if ((traits & COMMAND_SHOWS_PROGRESS) && !options->query.program)
		pace->wake = show_progress;
	t->out = output_open(options);
	output_banner(t->out, options);
	trace_feed(t->session, options, pace, report_chunk);
	output_close(t->out);
}

static bool show_chunk(struct profile *chunk, void *context)
{
	const struct trace *t = context;

	if (chunk->partial)
		t->screen->update(chunk);
	return true;
}

static bool read_keys(const struct profile *chunk, void *context)
{
	const struct trace *t = context;

	return t->screen->input(t->keyboard.revents);
}

static void feed_screen(struct trace *t, struct pace *pace)
{
	pace->first_ns = min_u64(pace->first_ns, FIRST_SCREEN_NS);
	/* The last table stays for an interval. */
	pace->count += !!pace->count;
	pace->wake = read_keys;
	pace->poll = &t->keyboard;
	trace_feed(t->session, t->options, pace, show_chunk);
	t->screen->close();
}

static void read_past(struct profile *profile, const struct options *options)
{
	struct filter filter = { &options->query };

	refuse_live_settings(options, NULL);
	capture_past(profile, &options->since, &options->until);
	past_add_sums(profile);
	filter_chunk(&filter, profile);
	filter_end(&filter, profile, NULL);
}

static int report_default(const struct options *options)
{
	struct profile profile;
	FILE *out;

	if (options_ask_past(options))
		read_past(&profile, options);
	else
		capture_default(&profile);
	out = output_open(options);
	output_report(out, &profile, options);
	output_close(out);
	profile_free(&profile);
	return EXIT_SUCCESS;
}

int trace_run(const struct command *command, struct options *options)
{
	struct trace t = { options, .screen = command->screen,
			   .keyboard = { STDIN_FILENO, POLLIN } };
	struct pace pace = { options->interval_ns, options->interval_ns, options->count,
			     .context = &t };

	if (!(command->traits & COMMAND_TRACES) || options_ask_past(options))
		return report_default(options);
	t.session = session_start(&options->query);
	options->program_pid = session_program(t.session);
	if (t.screen && t.screen->open(options))
		feed_screen(&t, &pace);
	else
		feed_reports(&t, command->traits, &pace);
	return session_end(t.session);
}
