/* SPDX-License-Identifier: GPL-2.0 */
/* Makes chunks of snapshots. It makes no system call of its own. */
#ifndef SP_READER_H
#define SP_READER_H

#include "capture/snapshot.h"
#include "model/carry.h"

/* Starts as all zeros but for the members that are not private. All but @profile are optional. */
struct reader {
	struct profile *profile;
	/* Returns the profile's stack for a user stack or a copy. */
	u32 (*user_stack)(const struct sp_rec *record, void *context);
	/* A copy can come one drain after its row. This is to drain, and to add the copies. */
	void (*fetch_copies)(void *context);
	void *context;
	/* Returns the whole name of a process whose comm is full, with @names for a cache. */
	const char *(*whole_name)(struct dict *names, const char *comm, u32 pid);
	const char *hidden_comm;	/* rows of @hidden_pid under this name are left out */
	u32 hidden_pid;
	u64 keep_copies_ns;		/* how long after a copy the first row can name it */
	const char *fault;		/* the first thing that was wrong with a snapshot */

	/* Private. */
	struct carry carry;
	struct dict copies;		/* by id, or by struct sleeper: a struct copy_value */
	u32 generation;			/* counts the calls of reader_renew() */
	u64 generation_ns;		/* when that last went up */
	bool may_fetch;
	struct dict names;		/* see names.h */
	struct dict symbols, stacks;	/* of the snapshot at hand */
	struct dict queues;		/* likewise: each a struct sp_workqueue */
	struct dict patterns;		/* likewise: each a struct wait_row */
	const char *at, *end;		/* the rest of the record at hand */
};

/* These take only what snapshot_check() has passed, and return @reader->fault. */

/* Comes first. */
const char *reader_add_copies(struct reader *reader, const struct snapshot *snapshot);
/* Adds the rest. A missing copy is fetched if @may_fetch, and else is a lost stack. */
const char *reader_add_rows(struct reader *reader, const struct snapshot *snapshot, bool may_fetch);

/* After a snapshot with ongoing rows: clips the profile to its window. */
void reader_clip(struct reader *reader);
/* Once the profile has no rows, drops the names that later chunks will not need. */
void reader_renew(struct reader *reader);
/* Makes the profile anew, with all its rows, and each frame as @revise changes it. */
void reader_revise(struct reader *reader,
		   void (*revise)(struct profile *to, struct frame *frame, void *context),
		   void *context);
void reader_free(struct reader *reader);

#endif /* SP_READER_H */
