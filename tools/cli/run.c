// SPDX-License-Identifier: GPL-2.0
/* The usual course of a command: one report, one for each interval, or a stream. */
#include "capture/session.h"
#include "formats/format.h"

/* How often a stream looks for events that are still going on. */
#define LOOK_PERIOD_NS	NSEC_PER_SEC

static const enum table_id event_tables[] = { TABLE_RUNQ_WAITS, TABLE_RUNS };

struct sightings {
	struct dict before, now;
};

static bool is_news(const void *row, void *context)
{
	const struct event *event = row;
	const u64 key[] = { event->task.tid, event->start_ns };
	struct sightings *seen = context;

	if (!event->ongoing)
		return true;
	dict_add(&seen->now, key, sizeof(key));
	return !dict_find(&seen->before, key, sizeof(key));
}

/* An event that goes on is shown when it is first seen, and again at its end. */
static void look_for_ongoing(struct session *session, struct profile *profile,
			     struct sightings *seen)
{
	session_update(session);
	for (size_t i = 0; i < ARRAY_SIZE(event_tables); i++)
		table_filter(&profile->tables[event_tables[i]], is_news, seen);
	dict_clear(&seen->before);
	*seen = (struct sightings){ .before = seen->now };
}

static bool has_events(const struct profile *profile)
{
	for (size_t i = 0; i < ARRAY_SIZE(event_tables); i++) {
		if (profile->tables[event_tables[i]].nr)
			return true;
	}
	return false;
}

/* These two return false if nobody reads the output any more. */
static bool stream(struct session *session, struct profile *profile,
		   const struct options *options, FILE *out)
{
	u64 look_ns = session_start_ns(session) + LOOK_PERIOD_NS;
	struct sightings seen = {};
	enum session_event event;
	bool read = true;

	while (read && (event = session_wait(session, look_ns, -1)) != SESSION_END) {
		if (event == SESSION_DEADLINE) {
			look_for_ongoing(session, profile, &seen);
			look_ns = monotonic_ns() + LOOK_PERIOD_NS;
		}
		if (has_events(profile)) {
			read = output_report(out, profile, options);
			profile_next_window(profile);
		}
	}
	dict_clear(&seen.before);
	return read;
}

static bool repeat(struct session *session, struct profile *profile,
		   const struct options *options, FILE *out)
{
	u64 interval_ns = options->interval_ns, reports = 0;
	u64 next_ns = interval_ns ? session_start_ns(session) + interval_ns : NO_DEADLINE;
	enum session_event event;

	while ((event = session_wait(session, next_ns, -1)) != SESSION_END) {
		if (event != SESSION_DEADLINE || !interval_ns)
			continue;
		if (++reports == options->count)
			break;
		session_update(session);
		if (!output_report(out, profile, options))
			return false;
		profile_next_window(profile);
		/* Keep to the beat, and skip the beats that have passed. */
		next_ns += (excess(monotonic_ns(), next_ns) / interval_ns + 1) * interval_ns;
	}
	return true;
}

int trace_run(const struct options *options)
{
	bool streams = (options->command->traits & COMMAND_STREAMS) &&
		       (options->format->traits & FORMAT_STREAMS);
	struct profile profile;
	struct session *session = session_start(options, &profile);
	FILE *out = output_open(options);
	bool read;

	output_banner(out, options);
	session_release(session);
	read = (streams ? stream : repeat)(session, &profile, options, out);
	session_finish(session);
	if (read)
		output_report(out, &profile, options);
	output_close(out);
	profile_free(&profile);
	return session_end(session);
}
