// SPDX-License-Identifier: GPL-2.0
/* offcputime, offwaketime and wakeuptime: time off the CPU, by stack. */
#include "views/view.h"

#define INDENT	"    "

static const struct flag off_flags[] = {
	{ "DURATION", 0, FLAG_ALIAS, .preset = "duration", .positional = true },
	{ "pid", 'p', FLAG_ALIAS, .preset = "pid" },
	{ "tid", 't', FLAG_ALIAS, .preset = "tid" },
	{ "user-threads-only", 'u', FLAG_CHOICE, NULL, "no kernel threads", QUERY(kind),
	  .choice = THREADS_USER },
	{ "user-only", 0, FLAG_ALIAS, .preset = "user-threads-only" },
	{ "useronly", 0, FLAG_ALIAS, .preset = "user-threads-only" },
	{ "kernel-threads-only", 'k', FLAG_CHOICE, NULL, "no user threads", QUERY(kind),
	  .choice = THREADS_KERNEL },
	{ "min-block-time", 'm', FLAG_TIME, "US", "only waits at least this long", QUERY(min_ns),
	  .fallback = "1", .max = MAX_LENGTH_NS, .unit_ns = NSEC_PER_USEC },
	{ "max-block-time", 'M', FLAG_TIME, "US", "only waits at most this long", QUERY(max_ns),
	  .min = NSEC_PER_USEC, .max = MAX_LENGTH_NS, .unit_ns = NSEC_PER_USEC, .is_limit = true },
	{ "state", 0, FLAG_STATES, "STATES", "only these of R,S,D,I,T, or a mask as in bcc",
	  QUERY(states) },
	{ "user-stacks-only", 'U', FLAG_CHOICE, NULL, "no kernel stacks", OPTION(stacks),
	  .choice = STACKS_USER },
	{ "kernel-stacks-only", 'K', FLAG_CHOICE, NULL, "no user stacks", OPTION(stacks),
	  .choice = STACKS_KERNEL },
	{ "delimited", 'd', FLAG_BOOL, NULL, "mark where kernel and user stacks meet",
	  OPTION(delimited) },
	{ "offset", 's', FLAG_BOOL, NULL, "show offsets into functions", OPTION(offsets) },
	{ "folded", 'f', FLAG_STRING, NULL, "the same as --format folded", OPTION(format_name),
	  .preset = "folded" },
	{}
};

static const char *stacks_shown(const struct options *options)
{
	if (options->stacks == STACKS_USER)
		return "user";
	return options->stacks == STACKS_KERNEL ? "kernel" : "user + kernel";
}

/* Both stacks of a task, from the kernel outwards or the other way. */
static void print_stacks(FILE *out, const struct profile *profile, const struct party *party,
			 const char *delimiter, bool outwards)
{
	view_print_stack(out, profile, INDENT, outwards ? party->kstack : party->ustack, outwards);
	if (delimiter && party->kstack && party->ustack)
		fprintf(out, INDENT "%s\n", delimiter);
	view_print_stack(out, profile, INDENT, outwards ? party->ustack : party->kstack, outwards);
}

static void print_total(FILE *out, const struct span_sum *sum)
{
	fprintf(out, INDENT INDENT "%s\n\n", total_text(sum->total_ns / NSEC_PER_USEC).text);
}

static void print_ids(FILE *out, const char *label, const struct ids *ids)
{
	for (size_t i = 0; i < ids->nr; i++)
		fprintf(out, "%s%d", i ? "," : label, ids->ids[i]);
}

static void offcpu_banner(FILE *out, const struct options *options)
{
	fputs("Tracing off-CPU time (us) of ", out);
	print_ids(out, "PID ", &options->query.pids);
	print_ids(out, options->query.pids.nr ? " and TID " : "TID ", &options->query.tids);
	if (options->query.program)
		fputs("the program", out);
	else if (!options->query.pids.nr && !options->query.tids.nr)
		fprintf(out, "%s threads", thread_kind_names[options->query.kind]);
	fprintf(out, " by %s stack", stacks_shown(options));
	view_print_ending(out, options);
}

