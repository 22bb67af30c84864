// SPDX-License-Identifier: GPL-2.0
#include "../core/names.h"
#include "../lib/text.h"
#include "../lib/worker.h"
#include "print.h"

const char *const sp_state_names[SP_NR_STATES] = {
	"preempted", "sleeping", "uninterruptible", "idle", "stopped",
};

void sp_print_fixed(struct seq_file *m, sp_total_t ns, u64 unit_ns)
{
	u64 rest;

	sp_total_div(ns, unit_ns, &rest);
	seq_printf(m, "%s.%03llu", sp_total_text(ns, unit_ns).text, rest * 1000 / unit_ns);
}

void sp_print_name(struct seq_file *m, const char *comm)
{
	const struct sp_worker_comm *worker = (const void *)comm;
	const char *queue;

	if (worker->zero || !worker->rest[0]) {
		sp_seq_escape(m, comm, SP_COMM_LEN);
		return;
	}
	seq_puts(m, SP_WORKER_PREFIX);
	sp_seq_escape(m, worker->rest, sizeof(worker->rest));
	queue = sp_worker_queue(worker->queue);
	if (queue) {
		seq_putc(m, '-');
		sp_seq_escape(m, queue, SP_QUEUE_LEN);
	}
}

void sp_print_task(struct seq_file *m, const char *comm, u32 tid)
{
	sp_print_name(m, comm);
	if (tid == SP_ID_MERGED)
		seq_puts(m, " (merged)");
	else if (tid)
		seq_printf(m, " (%u)", tid);
	else
		seq_puts(m, " (exited)");
}

void sp_print_symbol(struct seq_file *m, const struct sp_report *report,
		     u64 address)
{
	const struct sp_symbol *symbol = sp_names_symbol(&report->snap, address);

	if (!symbol) {
		seq_puts(m, "[unknown]");
		return;
	}
	seq_puts(m, symbol->text);
	if (symbol->offset)
		seq_printf(m, "+0x%x", symbol->offset);
	if (*sp_symbol_module(symbol))
		seq_printf(m, " [%s]", sp_symbol_module(symbol));
}

void sp_print_stack(struct seq_file *m, const struct sp_report *report,
		    const struct sp_item *item, unsigned int party)
{
	static const char *const others[SP_STACK_FIRST + 1] = {
		[SP_STACK_LOST] = "[lost]",
		[SP_STACK_NEW] = "[new task]",
		[SP_STACK_UNKNOWN] = "[unknown]",
	};
	const struct sp_stack *stack = item->stacks[party];
	u32 id = item->key.parties[party].kstack, i;

	if (!stack) {
		if (id < ARRAY_SIZE(others) && others[id])
			seq_printf(m, "    %s\n", others[id]);
		return;
	}
	for (i = 0; i < stack->nr; i++) {
		seq_puts(m, "    ");
		sp_print_symbol(m, report, stack->frames[i]);
		seq_putc(m, '\n');
	}
	if (stack->flags & SP_STACK_TRUNCATED)
		seq_puts(m, "    [truncated]\n");
}

void sp_print_waker(struct seq_file *m, const struct sp_report *report,
		    const struct sp_item *item, const struct sp_party *waker)
{
	static const char *const kinds[] = {
		[SP_WAKER_UNKNOWN] = "[unknown]",
		[SP_WAKER_HARDIRQ] = "[hardirq]",
		[SP_WAKER_SOFTIRQ] = "[softirq]",
		[SP_WAKER_PREEMPTED] = "[preempted]",
		[SP_WAKER_STILL_BLOCKED] = "[still blocked]",
	};

	seq_puts(m, "  waker: ");
	if (waker->tag == SP_WAKER_TASK)
		sp_print_task(m, waker->comm, waker->tid);
	else
		seq_puts(m, kinds[waker->tag]);
	seq_putc(m, '\n');
	sp_print_stack(m, report, item, 1);
}

void sp_print_age(struct seq_file *m, const struct sp_report *report, u64 ns)
{
	sp_print_fixed(m, sp_elapsed(ns, report->header->end_ns), NSEC_PER_SEC);
	seq_putc(m, 's');
}

