// SPDX-License-Identifier: GPL-2.0
/* The flags that commands share. */
#include "cli/cli.h"

/* The module checks the CPUs. A second --cpu adds to the first. */
static void parse_cpus(struct options *options, const char *arg)
{
	char *copy = xasprintf("%s", arg), *rest = copy;
	char *list = (char *)options->query.cpus ?: xzalloc(1);
	const char *item;

	while ((item = list_next(&rest)))
		append(&list, "%s%s", *list ? "," : "", item);
	if (!*list)
		die_usage("--cpu is empty; give LIST");
	options->query.cpus = list;
	free(copy);
}

static const struct flag trace_flags[] = {
	{ "pid", 0, FLAG_IDS, "PID,...", "only these processes", QUERY(pids) },
	{ "tgid", 0, FLAG_ALIAS, .preset = "pid" },
	{ "tid", 0, FLAG_IDS, "TID,...", "only these threads", QUERY(tids) },
	{ "follow", 0, FLAG_BOOL, NULL, "also trace the tasks that the chosen ones start",
	  QUERY(follow) },
	{ "comm", 0, FLAG_COMM, "NAME", "only tasks of this name", QUERY(comm) },
	{ "cgroup", 0, FLAG_STRING, "PATH", "only this cgroup, and those below it", QUERY(cgroup) },
	{ "cpu", 0, FLAG_CUSTOM, "LIST", "only these CPUs, such as 0,4-7", .parse = parse_cpus },
	{ "duration", 0, FLAG_TIME, "SECONDS", "trace for this long", QUERY(duration_ns),
	  .min = NSEC_PER_USEC, .max = MAX_LENGTH_NS, .unit_ns = NSEC_PER_SEC },
	{ "verbose", 'v', FLAG_BOOL, NULL, "say on stderr when tracing has started",
	  OPTION(verbose) },
	{ "max-tasks", 0, FLAG_NUMBER, "N", "room for threads", QUERY(max_tasks),
	  .min = 1, .max = SP_MAX_TASKS },
	{ "max-rows", 0, FLAG_NUMBER, "N", "room for rows in each table", QUERY(max_rows),
	  .min = 1, .max = SP_MAX_ROWS },
	{ "stack-storage-size", 0, FLAG_NUMBER, "N", "room for distinct stacks", QUERY(max_stacks),
	  .min = 1, .max = SP_MAX_STACKS },
	{ "perf-max-stack-depth", 0, FLAG_NUMBER, "N", "frames of a stack", QUERY(stack_depth),
	  .fallback = "127", .min = 1, .max = SP_MAX_DEPTH },
	{ "events-kb", 0, FLAG_NUMBER, "KIB", "room for events, on each CPU", QUERY(events_kb),
	  .min = 1, .max = 65536 },
	{ "waits-kb", 0, FLAG_NUMBER, "KIB", "room for single waits, on all CPUs", QUERY(waits_kb),
	  .min = 1, .max = 65536 },
	{ "user-copy-us", 0, FLAG_TIME, "US", "unwind waits from this length on by CFI",
	  QUERY(user_copy_ns), .max = NSEC_PER_DAY, .unit_ns = NSEC_PER_USEC },
	{ "user-copy-bytes", 0, FLAG_NUMBER, "N", "user stack to copy for that; 0 for none",
	  QUERY(user_copy_bytes), .max = SP_MAX_COPY_BYTES },
	{ "user-copy-kb", 0, FLAG_NUMBER, "KIB", "room for such copies, on each CPU",
	  QUERY(user_copy_kb), .min = 1, .max = 65536 },
	{ "debuginfod", 0, FLAG_BOOL, NULL, "ask debuginfod servers for debug files",
	  QUERY(debuginfod) },
	{ "no-demangle", 0, FLAG_BOOL, NULL, "leave C++ and Rust names as they are",
	  QUERY(no_demangle) },
	{}
};

static const struct flag report_flags[] = {
	{ "format", 0, FLAG_STRING, "NAME", "the format of the report", OPTION(format_name),
	  .fallback = "text" },
	{ "output", 0, FLAG_STRING, "FILE", "write the report there", OPTION(output) },
	{}
};

/* The flags of @command, in the order in which they hide each other. */
static const struct flag *nth_table(const struct command *command, int n)
{
	if (n == 0)
		return command->flags;
	if (n == 1)
		return command->traits & COMMAND_REPORTS ? report_flags : NULL;
	return command->traits & COMMAND_TRACES ? trace_flags : NULL;
}

#define NR_FLAG_TABLES	3

size_t command_flags(const struct command *command, const struct flag *flags[MAX_FLAGS])
{
	size_t nr = 0;

	for (int n = 0; n < NR_FLAG_TABLES; n++) {
		for (const struct flag *flag = nth_table(command, n); flag && flag->name; flag++) {
			size_t i = 0;

			while (i < nr && !streq(flags[i]->name, flag->name))
				i++;
			if (i == MAX_FLAGS)
				die("%s has too many flags", command->name);
			if (i == nr)
				flags[nr++] = flag;
		}
	}
	return nr;
}

const struct flag *flag_resolve(const struct command *command, const struct flag *alias)
{
	if (alias->type != FLAG_ALIAS)
		return alias;
	for (int n = 0; n < NR_FLAG_TABLES; n++) {
		for (const struct flag *flag = nth_table(command, n); flag && flag->name; flag++) {
			if (flag->type != FLAG_ALIAS && streq(flag->name, alias->preset))
				return flag;
		}
	}
	die("%s has no flag --%s", command->name, alias->preset);
}
