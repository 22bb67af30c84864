// SPDX-License-Identifier: GPL-2.0
/* Names the filters that have left a report empty. */
#include "default.h"
#include "print.h"

static void sp_print_filter(struct seq_file *m, const struct sp_settings *settings,
			    const char *name, bool is_set)
{
	if (!is_set)
		return;
	seq_printf(m, " %s=", name);
	sp_settings_show(settings, sp_setting_find(name), m);
}

static void sp_print_task_filters(struct seq_file *m, const struct sp_settings *settings)
{
	seq_puts(m, "WARNING: no task has matched");
	sp_print_filter(m, settings, "pid", settings->pid.nr);
	sp_print_filter(m, settings, "tid", settings->tid.nr);
	sp_print_filter(m, settings, "comm", settings->comm[0]);
	sp_print_filter(m, settings, "cgroup", settings->cgroup.text[0]);
	sp_print_filter(m, settings, "kind", settings->kind != SP_KIND_ALL);
	seq_putc(m, '\n');
}

static void sp_print_wait_filters(struct seq_file *m, const struct sp_settings *settings,
				  enum sp_tracer_id tracer)
{
	bool off_cpu = tracer == SP_TRACER_OFFCPU || tracer == SP_TRACER_OFFWAKE;
	bool by_state = off_cpu && settings->state != sp_setting_find("state")->initial;
	bool by_min = off_cpu && settings->min_us, by_max = off_cpu && settings->max_us;

	if (!settings->cpu.set && !by_state && !by_min && !by_max)
		return;
	seq_puts(m, "WARNING: nothing has matched");
	sp_print_filter(m, settings, "cpu", settings->cpu.set);
	sp_print_filter(m, settings, "state", by_state);
	sp_print_filter(m, settings, "min_us", by_min);
	sp_print_filter(m, settings, "max_us", by_max);
	seq_putc(m, '\n');
}

static bool sp_print_has_rows(const struct sp_report *report)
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

	if (report->snap.unmatched || !sp_print_has_rows(report))
		settings = sp_default_settings();
	if (!settings)
		return;
	if (report->snap.unmatched)
		sp_print_task_filters(m, settings);
	else
		sp_print_wait_filters(m, settings, report->type->tracer);
	sp_settings_free(settings);
}
