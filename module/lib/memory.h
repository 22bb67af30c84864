/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that is taken only if the host can spare it. */
#ifndef SP_MEMORY_H
#define SP_MEMORY_H

#include <linux/gfp.h>

/* Reclaim once, then fail: no OOM killer, and nothing in the kernel's log. */
#define SP_GFP	(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

size_t sp_memory_total(void);

/* What is available, less a reserve for the host and less all claims. */
size_t sp_memory_spare(void);

/*
 * Announce that @bytes are about to be allocated in pieces, so that two callers
 * do not count on the same memory. Fails if that is over half of what is spare.
 */
bool sp_memory_claim(size_t bytes);
void sp_memory_unclaim(size_t bytes);

/* Zeroed memory that was claimed, or is needed whatever the cost. For vfree(). */
void *sp_vzalloc(size_t bytes);

/* The same for a reader's buffer, which makes its own claim. */
void *sp_buffer_alloc(size_t bytes);

/* Zeroed memory on the node of @cpu. */
void *sp_cpu_alloc(size_t bytes, unsigned int cpu);
void sp_cpu_free(void *block, size_t bytes);

#endif /* SP_MEMORY_H */
