// SPDX-License-Identifier: GPL-2.0
#include "segments.h"

void sym_segments_load(struct sym_segments *segments, Elf *elf)
{
	size_t size = 0;
	const unsigned char *file = (const unsigned char *)elf_rawfile(elf, &size);
	GElf_Phdr header;

	*segments = (struct sym_segments){};
	for (int i = 0; file && segments->nr < SYM_MAX_SEGMENTS && gelf_getphdr(elf, i, &header);
	     i++) {
		if (header.p_type == PT_DYNAMIC)
			segments->dynamic = header.p_vaddr;
		if (header.p_type != PT_LOAD || header.p_offset > size)
			continue;
		segments->items[segments->nr++] = (struct sym_segment){
			.bytes = file + header.p_offset,
			.size = min_u64(header.p_filesz, size - header.p_offset),
			.offset = header.p_offset,
			.address = header.p_vaddr,
			.flags = header.p_flags,
		};
	}
}

const struct sym_segment *sym_segment_at_offset(const struct sym_segments *segments, u64 offset,
						u32 flags)
{
	for (size_t i = 0; i < segments->nr; i++) {
		const struct sym_segment *segment = &segments->items[i];

		if ((segment->flags & flags) == flags && offset - segment->offset < segment->size)
			return segment;
	}
	return NULL;
}

const struct sym_segment *sym_segment_at(const struct sym_segments *segments, u64 address,
					 u32 flags)
{
	for (size_t i = 0; i < segments->nr; i++) {
		const struct sym_segment *segment = &segments->items[i];

		if ((segment->flags & flags) == flags && address - segment->address < segment->size)
			return segment;
	}
	return NULL;
}

const unsigned char *sym_segment_bytes(const struct sym_segments *segments, u64 address, u64 size)
{
	const struct sym_segment *segment = sym_segment_at(segments, address, 0);

	if (!segment || size > segment->size - (address - segment->address))
		return NULL;
	return segment->bytes + (address - segment->address);
}
