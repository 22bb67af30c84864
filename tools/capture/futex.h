/* SPDX-License-Identifier: GPL-2.0 */
/* The locks of user space that tasks wait for: their names, and their owners. */
#ifndef SP_FUTEX_H
#define SP_FUTEX_H

#include "model/profile.h"

struct sp_symbols;

/* Starts as all zeros but for @symbols, which can be NULL. */
struct futexes {
	struct sp_symbols *symbols;
	struct dict known;	/* by process and address: a struct futex */
	struct dict threads;	/* by process and inner id: the index of a thread's row, plus 1 */
	struct dict owners;	/* the ids of the threads that were found to hold one */
	u64 spent_ns;
};

/*
 * Names the object of @row. If that is ongoing, and a lock of glibc's, this sets its
 * holder too; then @profile must have the ongoing rows of its threads.
 */
void futex_describe(struct futexes *futexes, struct profile *profile,
		    const struct sp_awaited *from, struct awaited_row *row);

/* The same for a System V semaphore. Returns false unless another process seems to hold it. */
bool semaphore_describe(struct futexes *futexes, struct profile *profile,
			const struct sp_awaited *from, struct awaited_row *row);

/* At the end of a chunk. */
void futexes_forget(struct futexes *futexes);

#endif /* SP_FUTEX_H */
