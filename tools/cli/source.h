/* SPDX-License-Identifier: GPL-2.0 */
/* A slice of a recording or of a history folder, as a command line names it. */
#ifndef SP_SOURCE_H
#define SP_SOURCE_H

#include "model/query.h"
#include "store/recording.h"

struct source {
	const char *name;
	u64 max_mib;
	struct moment since, until;
	bool exact;		/* see recording_slice() */
};

/* These end the program on an error. @output is a file that will be written, or NULL. */
void source_open(struct recording *recording, const struct source *source, const char *output);
/*
 * Initializes @total with what @query selects of the slice. @check, which is
 * optional, sees the first chunk as it was recorded.
 */
void source_sum(struct profile *total, struct recording *recording, const struct query *query,
		void (*check)(const struct profile *chunk, const void *context),
		const void *context);

#endif /* SP_SOURCE_H */
