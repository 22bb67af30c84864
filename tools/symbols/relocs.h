/* SPDX-License-Identifier: GPL-2.0 */
/* The pointers in an ELF file's data. Some linkers leave them all to the loader. */
#ifndef SYM_RELOCS_H
#define SYM_RELOCS_H

#include "segments.h"

struct sym_reloc;

struct sym_relocs {
	const struct sym_segments *segments;
	struct sym_reloc *items;	/* by address */
	size_t nr;
};

/* False if memory ran out. */
bool sym_relocs_load(struct sym_relocs *relocs, const struct sym_segments *segments);
void sym_relocs_free(struct sym_relocs *relocs);

/* The pointer at @address, were the file loaded where it was linked for; or 0. */
u64 sym_pointer_at(const struct sym_relocs *relocs, u64 address);

#endif /* SYM_RELOCS_H */
