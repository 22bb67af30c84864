// SPDX-License-Identifier: GPL-2.0
#include "relocs.h"

#ifdef __x86_64__
#define RELATIVE	R_X86_64_RELATIVE
#define ABSOLUTE	R_X86_64_64
#else
#define RELATIVE	R_AARCH64_RELATIVE
#define ABSOLUTE	R_AARCH64_ABS64
#endif

#define MAX_TAGS	1024
#define MAX_RELOCS	(16 << 20)

struct sym_reloc {
	u64 address;
	u64 value;
};

static bool read_at(const struct sym_segments *segments, u64 address, void *to, size_t size)
{
	const unsigned char *bytes = sym_segment_bytes(segments, address, size);

	if (bytes)
		memcpy(to, bytes, size);
	return bytes;
}

static u64 dynamic_tag(const struct sym_segments *segments, int64_t tag)
{
	Elf64_Dyn entry;

	for (u64 i = 0; segments->dynamic && i < MAX_TAGS; i++) {
		if (!read_at(segments, segments->dynamic + i * sizeof(entry), &entry,
			     sizeof(entry)) || entry.d_tag == DT_NULL)
			break;
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	}
	return 0;
}

static int compare_relocs(const void *left, const void *right)
{
	const struct sym_reloc *a = left, *b = right;

	return compare_u64(a->address, b->address);
}

bool sym_relocs_load(struct sym_relocs *relocs, const struct sym_segments *segments)
{
	u64 nr = min_u64(dynamic_tag(segments, DT_RELASZ) / sizeof(Elf64_Rela), MAX_RELOCS);
	const unsigned char *table = sym_segment_bytes(segments, dynamic_tag(segments, DT_RELA),
						       nr * sizeof(Elf64_Rela));
	u64 symbols = dynamic_tag(segments, DT_SYMTAB);

	*relocs = (struct sym_relocs){ .segments = segments };
	if (!table || !nr)
		return true;
	relocs->items = calloc(nr, sizeof(*relocs->items));
	if (!relocs->items)
		return false;
	for (u64 i = 0; i < nr; i++) {
		Elf64_Sym symbol = {};
		Elf64_Rela rela;
		u64 type;

		memcpy(&rela, table + i * sizeof(rela), sizeof(rela));
		type = ELF64_R_TYPE(rela.r_info);
		if (type == ABSOLUTE)
			read_at(segments, symbols + ELF64_R_SYM(rela.r_info) * sizeof(symbol),
				&symbol, sizeof(symbol));
		if (type == RELATIVE || symbol.st_shndx != SHN_UNDEF)
			relocs->items[relocs->nr++] = (struct sym_reloc){
				rela.r_offset, symbol.st_value + rela.r_addend
			};
	}
	qsort(relocs->items, relocs->nr, sizeof(*relocs->items), compare_relocs);
	return true;
}

void sym_relocs_free(struct sym_relocs *relocs)
{
	free(relocs->items);
	relocs->items = NULL;
	relocs->nr = 0;
}

u64 sym_pointer_at(const struct sym_relocs *relocs, u64 address)
{
	struct sym_reloc plain = { .address = address };
	const struct sym_reloc *found = NULL;

	if (relocs->nr)
		found = bsearch(&plain, relocs->items, relocs->nr, sizeof(plain), compare_relocs);
	if (found)
		return found->value;
	read_at(relocs->segments, address, &plain.value, sizeof(plain.value));
	return plain.value;
}
