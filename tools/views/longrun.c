// SPDX-License-Identifier: GPL-2.0
/* longrun: each time that a task kept a CPU for long, with backtraces. */
#include "views/view.h"

#define INDENT	"  "

struct longrun_options {
	struct options common;
	bool starving;
};

#define OWN(member)	offsetof(struct longrun_options, member)

static const struct flag flags[] = {
	{ "thresh-ms", 't', FLAG_TIME, "MS", "the shortest run to show", QUERY(longrun_ns),
	  .fallback = "100.0", .min = 100 * NSEC_PER_USEC, .max = NSEC_PER_DAY,
	  .unit_ns = NSEC_PER_MSEC },
	{ "nr_backtraces", 'b', FLAG_NUMBER, "N", "backtraces to keep of a run",
	  QUERY(longrun_samples), .fallback = "64", .max = SP_MAX_RUN_SAMPLES },
	{ "nr-backtraces", 0, FLAG_ALIAS, .preset = "nr_backtraces" },
	{ "backtrace-interval-ms", 'i', FLAG_TIME, "MS", "time between backtraces",
	  QUERY(longrun_interval_ns), .fallback = "10.0", .min = 100 * NSEC_PER_USEC,
	  .max = NSEC_PER_DAY, .unit_ns = NSEC_PER_MSEC },
	{ "kthread-only", 'k', FLAG_CHOICE, NULL, "only kernel threads", QUERY(kind),
	  .choice = THREADS_KERNEL },
	{ "percpu-only", 'p', FLAG_BOOL, NULL, "only tasks that are bound to one CPU",
	  QUERY(longrun_percpu) },
	{ "starving", 0, FLAG_BOOL, NULL, "only runs that kept another task waiting",
	  OWN(starving) },
	{ "timer", 0, FLAG_BOOL, NULL, "sample by timer even where the tick would do",
	  QUERY(longrun_timer) },
	{ "kernel-stacks-only", 'K', FLAG_CHOICE, NULL, "no user stacks", OPTION(stacks),
	  .choice = STACKS_KERNEL },
	{ "offset", 's', FLAG_BOOL, NULL, "show offsets into functions", OPTION(offsets) },
	{ "folded", 'f', FLAG_STRING, NULL, "the same as --format folded", OPTION(format_name),
	  .preset = "folded" },
	{}
};

static struct table select_runs(const struct profile *profile, const struct options *options)
{
	const struct longrun_options *own = (const void *)options;
	struct table runs = { .schema = &schemas[TABLE_RUNS] };
	const struct run *run;

	table_for_each(run, &profile->tables[TABLE_RUNS]) {
		if (run->event.length_ns >= options->query.longrun_ns &&
		    (run->starved_ns || !own->starving))
			table_add(&runs, run);
	}
	table_sort_up(&runs, offsetof(struct run, event.start_ns));
	return runs;
}

static const struct run_sample *nth_sample(const struct profile *profile, const struct run *run,
					   u32 n)
{
	return table_row(&profile->tables[TABLE_RUN_SAMPLES], run->samples.first + n);
}

static void print_gap(FILE *out, u64 ns)
{
	fprintf(out, INDENT "[interrupts off for %.2fms]\n", to_ms(ns));
}

