/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up snapshots, and reports in memory. */
#ifndef UNIT_EXAMPLE_H
#define UNIT_EXAMPLE_H

#include "capture/reader.h"
#include "cli/cli.h"
#include "unit.h"

/* Appends a record, and returns its zeroed payload, which the next one can move. */
void *put(struct snapshot *snapshot, enum sp_rec_type type, u32 flags, size_t size);
void put_header(struct snapshot *snapshot, u64 start_ns, u64 end_ns);
void put_symbol(struct snapshot *snapshot, u64 address, const char *name, u32 offset);
void put_counter(struct snapshot *snapshot, const char *name, enum sp_counter_kind kind,
		 const char *setting, total_t value);
/* @frames ends with a 0. */
void put_stack(struct snapshot *snapshot, u32 id, u32 flags, const u64 *frames);

/* A checked snapshot with records of every type. */
struct snapshot example_snapshot(void);

/* Names user frames "user" and their address. */
void example_reader(struct reader *reader, struct profile *profile);
/* Frees @snapshot. Returns whether it was taken. */
bool feed(struct reader *reader, struct snapshot snapshot);
/* Initializes @profile from example_snapshot(). */
void example_profile(struct profile *profile);

/* Parses a command line such as "offcputime -f". The result is never freed. */
const struct options *parse(const char *line);
/* To be freed. */
char *render(const struct profile *profile, const struct options *options);

#endif /* UNIT_EXAMPLE_H */