/* What follows "GROUP." in a counter's name, or NULL if it is of another group. */
static const char *sp_print_in_group(const struct sp_counter *counter, const char *group)
{
	size_t len = strlen(group);

	if (strncmp(counter->text, group, len) || counter->text[len] != '.')
		return NULL;
	return counter->text + len + 1;
}

sp_total_t sp_report_counter(const struct sp_report *report, const char *name)
{
	const struct sp_counter *counter;
	const struct sp_rec *rec;
	const char *rest;

	sp_for_each_rec(rec, &report->snap) {
		cond_resched();
		if (rec->type != SP_REC_COUNTER)
			continue;
		counter = sp_payload(rec);
		rest = sp_print_in_group(counter, report->type->name);
		if (rest && !strcmp(rest, name))
			return counter->value;
	}
	return 0;
}

static bool sp_print_is_of_another_tracer(const struct sp_report *report,
					  const struct sp_counter *counter)
{
	unsigned int id;

	for (id = 0; id < SP_NR_TRACERS; id++) {
		if (sp_print_in_group(counter, sp_tracer_names[id]))
			return id != report->type->tracer;
	}
	return false;
}

void sp_print_title(struct seq_file *m, const struct sp_report *report)
{
	const struct sp_header *header = report->header;
	const struct sp_counter *counter;
	const struct sp_rec *rec;
	const char *setting;

	seq_printf(m, "%s over ", report->type->title);
	sp_print_fixed(m, sp_elapsed(header->start_ns, header->end_ns), NSEC_PER_SEC);
	seq_puts(m, " s\n");
	sp_print_unmatched(m, report);

	sp_for_each_rec(rec, &report->snap) {
		cond_resched();
		counter = sp_payload(rec);
		if (rec->type != SP_REC_COUNTER || !counter->value)
			continue;
		if (!strcmp(counter->text, "memory.shrunk_bytes"))
			seq_printf(m, "Memory was short, so the tables are %s KiB smaller than usual\n",
				   sp_total_text(counter->value, 1024).text);
		if (counter->kind != SP_COUNTER_LOSS ||
		    sp_print_is_of_another_tracer(report, counter))
			continue;
		seq_printf(m, "WARNING: data was lost: %s is %s", counter->text,
			   sp_total_text(counter->value, 1).text);
		setting = counter->text + strlen(counter->text) + 1;
		if (*setting)
			seq_printf(m, "; raise /proc/schedprobe/%s", setting);
		if (strstr(counter->text, ".blind_ns"))
			seq_puts(m, "; kprobes were switched off");
		seq_putc(m, '\n');
	}
}

void sp_print_lost(struct seq_file *m, struct sp_report *report)
{
	sp_total_t ns = sp_report_counter(report, "lost_ns");

	if (ns)
		seq_printf(m, "\n%s us  [lost]\n", sp_us(ns).text);
}

const struct sp_tracer_status *sp_report_status(const struct sp_report *report,
						enum sp_tracer_id id)
{
	const struct sp_tracer_status *status;
	const struct sp_rec *rec;

	sp_for_each_rec(rec, &report->snap) {
		cond_resched();
		status = sp_payload(rec);
		if (rec->type == SP_REC_TRACER && status->id == id)
			return status;
	}
	return NULL;
}

void sp_print_off(struct seq_file *m, const struct sp_report *report)
{
	const struct sp_report_type *type = report->type;
	const struct sp_tracer_status *status = sp_report_status(report, type->tracer);
	const char *name = sp_tracer_names[type->tracer];
	unsigned int id;

	if (status) {
		seq_printf(m, "The %s tracer cannot run on this kernel: %s.\n",
			   name, status->reason);
		return;
	}
	seq_printf(m, "The %s tracer is off. To turn it on:\n    echo ", name);
	for (id = 0; id < SP_NR_TRACERS; id++) {
		if (report->header->tracers & BIT(id))
			seq_printf(m, "%s,", sp_tracer_names[id]);
	}
	seq_printf(m, "%s > /proc/schedprobe/tracers\n", name);
}
