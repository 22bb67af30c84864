// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "capture/host.h"
#include "capture/instance.h"
#include "capture/look.h"
#include "capture/names.h"
#include "capture/once.h"
#include "capture/reader.h"

static void read_and_close(struct profile *profile, const char *command)
{
	struct snapshot snapshot = instance_snapshot(command);
	struct reader reader = { profile, .whole_name = names_find };

	instance_close();
	host_describe(profile);
	instance_check(reader_add_rows(&reader, &snapshot, false));
	reader_free(&reader);
	free(snapshot.data);
}

void capture_default(struct profile *profile)
{
	char unit[16];

	profile_init(profile);
	instance_open(false);
	if (read_line(MODULE_PROC "/runqlat_unit", unit, sizeof(unit)) &&
	    name_index(unit_names, unit) >= 0)
		profile->runq_unit = name_index(unit_names, unit);
	read_and_close(profile, "default");
	if (!profile->tracers)
		notice("warning: no tracer is on; write their names to /proc/schedprobe/tracers");
	if (profile_counter(profile, "filters.unmatched"))
		notice("warning: no task has matched the filters; each report in /proc/schedprobe names them");
}

/* A time of day is its latest that is not after @before_ns. All are since 1970. */
static u64 real_time_of(const struct moment *moment, u64 now_ns, u64 before_ns, bool is_end)
{
	u64 ns;

	if (moment->kind == MOMENT_NONE)
		return is_end ? now_ns : 0;
	if (moment->kind == MOMENT_AGO)
		return excess(now_ns, moment->ns);
	ns = moment_realtime_ns(moment, before_ns, is_end);
	if (ns > before_ns && moment->kind == MOMENT_TIME_OF_DAY)
		ns = moment_realtime_ns(moment, before_ns - NSEC_PER_DAY, is_end);
	return ns;
}

static bool is_in_window(const void *row, void *context)
{
	const struct profile *profile = context;
	const struct event *event = row;

	return event->start_ns < profile->end_ns && event_end_ns(event) > profile->start_ns;
}

/* Makes the window that between two real times. */
static void narrow_window(struct profile *profile, u64 from_ns, u64 to_ns)
{
	u64 loaded_ns = profile_realtime_ns(profile, profile->start_ns);

	if (to_ns <= loaded_ns)
		die("the module remembers nothing before %s; for earlier times, keep a history with record --dir",
		    date_text(loaded_ns).text);
	if (from_ns && from_ns + NSEC_PER_SEC < loaded_ns)
		notice("warning: the module remembers nothing before %s",
		       date_text(loaded_ns).text);
	profile->start_ns += excess(from_ns, loaded_ns);
	profile->end_ns -= excess(profile->realtime_ns, to_ns);
	profile->realtime_ns = min_u64(profile->realtime_ns, to_ns);
	table_filter(&profile->tables[TABLE_RUNQ_WAITS], is_in_window, profile);
	table_filter(&profile->tables[TABLE_RUNS], is_in_window, profile);
}

void capture_past(struct profile *profile, const struct moment *since, const struct moment *until)
{
	u64 now_ns = clock_ns(CLOCK_REALTIME), from_ns = real_time_of(since, now_ns, now_ns, false);
	u64 to_ns = real_time_of(until, now_ns, now_ns, true);
	struct reader reader = { profile, .whole_name = names_find };
	struct snapshot snapshot;
	char command[32];

	/* "--since 03:10 --until 03:20", at 03:15. */
	if (to_ns < from_ns && until->kind == MOMENT_TIME_OF_DAY)
		to_ns = real_time_of(until, now_ns, from_ns + NSEC_PER_DAY, true);
	if (from_ns >= now_ns)
		die_usage("--since is not in the past: it is now %s", date_text(now_ns).text);
	if (from_ns >= to_ns)
		die_usage("--since is later than --until");

	profile_init(profile);
	instance_open(false);
	snprintf(command, sizeof(command), "past %" PRIu64, now_ns - from_ns + NSEC_PER_SEC);
	snapshot = instance_snapshot(command);
	instance_close();
	host_describe(profile);
	instance_check(reader_add_rows(&reader, &snapshot, false));
	looks_add_past(&reader, snapshot);
	reader_free(&reader);
	if (!(profile->tracers & BIT(SP_TRACER_TIMELINE)))
		die("the module remembers no waits, because its timeline tracer is off; " MODULE_PROC "/stalls says how to turn it on");
	narrow_window(profile, from_ns, until->kind ? to_ns : UINT64_MAX);
}

void capture_trial(struct profile *profile)
{
	struct query query;

	query_init(&query);
	query.tracers = ALL_TRACERS;
	/* The host may be short of memory and of CPU time. */
	query.pids = (struct ids){ { getpid() }, 1 };
	query.max_tasks = 64;
	query.max_stacks = 64;
	query.max_rows = 64;

	profile_init(profile);
	instance_open(true);
	instance_configure(&query, profile);
	instance_command("start");
	instance_command("stop");
	read_and_close(profile, "drain");
}
