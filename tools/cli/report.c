// SPDX-License-Identifier: GPL-2.0
/* report: any command's view of a recording. It needs neither root nor the module. */
#include <errno.h>
#include <sys/stat.h>

#include "formats/format.h"
#include "store/narrow.h"
#include "views/view.h"

struct report_options {
	struct options common;
	const char *file;
	const char *format, *output;	/* for the command that follows */
	u64 max_mib;
};

#define OWN(member)	offsetof(struct report_options, member)

static const struct flag flags[] = {
	{ "FILE", 0, FLAG_STRING, "FILE", "a recording; a command and its options may follow",
	  OWN(file), .positional = true },
	{ "format", 0, FLAG_STRING, "NAME", "as for that command [offcputime]", OWN(format) },
	{ "output", 0, FLAG_STRING, "FILE", "write the report there", OWN(output) },
	{ "max-size", 0, FLAG_NUMBER, "MIB", "refuse a file that unpacks to more", OWN(max_mib),
	  .fallback = "1024", .min = 1, .max = MIB },
	{}
};

static bool can_report(const struct command *command, const struct profile *profile)
{
	return command->text && (!command->tracers || (command->tracers & profile->tracers));
}

/* Returns the options of the command that follows the file, or NULL if nothing does. */
static struct options *parse_view(const struct report_options *own)
{
	const struct command *command = &offcputime_command;
	char **rest = own->common.rest;
	struct options *options;
	static char **args;	/* the options point into it */
	size_t nr = 0;

	if (!*rest && !own->format)
		return NULL;
	if (streq(*rest, "-h") || streq(*rest, "--help")) {
		command_help(stdout, &report_command);
		exit(EXIT_SUCCESS);
	}
	if (*rest && **rest != '-') {
		command = command_find(*rest);
		if (!command || !command->text)
			die_usage("'%s' is no command that reports; schedprobe report %s lists them",
				  *rest, own->file);
		rest++;
	}

	while (rest[nr])
		nr++;
	args = xzalloc((nr + 4) * sizeof(*args));
	args[0] = (char *)command->name;
	nr = 1;
	if (own->format)
		args[nr++] = xasprintf("--format=%s", own->format);
	if (own->output)
		args[nr++] = xasprintf("--output=%s", own->output);
	while (*rest)
		args[nr++] = *rest++;
	options = options_parse(command, args + 1);
	if (!options->format)
		options->format = &text_format;
	return options;
}

static void load(struct recording *recording, const struct report_options *own, const char *output)
{
	FILE *in = streq(own->file, "-") ? stdin : fopen(own->file, "re");
	struct stat file, other;
	char *fault;

	if (!in || fstat(fileno(in), &file))
		die("cannot open %s: %s", own->file, strerror(errno));
	if (output && S_ISREG(file.st_mode) && !stat(output, &other) &&
	    file.st_dev == other.st_dev && file.st_ino == other.st_ino)
		die_usage("--output %s would overwrite the recording; give another file", output);
	if (S_ISREG(file.st_mode) && (u64)file.st_size > own->max_mib * MIB)
		die("%s is over %" PRIu64 " MiB; if you trust it, give a larger --max-size before its name",
		    own->file, own->max_mib);

	fault = recording_load(recording, in, own->max_mib * MIB);
	if (fault)
		die("%s %s", own->file, fault);
	fclose(in);
	if (recording->has_unknown)
		notice("%s also has data that only a later release can show", own->file);
}

static void print_summary(FILE *out, const struct recording *recording)
{
	const struct profile *profile = &recording->profile;
	const struct recorded_setting *setting;
	char *origin = view_origin(profile);

	fprintf(out, "Recorded %s\nKernel:   %s, %s, %u CPUs\nTracers: ", origin,
		profile_string(profile, profile->host.release),
		profile_string(profile, profile->host.machine), profile->host.cpus);
	free(origin);
	for (int i = 0; i < SP_NR_TRACERS; i++) {
		if (profile->tracers & BIT(i))
			fprintf(out, " %s", tracer_names[i]);
	}
	fputs("\nSettings:\n", out);
	table_for_each(setting, &recording->settings)
		fprintf(out, "  %-20s %s\n", profile_string(profile, setting->name),
			profile_string(profile, setting->value));

	fputs("\nAdd one of these commands, with its options:\n", out);
	for (int i = 0; commands[i]; i++) {
		if (can_report(commands[i], profile))
			fprintf(out, "  %-13s %s\n", commands[i]->name, commands[i]->summary);
	}
}

/* The first line of a banner speaks of tracing. Any others belong to the layout. */
static void print_banner(FILE *out, const struct profile *profile, const struct options *options)
{
	char *origin = view_origin(profile), *text;
	size_t size;
	FILE *banner = open_memstream(&text, &size);

	if (!banner)
		die("out of memory");
	options->command->banner(banner, options);
	fclose(banner);
	fprintf(out, "Recorded %s%s", origin, strchrnul(text, '\n'));
	free(origin);
	free(text);
}

static __noreturn void refuse_view(const struct profile *profile, const struct command *command)
{
	int id = __builtin_ctz(command->tracers);

	if (profile->tracer_errors[id])
		die("the %s tracer could not run for this recording: %s", tracer_names[id],
		    profile_string(profile, profile->tracer_errors[id]));
	die("%s needs the %s tracer, which this recording lacks", command->name, tracer_names[id]);
}

static int report_run(const struct options *options)
{
	const struct report_options *own = (const void *)options;
	const struct options summary = { .output = own->output };
	/* Static, so that a leak checker finds them in use. */
	static const struct options *view;
	struct recording recording;
	FILE *out;

	if (!own->file)
		die_usage("give a recording: schedprobe report FILE [COMMAND [OPTIONS]]");
	view = parse_view(own);
	load(&recording, own, view ? view->output : own->output);

	if (view) {
		if (!can_report(view->command, &recording.profile))
			refuse_view(&recording.profile, view->command);
		recording_narrow(&recording, view);
		out = output_open(view);
		if (view->format == &text_format && view->command->banner)
			print_banner(out, &recording.profile, view);
		output_report(out, &recording.profile, view);
		output_close(out);
	} else {
		out = output_open(&summary);
		print_summary(out, &recording);
		output_close(out);
		profile_warn(&recording.profile);
	}
	recording_free(&recording);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show a recording as any of the commands would",
	.traits = COMMAND_TAKES_REST,
	.flags = flags,
	.options_size = sizeof(struct report_options),
	.run = report_run,
};
