// SPDX-License-Identifier: GPL-2.0
/* runqlat: histograms of the time from runnable to running. */
#include "model/hist.h"
#include "views/view.h"

static const struct flag flags[] = {
	{ "INTERVAL", 0, FLAG_TIME, "SECONDS", "seconds between reports", OPTION(interval_ns),
	  .positional = true, .min = NSEC_PER_MSEC, .max = MAX_LENGTH_NS,
	  .unit_ns = NSEC_PER_SEC },
	{ "COUNT", 0, FLAG_NUMBER, "N", "end after this many", OPTION(count),
	  .positional = true, .min = 1, .max = UINT32_MAX },
	{ "timestamp", 'T', FLAG_BOOL, NULL, "show the time of each report", OPTION(timestamp) },
	{ "milliseconds", 'm', FLAG_CHOICE, NULL, "count in ms", QUERY(runq_unit),
	  .choice = UNIT_MS },
	{ "nanoseconds", 0, FLAG_CHOICE, NULL, "count in ns", QUERY(runq_unit), .choice = UNIT_NS },
	{ "pids", 'P', FLAG_CHOICE, NULL, "a histogram for each process", QUERY(runq_by),
	  .choice = BY_PID },
	{ "tids", 'L', FLAG_CHOICE, NULL, "a histogram for each thread", QUERY(runq_by),
	  .choice = BY_TID },
	{ "pidnss", 0, FLAG_CHOICE, NULL, "a histogram for each PID namespace", QUERY(runq_by),
	  .choice = BY_PIDNS },
	{ "cpus", 0, FLAG_CHOICE, NULL, "a histogram for each CPU", QUERY(runq_by),
	  .choice = BY_CPU },
	{ "cgroups", 0, FLAG_CHOICE, NULL, "a histogram for each cgroup", QUERY(runq_by),
	  .choice = BY_CGROUP },
	{ "pid", 'p', FLAG_ALIAS, .preset = "pid" },
	{ "tid", 't', FLAG_ALIAS, .preset = "tid" },
	{ "cgroup", 'c', FLAG_ALIAS, .preset = "cgroup" },
	{ "duration", 'd', FLAG_ALIAS, .preset = "duration" },
	{}
};

struct view {
	const struct profile *profile;
	enum time_unit unit;
	enum runq_by by;
	FILE *out;
	struct json *json;
};

static u64 power_low(unsigned int power)
{
	return power ? UINT64_C(1) << power : 0;
}

static u64 power_high(unsigned int power)
{
	return (UINT64_C(2) << power) - 1;
}

static void print_bars(const struct view *view, const struct hist *hist)
{
	static const char *const labels[] = { "nsecs", "usecs", "msecs" };
	static const char stars[] = "****************************************";
	u64 counts[HIST_POWERS], most = 1;
	unsigned int used = hist_powers(hist, view->unit, counts);
	bool wide = used > 32;
	int digits = wide ? 20 : 10, width = wide ? 20 : 40;

	for (unsigned int i = 0; i < used; i++)
		most = max_u64(most, counts[i]);
	if (used)
		fprintf(view->out, "%*s%-*s : count     distribution\n", digits - 5, "",
			digits + 9, labels[view->unit]);
	for (unsigned int i = 0; i < used; i++)
		fprintf(view->out, "%*" PRIu64 " -> %-*" PRIu64 " : %-8" PRIu64 " |%-*.*s|\n",
			digits, power_low(i), digits, power_high(i), counts[i],
			width, (int)(counts[i] * width / most), stars);
}

static void print_time(const struct view *view, const char *name, total_t ns)
{
	if (view->unit == UNIT_NS)
		fprintf(view->out, " %s=%sns", name, total_text(ns).text);
	else if (view->unit == UNIT_US)
		fprintf(view->out, " %s=%.1fus", name, (double)ns / NSEC_PER_USEC);
	else
		fprintf(view->out, " %s=%.3fms", name, to_ms(ns));
}