static void print_run(FILE *out, const struct profile *profile, const struct options *options,
		      const struct run *run)
{
	const struct event *event = &run->event;
	u64 last_gap_ns = run->gap_ns;

	fprintf(out, "%s[%u] ran_for=%.2fms bt_seq=%u bt_kept=%u cpu=%u start=%s",
		profile_string(profile, event->task.comm), event->task.tid, to_ms(event->length_ns),
		run->nr_taken, run->samples.nr, event->cpu,
		profile_clock(profile, event->start_ns, 3).text);
	if (run->sampled)
		fprintf(out, " kernel=%.2fms user=%.2fms starved=%.2fms", to_ms(run->kernel_ns),
			to_ms(run->user_ns), to_ms(run->starved_ns));
	if (run->gap_ns)
		fprintf(out, " irqs_off=%.2fms", to_ms(run->gap_ns));
	fprintf(out, "%s%s\n", event->clipped ? " clipped=yes" : "",
		event->ongoing ? " still_running=yes" : "");

	for (u32 i = 0; i < run->samples.nr; i++) {
		const struct run_sample *sample = nth_sample(profile, run, i);
		u32 kstack = shown_stack(profile, options, sample->kstack);
		u32 ustack = shown_stack(profile, options, sample->ustack);

		fputc('\n', out);
		if (sample->gap_ns)
			print_gap(out, sample->gap_ns);
		last_gap_ns = excess(last_gap_ns, sample->gap_ns);
		view_print_stack(out, profile, INDENT, kstack, true);
		view_print_stack(out, profile, INDENT, ustack, true);
		if (!kstack && !ustack)
			fputs(sample->user_mode ? INDENT "[user]\n" : INDENT "[unknown]\n", out);
	}
	if (last_gap_ns) {
		fputc('\n', out);
		print_gap(out, last_gap_ns);
	}
	fputc('\n', out);
}

static void longrun_text(FILE *out, const struct profile *profile, const struct options *options)
{
	struct table runs = select_runs(profile, options);
	const struct run *run;

	table_for_each(run, &runs)
		print_run(out, profile, options, run);
	table_clear(&runs);
}

static void longrun_json(struct json *json, const struct profile *profile,
			 const struct options *options)
{
	struct table runs = select_runs(profile, options);

	json_table(json, &runs);
	table_clear(&runs);
}

static void commit_label(struct samples *samples, const struct run *run, const char *label, u64 ns)
{
	if (!ns)
		return;
	samples_push_name(samples, run->event.task.comm);
	samples_push_label(samples, label);
	samples_commit(samples, 1, ns);
}

/* A run's backtraces share the time in which it could be sampled. */
static void push_run(struct samples *samples, const struct options *options,
		     const struct run *run)
{
	u64 left_ns = excess(run->event.length_ns, run->gap_ns);

	commit_label(samples, run, "[interrupts off]", run->event.length_ns - left_ns);
	for (u32 i = 0; i < run->samples.nr; i++) {
		const struct run_sample *sample = nth_sample(samples->profile, run, i);
		struct party party = run->event.task;
		u64 ns = left_ns / (run->samples.nr - i);

		party.kstack = sample->kstack;
		party.ustack = sample->ustack;
		view_push_party(samples, options, &party);
		if (sample->user_mode && !shown_stack(samples->profile, options, party.ustack))
			samples_push_label(samples, "[user]");
		samples_commit(samples, 1, ns);
		left_ns -= ns;
	}
	commit_label(samples, run, "[not sampled]", left_ns);
}

static void longrun_stacks(struct samples *samples, const struct profile *profile,
			   const struct options *options)
{
	struct table runs = select_runs(profile, options);
	const struct run *run;

	samples->title = "Time in long runs";
	samples->type = "long_run";
	table_for_each(run, &runs)
		push_run(samples, options, run);
	table_clear(&runs);
}

static void longrun_banner(FILE *out, const struct options *options)
{
	fprintf(out, "Tracing runs longer than %.9g ms", to_ms(options->query.longrun_ns));
	view_print_ending(out, options);
	fputc('\n', out);
}

const struct command longrun_command = {
	.name = "longrun",
	.summary = "Each time that a task kept a CPU for long, with backtraces",
	.traits = COMMAND_TRACES | COMMAND_REPORTS | COMMAND_STREAMS | COMMAND_USER_STACKS,
	.tracers = BIT(SP_TRACER_LONGRUN),
	.flags = flags,
	.options_size = sizeof(struct longrun_options),
	.views.banner = longrun_banner,
	.views.text = longrun_text,
	.views.json = longrun_json,
	.views.stacks = longrun_stacks,
};
