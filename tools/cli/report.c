// SPDX-License-Identifier: GPL-2.0
/* report: any command's view of a recording. It needs neither root nor the module. */
#include "cli/cli.h"
#include "cli/source.h"
#include "formats/format.h"

/* A week's history has a hundred times as many, and would take minutes to read. */
#define MAX_SUMMARY_CHUNKS	1000

struct report_options {
	struct options common;
	struct source source;
	const char *format, *output;	/* for the command that follows */
};

#define OWN(member)	offsetof(struct report_options, member)

static const struct flag flags[] = {
	{ "FILE", 0, FLAG_STRING, "FILE", "a recording or a folder; a command may follow",
	  OWN(source.name), .positional = true },
	{ "since", 0, FLAG_MOMENT, "TIME", "from 10m before its end, from 03:12, or from a date",
	  OWN(source.since) },
	{ "until", 0, FLAG_MOMENT, "TIME", "and up to such a time", OWN(source.until) },
	{ "format", 0, FLAG_STRING, "NAME", "as for that command [offcputime]", OWN(format) },
	{ "output", 0, FLAG_STRING, "FILE", "write the report there", OWN(output) },
	{ "max-size", 0, FLAG_NUMBER, "MIB", "refuse a file that unpacks to more",
	  OWN(source.max_mib), .fallback = "1024", .min = 1, .max = MIB },
	{}
};

/* Returns how many of @args are --since or --until and its value. */
static int take_time(struct options *options, char **args)
{
	for (const struct flag *flag = flags; flag->name; flag++) {
		const char *end = strchrnul(*args, '=');
		size_t length = strlen(flag->name);

		if (flag->type != FLAG_MOMENT || end != *args + 2 + length ||
		    !starts_with(*args, "--") || !starts_with(*args + 2, flag->name))
			continue;
		if (!*end && !args[1])
			die_usage("%s needs a value; see schedprobe report --help", *args);
		flag_apply(flag, options, *end ? end + 1 : args[1]);
		return *end ? 1 : 2;
	}
	return 0;
}

/* The slice can be given anywhere, also among the options of the command. */
static void report_prepare(struct options *options)
{
	char **from = options->rest, **to = from;

	if (!((struct report_options *)options)->source.name)
		die_usage("give a recording: schedprobe report FILE [COMMAND [OPTIONS]]");
	while (*from) {
		int taken = take_time(options, from);

		if (taken)
			from += taken;
		else
			*to++ = *from++;
	}
	*to = NULL;
}

static bool can_report(const struct command *command, const struct profile *profile)
{
	return command->views.text && !command->run && !(command->required & ~profile->tracers) &&
	       (!command->tracers || (command->tracers & profile->tracers));
}

/* Returns the options of the command that follows the file. */
static struct options *parse_view(const struct report_options *own)
{
	const struct command *command = &offcputime_command;
	char **rest = own->common.rest;
	static char **args;	/* the options point into it */
	size_t nr = 0;

