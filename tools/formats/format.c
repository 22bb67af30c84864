// SPDX-License-Identifier: GPL-2.0
/* The table of formats, and the file that reports go to. */
#include <errno.h>
#include <unistd.h>

#include "formats/format.h"

#undef FORMAT
#define FORMAT(name)	(&name##_format)

static const struct format *const formats[] = {
#include "formats/list.h"
	, NULL
};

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

static bool is_stdout(const struct options *options)
{
	return !options->output || streq(options->output, "-");
}

static __noreturn void cannot_write(const struct options *options)
{
	die("cannot write to %s: %s", is_stdout(options) ? "standard output" : options->output,
	    strerror(errno));
}

FILE *output_open(const struct options *options)
{
	FILE *out = is_stdout(options) ? stdout : fopen(options->output, "we");

	if (!out)
		cannot_write(options);
	if (options->format && (options->format->traits & FORMAT_BINARY) && isatty(fileno(out)))
		die_usage("the %s format is binary; give --output FILE", options->format->name);
	return out;
}

static bool flush(FILE *out, const struct options *options)
{
	if (fflush(out) == 0 && !ferror(out))
		return true;
	if (errno != EPIPE)
		cannot_write(options);
	clearerr(out);
	return false;
}

void output_banner(FILE *out, const struct options *options)
{
	if (options->format == &text_format && options->command->banner) {
		options->command->banner(out, options);
		flush(out, options);
	}
}

bool output_report(FILE *out, const struct profile *profile, const struct options *options)
{
	bool read;

	options->format->write(out, profile, options);
	read = flush(out, options);
	profile_warn(profile);
	return read;
}

void output_close(FILE *out, const struct options *options)
{
	flush(out, options);
	if (out != stdout && fclose(out))
		cannot_write(options);
}
