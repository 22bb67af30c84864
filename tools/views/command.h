/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A command is a query and its views. Its flags are rows of a table, which also
 * makes its help. To add one, define NAME_command in this directory, and add it
 * to cli/list.h.
 */
#ifndef SP_COMMAND_H
#define SP_COMMAND_H

#include "formats/options.h"

enum flag_type {
	FLAG_BOOL,	/* bool */
	FLAG_STRING,	/* const char *: the argument, or else @preset */
	FLAG_CHOICE,	/* u32: @choice; flags that choose otherwise exclude each other */
	FLAG_WORD,	/* u32: the argument's index in @words */
	FLAG_NUMBER,	/* u64 from @min to @max */
	FLAG_TIME,	/* u64 of ns from @min to @max; a bare number is of @unit_ns */
	FLAG_MOMENT,	/* struct moment */
	FLAG_IDS,	/* struct ids */
	FLAG_STATES,	/* u32 with a bit for each enum sp_state */
	FLAG_COMM,	/* const char *: a task's name, escaped like those of a profile */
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
	size_t offset;		/* of the value in the options */
	const char *preset;
	const char *fallback;	/* the argument if the flag is not given */
	bool positional;	/* given by its place, not by its name */
	bool is_limit;		/* a time above @max is no limit, and stays UNSET */
	u32 choice;
	const char *const *words;
	u64 min, max, unit_ns;
	void (*parse)(struct options *options, const char *arg);
	/* Of a positional that can be several things: the name of the flag that @arg is for. */
	const char *(*stands_for)(const struct options *options, const char *arg);
};

#define OPTION(member)	offsetof(struct options, member)
#define QUERY(member)	OPTION(query.member)

/* Of a command that can answer from what the module remembers. */
#define SINCE_FLAG \
	{ "since", 0, FLAG_MOMENT, "TIME", "no trace: look back to 2m ago, or to 03:12", \
	  OPTION(since) }
#define UNTIL_FLAG \
	{ "until", 0, FLAG_MOMENT, "TIME", "and only up to such a time", OPTION(until) }

#define MAX_LENGTH_NS	(10000 * NSEC_PER_DAY)

/* Shows each chunk on the terminal, in place of a report. */
struct screen {
	/* Takes over the terminal, or returns false if reports are wanted. */
	bool (*open)(const struct options *options);
	void (*update)(const struct profile *chunk);
	/* Handles the keys that have come, or a new size. Returns false if that ends the trace. */
	bool (*input)(bool readable);
	void (*close)(void);
};

enum command_traits {
	COMMAND_TRACES = 1,		/* takes the flags of a trace, and "-- PROGRAM" */
	COMMAND_REPORTS = 2,		/* takes --format and --output */
	COMMAND_USER_STACKS = 4,	/* wants them, unless a flag says not */
	COMMAND_STREAMS = 8,		/* reports events as they happen */
	COMMAND_SHOWS_PROGRESS = 16,
	COMMAND_TAKES_REST = 32,	/* all after its last positional is options.rest */
};

struct command {
	const char *name;
	const char *summary;
	u32 traits;
	u32 tracers;			/* a bit for each enum sp_tracer_id */
	u32 required;			/* of those, what a recording must have; 0 for any one */
	const struct flag *flags;	/* these hide common ones of the same name */
	size_t options_size;		/* 0 for a plain struct options */
	struct views views;

	/* The rest is optional. This checks the parsed options, and completes the query. */
	void (*prepare)(struct options *options);
	const struct screen *screen;
	/* For those in cli/, which show no trace. Returns the exit status. */
	int (*run)(const struct options *options);
};

#endif /* SP_COMMAND_H */
