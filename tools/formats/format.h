/* SPDX-License-Identifier: GPL-2.0 */
/* To add a format, define NAME_format in this directory and add it to list.h. */
#ifndef SP_FORMAT_H
#define SP_FORMAT_H

#include "formats/options.h"

enum format_traits {
	FORMAT_REPEATS = 1,	/* reports can follow each other in one output */
	FORMAT_STREAMS = 2,	/* and events can be written as they happen */
	FORMAT_BINARY = 4,	/* not for a terminal */
};

enum view_kind { VIEW_TEXT, VIEW_JSON, VIEW_STACKS, VIEW_WAITS };

struct format {
	const char *name;
	enum view_kind view;	/* what a command must have */
	u32 traits;
	void (*write)(FILE *out, const struct profile *profile, const struct options *options);
};

#define FORMAT(name)	name##_format
extern const struct format
#include "formats/list.h"
;

/* Returns @options->format_name's. Ends the program if the command has no such format. */
const struct format *format_find(const struct options *options);
/* The formats that can show @views, separated by commas. To be freed. */
char *format_names(const struct views *views);

/* The stack as the options show it: 0, bare, or with offsets. */
u32 shown_stack(const struct profile *profile, const struct options *options, u32 stack);

/* Runs the command's stack view. The caller ends with samples_free(). */
void format_samples(struct samples *samples, const struct profile *profile,
		    const struct options *options);

/*
 * Returns --output, or stdout. An older file of that name stays until the first
 * report is whole. These end the program on an error.
 */
FILE *output_open(const struct options *options);
/* Writes the command's banner, if the format is text. */
void output_banner(FILE *out, const struct options *options);
/* Writes a report, and warns of losses. Returns false if the reader has gone. */
bool output_report(FILE *out, const struct profile *profile, const struct options *options);
void output_close(FILE *out);

#endif /* SP_FORMAT_H */
