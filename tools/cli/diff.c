// SPDX-License-Identifier: GPL-2.0
/* diff: what waits more or less in one recording than in another. */
#include "cli/cli.h"
#include "cli/source.h"
#include "formats/format.h"
#include "views/diff.h"

#define WAIT_TRACERS	(BIT(SP_TRACER_OFFCPU) | BIT(SP_TRACER_OFFWAKE))

struct diff_command_options {
	struct diff_options view;
	struct source sources[NR_COMPARED];
	u64 max_mib;
};

#define OWN(member)	offsetof(struct diff_command_options, member)

static const struct flag flags[] = {
	{ "FILE-A", 0, FLAG_STRING, "FILE", "a recording or a folder: the base",
	  OWN(sources[BEFORE].name), .positional = true },
	{ "FILE-B", 0, FLAG_STRING, "FILE", "the one to compare with it; it can be the same",
	  OWN(sources[AFTER].name), .positional = true },
	{ "base-since", 0, FLAG_MOMENT, "TIME", "a slice of A, as for report",
	  OWN(sources[BEFORE].since) },
	{ "base-until", 0, FLAG_MOMENT, "TIME", "and its end", OWN(sources[BEFORE].until) },
	{ "since", 0, FLAG_MOMENT, "TIME", "a slice of B", OWN(sources[AFTER].since) },
	{ "until", 0, FLAG_MOMENT, "TIME", "and its end", OWN(sources[AFTER].until) },
	{ "comm", 0, FLAG_COMM, "NAME", "only tasks of this name", QUERY(comm) },
	{ "user-threads-only", 'u', FLAG_CHOICE, NULL, "no kernel threads", QUERY(kind),
	  .choice = THREADS_USER },
	{ "state", 0, FLAG_STATES, "STATES", "only these of R,S,D,I,T", QUERY(states),
	  .fallback = "R,S,D,T" },
	{ "kernel-stacks-only", 'K', FLAG_CHOICE, NULL, "match without user stacks", OPTION(stacks),
	  .choice = STACKS_KERNEL },
	{ "rows", 0, FLAG_NUMBER, "N", "changes to list [20 as text, all as JSON]", OWN(view.rows),
	  .min = 1, .max = UINT32_MAX },
	{ "folded", 'f', FLAG_STRING, NULL, "the same as --format folded", OPTION(format_name),
	  .preset = "folded" },
	{ "max-size", 0, FLAG_NUMBER, "MIB", "refuse a file that unpacks to more", OWN(max_mib),
	  .fallback = "1024", .min = 1, .max = MIB },
	{}
};

static void diff_prepare(struct options *options)
{
	struct diff_command_options *own = (void *)options;

	if (!own->sources[AFTER].name)
		die_usage("give two recordings: schedprobe diff A B");
	for (int side = 0; side < NR_COMPARED; side++) {
		own->sources[side].max_mib = own->max_mib;
		own->view.names[side] = own->sources[side].name;
	}
}

static void load(struct profile *total, const struct source *source, const struct options *options)
{
	struct recording recording;

	source_open(&recording, source, options->output);
	source_sum(total, &recording, &options->query, NULL, NULL);
	recording_close(&recording);
	if (!(total->tracers & WAIT_TRACERS))
		die("diff needs the offcpu or the offwake tracer, which %s lacks", source->name);
}

static bool has_user_stacks(const struct profile *profile)
{
	return streq(profile_setting(profile, "user_stacks"), "1");
}

static int diff_run(const struct options *options)
{
	struct diff_command_options own = *(const struct diff_command_options *)options;
	struct profile *profiles = own.view.profiles;
	bool user_stacks = options->stacks != STACKS_KERNEL;
	FILE *out;

	for (int side = 0; side < NR_COMPARED; side++)
		load(&profiles[side], &own.sources[side], options);
	if (user_stacks &&
	    has_user_stacks(&profiles[BEFORE]) != has_user_stacks(&profiles[AFTER])) {
		notice("only one of the two has user stacks, so they are matched by kernel stacks");
		user_stacks = false;
	}
	comparison_init(&own.view.comparison, &profiles[BEFORE], &profiles[AFTER], user_stacks);
	out = output_open(options);
	output_report(out, &own.view.comparison.profile, &own.view.common);
	output_close(out);
	profile_warn(&profiles[BEFORE]);

	comparison_free(&own.view.comparison);
	for (int side = 0; side < NR_COMPARED; side++)
		profile_free(&profiles[side]);
	return EXIT_SUCCESS;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "What waits more or less in one recording than in another",
	.traits = COMMAND_REPORTS,
	.tracers = WAIT_TRACERS,
	.flags = flags,
	.options_size = sizeof(struct diff_command_options),
	.views = { .text = diff_text, .json = diff_json, .stacks = diff_stacks },
	.prepare = diff_prepare,
	.run = diff_run,
};
