/* SPDX-License-Identifier: GPL-2.0 */
/* What a command line asks for: a query, and how to show its answer. */
#ifndef SP_OPTIONS_H
#define SP_OPTIONS_H

#include "lib/times.h"
#include "model/query.h"
#include "model/samples.h"

struct format;
struct json;
struct options;

/* What a command gives to the formats. Each is optional, and reads nothing but its arguments. */
struct views {
	/* Begins text output, once tracing has started. */
	void (*banner)(FILE *out, const struct options *options);
	void (*text)(FILE *out, const struct profile *profile, const struct options *options);
	void (*json)(struct json *json, const struct profile *profile,
		     const struct options *options);
	void (*stacks)(struct samples *samples, const struct profile *profile,
		       const struct options *options);
	/* Fills two empty tables: with the single waits to show, and the gaps that this makes. */
	void (*waits)(struct table *waits, struct table *gaps, const struct profile *profile,
		      const struct options *options);
	/* Every user may read its --output, and losses are among its values, not warnings. */
	bool for_monitoring;
};

enum stacks_shown { STACKS_USUAL, STACKS_BOTH, STACKS_USER, STACKS_KERNEL };

/* A command with options of its own has a struct that starts with this one. */
struct options {
	const char *name;	/* of the command */
	const struct views *views;
	const struct format *format;
	const char *format_name;
	const char *output;
	char **rest;		/* with COMMAND_TAKES_REST */
	bool live;		/* the chunks do not come from a recording */
	bool verbose;

	struct query query;
	pid_t program_pid;	/* of @query.program, once that exists */
	u64 interval_ns;	/* both are 0 for none */
	u64 count;

	struct moment since, until;	/* for what the module remembers */
	bool exact_slice;	/* it shows single waits, so a slice is not rounded to chunks */
	u64 from_ns, to_ns;	/* that slice, on the profile's clock */

	u32 stacks;		/* enum stacks_shown */
	bool delimited;
	bool offsets;
	bool timestamp;
};

static inline bool options_ask_past(const struct options *options)
{
	return options->since.kind || options->until.kind;
}

#endif /* SP_OPTIONS_H */
