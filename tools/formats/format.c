// SPDX-License-Identifier: GPL-2.0
/* The table of formats, and the file that reports go to. */
#include <errno.h>
#include <signal.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "formats/format.h"
#include "lib/replace.h"

#undef FORMAT
#define FORMAT(name)	(&name##_format)

static const struct format *const formats[] = {
#include "formats/list.h"
	, NULL
};

static struct replacement output;

static void write_text(FILE *out, const struct profile *profile, const struct options *options)
{
	options->command->text(out, profile, options);
}

const struct format text_format = {
	.name = "text",
	.view = VIEW_TEXT,
	.traits = FORMAT_REPEATS | FORMAT_STREAMS,
	.write = write_text,
};

static bool has_view(const struct command *command, const struct format *format)
{
	if (format->view == VIEW_TEXT)
		return command->text;
	if (format->view == VIEW_JSON)
		return command->json;
	return command->stacks;
}

char *format_names(const struct command *command)
{
	char *names = xzalloc(1);

	for (int i = 0; formats[i]; i++) {
		if (has_view(command, formats[i]))
			append(&names, "%s%s", *names ? ", " : "", formats[i]->name);
	}
	return names;
}

const struct format *format_find(const char *name, const struct command *command)
{
	for (int i = 0; formats[i]; i++) {
		if (streq(formats[i]->name, name) && has_view(command, formats[i]))
			return formats[i];
	}
	die_usage("%s has no format '%s'; give one of %s", command->name, name,
		  format_names(command));
}

void format_samples(struct samples *samples, const struct profile *profile,
		    const struct options *options)
{
	*samples = (struct samples){ .profile = profile, .unit = UNIT_US };
	options->command->stacks(samples, profile, options);
}

FILE *output_open(const struct options *options)
{
	bool is_public = options->command && (options->command->traits & COMMAND_PUBLIC_OUTPUT);
	FILE *out = replace_open(&output, options->output ? options->output : "-",
				 is_public ? FILE_PUBLIC : FILE_PRIVATE);

	signal(SIGXFSZ, SIG_IGN);
	if (options->format && (options->format->traits & FORMAT_BINARY) && isatty(fileno(out)))
		die_usage("the %s format is binary; give --output FILE", options->format->name);
	return out;
}

static bool flush(FILE *out)
{
	if (fflush(out) == 0 && !ferror(out))
		return true;
	if (errno != EPIPE)
		die("cannot write to %s: %s", out == stdout ? "standard output" : output.name,
		    strerror(errno));
	__fpurge(out);
	clearerr(out);
	return false;
}

void output_banner(FILE *out, const struct options *options)
{
	if (options->format == &text_format && options->command->banner) {
		options->command->banner(out, options);
		flush(out);
	}
}

bool output_report(FILE *out, const struct profile *profile, const struct options *options)
{
	bool read;

	options->format->write(out, profile, options);
	read = flush(out);
	replace_commit(&output);
	profile_warn(profile);
	return read;
}

void output_close(FILE *out)
{
	flush(out);
	replace_close(&output);
}
