/* SPDX-License-Identifier: GPL-2.0 */
/* To add a command, define NAME_command in this directory and add it to list.h. */
#ifndef SP_COMMAND_H
#define SP_COMMAND_H

#include "model/profile.h"
#include "views/options.h"

struct json;
struct samples;

enum command_traits {
	COMMAND_TRACES = 1,		/* takes trace_flags and "-- PROGRAM" */
	COMMAND_REPORTS = 2,		/* takes report_flags */
	COMMAND_USER_STACKS = 4,	/* wants them, unless a flag says not */
	COMMAND_STREAMS = 8,		/* reports events as they happen */
	COMMAND_ANY_TRACERS = 16,	/* goes on without those that cannot attach */
	COMMAND_TAKES_REST = 32,	/* all after its last positional is options.rest */
	COMMAND_ALL_TASKS = 64,		/* "-- PROGRAM" does not narrow the trace */
	COMMAND_PUBLIC_OUTPUT = 128,	/* every user may read its --output */
};

struct command {
	const char *name;
	const char *summary;
	u32 traits;
	u32 tracers;			/* a bit for each enum sp_tracer_id */
	const struct flag *flags;	/* these hide common ones of the same name */
	size_t options_size;		/* 0 for a plain struct options */

	/* Checks the parsed options and derives others. Optional. */
	void (*prepare)(struct options *options);
	/* Returns the exit status. The default is trace_run(). */
	int (*run)(const struct options *options);
	/* Begins text output, once tracing has started. Optional. */
	void (*banner)(FILE *out, const struct options *options);

	/* The views, each optional. They read nothing but their arguments. */
	void (*text)(FILE *out, const struct profile *profile, const struct options *options);
	void (*json)(struct json *json, const struct profile *profile,
		     const struct options *options);
	void (*stacks)(struct samples *samples, const struct profile *profile,
		       const struct options *options);
};

#define COMMAND(name)	name##_command
extern const struct command
#include "views/list.h"
;

/* Ends with a NULL. */
extern const struct command *const commands[];

const struct command *command_find(const char *name);
void command_help(FILE *out, const struct command *command);

#endif /* SP_COMMAND_H */
