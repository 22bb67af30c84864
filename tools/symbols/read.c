// SPDX-License-Identifier: GPL-2.0
/* Runs in a worker: keeps files loaded, and describes sites in them. */
#include "cfi.h"
#include "derive.h"
#include "goframe.h"
#include "inspect.h"
#include "jitmap.h"
#include "proc.h"
#include "segments.h"
#include "symtab.h"

#include <sys/auxv.h>

#define MAX_OBJECTS	256

struct object {
	u64 image;		/* 0 for a free slot */
	u64 used;
	void *vdso;
	Elf *elf, *debug;
	struct sym_segments segments;
	struct sym_symtab symtab;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf;		/* only for its .debug_frame */
	bool tried_dwarf;
	struct sym_go_table go;
	struct sym_jitmap jitmap;
	struct sym_version jit_version;
};

static struct object objects[MAX_OBJECTS];
static u64 nr_uses;

static void unload(struct object *object)
{
	sym_jitmap_free(&object->jitmap);
	sym_go_free(&object->go);
	sym_symtab_free(&object->symtab);
	dwarf_cfi_end(object->eh_frame);
	dwarf_end(object->dwarf);
	elf_end(object->debug);
	elf_end(object->elf);
	free(object->vdso);
	memset(object, 0, sizeof(*object));
}

static Elf *map_elf(int fd)
{
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (elf)
		elf_cntl(elf, ELF_C_FDDONE);
	return elf;
}

/* Every 64-bit process has the same vDSO. libelf wants to be able to write to it. */
static Elf *copy_vdso(struct object *object)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	size_t size;

	if (!header)
		return NULL;
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	object->vdso = malloc(size);
	return object->vdso ? elf_memory(memcpy(object->vdso, header, size), size) : NULL;
}

/* The search for Go's table reads all of a file's variables. */
static bool may_have_go(Elf *elf)
{
	return sym_elf_section(elf, ".go.buildinfo") || sym_elf_section(elf, ".gopclntab") ||
	       sym_elf_section(elf, ".noptrdata") || !sym_elf_section(elf, ".text");
}

static void load(struct object *object, const struct sym_exchange *exchange)
{
	object->image = exchange->request->image;
	if (exchange->request->kind == SYM_IMAGE_JIT)
		return;
	elf_version(EV_CURRENT);
	if (exchange->request->kind == SYM_IMAGE_VDSO)
		object->elf = copy_vdso(object);
	else
		object->elf = map_elf(exchange->request_fds[0]);
	if (!object->elf)
		return;
	sym_segments_load(&object->segments, object->elf);
	object->debug = map_elf(exchange->request_fds[1]);
	object->eh_frame = dwarf_getcfi_elf(object->elf);
	if (may_have_go(object->elf))
		sym_go_load(&object->go, &object->segments);
	sym_symtab_load(&object->symtab, object->elf, object->debug);
}

/* Returns the object of an image, or else the one that was used longest ago. */
static struct object *find_slot(u64 image)
{
	struct object *object, *oldest = objects;

	for (object = objects; object < objects + MAX_OBJECTS; object++) {
		if (object->image == image)
			return object;
		if (object->used < oldest->used)
			oldest = object;
	}
	return oldest;
}

static bool has_debug_frame(Elf *elf)
{
	return sym_elf_section(elf, ".debug_frame") || sym_elf_section(elf, ".zdebug_frame");
}

/* libdw unpacks all of a file's DWARF to open it, so this is a last resort. */
static Dwarf_CFI *debug_frame(struct object *object)
{
	Elf *elf;

	if (!object->tried_dwarf) {
		object->tried_dwarf = true;
		elf = has_debug_frame(object->elf) ? object->elf : object->debug;
		if (has_debug_frame(elf))
			object->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	}
	return object->dwarf ? dwarf_getcfi(object->dwarf) : NULL;
}

/* A direct call stays within the code of its file, which can lie in several segments. */
static void find_call(const struct object *object, const struct sym_segment *code, u64 at,
		      struct sym_site *site)
{
	sym_code_find_call(code->bytes, code->size, at, site);
	if (!(site->flags & SYM_SITE_DIRECT_CALL))
		return;
	if (sym_segment_at(&object->segments, code->address + at + site->callee, PF_X))
		site->flags &= ~SYM_SITE_INDIRECT_CALL;
	else
		site->flags &= ~SYM_SITE_DIRECT_CALL;
}

static int describe_elf(struct object *object, const struct sym_request *request,
			struct sym_site_reply *reply)
{
	const struct sym_function *function;
	const struct sym_segment *code;
	u64 at, address, inside;

	code = sym_segment_at_offset(&object->segments, request->address - request->is_return,
				     PF_X);
	if (!code)
		return -ENOEXEC;
	at = request->address - code->offset;
	address = code->address + at;
	inside = address;

