// SPDX-License-Identifier: GPL-2.0
/* The file "stalls". */
#include <linux/time.h>

#include "../tracers/timeline.h"
#include "print.h"

static bool sp_stalls_fill(struct sp_item *item, enum sp_wait_class class)
{
	const struct sp_wait_event *event = item->row;

	item->key.parties[0] = event->task;
	item->key.parties[1] = event->waker;
	item->weight = class == SP_WAIT_RUNQ ? event->runq_ns : event->end_ns - event->start_ns;
	return event->class == class;
}

static bool sp_stalls_fill_blocked(const struct sp_report *report, struct sp_item *item)
{
	return sp_stalls_fill(item, SP_WAIT_STALL);
}

static bool sp_stalls_fill_runq(const struct sp_report *report, struct sp_item *item)
{
	return sp_stalls_fill(item, SP_WAIT_RUNQ);
}

/* The kernel does not know the time zone. */
static void sp_stalls_show_time(struct seq_file *m, const struct sp_report *report, u64 ns)
{
	u64 real_ns = report->header->realtime_ns - sp_elapsed(ns, report->header->end_ns);
	struct tm tm;

	time64_to_tm(real_ns / NSEC_PER_SEC, 0, &tm);
	seq_printf(m, " began=%ld-%02d-%02dT%02d:%02d:%02d.%03lluZ ago=", tm.tm_year + 1900,
		   tm.tm_mon + 1, tm.tm_mday, tm.tm_hour, tm.tm_min, tm.tm_sec,
		   real_ns % NSEC_PER_SEC / NSEC_PER_MSEC);
	sp_print_age(m, report, ns);
}

static void sp_stalls_show_object(struct seq_file *m, const struct sp_report *report,
				  const struct sp_wait_event *event)
{
	const struct sp_awaited *found;
	const struct sp_rec *rec;

	sp_for_each_rec(rec, &report->snap) {
		cond_resched();
		found = sp_payload(rec);
		if (rec->type != SP_REC_WAS_AWAITED || found->task.tid != event->task.tid ||
		    found->start_ns != event->start_ns)
			continue;
		seq_puts(m, "  for: ");
		sp_print_object(m, report, found);
		seq_puts(m, found->kind == SP_OBJECT_FROZEN_FS ? ", which was frozen\n" : "\n");
		return;
	}
}

static void sp_stalls_show(struct seq_file *m, struct sp_report *report, const struct sp_item *item)
{
	const struct sp_wait_event *event = item->row;

	seq_printf(m, "\n%s us  ", sp_us(item->weight).text);
	sp_print_task(m, event->task.comm, event->task.tid);
	seq_printf(m, "  %s ", sp_state_names[event->task.tag]);
	sp_stalls_show_time(m, report, event->end_ns - item->weight);
	if (event->class != SP_WAIT_RUNQ)
		seq_printf(m, " runq=%sus", sp_us(event->runq_ns).text);
	seq_printf(m, "%s%s\n", item->ongoing ? " [still waiting]" : "",
		   event->flags & SP_EVENT_CLIPPED ? " [began earlier]" : "");
	if (event->class != SP_WAIT_RUNQ)
		sp_stalls_show_object(m, report, event);
	sp_print_stack(m, report, item, 0);
	sp_print_waker(m, report, item, &event->waker);
}

/* How far back it has all waits of a class that are under @limit_ns. */
static void sp_stalls_show_reach(struct seq_file *m, const struct sp_report *report, u64 limit_ns,
				 enum sp_wait_class class)
{
	u64 from_ns = report->header->start_ns;
	const struct sp_gap *gap;
	const struct sp_rec *rec;

	sp_for_each_rec(rec, &report->snap) {
		cond_resched();
		gap = sp_payload(rec);
		if (rec->type == SP_REC_GAP && gap->shortest_ns == limit_ns && !gap->filtered &&
		    (gap->class == class || gap->class == SP_ANY_WAIT_CLASS))
			from_ns = max(from_ns, gap->end_ns);
	}
	from_ns = sp_elapsed(from_ns, report->header->end_ns) / NSEC_PER_MSEC;
	seq_printf(m, " %8llu.%03llu", from_ns / MSEC_PER_SEC, from_ns % MSEC_PER_SEC);
}

static void sp_stalls_show_head(struct seq_file *m, struct sp_report *report)
{
	static const char *const ranges[SP_NR_RANGES] = {
		"under 100us", "from 100us", "from 1ms", "from 10ms", "from 100ms", "from 1s",
		"from 10s",
	};
	u64 limit_ns = SP_RANGE_0_NS;
	unsigned int range, class;

	seq_printf(m, "\nAll waits are kept from so many seconds ago:\n%-12s %12s %12s %12s %12s\n",
		   "LENGTH", "STALLS", "FOR A CPU", "SLEEPS", "IDLE");
	for (range = 0; range < SP_NR_RANGES; range++, limit_ns *= 10) {
		seq_printf(m, "%-12s", ranges[range]);
		for (class = 0; class < SP_NR_WAIT_CLASSES; class++)
			sp_stalls_show_reach(m, report,
					     range + 1 < SP_NR_RANGES ? limit_ns : U64_MAX, class);
		seq_putc(m, '\n');
	}
}

static void sp_stalls_show_foot(struct seq_file *m, struct sp_report *report)
{
	if (!report->nr)
		seq_puts(m, "\nNo wait of a millisecond was a stall, or mostly for a CPU.\n");
}

static const struct sp_section stall_sections[] = {
	{ SP_REC_WAIT, "Blocked, longest first:", true, sp_stalls_fill_blocked, sp_stalls_show,
	  .most = SP_STALLS_SHOWN },
	{ SP_REC_WAIT, "Waiting for a CPU, longest first:", true, sp_stalls_fill_runq,
	  sp_stalls_show, .most = SP_STALLS_SHOWN },
	{ }
};

const struct sp_report_type sp_report_stalls = {
	.name = "stalls",
	.title = "The longest recent waits that were not idle,",
	.tracer = SP_TRACER_TIMELINE,
	.sections = stall_sections,
	.snapshot = SP_SNAP_STALLS,
	.types = BIT(SP_REC_GAP) | BIT(SP_REC_WAS_AWAITED),
	.head = sp_stalls_show_head,
	.foot = sp_stalls_show_foot,
};