/* Rows that would look the same are merged. Only JSON shows the @details. */
static struct table offcpu_rows(const struct profile *profile, const struct options *options,
				bool details)
{
	struct table rows = { .schema = &schemas[TABLE_OFFCPU] };
	const struct offcpu_row *from;

	table_for_each(from, &profile->tables[TABLE_OFFCPU]) {
		struct offcpu_row row = *from;

		view_party(profile, options, &row.task);
		if (!details) {
			row.ongoing = false;
			row.state = STATE_UNKNOWN;
		}
		table_add(&rows, &row);
	}
	table_sort_up_by_total(&rows, offsetof(struct offcpu_row, sum.total_ns));
	return rows;
}

static void offcpu_text(FILE *out, const struct profile *profile, const struct options *options)
{
	struct table rows = offcpu_rows(profile, options, false);
	const struct offcpu_row *row;

	fputc('\n', out);
	table_for_each(row, &rows) {
		print_stacks(out, profile, &row->task, options->delimited ? "--" : NULL, true);
		fprintf(out, INDENT "%-16s %s (%u)\n", "-", profile_string(profile, row->task.comm),
			row->task.tid);
		print_total(out, &row->sum);
	}
	table_clear(&rows);
}

static void offcpu_json(struct json *json, const struct profile *profile,
			const struct options *options)
{
	struct table rows = offcpu_rows(profile, options, true);

	json_table(json, &rows);
	table_clear(&rows);
}

static void offcpu_stacks(struct samples *samples, const struct profile *profile,
			  const struct options *options)
{
	const struct offcpu_row *row;

	samples->title = "Off-CPU time";
	samples->type = "off_cpu";
	table_for_each(row, &profile->tables[TABLE_OFFCPU]) {
		view_push_party(samples, options, &row->task);
		samples_commit(samples, row->sum.count, row->sum.total_ns);
	}
}

const struct command offcputime_command = {
	.name = "offcputime",
	.summary = "Time off the CPU, by task and stack",
	.traits = COMMAND_TRACES | COMMAND_REPORTS | COMMAND_USER_STACKS,
	.tracers = BIT(SP_TRACER_OFFCPU),
	.flags = off_flags,
	.views.banner = offcpu_banner,
	.views.text = offcpu_text,
	.views.json = offcpu_json,
	.views.stacks = offcpu_stacks,
};

static void offwake_banner(FILE *out, const struct options *options)
{
	fprintf(out, "Tracing blocked time (us) by %s off-CPU and waker stack",
		stacks_shown(options));
	view_print_ending(out, options);
}

/* wakeuptime has no sleeper's stacks, no ids, and no time after the wakeup. */
static void cut_at_wakeup(struct offwake_row *row)
{
	row->task = (struct party){ .comm = row->task.comm };
	row->waker.tid = 0;
	row->waker.tgid = 0;
	row->sum.total_ns = excess_total(row->sum.total_ns, row->runq_ns);
}

enum offwake_traits {
	WITH_DETAILS = 1,	/* which only JSON shows */
	WAKEUPS_ONLY = 2,
};

static struct table offwake_rows(const struct profile *profile, const struct options *options,
				 u32 traits)
{
	struct table rows = { .schema = &schemas[TABLE_OFFWAKE] };
	bool wakeups = traits & WAKEUPS_ONLY;
	const struct offwake_row *from;

	table_for_each(from, &profile->tables[TABLE_OFFWAKE]) {
		struct offwake_row row = *from;

		if (wakeups && row.waker_kind == SP_WAKER_PREEMPTED)
			continue;
		view_party(profile, options, &row.task);
		view_party(profile, options, &row.waker);
		if (!(traits & WITH_DETAILS)) {
			row.ongoing = false;
			row.state = STATE_UNKNOWN;
			if (wakeups)
				cut_at_wakeup(&row);
		}
		table_add(&rows, &row);
	}
	table_sort_up_by_total(&rows, offsetof(struct offwake_row, sum.total_ns));
	return rows;
}

static void print_role(FILE *out, const struct profile *profile, const char *role,
		       const struct party *party)
{
	fprintf(out, INDENT "%-16s %s %u\n", role, profile_string(profile, party->comm),
		party->tid);
}

static void offwake_text(FILE *out, const struct profile *profile, const struct options *options)
{
	struct table rows = offwake_rows(profile, options, 0);
	const char *delimiter = options->delimited ? "-" : NULL;
	const struct offwake_row *row;

	fputc('\n', out);
	table_for_each(row, &rows) {
		print_role(out, profile, "waker:", &row->waker);
		print_stacks(out, profile, &row->waker, delimiter, false);
		fprintf(out, INDENT "%-16s --\n", "--");
		print_stacks(out, profile, &row->task, delimiter, true);
		print_role(out, profile, "target:", &row->task);
		print_total(out, &row->sum);
	}
	table_clear(&rows);
}

