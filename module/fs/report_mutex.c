// SPDX-License-Identifier: GPL-2.0
/* The file "mutex". */
#include "../tracers/mutex.h"
#include "print.h"

static const char *const access_marks[] = { "", " [read]", " [write]" };

static bool sp_mutex_fill_wait(const struct sp_report *report, struct sp_item *item)
{
	const struct sp_mutex_row *row = item->row;

	item->key.parties[0].kstack = row->task.kstack;
	item->key.parties[0].tag = row->task.tag;
	item->key.number = sp_mutex_settings_of(&report->snap)->by_lock ? row->lock : 0;
	item->weight = row->wait.total_ns;
	return row->wait.count;
}

static bool sp_mutex_fill_hold(const struct sp_report *report, struct sp_item *item)
{
	const struct sp_mutex_row *row = item->row;

	sp_mutex_fill_wait(report, item);
	item->weight = row->hold.total_ns;
	return row->hold.count;
}

static bool sp_mutex_fill_lock(const struct sp_report *report, struct sp_item *item)
{
	const struct sp_mutex_row *row = item->row;

	item->key.number = row->lock;
	item->weight = row->wait.total_ns;
	return row->lock && row->wait.total_ns;
}

/* The item's caller and lock, with the rest of its stack on further lines. */
static void sp_mutex_show_place(struct seq_file *m, const struct sp_report *report,
				const struct sp_item *item)
{
	const struct sp_stack *stack = item->stacks[0];
	u32 i;

	if (stack && stack->nr)
		sp_print_symbol(m, report, stack->frames[0]);
	else if (item->key.parties[0].kstack)
		seq_puts(m, "[lost]");
	if (item->key.number) {
		seq_puts(m, item->key.parties[0].kstack ? " on " : "");
		sp_print_symbol(m, report, item->key.number);
	}
	seq_printf(m, "%s\n", access_marks[item->key.parties[0].tag]);
	for (i = 1; stack && i < stack->nr; i++) {
		seq_printf(m, "%56s", "");
		sp_print_symbol(m, report, stack->frames[i]);
		seq_putc(m, '\n');
	}
}

static void sp_mutex_show_spans(struct seq_file *m, const struct sp_report *report,
				const struct sp_item *item, size_t span_at)
{
	const struct sp_span_sum *span;
	const struct sp_item *each;
	u64 count = 0, max_ns = 0;

	sp_for_each_twin(each, item) {
		span = each->row + span_at;
		count += span->count;
		max_ns = max(max_ns, span->max_ns);
	}
	seq_printf(m, "%14s %10llu %12s %13llu  ", sp_total_text(item->weight, 1).text, count,
		   sp_total_text(item->weight, max(count, 1ULL)).text, max_ns);
	sp_mutex_show_place(m, report, item);
}

static void sp_mutex_show_wait(struct seq_file *m, struct sp_report *report,
			       const struct sp_item *item)
{
	sp_mutex_show_spans(m, report, item, offsetof(struct sp_mutex_row, wait));
}

static void sp_mutex_show_hold(struct seq_file *m, struct sp_report *report,
			       const struct sp_item *item)
{
	sp_mutex_show_spans(m, report, item, offsetof(struct sp_mutex_row, hold));
}

static bool sp_mutex_fill_holder(const struct sp_report *report, struct sp_item *item)
{
	const struct sp_holder_row *row = item->row;

	item->key.parties[0] = row->holder;
	item->key.number = row->lock;
	item->weight = row->waited_ns;
	return row->count;
}

static void sp_mutex_show_holder(struct seq_file *m, struct sp_report *report,
				 const struct sp_item *item)
{
	sp_total_t running_ns = 0, runnable_ns = 0, blocked_ns = 0;
	const struct sp_holder_row *row = item->row;
	const struct sp_item *each;
	u64 count = 0;

	sp_for_each_twin(each, item) {
		row = each->row;
		count += row->count;
		running_ns += row->running_ns;
		runnable_ns += row->runnable_ns;
		blocked_ns += row->blocked_ns;
	}
	seq_printf(m, "%s us  ", sp_us(item->weight).text);
	sp_print_symbol(m, report, row->lock);
	seq_puts(m, " held by ");
	sp_print_task(m, row->holder.comm, row->holder.tid);
	seq_printf(m, "  count=%llu running=%sus runnable=%sus blocked=%sus\n",
		   count, sp_us(running_ns).text, sp_us(runnable_ns).text,
		   sp_us(blocked_ns).text);
	sp_print_stack(m, report, item, 0);
}

static bool sp_mutex_fill_open(const struct sp_report *report, struct sp_item *item)
{
	const struct sp_mutex_open *open = item->row;

	item->key.parties[0] = open->task;
	item->weight = open->length_ns;
	return true;
}

static void sp_mutex_show_open(struct seq_file *m, struct sp_report *report,
			       const struct sp_item *item)
{
	static const char *const activities[] = { "running", "runnable", "blocked" };
	const struct sp_mutex_open *open = item->row;

	seq_printf(m, "%s us  ", sp_us(open->length_ns).text);
	sp_print_symbol(m, report, open->lock);
	seq_puts(m, open->kind == SP_OPEN_HELD ? " held by " : " awaited by ");
	sp_print_task(m, open->task.comm, open->task.tid);
	seq_printf(m, "  %s%s%s\n", activities[open->task.tag], access_marks[open->access],
		   open->flags & SP_EVENT_CLIPPED ? " [began earlier]" : "");
	sp_print_stack(m, report, item, 0);
}

#define COLUMNS	"\n     TOTAL(ns)      COUNT     MEAN(ns)       MAX(ns)  "

static const struct sp_section mutex_sections[] = {
	{ SP_REC_MUTEX_OPEN, "Held or awaited now:", true, sp_mutex_fill_open, sp_mutex_show_open },
	{ SP_REC_MUTEX, "Waits by caller:" COLUMNS "CALLER", false, sp_mutex_fill_wait, sp_mutex_show_wait },
	{ SP_REC_MUTEX, "Holds by caller:" COLUMNS "CALLER", false, sp_mutex_fill_hold, sp_mutex_show_hold },
	{ SP_REC_MUTEX, "Waits by contended lock:" COLUMNS "LOCK", false, sp_mutex_fill_lock, sp_mutex_show_wait },
	{ SP_REC_MUTEX_HOLDER, "Holders, by the time that others waited for them:", false,
	  sp_mutex_fill_holder, sp_mutex_show_holder },
	{ }
};

const struct sp_report_type sp_report_mutex = {
	.name = "mutex",
	.title = "Mutex wait and hold times",
	.tracer = SP_TRACER_MUTEX,
	.sections = mutex_sections,
	.foot = sp_print_lost,
};
