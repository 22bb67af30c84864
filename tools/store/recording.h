/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profile in a file, as Documentation/recordings.md lays it out. The names in
 * the schemas are the file's tables and columns: one can be added at any time,
 * but none may go, or change its name or its meaning.
 */
#ifndef SP_RECORDING_H
#define SP_RECORDING_H

#include "model/profile.h"

#define RECORDING_MAGIC		"schedprobe recording "
#define RECORDING_VERSION	1

/* The size of a recording bounds the memory to load it, so short lines count for more. */
#define RECORDING_LINE_COST	128
#define RECORDING_MAX_MIB	1024
#define RECORDING_MAX_FRAMES	1024

#define MIB	(UINT64_C(1) << 20)

/* How the trace was made. Both are strings of the profile. */
struct recorded_setting {
	u32 name;
	u32 value;
};

struct recording {
	struct profile profile;
	struct table settings;
	bool has_unknown;	/* loading skipped tables or columns of a later release */
};

void recording_init(struct recording *recording);
void recording_free(struct recording *recording);

void recording_set(struct recording *recording, const char *name, const char *value);
/* Returns NULL if there is no such setting. */
const char *recording_setting(const struct recording *recording, const char *name);

/* About how many lines its recording has. */
u64 recording_rows(const struct profile *profile);
/* Returns the size that recording_load() will find. Errors are those of @out. */
u64 recording_save(const struct recording *recording, FILE *out);

/*
 * Initializes @recording, which is to be freed in any case. Returns NULL, or
 * the words that follow the file's name in a refusal, to be freed. Any bytes are
 * safe: once they are taken, each id and enum in the profile is valid.
 */
char *recording_load(struct recording *recording, FILE *in, u64 max_size);

#endif /* SP_RECORDING_H */
