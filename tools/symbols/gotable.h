/* SPDX-License-Identifier: GPL-2.0 */
/* The table of functions that Go's runtime needs, and that stripping therefore leaves. */
#ifndef SYM_GOTABLE_H
#define SYM_GOTABLE_H

#include "relocs.h"

struct sym_go_format;

struct sym_go_table {
	const struct sym_go_format *format;	/* NULL if the file has no table */
	struct sym_relocs relocs;
	const unsigned char *bytes;		/* from its header to the end of the segment */
	u64 size;
	u64 address;
	u64 text;				/* what functions' addresses count from */
	u64 nr;
	u64 index, functions, names, values;	/* where its parts are in @bytes */
	unsigned int quantum;			/* the length of the shortest instruction */
	bool no_memory;
};

struct sym_go_function {
	u64 start;
	u64 end;
	const char *name;
	u64 depths;		/* where its stack's depths are in the table; 0 for C */
	bool is_top;		/* nothing calls it */
	bool writes_sp;		/* in ways that @depths does not tell */
	bool has_flags;		/* the last two can be believed if they are false */
};

/* How far the stack pointer is below that of the function's entry, up to @end. */
struct sym_go_depth {
	int32_t bytes;
	u64 end;
};

void sym_go_load(struct sym_go_table *table, const struct sym_segments *segments);
void sym_go_free(struct sym_go_table *table);
bool sym_go_find(const struct sym_go_table *table, u64 address, struct sym_go_function *function);
bool sym_go_depth(const struct sym_go_table *table, const struct sym_go_function *function,
		  u64 address, struct sym_go_depth *depth);

#endif /* SYM_GOTABLE_H */
