/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A live trace, a recording and a history folder are each a series of chunks. A
 * chunk is a profile of a few seconds, with its own names and with its times
 * clipped to its window, so that chunks add up.
 */
#ifndef SP_SERIES_H
#define SP_SERIES_H

#include "model/profile.h"

/* The first member of whatever gives chunks. */
struct series {
	/*
	 * Returns the next chunk, which is valid until the next call, or NULL at the
	 * end. Unless @more is wanted, a trace ends now, and gives its last chunk.
	 */
	struct profile *(*next)(struct series *series, bool more);
};

/* Returns whether it wants more. */
typedef bool chunk_fn(struct profile *chunk, void *context);

/* The one loop that feeds every command. */
static inline void series_for_each(struct series *series, chunk_fn *take, void *context)
{
	struct profile *chunk;
	bool more = true;

	while ((chunk = series->next(series, more)))
		more &= take(chunk, context);
}

#endif /* SP_SERIES_H */
