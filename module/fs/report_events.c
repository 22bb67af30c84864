// SPDX-License-Identifier: GPL-2.0
/* The files "runqslower" and "longrun". */
#include "../lib/text.h"
#include "../tracers/samples.h"
#include "print.h"

static void sp_events_show_overwritten(struct seq_file *m, struct sp_report *report)
{
	u64 overwritten = sp_report_counter(report, "overwritten");

	if (!report->nr)
		seq_puts(m, "\nNone.\n");
	if (overwritten)
		seq_printf(m, "\n%llu older events were overwritten; raise /proc/schedprobe/events_kb to keep more\n",
			   overwritten);
}

static bool sp_events_fill_starving(const struct sp_report *report, struct sp_item *item)
{
	item->weight = ((const struct sp_runq_wait *)item->row)->wait_ns;
	return item->ongoing;
}

static bool sp_events_fill_slow(const struct sp_report *report, struct sp_item *item)
{
	item->weight = ((const struct sp_runq_wait *)item->row)->end_ns;
	return !item->ongoing;
}

static void sp_events_show_slow(struct seq_file *m, struct sp_report *report,
				const struct sp_item *item)
{
	const struct sp_runq_wait *event = item->row;
	u64 known_ns = event->idle_ns;
	u32 i;

	seq_printf(m, "\n%s us  ", sp_us(event->wait_ns).text);
	sp_print_task(m, event->task.comm, event->task.tid);
	seq_printf(m, "  %s  cpu=%u",
		   event->task.tag == SP_STATE_PREEMPTED ? "preempted" : "woken",
		   event->cpu);
	if (item->ongoing) {
		seq_puts(m, " [still waiting]");
	} else {
		seq_puts(m, " ago=");
		sp_print_age(m, report, event->end_ns);
	}
	seq_printf(m, "%s%s\n", event->flags & SP_EVENT_MIGRATED ? " [migrated]" : "",
		   event->flags & SP_EVENT_CLIPPED ? " [began earlier]" : "");

	for (i = 0; i < event->nr; i++) {
		seq_printf(m, "    %s us  ", sp_us(event->ran[i].ran_ns).text);
		sp_print_task(m, event->ran[i].comm, event->ran[i].tid);
		seq_putc(m, '\n');
		known_ns += event->ran[i].ran_ns;
	}
	if (event->idle_ns >= NSEC_PER_USEC)
		seq_printf(m, "    %s us  [idle]\n", sp_us(event->idle_ns).text);
	if (sp_elapsed(known_ns, event->wait_ns) >= NSEC_PER_USEC)
		seq_printf(m, "    %s us  [others]\n", sp_us(event->wait_ns - known_ns).text);
}

static const struct sp_section wait_sections[] = {
	{ SP_REC_RUNQ_WAIT, "Waiting now, longest first:", true, sp_events_fill_starving, sp_events_show_slow },
	{ SP_REC_RUNQ_WAIT, "Ended, latest first:", true, sp_events_fill_slow, sp_events_show_slow },
	{ }
};

const struct sp_report_type sp_report_runqslower = {
	.name = "runqslower",
	.title = "Long waits for a CPU, and who had it,",
	.tracer = SP_TRACER_RUNQSLOWER,
	.sections = wait_sections,
	.foot = sp_events_show_overwritten,
};

static bool sp_events_fill_running(const struct sp_report *report, struct sp_item *item)
{
	item->weight = ((const struct sp_run *)item->row)->length_ns;
	return item->ongoing;
}

static bool sp_events_fill_run(const struct sp_report *report, struct sp_item *item)
{
	const struct sp_run *run = item->row;

	item->weight = run->start_ns + run->length_ns;
	return !item->ongoing;
}

static void sp_events_show_ms(struct seq_file *m, const char *name, u64 ns)
{
	seq_puts(m, name);
	sp_print_fixed(m, ns, NSEC_PER_MSEC);
	seq_puts(m, "ms");
}

static void sp_events_show_gap(struct seq_file *m, u64 ns)
{
	if (ns) {
		sp_events_show_ms(m, "  [no samples: interrupts off for ", ns);
		seq_puts(m, "]\n");
	}
}

static void sp_events_show_sample(struct seq_file *m, const struct sp_report *report,
				  const struct sp_run_sample *sample)
{
	u32 i;

	sp_events_show_gap(m, sample->gap_ns);
	sp_events_show_ms(m, "  at ", sample->offset_ns);
	seq_puts(m, sample->flags & SP_SAMPLE_USER ? " [user mode]\n" : "\n");
	for (i = 0; i < sample->nr; i++) {
		seq_puts(m, "    ");
		sp_print_symbol(m, report, sample->frames[i]);
		seq_putc(m, '\n');
	}
	if (sample->flags & SP_SAMPLE_TRUNCATED)
		seq_puts(m, "    [truncated]\n");
}

static void sp_events_show_run(struct seq_file *m, struct sp_report *report,
			       const struct sp_item *item)
{
	const struct sp_run *run = item->row;
	const struct sp_run_sample *sample = sp_run_first(run);
	u64 gap_ns = run->gap_ns;
	u32 i;

	seq_putc(m, '\n');
	sp_print_name(m, run->task.comm);
	seq_printf(m, "[%u]", run->task.tid);
	sp_events_show_ms(m, " ran_for=", run->length_ns);
	seq_printf(m, " bt_seq=%u kept=%u cpu=%u began_ago=", run->nr_taken,
		   run->nr_kept, run->cpu);
	sp_print_age(m, report, run->start_ns);
	if (run->flags & SP_EVENT_UNSAMPLED) {
		seq_puts(m, " [not sampled]");
	} else {
		sp_events_show_ms(m, " kernel=", sp_elapsed(run->user_ns, run->length_ns));
		sp_events_show_ms(m, " user=", run->user_ns);
		sp_events_show_ms(m, " starved=", run->starved_ns);
	}
	seq_printf(m, "%s%s\n", item->ongoing ? " [still running]" : "",
		   run->flags & SP_EVENT_CLIPPED ? " [began earlier]" : "");

	for (i = 0; i < run->nr_kept; i++, sample = sp_run_next(sample)) {
		sp_events_show_sample(m, report, sample);
		gap_ns -= sample->gap_ns;
		cond_resched();
	}
	sp_events_show_gap(m, gap_ns);
}

static const struct sp_section run_sections[] = {
	{ SP_REC_RUN, "Running now, longest first:", true, sp_events_fill_running, sp_events_show_run },
	{ SP_REC_RUN, "Ended, latest first:", true, sp_events_fill_run, sp_events_show_run },
	{ }
};

const struct sp_report_type sp_report_longrun = {
	.name = "longrun",
	.title = "Long runs without a reschedule",
	.tracer = SP_TRACER_LONGRUN,
	.sections = run_sections,
	.foot = sp_events_show_overwritten,
};
