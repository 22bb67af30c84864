// SPDX-License-Identifier: GPL-2.0
/* The file "stats": a name and a value on each line. */
#include "print.h"

#define STATS_FORMAT	1

static void sp_stats_show_head(struct seq_file *m, struct sp_report *report)
{
	const struct sp_tracer_status *status;
	unsigned int id;

	seq_printf(m, "format %d\nversion %s\nwindow_ns %llu\n", STATS_FORMAT,
		   SP_VERSION,
		   sp_elapsed(report->header->start_ns, report->header->end_ns));
	for (id = 0; id < SP_NR_TRACERS; id++) {
		if (sp_tracers[id]->options.private)
			continue;
		status = sp_report_status(report, id);
		seq_printf(m, "tracer.%s ", sp_tracer_names[id]);
		if (status && status->error)
			seq_printf(m, "unavailable: %s\n", status->reason);
		else if (status && status->reason[0])
			seq_printf(m, "blind: %s\n", status->reason);
		else
			seq_puts(m, status ? "on\n" : "off\n");
	}
}

static void sp_stats_show_counter(struct seq_file *m, struct sp_report *report,
				  const struct sp_item *item)
{
	const struct sp_counter *counter = item->row;

	seq_printf(m, "%s %s\n", counter->text, sp_total_text(counter->value, 1).text);
}

static const struct sp_section stats_sections[] = {
	{ .type = SP_REC_COUNTER, .apart = true, .show = sp_stats_show_counter },
	{ }
};

const struct sp_report_type sp_report_stats = {
	.name = "stats",
	.sections = stats_sections,
	.head = sp_stats_show_head,
};
