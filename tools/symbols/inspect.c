// SPDX-License-Identifier: GPL-2.0
/* Runs in a worker: reads what ties a file to its debug file. */
#include "inspect.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <zlib.h>

#ifdef __x86_64__
#define MACHINE	EM_X86_64
#else
#define MACHINE	EM_AARCH64
#endif

int sym_inspect_facts(struct sym_exchange *exchange)
{
	struct sym_facts *facts = exchange->reply;
	const char *link;
	GElf_Ehdr header;
	const void *id;
	ssize_t size;
	Elf *elf;

	memset(facts, 0, sizeof(*facts));
	exchange->size = sizeof(*facts);
	elf_version(EV_CURRENT);
	elf = elf_begin(exchange->request_fds[0], ELF_C_READ_MMAP, NULL);
	if (elf && gelf_getehdr(elf, &header)) {
		facts->is_elf = header.e_machine == MACHINE && gelf_getclass(elf) == ELFCLASS64;
		size = dwelf_elf_gnu_build_id(elf, &id);
		if (size > 0 && size <= SYM_MAX_BUILD_ID) {
			facts->build_id.size = size;
			memcpy(facts->build_id.bytes, id, size);
		}
		link = dwelf_elf_gnu_debuglink(elf, &facts->debuglink_crc);
		if (link)
			snprintf(facts->debuglink, sizeof(facts->debuglink), "%s", link);
	}
	elf_end(elf);
	return 0;
}

int sym_inspect_crc(struct sym_exchange *exchange)
{
	static unsigned char block[1 << 16];
	u32 *crc = exchange->reply;
	u64 done = 0;
	ssize_t size;

	*crc = 0;
	exchange->size = sizeof(*crc);
	while (done < exchange->request->size &&
	       (size = pread(exchange->request_fds[0], block, sizeof(block), (off_t)done)) > 0) {
		*crc = crc32(*crc, block, size);
		done += size;
	}
	return 0;
}
