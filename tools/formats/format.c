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
	options->views->text(out, profile, options);
}

const struct format text_format = {
	.name = "text",
	.view = VIEW_TEXT,
	.traits = FORMAT_REPEATS | FORMAT_STREAMS,
	.write = write_text,
};

static bool has_view(const struct views *views, const struct format *format)
{
	if (format->view == VIEW_TEXT)
		return views->text;
	if (format->view == VIEW_JSON)
		return views->json;
	if (format->view == VIEW_WAITS)
		return views->waits;
	return views->stacks;
}

char *format_names(const struct views *views)
{
	char *names = xzalloc(1);

	for (int i = 0; formats[i]; i++) {
		if (has_view(views, formats[i]))
			append(&names, "%s%s", *names ? ", " : "", formats[i]->name);
	}
	return names;
}

const struct format *format_find(const struct options *options)
{
	for (int i = 0; formats[i]; i++) {
		if (streq(formats[i]->name, options->format_name) &&
		    has_view(options->views, formats[i]))
			return formats[i];
	}
	die_usage("%s has no format '%s'; give one of %s", options->name, options->format_name,
		  format_names(options->views));
}

u32 shown_stack(const struct profile *profile, const struct options *options, u32 id)
{
	struct stack stack = profile_stack(profile, id);
	bool user = stack.nr && (profile_frame(profile, stack.frames[0])->flags & FRAME_USER);

	if (options->stacks == (user ? STACKS_KERNEL : STACKS_USER))
		return 0;
	return options->offsets ? id : profile_bare_stack(profile, id);
}

void format_samples(struct samples *samples, const struct profile *profile,
		    const struct options *options)
{
	*samples = (struct samples){ .profile = profile, .unit = UNIT_US };
	options->views->stacks(samples, profile, options);
}

FILE *output_open(const struct options *options)
{
	FILE *out = replace_open(&output, options->output ?: "-",
				 options->views->for_monitoring ? FILE_PUBLIC : FILE_PRIVATE);

	signal(SIGXFSZ, SIG_IGN);
	if ((options->format->traits & FORMAT_BINARY) && isatty(fileno(out)))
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
	if (options->format == &text_format && options->views->banner) {
		options->views->banner(out, options);
		flush(out);
	}
}

bool output_report(FILE *out, const struct profile *profile, const struct options *options)
{
	bool read;

	options->format->write(out, profile, options);
	read = flush(out);
	replace_commit(&output);
	if (!options->views->for_monitoring)
		profile_warn(profile);
	return read;
}

void output_close(FILE *out)
{
	flush(out);
	replace_close(&output);
}
