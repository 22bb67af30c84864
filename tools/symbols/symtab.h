/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of an ELF file, by address. */
#ifndef SYM_SYMTAB_H
#define SYM_SYMTAB_H

#include <errno.h>
#include <sys/types.h>
#include <unistd.h>

#include "lib/util.h"

#include <gelf.h>

struct sym_function {
	u64 start;
	const char *name;	/* belongs to the Elf */
	u32 size;
	u32 rank;		/* the lowest of several aliases is shown */
};

struct sym_symtab {
	struct sym_function *functions;
	size_t nr;
	size_t room;
	Elf *mini;		/* MiniDebugInfo, and the memory behind it */
	void *mini_bytes;
	bool no_memory;		/* functions are missing for that reason */
};

/* Either file may be NULL. What cannot be read is left out. */
void sym_symtab_load(struct sym_symtab *symtab, Elf *elf, Elf *debug);
void sym_symtab_free(struct sym_symtab *symtab);
const struct sym_function *sym_symtab_find(const struct sym_symtab *symtab, u64 address);
/* The variable at @address, as if it were a function. Returns false if there is none. */
bool sym_find_variable(Elf *elf, u64 address, struct sym_function *variable);
void sym_function_name(const struct sym_function *function, bool demangle, char *name, size_t size);

Elf_Scn *sym_elf_section(Elf *elf, const char *name);

#endif /* SYM_SYMTAB_H */
