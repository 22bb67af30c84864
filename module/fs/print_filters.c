// SPDX-License-Identifier: GPL-2.0
/* Names the filters that have left a report empty. */
#include "default.h"
#include "print.h"

static void print_filter(struct seq_file *m, const struct sp_settings *settings,
			 const char *name, bool is_set)
{
	if (!is_set)
		return;
	seq_printf(m, " %s=", name);
	sp_settings_show(settings, sp_setting_find(name), m);
}

static void print_task_filters(struct seq_file *m, const struct sp_settings *settings)
{
	seq_puts(m, "WARNING: no task has matched");
	print_filter(m, settings, "pid", settings->pid.nr);
	print_filter(m, settings, "tid", settings->tid.nr);
	print_filter(m, settings, "comm", settings->comm[0]);
	print_filter(m, settings, "cgroup", settings->cgroup.text[0]);
	print_filter(m, settings, "kind", settings->kind != SP_KIND_ALL);
	seq_putc(m, '\n');
}

static void print_wait_filters(struct seq_file *m, const struct sp_settings *settings,
			       enum sp_tracer_id tracer)
{
	bool off_cpu = tracer == SP_TRACER_OFFCPU || tracer == SP_TRACER_OFFWAKE;
	bool by_state = off_cpu && settings->state != sp_setting_find("state")->initial;
	bool by_min = off_cpu && settings->min_us, by_max = off_cpu && settings->max_us;

	if (!settings->cpu.set && !by_state && !by_min && !by_max)
		return;
	seq_puts(m, "WARNING: nothing has matched");
	print_filter(m, settings, "cpu", settings->cpu.set);
	print_filter(m, settings, "state", by_state);
	print_filter(m, settings, "min_us", by_min);
	print_filter(m, settings, "max_us", by_max);
	seq_putc(m, '\n');
}

static bool has_rows(const struct sp_report *report)
{
	const struct sp_runq_cpu *cpu;
	const struct sp_rec *rec;

	if (report->type->tracer != SP_TRACER_RUNQLAT)
		return report->nr;
	/* Each CPU has a histogram, even if that is empty. */
	sp_for_each_rec(rec, &report->snap) {
		cpu = sp_payload(rec);
		if (rec->type == SP_REC_RUNQ_CPU && sp_hist_count(&cpu->hist))
			return true;
		cond_resched();
	}
	return false;
}

void sp_print_unmatched(struct seq_file *m, const struct sp_report *report)
{
	struct sp_settings *settings = NULL;

	if (report->snap.unmatched || !has_rows(report))
		settings = sp_default_settings();
	if (!settings)
		return;
	if (report->snap.unmatched)
		print_task_filters(m, settings);
	else
		print_wait_filters(m, settings, report->type->tracer);
	sp_settings_free(settings);
}
