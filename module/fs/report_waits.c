// SPDX-License-Identifier: GPL-2.0
/* The files "offcpu" and "offwake". */
#include "../core/names.h"
#include "../functions.h"
#include "../tracers/waits.h"
#include "print.h"

/* @sum_at is where in the item's rows their sums are. */
static void sp_waits_show_sleeper(struct seq_file *m, const struct sp_report *report,
				  const struct sp_item *item, size_t sum_at)
{
	const struct sp_party *task = &item->key.parties[0];
	struct sp_wait_sum sum = { 0 };
	const struct sp_item *each;
	bool ongoing = false;

	sp_for_each_twin(each, item) {
		sp_wait_merge(&sum, each->row + sum_at);
		ongoing |= each->ongoing;
	}

	seq_printf(m, "\n%s us  ", sp_us(sum.total_ns).text);
	sp_print_task(m, task->comm, task->tid);
	seq_printf(m, "  %s  count=%llu max=%sus blocked=%sus runq=%sus%s\n",
		   sp_state_names[task->tag], sum.count, sp_us(sum.max_ns).text,
		   sp_us(sum.total_ns > sum.runq_ns ? sum.total_ns - sum.runq_ns : 0).text,
		   sp_us(sum.runq_ns).text, ongoing ? " [still waiting]" : "");
	sp_print_stack(m, report, item, 0);
}

static void sp_waits_show_foot(struct seq_file *m, struct sp_report *report)
{
	sp_total_t ns = sp_report_counter(report, "left_out_ns") +
			sp_report_counter(report, "left_out_ongoing_ns");

	sp_print_lost(m, report);
	if (ns)
		seq_printf(m, "\nLeft out by the filters on state, length and CPU: %s us\n",
			   sp_us(ns).text);
}

static bool sp_waits_fill_offcpu(const struct sp_report *report, struct sp_item *item)
{
	const struct sp_offcpu_row *row = item->row;

	item->key.parties[0] = row->task;
	item->weight = row->sum.total_ns;
	return row->sum.count;
}

static void sp_waits_show_offcpu(struct seq_file *m, struct sp_report *report,
				 const struct sp_item *item)
{
	sp_waits_show_sleeper(m, report, item, offsetof(struct sp_offcpu_row, sum));
}

/* Whether most of the row's time was not the thread's own choice. */
static bool sp_waits_was_held_up(const struct sp_report *report, const struct sp_item *item)
{
	const struct sp_stack *stack = item->stacks[0];
	u32 state = item->key.parties[0].tag, i;
	const struct sp_symbol *symbol;
	const struct sp_item *each;
	sp_total_t runq_ns = 0;
	u64 kinds = 0;

	for (i = 0; stack && i < stack->nr; i++) {
		symbol = sp_names_symbol(&report->snap, stack->frames[i]);
		kinds |= symbol ? symbol->kinds : 0;
	}
	sp_for_each_twin(each, item)
		runq_ns += ((const struct sp_offcpu_row *)each->row)->sum.runq_ns;
	return state == SP_STATE_UNINTERRUPTIBLE || runq_ns > item->weight / 2 ||
	       (state == SP_STATE_SLEEPING && sp_sleep_is_forced(kinds));
}

static const struct sp_section offcpu_sections[] = {
	{ .type = SP_REC_OFFCPU, .fill = sp_waits_fill_offcpu, .show = sp_waits_show_offcpu,
	  .comes_first = sp_waits_was_held_up },
	{ }
};

const struct sp_report_type sp_report_offcpu = {
	.name = "offcpu",
	.title = "Off-CPU time by thread, state and kernel stack",
	.tracer = SP_TRACER_OFFCPU,
	.sections = offcpu_sections,
	.foot = sp_waits_show_foot,
};

static bool sp_waits_fill_offwake(const struct sp_report *report, struct sp_item *item)
{
	const struct sp_offwake_row *row = item->row;

	item->key.parties[0] = row->task;
	item->key.parties[1] = row->waker;
	item->key.parties[1].tid = 0;
	item->key.parties[1].tgid = 0;
	item->weight = row->sum.total_ns;
	return row->sum.count;
}

static void sp_waits_show_offwake(struct seq_file *m, struct sp_report *report,
				  const struct sp_item *item)
{
	const struct sp_offwake_row *row = item->row;

	sp_waits_show_sleeper(m, report, item, offsetof(struct sp_offwake_row, sum));
	sp_print_waker(m, report, item, &row->waker);
}

static const struct sp_section offwake_sections[] = {
	{ .type = SP_REC_OFFWAKE, .fill = sp_waits_fill_offwake, .show = sp_waits_show_offwake },
	{ }
};

const struct sp_report_type sp_report_offwake = {
	.name = "offwake",
	.title = "Off-CPU time by sleeper and waker",
	.tracer = SP_TRACER_OFFWAKE,
	.sections = offwake_sections,
	.foot = sp_waits_show_foot,
};
