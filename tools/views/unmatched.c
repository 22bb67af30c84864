// SPDX-License-Identifier: GPL-2.0
#include "views/unmatched.h"

static void add_ids(char **text, const char *flag, const struct ids *ids)
{
	char *list = ids_text(ids);

	if (*list)
		append(text, " --%s %s", flag, list);
	free(list);
}

char *task_filters_text(const struct options *options)
{
	char *text = xzalloc(1);

	add_ids(&text, "pid", &options->pids);
	add_ids(&text, "tid", &options->tids);
	if (options->comm)
		append(&text, " --comm %s", options->comm);
	if (options->cgroup)
		append(&text, " --cgroup %s", options->cgroup);
	if (options->kind)
		append(&text, " --%s-threads-only", options->kind);
	return text;
}

static char *wait_filters_text(const struct options *options)
{
	char *text = xzalloc(1);

	if (options->cpus)
		append(&text, " --cpu %s", options->cpus);
	if (options->states)
		append(&text, " --state %s", options_setting(options, "state"));
	/* 1 us is the default, and next to every wait passes it. */
	if (options->min_us > 1)
		append(&text, " -m %" PRIu64, options->min_us);
	if (options->max_us)
		append(&text, " -M %" PRIu64, options->max_us);
	return text;
}

bool has_findings(const struct profile *profile)
{
	for (int i = 0; i < NR_TASK_TABLES; i++) {
		if (i != TABLE_THREADS && profile->tables[i].nr)
			return true;
	}
	return profile->tables[TABLE_RUNQ_GROUPS].nr;
}

void warn_unmatched(const struct options *options, bool any_task, bool any_finding)
{
	char *filters = any_task ? wait_filters_text(options) : task_filters_text(options);

	if (*filters && (!any_task || !any_finding))
		notice("warning: %s matched%s", any_task ? "nothing" : "no task", filters);
	free(filters);
}
