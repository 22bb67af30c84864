/* SPDX-License-Identifier: GPL-2.0 */
/* The command line. Flags are rows of tables, which also make the help. */
#ifndef SP_OPTIONS_H
#define SP_OPTIONS_H

#include <sys/types.h>

#include "model/rows.h"

struct command;
struct format;

struct ids {
	pid_t ids[SP_MAX_IDS];
	size_t nr;
};

/* What may stand between the items of any list. */
#define LIST_SEPARATORS	", \t\n\v\f\r"

/* Returns the next item of *@list, which it cuts up, or NULL at the end. */
char *list_next(char **list);

bool ids_have(const struct ids *ids, u32 id);
/* With commas between them. To be freed. */
char *ids_text(const struct ids *ids);

/* A setting of the module, and the flag to blame if it is refused. */
struct setting {
	const char *name;
	const char *flag;
	char *value;
};

/* A command with options of its own has a struct that starts with this one. */
struct options {
	const struct command *command;
	const struct format *format;
	const char *format_name;
	const char *output;
	bool verbose;

	/* What to trace, and for how long. Strings are NULL unless given. */
	u32 tracers;		/* a bit for each enum sp_tracer_id */
	bool user_stacks;
	struct ids pids;
	struct ids tids;
	const char *comm;	/* escaped like the names of a profile */
	const char *cgroup;
	const char *cpus;
	const char *kind;	/* "user" or "kernel" threads */
	u32 states;		/* a bit for each enum sp_state, or 0 for all */
	u64 min_us;
	u64 max_us;
	u64 duration_ns;	/* these three are 0 for none */
	u64 interval_ns;
	u64 count;
	char **program;
	char **rest;		/* with COMMAND_TAKES_REST */
	u64 stack_depth;
	bool debuginfod;
	bool no_demangle;
	struct setting *settings;
	size_t nr_settings;

	/* How to show it. */
	const char *stacks;	/* only "user" or only "kernel" */
	bool delimited;
	bool offsets;
	bool timestamp;
};

enum flag_type {
	FLAG_BOOL,	/* bool */
	FLAG_STRING,	/* const char *: the argument, or else @preset */
	FLAG_NUMBER,	/* u64 from @min to @max */
	FLAG_TIME,	/* u64 of ns from @min to @max, given in @unit_ns, with a fraction */
	FLAG_IDS,	/* struct ids */
	FLAG_CUSTOM,	/* @parse does it all */
	FLAG_ALIAS,	/* another name or a letter for the flag @preset */
};

/* An array of these ends with a NULL name. */
struct flag {
	const char *name;
	char letter;
	enum flag_type type;
	const char *arg;	/* what help calls its argument; NULL if it has none */
	const char *help;
	size_t offset;		/* of the value in the options; 0 for nowhere */
	const char *setting;	/* the module gets the value too; times in us */
	const char *preset;
	const char *fallback;	/* the argument if the flag is not given */
	bool positional;	/* given by its place, not by its name */
	u64 min, max, unit_ns;
	void (*parse)(struct options *options, const char *arg);
};

#define OPTION(member)	offsetof(struct options, member)

/* Taken by commands with COMMAND_TRACES, and with COMMAND_REPORTS. */
extern const struct flag trace_flags[];
extern const struct flag report_flags[];

#define MAX_FLAGS	64

/* Fills @flags with all that @command takes, its own first. Returns how many. */
size_t command_flags(const struct command *command, const struct flag *flags[MAX_FLAGS]);
/* Returns what an alias stands for, and any other flag as it is. */
const struct flag *flag_resolve(const struct command *command, const struct flag *flag);

/*
 * Parses what follows the command's name, up to a NULL. Bad input and --help
 * end the program. The result lasts as long as the program.
 */
struct options *options_parse(const struct command *command, char **args);

/* Adds or replaces a setting. @flag is a flag's name, or NULL. */
__printf(4, 5) void options_set(struct options *options, const char *name, const char *flag,
				const char *fmt, ...);
/* Returns the value of a setting, or NULL if it is left to the module. */
const char *options_setting(const struct options *options, const char *name);

/* The argument of --comm, escaped like the names of a profile. To be freed. */
char *options_comm_name(const char *arg);
/* For the flags --comm and --state. */
void options_parse_comm(struct options *options, const char *arg);
void options_parse_state(struct options *options, const char *arg);

#endif /* SP_OPTIONS_H */