static void print_hist(const struct view *view, const struct hist *hist, const char *comm)
{
	print_bars(view, hist);
	fprintf(view->out, "\ncount=%" PRIu64, hist->sum.count);
	print_time(view, "mean", mean_ns(&hist->sum));
	print_time(view, "p50", hist_percentile_ns(hist, 500));
	print_time(view, "p99", hist_percentile_ns(hist, 990));
	print_time(view, "p99.9", hist_percentile_ns(hist, 999));
	print_time(view, "max", hist->sum.max_ns);
	print_time(view, "total", hist->sum.total_ns);
	fprintf(view->out, "%s%s\n", *comm ? " comm=" : "", comm);
}

static void print_group(const struct runq_group *group, const struct hist *hist, void *context)
{
	const struct view *view = context;
	const char *name = group ? profile_string(view->profile, group->name) : LOST_NAME;
	bool by_name = !group || (view->by == BY_CGROUP && *name);

	fprintf(view->out, "\n%s = ", runq_by_names[view->by]);
	if (by_name)
		fprintf(view->out, "%s\n", name);
	else
		fprintf(view->out, "%" PRIu64 "\n", group->id);
	print_hist(view, hist, by_name ? "" : name);
}

static void runqlat_text(FILE *out, const struct profile *profile, const struct options *options)
{
	struct view view = { profile, options->query.runq_unit, options->query.runq_by, out };
	struct hist all;

	fputc('\n', out);
	if (options->timestamp)
		fprintf(out, "%s\n", profile_clock(profile, profile->end_ns, 0).text);
	if (view.by != BY_NONE) {
		hist_for_each(profile, view.by, print_group, &view);
		return;
	}
	hist_of_all(&all, profile);
	print_hist(&view, &all, "");
}

static void json_hist(const struct view *view, const struct hist *hist)
{
	u64 counts[HIST_POWERS];
	unsigned int used = hist_powers(hist, view->unit, counts);
	struct json *json = view->json;

	json_span_sum(json, &hist->sum);
	json_number(json, "p50_ns", hist_percentile_ns(hist, 500));
	json_number(json, "p99_ns", hist_percentile_ns(hist, 990));
	json_number(json, "p999_ns", hist_percentile_ns(hist, 999));
	json_open(json, "buckets", '[');
	for (unsigned int i = 0; i < used; i++) {
		json_open(json, NULL, '{');
		json_number(json, "low", power_low(i));
		json_number(json, "high", power_high(i));
		json_number(json, "count", counts[i]);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void json_group(const struct runq_group *group, const struct hist *hist, void *context)
{
	const struct view *view = context;

	json_open(view->json, NULL, '{');
	json_number(view->json, "id", group ? group->id : 0);
	json_string(view->json, "name",
		    group ? profile_string(view->profile, group->name) : LOST_NAME);
	json_hist(view, hist);
	json_close(view->json, '}');
}

static void runqlat_json(struct json *json, const struct profile *profile,
			 const struct options *options)
{
	struct view view = { profile, options->query.runq_unit, options->query.runq_by,
			     NULL, json };
	struct hist all;

	hist_of_all(&all, profile);
	json_open(json, "runqlat", '{');
	json_string(json, "unit", unit_names[view.unit]);
	json_hist(&view, &all);
	json_string(json, "by", runq_by_names[view.by]);
	json_open(json, "groups", '[');
	if (view.by != BY_NONE)
		hist_for_each(profile, view.by, json_group, &view);
	json_close(json, ']');
	json_close(json, '}');
}

static void runqlat_banner(FILE *out, const struct options *options)
{
	fputs("Tracing run queue latency... Hit Ctrl-C to end.\n", out);
}

const struct command runqlat_command = {
	.name = "runqlat",
	.summary = "Histograms of the time that tasks wait for a CPU",
	.traits = COMMAND_TRACES | COMMAND_REPORTS,
	.tracers = BIT(SP_TRACER_RUNQLAT),
	.flags = flags,
	.views.banner = runqlat_banner,
	.views.text = runqlat_text,
	.views.json = runqlat_json,
};
