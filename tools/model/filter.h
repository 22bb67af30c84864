/* SPDX-License-Identifier: GPL-2.0 */
/* Makes of recorded chunks what a trace with a query would have seen. */
#ifndef SP_FILTER_H
#define SP_FILTER_H

#include "model/query.h"

/* Starts as { query }. */
struct filter {
	const struct query *query;

	/* Private. */
	const struct profile *chunk;
	struct dict threads;	/* by tid: THREAD_IS_KERNEL, and the tgid */
	struct dict locks;	/* those that the chosen tasks took or awaited */
	bool any_task, any_wait;
};

/* Ends the program if the chunk's histograms cannot be grouped as the query says. */
void filter_chunk(struct filter *filter, struct profile *chunk);
/* Warns if the query has selected nothing, or asks for more than @sum was recorded with. */
void filter_end(struct filter *filter, const struct profile *sum, const char *file);

#endif /* SP_FILTER_H */
