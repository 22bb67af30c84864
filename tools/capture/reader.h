/* SPDX-License-Identifier: GPL-2.0 */
/* Adds snapshots to a profile. It makes no system call of its own. */
#ifndef SP_READER_H
#define SP_READER_H

#include "capture/snapshot.h"
#include "model/profile.h"

/* Starts as all zeros but for the members that are not private. */
struct reader {
	struct profile *profile;
	/* Returns the profile's stack for a user stack or a copy. Optional. */
	u32 (*user_stack)(const struct sp_rec *record, void *context);
	/* Returns the flag that stands for a setting, or NULL. Optional. */
	const char *(*flag_of)(const char *setting);
	void *context;
	const char *hidden_comm;	/* rows of @hidden_pid under this name are left out */
	u32 hidden_pid;

	/* Private. */
	struct dict copies;		/* all that ever came: their stacks */
	struct dict symbols, stacks;	/* of the snapshot at hand */
	u32 *frames;
	size_t room;
};

/* These take only what snapshot_check() has passed. */

/* Comes first. Returns whether each copy that the rows name has come by now. */
bool reader_add_copies(struct reader *reader, const struct snapshot *snapshot);
/* Adds the rest. A copy that has still not come is a lost stack. */
void reader_add_rows(struct reader *reader, const struct snapshot *snapshot);
void reader_free(struct reader *reader);

#endif /* SP_READER_H */
