/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of an ELF file, as the loader lays them out. */
#ifndef SYM_SEGMENTS_H
#define SYM_SEGMENTS_H

#include "lib/util.h"

#include <gelf.h>

#define SYM_MAX_SEGMENTS	64

/* All of it lies within the file. */
struct sym_segment {
	const unsigned char *bytes;
	u64 size;
	u64 offset;
	u64 address;
	u32 flags;	/* PF_X and so on */
};

struct sym_segments {
	struct sym_segment items[SYM_MAX_SEGMENTS];
	size_t nr;
	u64 dynamic;	/* the address of the dynamic section, or 0 */
};

void sym_segments_load(struct sym_segments *segments, Elf *elf);

/* These return NULL if no segment with all of @flags has that byte. */
const struct sym_segment *sym_segment_at_offset(const struct sym_segments *segments, u64 offset,
						u32 flags);
const struct sym_segment *sym_segment_at(const struct sym_segments *segments, u64 address,
					 u32 flags);
/* NULL unless one segment has all @size of them. */
const unsigned char *sym_segment_bytes(const struct sym_segments *segments, u64 address, u64 size);

#endif /* SYM_SEGMENTS_H */
