/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Looks at what blocked tasks wait for, for TABLE_AWAITED. A wait that takes much of a
 * thread's time is met by some of the looks, whether it is one long wait or many short ones.
 */
#ifndef SP_LOOK_H
#define SP_LOOK_H

#include "capture/reader.h"

struct looks;
struct sp_symbols;

/* Without @symbols, nothing is learned of futexes. @duration_ns is the trace's, or 0. */
struct looks *looks_begin(struct reader *reader, struct sp_symbols *symbols, u64 duration_ns);
/* When the next look is due, by monotonic_ns(). */
u64 looks_due_ns(const struct looks *looks);
void looks_take(struct looks *looks);
/* The look that ends a chunk. It is added once the chunk has the rows of its threads. */
void looks_take_last(struct looks *looks);
void looks_add_last(struct looks *looks);
/* Gives the rows of TABLE_WAITS from @first on the objects that looks found during them. */
void looks_label_waits(struct looks *looks, size_t first);
/* The looks in a snapshot of the past, whose other rows were added. Frees @snapshot. */
void looks_add_past(struct reader *reader, struct snapshot snapshot);
/* @looks can be NULL. */
void looks_free(struct looks *looks);

#endif /* SP_LOOK_H */
