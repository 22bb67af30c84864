// SPDX-License-Identifier: GPL-2.0
#include "model/query.h"

#define AT(member)	offsetof(struct query, member)

const char *const thread_kind_names[] = { "all", "user", "kernel", NULL };

const struct setting settings[] = {
	{ "pid", SETTING_IDS, AT(pids), "pid" },
	{ "tid", SETTING_IDS, AT(tids), "tid" },
	{ "follow", SETTING_BOOL, AT(follow), "follow", true },
	{ "comm", SETTING_COMM, AT(comm), "comm" },
	{ "comm_prefix", SETTING_BOOL, AT(comm_prefix) },
	{ "cgroup", SETTING_STRING, AT(cgroup), "cgroup", true },
	{ "cpu", SETTING_STRING, AT(cpus), "cpu", true },
	{ "kind", SETTING_WORD, AT(kind), .words = thread_kind_names },
	{ "state", SETTING_STATES, AT(states), "state" },
	{ "min_us", SETTING_TIME, AT(min_ns), "min-block-time", true },
	{ "max_us", SETTING_TIME, AT(max_ns), "max-block-time", true },
	{ "kernel_stacks", SETTING_BOOL, AT(kernel_stacks) },
	{ "user_stacks", SETTING_BOOL, AT(user_stacks) },
	{ "stack_depth", SETTING_NUMBER, AT(stack_depth), "perf-max-stack-depth", true },
	{ "user_copy_us", SETTING_TIME, AT(user_copy_ns), "user-copy-us", true },
	{ "user_copy_bytes", SETTING_NUMBER, AT(user_copy_bytes), "user-copy-bytes", true },
	{ "runqlat_by", SETTING_WORD, AT(runq_by), .words = runq_by_names },
	{ "runqlat_unit", SETTING_WORD, AT(runq_unit), .words = unit_names },
	{ "runqslower_us", SETTING_TIME, AT(runqslower_ns) },
	{ "longrun_us", SETTING_TIME, AT(longrun_ns) },
	{ "longrun_samples", SETTING_NUMBER, AT(longrun_samples), "nr_backtraces", true },
	{ "longrun_interval_us", SETTING_TIME, AT(longrun_interval_ns), "backtrace-interval-ms",
	  true },
	{ "longrun_percpu", SETTING_BOOL, AT(longrun_percpu), "percpu-only", true },
	{ "longrun_timer", SETTING_BOOL, AT(longrun_timer), "timer", true },
	{ "mutex_depth", SETTING_NUMBER, AT(mutex_depth) },
	{ "mutex_by_lock", SETTING_BOOL, AT(mutex_by_lock) },
	{ "mutex_contended", SETTING_BOOL, AT(mutex_contended) },
	{ "max_tasks", SETTING_NUMBER, AT(max_tasks), "max-tasks", true },
	{ "max_rows", SETTING_NUMBER, AT(max_rows), "max-rows", true },
	{ "max_stacks", SETTING_NUMBER, AT(max_stacks), "stack-storage-size", true },
	{ "events_kb", SETTING_NUMBER, AT(events_kb), "events-kb", true },
	{ "waits_kb", SETTING_NUMBER, AT(waits_kb), "waits-kb", true },
	{ "usual_events_kb", SETTING_NUMBER, AT(usual_events_kb) },
	{ "user_copy_kb", SETTING_NUMBER, AT(user_copy_kb), "user-copy-kb", true },
	{}
};

void query_init(struct query *query)
{
	*query = (struct query){ .kernel_stacks = true, .runq_unit = UNIT_US };
	for (const struct setting *setting = settings; setting->name; setting++) {
		if (setting->type == SETTING_NUMBER || setting->type == SETTING_TIME)
			*(u64 *)((char *)query + setting->offset) = UNSET;
	}
}

const struct setting *setting_find(const char *name)
{
	for (const struct setting *setting = settings; setting->name; setting++) {
		if (streq(setting->name, name))
			return setting;
	}
	return NULL;
}

static char *value_text(const struct setting *setting, const struct query *query)
{
	const void *value = (const char *)query + setting->offset;
	const char *const *string = value;
	const struct ids *ids = value;
	char *list;

	switch (setting->type) {
	case SETTING_BOOL:
		return xasprintf("%d", *(const bool *)value);
	case SETTING_NUMBER:
		return xasprintf("%" PRIu64, *(const u64 *)value);
	case SETTING_TIME:
		return xasprintf("%" PRIu64, *(const u64 *)value / NSEC_PER_USEC);
	case SETTING_STRING:
		return xasprintf("%s", *string ?: "");
	case SETTING_COMM:
		return *string ? escape(*string, strlen(*string), " ") : xzalloc(1);
	case SETTING_WORD:
		return xasprintf("%s", setting->words[*(const u32 *)value]);
	default:
		list = xzalloc(1);
	}
	for (size_t i = 0; setting->type == SETTING_IDS && i < ids->nr; i++)
		append(&list, "%s%d", i ? "," : "", ids->ids[i]);
	for (int i = 0; setting->type == SETTING_STATES && i < SP_NR_STATES; i++) {
		if (*(const u32 *)value & BIT(i))
			append(&list, "%s%c", *list ? "," : "", STATE_LETTERS[i]);
	}
	return list;
}

char *setting_text(const struct setting *setting, const struct query *query)
{
	char *text = value_text(setting, query), *usual;
	struct query blank;

	query_init(&blank);
	usual = value_text(setting, &blank);
	if (streq(text, usual)) {
		free(text);
		text = NULL;
	}
	free(usual);
	return text;
}

bool ids_have(const struct ids *ids, u32 id)
{
	for (size_t i = 0; i < ids->nr; i++) {
		if ((u32)ids->ids[i] == id)
			return true;
	}
	return false;
}

static void add_filter(char **text, const struct query *query, const char *name, const char *flag)
{
	char *value = setting_text(setting_find(name), query);

	if (value)
		append(text, " %s %s", flag, value);
	free(value);
}

char *query_task_filters(const struct query *query)
{
	char *text = xzalloc(1);

	add_filter(&text, query, "pid", "--pid");
	add_filter(&text, query, "tid", "--tid");
	if (query->comm)
		append(&text, " --comm %s", query->comm);
	add_filter(&text, query, "cgroup", "--cgroup");
	if (query->kind)
		append(&text, " --%s-threads-only", thread_kind_names[query->kind]);
	return text;
}

/* Without the defaults, which next to every wait passes: 1 us, and wakeuptime's states. */
static char *wait_filters(const struct query *query)
{
	char *text = xzalloc(1);

	add_filter(&text, query, "cpu", "--cpu");
	if (query->states != (ALL_STATES & ~BIT(SP_STATE_PREEMPTED)))
		add_filter(&text, query, "state", "--state");
	if (query->min_ns > NSEC_PER_USEC)
		add_filter(&text, query, "min_us", "-m");
	add_filter(&text, query, "max_us", "-M");
	return text;
}

void query_warn_unmatched(const struct query *query, bool any_task, bool any_finding,
			  const char *file)
{
	char *filters = any_task ? wait_filters(query) : query_task_filters(query);

	if (*filters && (!any_task || !any_finding))
		notice("warning: %s matched%s%s%s", any_task ? "nothing" : "no task", filters,
		       file ? " in " : "", file ?: "");
	free(filters);
}
