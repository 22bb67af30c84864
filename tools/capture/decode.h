/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the reader share. Whatever finds a fault notes it, and goes on safely. */
#ifndef SP_DECODE_H
#define SP_DECODE_H

#include "capture/reader.h"

/* reader.c */

void reader_fail(struct reader *reader, const char *fault);
/* The next @size bytes, or string, of the record at hand; NULL or "" if that is too short. */
const void *reader_take(struct reader *reader, size_t size);
const char *reader_take_string(struct reader *reader);

/* These give the profile's ids for what a record has. */
u32 reader_stack(struct reader *reader, u32 id, bool user);
/* Takes @nr addresses. */
u32 reader_take_frames(struct reader *reader, u32 nr, bool truncated);
/* @comm has SP_COMM_LEN bytes. */
u32 reader_name(struct reader *reader, const char *comm, u32 tid, u32 tgid);
u32 reader_lock(struct reader *reader, __u64 address);

/* Reads a snapshot's names, and calls @visit with each record at hand. Returns the fault. */
typedef void record_fn(struct reader *reader, const struct sp_rec *record, void *context);
const char *reader_visit(struct reader *reader, const struct snapshot *snapshot, record_fn *visit,
			 void *context);

/* decode.c */

/* Adds the record at hand to the profile, unless it is a name or of an unknown type. */
void decode_record(struct reader *reader, const struct sp_rec *record, void *unused);

#endif /* SP_DECODE_H */
