// SPDX-License-Identifier: GPL-2.0
/* The flags that commands share. */
#include <ctype.h>

#include "views/command.h"

char *options_comm_name(const char *arg)
{
	char name[SP_COMM_LEN];
	size_t length = 0;

	/* The kernel cuts a task's name in the same way. */
	for (const char *s = arg; *s && length < SP_COMM_LEN - 1; length++) {
		bool hex = s[0] == '\\' && s[1] == 'x' && isxdigit((unsigned char)s[2]) &&
			   isxdigit((unsigned char)s[3]);

		name[length] = *s;
		if (hex)
			name[length] = (char)strtoul((char[]){ s[2], s[3], '\0' }, NULL, 16);
		s += hex ? 4 : 1;
	}
	return escape(name, length, "\\");
}

void options_parse_comm(struct options *options, const char *arg)
{
	char *value;

	/* Cut to fit, a list would silently lose its later names. */
	if (strchr(arg, ',') && strlen(arg) >= SP_COMM_LEN)
		die_usage("--comm %s: give one name, not a list; a comma in a name is \\x2c", arg);
	options->comm = options_comm_name(arg);
	value = escape(options->comm, strlen(options->comm), " ");
	options_set(options, "comm", "comm", "%s", value);
	free(value);
}

/* The kernel's task states, as bcc takes them. */
static u32 states_of_mask(const char *arg)
{
	static const unsigned long bits[SP_NR_STATES] = {
		[SP_STATE_SLEEPING] = 0x1,
		[SP_STATE_UNINTERRUPTIBLE] = 0x2,
		[SP_STATE_STOPPED] = 0x4 | 0x8,
		[SP_STATE_IDLE] = 0x400,
	};
	unsigned long mask;
	u32 states = 0;
	char *end;

	mask = strtoul(arg, &end, tolower((unsigned char)arg[1]) == 'x' ? 16 : 10);
	if (!mask && !*end)
		return BIT(SP_STATE_PREEMPTED);
	for (int i = 0; i < SP_NR_STATES; i++) {
		if (mask & bits[i])
			states |= BIT(i);
		mask &= ~bits[i];
	}
	return mask || *end ? 0 : states;
}

static const char state_letters[] = "RSDIT";

static u32 states_of_letters(const char *arg)
{
	u32 states = 0;

	for (; *arg; arg++) {
		const char *letter = strchr(state_letters, toupper((unsigned char)*arg));

		if (letter)
			states |= BIT(letter - state_letters);
		else if (!strchr(LIST_SEPARATORS, *arg))
			return 0;
	}
	return states;
}

void options_parse_state(struct options *options, const char *arg)
{
	char list[2 * SP_NR_STATES];
	u32 states = isdigit((unsigned char)*arg) ? states_of_mask(arg) : states_of_letters(arg);
	int length = 0;

	if (!states)
		die_usage("--state %s: give letters of R,S,D,I,T, or 0, or a mask of 1, 2, 4, 8 and 1024",
			  arg);
	options->states |= states;
	for (int i = 0; i < SP_NR_STATES; i++) {
		if (options->states & BIT(i)) {
			list[length++] = state_letters[i];
			list[length++] = ',';
		}
	}
	options_set(options, "state", "state", "%.*s", length - 1, list);
}

/* The module checks the CPUs. A second --cpu adds to the first. */
static void parse_cpus(struct options *options, const char *arg)
{
	char *copy = xasprintf("%s", arg), *rest = copy;
	char *list = xasprintf("%s", options->cpus ? options->cpus : "");
	const char *item;

	while ((item = list_next(&rest)))
		append(&list, "%s%s", *list ? "," : "", item);
	if (!*list)
		die_usage("--cpu is empty; give LIST");
	options_set(options, "cpu", "cpu", "%s", list);
	options->cpus = options_setting(options, "cpu");
	free(list);
	free(copy);
}

const struct flag trace_flags[] = {
	{ "pid", 0, FLAG_IDS, "PID,...", "only these processes", OPTION(pids) },
	{ "tgid", 0, FLAG_ALIAS, .preset = "pid" },
	{ "tid", 0, FLAG_IDS, "TID,...", "only these threads", OPTION(tids) },
	{ "follow", 0, FLAG_BOOL, NULL, "and the tasks that those start", 0, "follow" },
	{ "comm", 0, FLAG_CUSTOM, "NAME", "only tasks of this name",
	  .parse = options_parse_comm },
	{ "cgroup", 0, FLAG_STRING, "PATH", "only this cgroup, and those below it",
	  OPTION(cgroup), "cgroup" },
	{ "cpu", 0, FLAG_CUSTOM, "LIST", "only these CPUs, such as 0,4-7", .parse = parse_cpus },
	{ "duration", 0, FLAG_TIME, "SECONDS", "trace for this long", OPTION(duration_ns),
	  .min = NSEC_PER_USEC, .max = 10000 * NSEC_PER_DAY, .unit_ns = NSEC_PER_SEC },
	{ "verbose", 0, FLAG_BOOL, NULL, "say on stderr when tracing has started",
	  OPTION(verbose) },
	{ "max-tasks", 0, FLAG_NUMBER, "N", "room for threads", 0, "max_tasks",
	  .min = 1, .max = SP_MAX_TASKS },
	{ "max-rows", 0, FLAG_NUMBER, "N", "room for rows in each table", 0, "max_rows",
	  .min = 1, .max = SP_MAX_ROWS },
	{ "stack-storage-size", 0, FLAG_NUMBER, "N", "room for distinct stacks", 0, "max_stacks",
	  .min = 1, .max = SP_MAX_STACKS },
	{ "perf-max-stack-depth", 0, FLAG_NUMBER, "N", "frames of a stack", OPTION(stack_depth),
	  "stack_depth", .fallback = "127", .min = 1, .max = SP_MAX_DEPTH },
	{ "events-kb", 0, FLAG_NUMBER, "KIB", "room for events, on each CPU", 0, "events_kb",
	  .min = 1, .max = 65536 },
	{ "user-copy-us", 0, FLAG_NUMBER, "US", "unwind waits from this length on by CFI", 0,
	  "user_copy_us", .max = NSEC_PER_DAY / NSEC_PER_USEC },
	{ "user-copy-bytes", 0, FLAG_NUMBER, "N", "user stack to copy for that; 0 for none", 0,
	  "user_copy_bytes", .max = SP_MAX_COPY_BYTES },
	{ "user-copy-kb", 0, FLAG_NUMBER, "KIB", "room for such copies, on each CPU", 0,
	  "user_copy_kb", .min = 1, .max = 65536 },
	{ "debuginfod", 0, FLAG_BOOL, NULL, "ask $DEBUGINFOD_URLS for debug files",
	  OPTION(debuginfod) },
	{ "no-demangle", 0, FLAG_BOOL, NULL, "leave C++ and Rust names as they are",
	  OPTION(no_demangle) },
	{}
};

const struct flag report_flags[] = {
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
