/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the tool from taking the last memory of the host, or of its own cgroup. */
#ifndef SP_MEMORY_H
#define SP_MEMORY_H

#include "lib/util.h"

/* The bytes that this process can take before the host or a cgroup of its own runs out. */
u64 memory_spare(void);
/* The same, with procfs at @proc. */
u64 memory_spare_in(const char *proc);

/* Ends the program if there is too little memory to trace at all. */
void memory_require(void);

/*
 * Whether this process has grown, and now holds more memory than would be left to
 * spare after it took @more bytes.
 */
bool memory_outgrown(u64 more);

/* For a long run: a large block goes back to the system as soon as it is freed. */
void memory_return_large_blocks(void);

/* Makes this process and its later children the first choice of the OOM killer. */
void memory_raise_oom_score(void);

#endif /* SP_MEMORY_H */