	if (!sym_code_find_sigreturn(code->bytes, code->size, at, reply)) {
		if (request->is_return) {
			/* A call that never returns can be the end of its function. */
			inside--;
			find_call(object, code, at, &reply->site);
		}
		if (sym_go_describe(&object->go, address, request->is_return, reply))
			return 0;
		if (!sym_cfi_compile(object->eh_frame, inside, reply) &&
		    !sym_cfi_compile(debug_frame(object), inside, reply))
			sym_derive(code->bytes, code->size, at, request->is_return, reply);
	}
	function = sym_symtab_find(&object->symtab, inside);
	if (function) {
		sym_function_name(function, request->demangle, reply->name, sizeof(reply->name));
		reply->site.offset = address - function->start;
	}
	return 0;
}

static int describe_variable(struct object *object, const struct sym_request *request,
			     struct sym_site_reply *reply)
{
	struct sym_function variable;
	GElf_Phdr segment = {}, each;
	u64 address;

	for (int i = 0; gelf_getphdr(object->elf, i, &each); i++) {
		if (each.p_type == PT_LOAD && (each.p_flags & PF_X) &&
		    each.p_offset < request->code_end)
			segment = each;
	}
	if (!segment.p_type)
		return -ENOEXEC;
	address = request->address - segment.p_offset + segment.p_vaddr;
	if (sym_find_variable(object->debug, address, &variable) ||
	    sym_find_variable(object->elf, address, &variable)) {
		sym_function_name(&variable, request->demangle, reply->name, sizeof(reply->name));
		reply->site.offset = address - variable.start;
	}
	return 0;
}

static int describe_jit(struct object *object, const struct sym_exchange *exchange,
			struct sym_site_reply *reply)
{
	const struct sym_request *request = exchange->request;
	struct sym_version *known = &object->jit_version;
	const char *name;
	struct stat info;
	u64 start;
	int fd = exchange->request_fds[0];

	if (fd >= 0 && !fstat(fd, &info)) {
		struct sym_version version = sym_version_of(&info);

		if (memcmp(&version, known, sizeof(version)) != 0) {
			if (version.inode != known->inode || version.size <= known->size ||
			    !sym_jitmap_is_continued(&object->jitmap, fd))
				sym_jitmap_free(&object->jitmap);
			*known = version;
			sym_jitmap_read(&object->jitmap, fd);
		}
	}
	if (fd < 0 && !object->jitmap.nr)
		reply->site.flags |= SYM_SITE_NO_MAP;
	name = sym_jitmap_find(&object->jitmap, request->address - request->is_return, &start);
	if (name) {
		snprintf(reply->name, sizeof(reply->name), "%s", name);
		reply->site.offset = request->address - start;
	}
	return 0;
}

static int describe(struct object *object, struct sym_exchange *exchange)
{
	const struct sym_request *request = exchange->request;
	struct sym_site_reply *reply = exchange->reply;
	int err;

	if (object->image != request->image) {
		if (request->kind == SYM_IMAGE_ELF && exchange->request_fds[0] < 0)
			return -EBADF;
		unload(object);
		load(object, exchange);
	}
	object->used = ++nr_uses;

	memset(&reply->site, 0, sizeof(reply->site));
	reply->name[0] = '\0';
	exchange->size = sizeof(*reply);
	if (request->kind == SYM_IMAGE_JIT)
		err = describe_jit(object, exchange, reply);
	else if (request->code_end)
		err = describe_variable(object, request, reply);
	else
		err = describe_elf(object, request, reply);
	if (object->symtab.no_memory || object->jitmap.no_memory || object->go.no_memory)
		return -ENOMEM;
	return err;
}

/* When memory runs out, the other images make room. They are loaded again if they are needed. */
static int answer_site(struct sym_exchange *exchange)
{
	struct object *object = find_slot(exchange->request->image), *other;
	int err = describe(object, exchange);

	if (err != -ENOMEM)
		return err;
	for (other = objects; other < objects + MAX_OBJECTS; other++)
		unload(other);
	err = describe(object, exchange);
	if (err == -ENOMEM)
		unload(object);
	return err;
}

static int forget(u64 image)
{
	struct object *object = find_slot(image);

	if (object->image == image)
		unload(object);
	return 0;
}

int sym_read(struct sym_exchange *exchange)
{
	switch (exchange->request->question) {
	case SYM_ASK_SITE:
		return answer_site(exchange);
	case SYM_ASK_FORGET:
		return forget(exchange->request->image);
	case SYM_ASK_FACTS:
		return sym_inspect_facts(exchange);
	case SYM_ASK_CRC:
		return sym_inspect_crc(exchange);
	default:
		return -EINVAL;
	}
}
