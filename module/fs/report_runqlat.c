// SPDX-License-Identifier: GPL-2.0
/* The file "runqlat". */
#include "../lib/text.h"
#include "../tracers/runqlat.h"
#include "print.h"

#define BAR_WIDTH	40
#define NR_OCTAVES	(SP_HIST_BUCKETS / SP_HIST_STEPS)

/* The entries from 2^@power of the unit to twice that, and for 0 all below too. */
static u64 sp_runqlat_count_at(const struct sp_hist *hist, enum sp_unit unit, u32 power)
{
	u64 from = power ? BIT_ULL(power + sp_unit_shift(unit)) : 0;
	u64 to = BIT_ULL(power + 1 + sp_unit_shift(unit)), count = 0;
	u32 i;

	for (i = 0; i < SP_HIST_BUCKETS && sp_hist_floor(i) < to; i++) {
		if (sp_hist_floor(i) >= from)
			count += hist->buckets[i];
	}
	return count;
}

static void sp_runqlat_show_bars(struct seq_file *m, const struct sp_hist *hist,
				 enum sp_unit unit)
{
	static const char *const units[] = { "nsecs", "usecs", "msecs" };
	u32 power, last = 0, i;
	u64 most = 1, count;

	for (power = 0; power < NR_OCTAVES + 2 - sp_unit_shift(unit); power++) {
		count = sp_runqlat_count_at(hist, unit, power);
		most = max(most, count);
		last = count ? power : last;
	}

	seq_printf(m, "     %-19s : count     distribution\n", units[unit]);
	for (power = 0; power <= last; power++) {
		count = sp_runqlat_count_at(hist, unit, power);
		seq_printf(m, "%10llu -> %-10llu : %-8llu |", power ? BIT_ULL(power) : 0,
			   BIT_ULL(power + 1) - 1, count);
		for (i = 0; i < BAR_WIDTH; i++)
			seq_putc(m, i < count * BAR_WIDTH / most ? '*' : ' ');
		seq_puts(m, "|\n");
	}
}

static void sp_runqlat_show_time(struct seq_file *m, const char *name, sp_total_t ns)
{
	seq_printf(m, " %s=", name);
	sp_print_fixed(m, ns, NSEC_PER_USEC);
	seq_puts(m, "us");
}

static void sp_runqlat_show_hist(struct seq_file *m, const struct sp_report *report)
{
	enum sp_unit unit = sp_runqlat_settings_of(&report->snap)->unit;
	const struct sp_hist *hist = &report->hist;
	u64 count = sp_hist_count(hist), rest;

	if (count)
		sp_runqlat_show_bars(m, hist, unit);
	seq_printf(m, "count=%llu", count);
	if (count) {
		sp_runqlat_show_time(m, "total", hist->total_ns);
		sp_runqlat_show_time(m, "mean", sp_total_div(hist->total_ns, count, &rest));
		sp_runqlat_show_time(m, "p50", sp_hist_quantile_ns(hist, unit, 500));
		sp_runqlat_show_time(m, "p99", sp_hist_quantile_ns(hist, unit, 990));
		sp_runqlat_show_time(m, "p99.9", sp_hist_quantile_ns(hist, unit, 999));
		sp_runqlat_show_time(m, "max", hist->max_ns);
	}
	seq_putc(m, '\n');
}

static void sp_runqlat_show_cpus(struct seq_file *m, struct sp_report *report,
				 const struct sp_item *item)
{
	const struct sp_runq_cpu *row;
	const struct sp_item *each;

	memset(&report->hist, 0, sizeof(report->hist));
	sp_for_each_twin(each, item) {
		row = each->row;
		sp_hist_merge(&report->hist, &row->hist);
	}
	seq_putc(m, '\n');
	if (item->section->apart)
		seq_printf(m, "cpu = %u\n", ((const struct sp_runq_cpu *)item->row)->cpu);
	sp_runqlat_show_hist(m, report);
}

static bool sp_runqlat_fill_cpu(const struct sp_report *report, struct sp_item *item)
{
	return sp_runqlat_settings_of(&report->snap)->by == SP_BY_CPU;
}

static bool sp_runqlat_fill_group(const struct sp_report *report, struct sp_item *item)
{
	const struct sp_runq_row *row = item->row;

	item->key.number = row->group;
	item->weight = row->total_ns;
	return true;
}

static void sp_runqlat_show_group(struct seq_file *m, struct sp_report *report,
				  const struct sp_item *item)
{
	static const char *const groups[] = {
		[SP_BY_PID] = "pid",
		[SP_BY_TID] = "tid",
		[SP_BY_PIDNS] = "pidns",
		[SP_BY_CGROUP] = "cgroup inode",
		[SP_BY_CGROUP1] = "cgroup inode",
	};
	const struct sp_runq_row *row, *named = item->row;
	struct sp_hist *hist = &report->hist;
	const struct sp_item *each;
	u32 i;

	memset(hist, 0, sizeof(*hist));
	sp_for_each_twin(each, item) {
		row = each->row;
		hist->total_ns += row->total_ns;
		hist->max_ns = max(hist->max_ns, row->max_ns);
		for (i = 0; i < SP_HIST_STEPS; i++)
			hist->buckets[row->octave * SP_HIST_STEPS + i] += row->buckets[i];
		if (row->total_ns > named->total_ns)
			named = row;
	}

	seq_printf(m, "\n%s = %llu%s", groups[sp_runqlat_settings_of(&report->snap)->by],
		   named->group, *named->comm ? " " : "");
	sp_seq_escape(m, named->comm, SP_COMM_LEN);
	seq_putc(m, '\n');
	sp_runqlat_show_hist(m, report);
}

static const struct sp_section runqlat_sections[] = {
	{ .type = SP_REC_RUNQ_CPU, .show = sp_runqlat_show_cpus },
	{ .type = SP_REC_RUNQ_CPU, .apart = true, .fill = sp_runqlat_fill_cpu, .show = sp_runqlat_show_cpus },
	{ .type = SP_REC_RUNQ_GROUP, .fill = sp_runqlat_fill_group, .show = sp_runqlat_show_group },
	{ }
};

const struct sp_report_type sp_report_runqlat = {
	.name = "runqlat",
	.title = "Run-queue latency",
	.tracer = SP_TRACER_RUNQLAT,
	.sections = runqlat_sections,
	.foot = sp_print_lost,
};
