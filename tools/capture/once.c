// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "capture/host.h"
#include "capture/instance.h"
#include "capture/once.h"
#include "capture/reader.h"

static void read_and_close(struct profile *profile, const char *command)
{
	struct snapshot snapshot = instance_snapshot(command);
	struct reader reader = { profile };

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
