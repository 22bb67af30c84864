/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes a file so that others see the old one or the whole new one. Until it
 * is committed the new one has no name, so a run that fails or is killed leaves
 * nothing behind. "-", an open file such as /dev/stdout, a FIFO and a device are
 * written in place. Errors end the program.
 */
#ifndef SP_REPLACE_H
#define SP_REPLACE_H

#include "lib/path.h"

/* Who can read a new file. One that replaces a trusted user's keeps that one's rights. */
enum file_access {
	FILE_PRIVATE,		/* the user, who under sudo is its caller */
	FILE_PUBLIC,
};

struct replacement {
	const char *name;
	struct path path;
	enum file_access access;
	bool pending;		/* the file has no name yet */
	FILE *out;
};

/* Returns @file->out. */
FILE *replace_open(struct replacement *file, const char *name, enum file_access access);
/* Puts what was written in the old file's place. What is written later is added to it. */
void replace_commit(struct replacement *file);
/* Waits until what was committed is on the disk, if it is a file. */
void replace_sync(struct replacement *file);
/* Closes without a commit. */
void replace_abandon(struct replacement *file);
/* Commits, and closes. */
void replace_close(struct replacement *file);

#endif /* SP_REPLACE_H */
