/* SPDX-License-Identifier: GPL-2.0 */
/* The pieces of text that reports share. None of them shows an address. */
#ifndef SP_PRINT_H
#define SP_PRINT_H

#include "../lib/total.h"
#include "report.h"

/* In whole microseconds, as sp_total_text(). */
#define sp_us(ns)	sp_total_text(ns, NSEC_PER_USEC)

/* @ns in units of @unit_ns, with three decimals. */
void sp_print_fixed(struct seq_file *m, sp_total_t ns, u64 unit_ns);

/* @comm is padded with zeros, or a struct sp_worker_comm. */
void sp_print_name(struct seq_file *m, const char *comm);

/* "name (id)" */
void sp_print_task(struct seq_file *m, const char *comm, u32 tid);

/* "name+0x1f [module]", of a frame or a lock. */
void sp_print_symbol(struct seq_file *m, const struct sp_report *report,
		     u64 address);

/* The kernel stack of one of an item's parties, a frame on each line. */
void sp_print_stack(struct seq_file *m, const struct sp_report *report,
		    const struct sp_item *item, unsigned int party);

/* A line for @waker, who is the second party of @item, and its stack. */
void sp_print_waker(struct seq_file *m, const struct sp_report *report,
		    const struct sp_item *item, const struct sp_party *waker);

/* What a task waits for; and only the file system or the device of that. */
void sp_print_object(struct seq_file *m, const struct sp_report *report,
		     const struct sp_awaited *wait);
void sp_print_storage(struct seq_file *m, const struct sp_awaited *wait);

/* How long before the report something happened. */
void sp_print_age(struct seq_file *m, const struct sp_report *report, u64 ns);

/* The report's first lines: what it is, the window, and every loss. */
void sp_print_title(struct seq_file *m, const struct sp_report *report);

/* The row for the time that its tracer has lost, if any. */
void sp_print_lost(struct seq_file *m, struct sp_report *report);

/* Why its tracer does not run, and what to do about it. */
void sp_print_off(struct seq_file *m, const struct sp_report *report);

/* The value of the counter TRACER.@name, or 0. */
sp_total_t sp_report_counter(const struct sp_report *report, const char *name);

/* Of the tracer @id, or NULL if it was not asked for. */
const struct sp_tracer_status *sp_report_status(const struct sp_report *report,
						enum sp_tracer_id id);

extern const char *const sp_state_names[SP_NR_STATES];

/* A warning that names the filters, if they have selected nothing. */
void sp_print_unmatched(struct seq_file *m, const struct sp_report *report);

#endif /* SP_PRINT_H */
