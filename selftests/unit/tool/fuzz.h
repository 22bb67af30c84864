/* SPDX-License-Identifier: GPL-2.0 */
/* What the seeded tests and libFuzzer do with an input. A broken promise aborts. */
#ifndef UNIT_FUZZ_H
#define UNIT_FUZZ_H

#include "example.h"
#include "store/recording.h"

struct bytes {
	char *data;
	size_t size;
};

/* example_profile(), with histograms by thread and a setting. */
void example_chunk(struct profile *chunk);
/* These are to be freed. A zero byte follows the data. */
struct bytes saved(const struct profile *chunk);
struct bytes unpacked(struct bytes packed);
/* As recording_read(). */
const char *open_bytes(struct recording *recording, const void *data, size_t size, u64 max_size);
/* Initializes @total with the sum of the slice. */
void add_up(struct profile *total, struct recording *recording);
/* Both of the above. Returns the words of a refusal, to be freed. */
char *load_bytes(struct profile *total, const void *data, size_t size, u64 max_size);
void narrow(struct profile *chunk, const struct options *options);

/*
 * Each returns whether the input was taken. If so, it goes through some views,
 * which its bytes choose, and through a recording of its own.
 */
bool fuzz_snapshot(const void *data, size_t size);
bool fuzz_recording(const void *data, size_t size);

/* For libFuzzer to start from. Frees @seed. */
void write_corpus(const char *name, struct bytes seed);

#endif /* UNIT_FUZZ_H */
