/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A chunk as text, as Documentation/recordings.md lays it out. The names in the
 * schemas are its tables and columns: one can be added at any time, but none may
 * go, or change its name or its meaning.
 */
#ifndef SP_TEXT_H
#define SP_TEXT_H

#include "model/profile.h"

#define RECORDING_MAGIC		"schedprobe recording "
#define RECORDING_VERSION	2

/* The size of the text bounds the memory to load it, so short lines count for more. */
#define RECORDING_LINE_COST	128
#define RECORDING_MAX_FRAMES	1024

/* Where chunks are read from, one after another. Starts as { in, max_size }. */
struct text_source {
	FILE *in;
	u64 max_size;
	u64 size;
	u64 line_number;
	u64 version;		/* of the last chunk */
	bool ended;		/* nothing follows that */
	bool cut_short;		/* the fault is that the text stops */
	bool has_unknown;	/* tables or columns of a later release were skipped */
};

/* Errors are those of @out. */
void text_save(const struct profile *chunk, FILE *out);

/*
 * Initializes @chunk, which is to be freed in any case. Returns NULL, or the words
 * that follow the file's name in a refusal, to be freed. Any bytes are safe: once
 * they are taken, each id and enum in the chunk is valid.
 */
char *text_load(struct text_source *source, struct profile *chunk);

#endif /* SP_TEXT_H */
