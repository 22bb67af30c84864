/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Saves chunks through a process of its own, so that a disk that hangs holds up
 * neither the trace nor its end. Chunks queue up for a while, and then are dropped.
 */
#ifndef SP_WRITER_H
#define SP_WRITER_H

#include <poll.h>

#include "model/profile.h"

/* One of @file and @folder. The rest is for the folder. */
struct destination {
	const char *file;
	const char *folder;
	u64 max_bytes;
	u64 keep_ns;
};

struct writer {
	struct pollfd poll;	/* when it has an event, call writer_flush() */
	u64 bytes;		/* of the chunks that were taken */

	/* Private. */
	const struct destination *to;
	pid_t pid;
	int socket;
	bool failed;
	char *queue;
	size_t sent, size;
	u64 *dropped;		/* by the process, which shares it */
	u64 overflows;		/* dropped here */
};

/* Before the trace starts. Ends the program if nothing can be written there. */
void writer_start(struct writer *writer, const struct destination *to);
/* These never block. They return false once a file cannot be written, which was said. */
bool writer_add(struct writer *writer, const struct profile *chunk);
bool writer_flush(struct writer *writer);
/* Waits for the rest to be written, and says what was dropped. Returns false after an error. */
bool writer_finish(struct writer *writer);

#endif /* SP_WRITER_H */
