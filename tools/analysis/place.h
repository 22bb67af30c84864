/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the gist of a stack from the names of its frames. */
#ifndef SP_PLACE_H
#define SP_PLACE_H

#include "analysis/frames.h"

/* The frame of each stack that tells most. Both are strings, and "" for none. */
struct place {
	u32 kernel;
	u32 user;
};

enum wait_traits {
	WAIT_MUTEX = 1,		/* for a kernel mutex */
	WAIT_FUTEX = 2,
	WAIT_USER_LOCK = 4,	/* a lock of the program's own */
	WAIT_CHILD = 8,		/* for a child process */
	WAIT_FOR_WORK = 16,	/* where threads with nothing to do are found */
	WAIT_AT_RANDOM = 32,	/* a preemption by an interrupt, wherever the task was */
	WAIT_JOB_CONTROL = 64,	/* stopped by a signal */
	WAIT_FORCED = 128,	/* not by the task's own choice */
	WAIT_FULL = 256,	/* to write to a pipe or a socket */
	WAIT_SERVES = 512,	/* at a server's end of a socket, or for its turn there */
	WAIT_OBJECT_GUESSED = 1024,	/* its object is known only from the task's stack */
	WAIT_LOCK_GUESSED = 2048,	/* only the futex's value says that it is a lock */
};

enum source_kind { SOURCE_OTHER, SOURCE_TIMER, SOURCE_DISK, SOURCE_NETWORK };

/* What an interrupt was for. */
struct source {
	enum source_kind kind;
	u32 handler;		/* strings */
	u32 module;
};

/* Leaves out the scheduler, locks, wakeups, entry code and the C library. */
struct place place_of(const struct profile *profile, const struct party *party);
/* The frame of the kernel's place, as a stack of one, or of none. */
struct stack kernel_gist(const struct profile *profile, u32 kstack);
/* The frame of the user's place and its callers in the program, up to @max, in @frames. */
struct stack user_gist(const struct profile *profile, u32 ustack, u32 *frames, u32 max);
/* Whether the user stack reaches the program's own code, without a gap. */
bool has_user_place(const struct profile *profile, const struct party *party);
/* Whether frames are missing before it gets there. */
bool has_user_gap(const struct profile *profile, u32 ustack);
u32 wait_traits_of(const struct profile *profile, const struct party *party, u32 state);
struct source source_of(const struct profile *profile, u32 kstack);
/* Whether two stacks have a function in common, by the same rule. */
bool stacks_meet(const struct profile *profile, u32 a, u32 b);

static inline bool same_place(struct place a, struct place b)
{
	return a.kernel == b.kernel && a.user == b.user;
}

/* "KERNEL < USER", or the one that is known. Long names are cut. To be freed. */
char *place_text(const struct profile *profile, struct place place);

#endif /* SP_PLACE_H */
