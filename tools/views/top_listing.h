/* SPDX-License-Identifier: GPL-2.0 */
/* The text of top: its table of threads, and the stacks of one. */
#ifndef SP_LISTING_H
#define SP_LISTING_H

#include "analysis/tasks.h"

/* In the order of the table. Those between the stall and the name are enum part. */
enum column {
	COLUMN_TID,
	COLUMN_PID,
	COLUMN_STALL,
	COLUMN_FIRST_PART,
	COLUMN_COMM = COLUMN_FIRST_PART + NR_PARTS,
	NR_COLUMNS
};

/* What --sort calls them, up to a NULL. */
extern const char *const column_names[];

/* Which threads to show, and how. */
struct selection {
	u32 sort;		/* enum column */
	bool reverse;
	bool no_idle;
	const char *filter;	/* a part of the name in any case, or a whole id; or NULL */
};

/* Starts as all zeros. */
struct listing {
	const struct tasks *tasks;
	const struct task **rows;
	size_t nr;
	u64 window_ns;
};

void listing_fill(struct listing *listing, const struct tasks *tasks, u64 window_ns,
		  const struct selection *selection);
void listing_free(struct listing *listing);

/* Each returns one line without its end, to be freed. */
char *listing_summary(const struct listing *listing);
char *listing_row(const struct listing *listing, const struct task *task, bool with_pid);
/* Sets @start and @length to where the title of @column is. */
char *listing_heading(bool with_pid, enum column column, int *start, int *length);

/* What the thread waits for at the place that its row shows. */
struct object listing_object(const struct task *task);

void listing_print_stacks(FILE *out, const struct listing *listing, const struct task *task);

#endif /* SP_LISTING_H */
