/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A report file: a snapshot of the default instance as text.
 *
 * Each section makes items of one type of record. Items with the same key and
 * stacks become one, and are shown heaviest first.
 */
#ifndef SP_REPORT_H
#define SP_REPORT_H

#include <linux/seq_file.h>

#include "../core/snapshot.h"
#include "../lib/hist.h"

struct sp_report;

struct sp_item {
	struct {
		struct sp_party parties[2];
		u64 number;
	} key;
	const struct sp_stack *stacks[2];	/* of the parties */
	sp_total_t weight;
	bool ongoing;
	bool first;				/* it comes before heavier ones that are not */
	const void *row;
	const struct sp_section *section;
	struct sp_item *twin;			/* the next with this key */
};

#define sp_for_each_twin(each, item)					\
	for ((each) = (item); (each); (each) = (each)->twin, cond_resched())

struct sp_section {
	enum sp_rec_type type;
	const char *title;
	bool apart;		/* its items have no key, and never become one */
	/* Set the key and the weight, or return false to leave the item out. */
	bool (*fill)(const struct sp_report *report, struct sp_item *item);
	void (*show)(struct seq_file *m, struct sp_report *report,
		     const struct sp_item *item);
	/* Optional. Is asked once for each item, with its twins. */
	bool (*comes_first)(const struct sp_report *report, const struct sp_item *item);
	size_t most;		/* items to show, or 0 for all */
};

struct sp_report_type {
	const char *name;
	const char *title;			/* NULL if it is no tracer's */
	enum sp_tracer_id tracer;
	const struct sp_section *sections;	/* ends in a type of 0 */
	unsigned int snapshot;			/* more of enum sp_snapshot_flags */
	unsigned int types;			/* a bit for each other type of record it needs */
	/* Instead of items: sets report->nr and report->own, and shows each of those lines. */
	void (*arrange)(struct sp_report *report);
	void (*show)(struct seq_file *m, struct sp_report *report, size_t line);
	void (*head)(struct seq_file *m, struct sp_report *report);
	void (*foot)(struct seq_file *m, struct sp_report *report);
};

struct sp_report {
	const struct sp_report_type *type;
	struct sp_snapshot snap;
	const struct sp_header *header;
	struct sp_item *items;
	struct sp_item **order;
	struct sp_item **spare;			/* as large, for sorting */
	size_t nr;				/* in @order */
	void *own;				/* for vfree() */
	struct sp_hist hist;			/* a buffer for show() */
};

extern const struct sp_report_type sp_report_offcpu, sp_report_offwake;
extern const struct sp_report_type sp_report_runqlat, sp_report_runqslower;
extern const struct sp_report_type sp_report_longrun, sp_report_mutex;
extern const struct sp_report_type sp_report_blocked, sp_report_stalls, sp_report_stats;

#endif /* SP_REPORT_H */