static void offwake_json(struct json *json, const struct profile *profile,
			 const struct options *options)
{
	struct table rows = offwake_rows(profile, options, WITH_DETAILS);

	json_table(json, &rows);
	table_clear(&rows);
}

static void offwake_stacks(struct samples *samples, const struct profile *profile,
			   const struct options *options)
{
	const struct offwake_row *row;

	samples->title = "Off-CPU time and wakers";
	samples->type = "off_wake";
	table_for_each(row, &profile->tables[TABLE_OFFWAKE]) {
		view_push_party(samples, options, &row->task);
		samples_push_label(samples, "--");
		samples->waker = true;
		view_push_party(samples, options, &row->waker);
		samples_commit(samples, row->sum.count, row->sum.total_ns);
	}
}

const struct command offwaketime_command = {
	.name = "offwaketime",
	.summary = "Time off the CPU, by the stacks of the sleeper and of its waker",
	.traits = COMMAND_TRACES | COMMAND_REPORTS | COMMAND_USER_STACKS,
	.tracers = BIT(SP_TRACER_OFFWAKE),
	.flags = off_flags,
	.views.banner = offwake_banner,
	.views.text = offwake_text,
	.views.json = offwake_json,
	.views.stacks = offwake_stacks,
};

static void wakeup_prepare(struct options *options)
{
	if (options->stacks == STACKS_USUAL)
		options->stacks = STACKS_KERNEL;
	options->query.user_stacks = options->stacks == STACKS_USER;
	if (!options->query.states)
		options->query.states = ALL_STATES & ~BIT(SP_STATE_PREEMPTED);
}

static void wakeup_banner(FILE *out, const struct options *options)
{
	fprintf(out, "Tracing blocked time (us) by %s stack", stacks_shown(options));
	view_print_ending(out, options);
}

static void wakeup_text(FILE *out, const struct profile *profile, const struct options *options)
{
	/* bcc has each frame's address in the first column. */
	static const char indent[] = INDENT "-                ";
	struct table rows = offwake_rows(profile, options, WAKEUPS_ONLY);
	const struct offwake_row *row;

	fputc('\n', out);
	table_for_each(row, &rows) {
		fprintf(out, INDENT "%-16s %s\n", "target:",
			profile_string(profile, row->task.comm));
		view_print_stack(out, profile, indent, row->waker.kstack, true);
		view_print_stack(out, profile, indent, row->waker.ustack, true);
		fprintf(out, INDENT "%-16s %s\n", "waker:",
			profile_string(profile, row->waker.comm));
		print_total(out, &row->sum);
	}
	table_clear(&rows);
}

static void wakeup_json(struct json *json, const struct profile *profile,
			const struct options *options)
{
	struct table rows = offwake_rows(profile, options, WAKEUPS_ONLY | WITH_DETAILS);

	json_table(json, &rows);
	table_clear(&rows);
}

static void wakeup_stacks(struct samples *samples, const struct profile *profile,
			  const struct options *options)
{
	struct table rows = offwake_rows(profile, options, WAKEUPS_ONLY);
	const struct offwake_row *row;

	samples->title = "Blocked time by waker";
	samples->type = "blocked";
	table_for_each(row, &rows) {
		samples->waker = true;
		samples_push_name(samples, row->waker.comm);
		samples_push_stack(samples, row->waker.ustack, false);
		samples_push_stack(samples, row->waker.kstack, false);
		samples->waker = false;
		samples_push_name(samples, row->task.comm);
		samples_commit(samples, row->sum.count, row->sum.total_ns);
	}
	table_clear(&rows);
}

const struct command wakeuptime_command = {
	.name = "wakeuptime",
	.summary = "Time from sleep to wakeup, by the waker's stack",
	.traits = COMMAND_TRACES | COMMAND_REPORTS,
	.tracers = BIT(SP_TRACER_OFFWAKE),
	.flags = off_flags,
	.prepare = wakeup_prepare,
	.views.banner = wakeup_banner,
	.views.text = wakeup_text,
	.views.json = wakeup_json,
	.views.stacks = wakeup_stacks,
};