	if (streq(*rest, "-h") || streq(*rest, "--help")) {
		command_help(stdout, &report_command);
		exit(EXIT_SUCCESS);
	}
	if (*rest && **rest != '-') {
		command = command_find(*rest);
		if (!command || command->run)
			die_usage("'%s' is no command that reports; schedprobe report %s lists them",
				  *rest, own->source.name);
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
	return options_parse(command, args + 1, false);
}

static __noreturn void refuse_view(const struct profile *profile, const struct command *command)
{
	int id = __builtin_ctz(command->required ?: command->tracers);

	if (profile->tracer_errors[id])
		die("the %s tracer could not run for this recording: %s", tracer_names[id],
		    profile_string(profile, profile->tracer_errors[id]));
	die("%s needs the %s tracer, which this recording lacks", command->name, tracer_names[id]);
}

static void check_view(const struct profile *chunk, const void *context)
{
	const struct options *view = context;
	const struct command *command = command_find(view->name);

	if (!can_report(command, chunk))
		refuse_view(chunk, command);
	refuse_live_settings(view, chunk);
	if (view->query.debuginfod || view->query.no_demangle)
		die_usage("the names in a recording are fixed; give that option to record");
	if (view->query.program || view->query.duration_ns || view->interval_ns)
		die_usage("a recording is reported whole, or from --since to --until; leave out the duration, interval or program");
}

/* The first line of a banner speaks of tracing. Any others belong to the layout. */
static void print_banner(FILE *out, const struct profile *profile, const struct options *options)
{
	char *origin = profile_origin(profile), *text;
	size_t size;
	FILE *banner = xmemstream(&text, &size);

	options->views->banner(banner, options);
	fclose(banner);
	fprintf(out, "Recorded %s%s", origin, strchrnul(text, '\n'));
	free(origin);
	free(text);
}

static void report_view(const struct report_options *own)
{
	/* Static, so that a leak checker finds them in use. */
	static struct options *view;
	struct source source = own->source;
	struct recording recording;
	struct profile total;
	FILE *out;

	view = parse_view(own);
	source.exact = view->exact_slice;
	source_open(&recording, &source, view->output);
	source_sum(&total, &recording, &view->query, check_view, view);
	if (recording.before_ns)
		view->from_ns = total.start_ns + recording.before_ns;
	if (recording.after_ns)
		view->to_ns = excess(total.end_ns, recording.after_ns);
	recording_close(&recording);

	out = output_open(view);
	if (view->format == &text_format && view->views->banner)
		print_banner(out, &total, view);
	output_report(out, &total, view);
	output_close(out);
	profile_free(&total);
}

static void print_summary(FILE *out, const struct profile *profile)
{
	const struct setting_row *setting;

	fprintf(out, "Kernel:   %s, %s, %u CPUs\nTracers: ",
		profile_string(profile, profile->host.release),
		profile_string(profile, profile->host.machine), profile->host.cpus);
	for (int i = 0; i < SP_NR_TRACERS; i++) {
		if (profile->tracers & BIT(i))
			fprintf(out, " %s", tracer_names[i]);
	}
	fputs("\nSettings:\n", out);
	table_for_each(setting, &profile->tables[TABLE_SETTINGS])
		fprintf(out, "  %-20s %s\n", profile_string(profile, setting->name),
			profile_string(profile, setting->value));

	fputs("\nAdd one of these commands, with its options:\n", out);
	for (int i = 0; commands[i]; i++) {
		if (can_report(commands[i], profile))
			fprintf(out, "  %-13s %s\n", commands[i]->name, commands[i]->summary);
	}
}

static void report_summary(const struct report_options *own)
{
	struct options options = own->common;
	struct recording recording;
	struct profile total;
	char *origin, *range;
	bool is_long;
	FILE *out;

	source_open(&recording, &own->source, own->output);
	is_long = recording.end - recording.next > MAX_SUMMARY_CHUNKS;
	if (is_long)
		recording.next = recording.end - MAX_SUMMARY_CHUNKS;
	/* No rows are shown, and this has the fewest. */
	options.query.tracers = BIT(SP_NR_TRACERS);
	source_sum(&total, &recording, &options.query, NULL, NULL);
	origin = profile_origin(&total);
	range = recording_range(&recording);

	options.output = own->output;
	out = output_open(&options);
	fprintf(out, "%s %s\n", is_long ? "The latest part was recorded" : "Recorded", origin);
	if (recording.nr > 1)
		fprintf(out, "Chunks:   %zu, %s\n", recording.nr, range);
	print_summary(out, &total);
	output_close(out);
	profile_warn(&total);
	free(origin);
	free(range);
	profile_free(&total);
	recording_close(&recording);
}

static int report_run(const struct options *options)
{
	const struct report_options *own = (const void *)options;

	if (*options->rest || own->format)
		report_view(own);
	else
		report_summary(own);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show a recording, or a slice of it, as any of the commands would",
	.traits = COMMAND_TAKES_REST,
	.flags = flags,
	.options_size = sizeof(struct report_options),
	.prepare = report_prepare,
	.run = report_run,
};
