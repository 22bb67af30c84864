/* SPDX-License-Identifier: GPL-2.0 */
/* A recording or a history folder, which anybody may have made, as a series of chunks. */
#ifndef SP_RECORDING_H
#define SP_RECORDING_H

#include "lib/times.h"
#include "model/series.h"
#include "store/member.h"

struct index_entry {
	struct label label;
	u64 offset;
	u32 file;			/* in @paths */
	bool junk_follows;
	struct profile *loaded;		/* of a file without labels, which is read whole */
};

struct recording {
	struct series series;
	const char *name;
	u64 max_size;			/* of one chunk's text, or of a file without labels */
	struct index_entry *entries;
	size_t nr;
	size_t next, end;		/* what is left of the slice */
	u64 before_ns, after_ns;	/* how much more than was asked for an exact slice has */

	/* Private. */
	size_t room;
	char **paths;			/* of a folder's files */
	u32 nr_paths;
	bool growing;			/* a recorder is writing to the folder */
	FILE *in;
	u32 in_file;
	char *copy;			/* of a pipe, which @in then reads */
	struct profile chunk;
	size_t nr_given, nr_skipped;
	char *fault;			/* of the first that was skipped */
	u64 fault_ns;
	bool has_unknown;
};

/*
 * Both return NULL, or the words that follow the name in a refusal. The slice is
 * the whole. Chunks that turn out to be damaged are skipped, with a warning.
 */
const char *recording_open(struct recording *recording, const char *name, u64 max_size);
/* Takes over @in. */
const char *recording_read(struct recording *recording, const char *name, FILE *in, u64 max_size);

/* After the series has ended: NULL if it gave any chunk, or else why not, in such words. */
const char *recording_fault(const struct recording *recording);
void recording_close(struct recording *recording);

/* slice.c */

/*
 * Narrows the slice to the chunks whose middle lies between these times, so that
 * slices that meet have each chunk once; failing that, or if it is to be @exact, to those
 * that overlap it. Ends the program if there is none.
 */
void recording_slice(struct recording *recording, const struct moment *since,
		     const struct moment *until, bool exact);
/* "from DATE to DATE". To be freed. */
char *recording_range(const struct recording *recording);

#endif /* SP_RECORDING_H */
