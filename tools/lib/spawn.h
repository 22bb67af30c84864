/* SPDX-License-Identifier: GPL-2.0 */
/* Runs one of the system's programs, and reads what it prints. */
#ifndef SP_SPAWN_H
#define SP_SPAWN_H

#include <sys/types.h>

#include "lib/util.h"

struct spawn {
	FILE *output;		/* its stdout and stderr */
	pid_t pid;
};

/* It may run as root, so neither its directory nor its environment comes from the caller's. */
struct spawn spawn_start(char *const argv[]);
/* Skips the rest of the output, and returns whether the program succeeded. */
bool spawn_finish(struct spawn *spawn);

#endif /* SP_SPAWN_H */
