// SPDX-License-Identifier: GPL-2.0
#include "symtab.h"

#include <lzma.h>

/* Keeps libiberty.h from declaring basename() against string.h. */
#define HAVE_DECL_BASENAME 1
/* Red Hat gives libiberty's headers no directory, and its GCC 4.8 cannot ask. */
#ifdef __has_include
#if __has_include("libiberty/demangle.h")
#include <libiberty/demangle.h>
#endif
#endif
#ifndef DMGL_AUTO
#include <demangle.h>
#endif

#define MAX_SYMBOLS	(8 << 20)
#define MAX_MINI_BYTES	(256 << 20)
#define MAX_MANGLED	16384
#define MAX_NESTING	16	/* functions that start inside another */

Elf_Scn *sym_elf_section(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	const char *found;
	GElf_Shdr header;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		found = elf_strptr(elf, names, header.sh_name);
		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

/* Prefers the name that a programmer would call: read, not __libc_read. */
static u32 rank_of(const GElf_Sym *symbol, const char *name)
{
	u32 rank = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
	size_t underscores = strspn(name, "_");

	rank |= !symbol->st_size << 1;
	rank = rank << 2 | (underscores < 3 ? underscores : 3);
	return rank << 8 | strnlen(name, 255);
}

static void add_section(struct sym_symtab *symtab, Elf *elf, Elf_Data *data, size_t strings)
{
	struct sym_function *functions;
	const char *name;
	GElf_Sym symbol;
	int i, type;

	for (i = 0; i < MAX_SYMBOLS && gelf_getsym(data, i, &symbol); i++) {
		type = GELF_ST_TYPE(symbol.st_info);
		if (symbol.st_shndx == SHN_UNDEF || symbol.st_size > UINT32_MAX)
			continue;
		if (type != STT_FUNC && type != STT_GNU_IFUNC &&
		    !(type == STT_NOTYPE && symbol.st_size))
			continue;
		name = elf_strptr(elf, strings, symbol.st_name);
		if (!name || !*name)
			continue;
		if (symtab->nr == MAX_SYMBOLS)
			return;
		functions = try_grow(symtab->functions, &symtab->room, symtab->nr + 1,
				     sizeof(*functions));
		if (!functions) {
			symtab->no_memory = true;
			return;
		}
		symtab->functions = functions;
		functions[symtab->nr++] = (struct sym_function){
			symbol.st_value, name, symbol.st_size, rank_of(&symbol, name)
		};
	}
}

static bool add_table(struct sym_symtab *symtab, Elf *elf, GElf_Word type)
{
	size_t before = symtab->nr;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while (elf && (section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_type == type) {
			add_section(symtab, elf, elf_getdata(section, NULL), header.sh_link);
			break;
		}
	}
	return symtab->nr > before;
}

static void *unpack(const Elf_Data *data, size_t *size, bool *no_memory)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	uint8_t *bytes = NULL, *more;
	size_t room = 0;
	lzma_ret ret;

	ret = lzma_stream_decoder(&stream, MAX_MINI_BYTES, 0);
	stream.next_in = data->d_buf;
	stream.avail_in = data->d_size;
	while (ret == LZMA_OK && stream.total_out < MAX_MINI_BYTES) {
		more = try_grow(bytes, &room, stream.total_out + 65536, 1);
		if (!more) {
			ret = LZMA_MEM_ERROR;
			break;
		}
		bytes = more;
		stream.next_out = bytes + stream.total_out;
		stream.avail_out = room - stream.total_out;
		ret = lzma_code(&stream, LZMA_FINISH);
	}
	*size = stream.total_out;
	lzma_end(&stream);
	if (ret == LZMA_STREAM_END)
		return bytes;
	if (ret == LZMA_MEM_ERROR)
		*no_memory = true;
	free(bytes);
	return NULL;
}

static void add_mini_debug_info(struct sym_symtab *symtab, Elf *elf)
{
	Elf_Data *data = elf_rawdata(sym_elf_section(elf, ".gnu_debugdata"), NULL);
	size_t size;

	if (!data || !data->d_buf)
		return;
	symtab->mini_bytes = unpack(data, &size, &symtab->no_memory);
	if (!symtab->mini_bytes)
		return;
	symtab->mini = elf_memory(symtab->mini_bytes, size);
	add_table(symtab, symtab->mini, SHT_SYMTAB);
}

/* The best alias comes last, where a search from above meets it first. */
static int compare_functions(const void *left, const void *right)
{
	const struct sym_function *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	return strcmp(b->name, a->name);
}

void sym_symtab_load(struct sym_symtab *symtab, Elf *elf, Elf *debug)
{
	if (!add_table(symtab, debug, SHT_SYMTAB) && !add_table(symtab, elf, SHT_SYMTAB))
		add_mini_debug_info(symtab, elf);
	add_table(symtab, elf, SHT_DYNSYM);
	if (symtab->nr)
		qsort(symtab->functions, symtab->nr, sizeof(*symtab->functions), compare_functions);
}

void sym_symtab_free(struct sym_symtab *symtab)
{
	free(symtab->functions);
	elf_end(symtab->mini);
	free(symtab->mini_bytes);
}

/* The nearest symbol is no answer: in a stripped file it is another function's. */
const struct sym_function *sym_symtab_find(const struct sym_symtab *symtab, u64 address)
{
	size_t low = 0, high = symtab->nr, middle, tries;
	const struct sym_function *function;

	while (low < high) {
		middle = low + (high - low) / 2;
		if (symtab->functions[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (tries = 0; low && tries < MAX_NESTING; tries++) {
		function = &symtab->functions[--low];
		if (address == function->start || address - function->start < function->size)
			return function;
	}
	return NULL;
}

/* Few are ever asked for, so they are not kept. */
bool sym_find_variable(Elf *elf, u64 address, struct sym_function *variable)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Data *data;

	while (elf && (section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; i < MAX_SYMBOLS && gelf_getsym(data, i, &symbol); i++) {
			if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT ||
			    symbol.st_shndx == SHN_UNDEF ||
			    address - symbol.st_value >= symbol.st_size)
				continue;
			variable->start = symbol.st_value;
			variable->name = elf_strptr(elf, header.sh_link, symbol.st_name);
			if (variable->name)
				return true;
		}
	}
	return false;
}

void sym_function_name(const struct sym_function *function, bool demangle, char *name, size_t size)
{
	static char mangled[MAX_MANGLED];
	char *plain = NULL;

	snprintf(mangled, sizeof(mangled), "%s", function->name);
	*strchrnul(mangled, '@') = '\0';	/* the symbol's version */
	if (demangle && mangled[0] == '_')
		plain = cplus_demangle(mangled, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
	snprintf(name, size, "%.*s", (int)size - 1, plain ? plain : mangled);
	free(plain);
}
