// SPDX-License-Identifier: GPL-2.0
/*
 * Compares what is derived from machine code with the compiler's own CFI, after
 * each call and system call of a library. $DERIVE_FILE names another file than libc.
 */
#include "symbols/cfi.h"
#include "symbols/derive.h"
#include "symbols/segments.h"
#include "symbols/symtab.h"
#include "symbols/x86.h"
#include "unit.h"

#include <fcntl.h>

#ifdef __x86_64__

#define STACK	0x100000
#define WORDS	(1 << 14)

struct tally {
	size_t sites, derived, estimated, wrong, wrong_estimates;
};

/* Each word differs, so equal results were read from the same place. */
static u64 words[WORDS];

static bool run(const struct sym_site_reply *reply, u64 fp, struct sym_regs *regs)
{
	const struct sym_memory memory = { STACK, sizeof(words), (const unsigned char *)words };

	for (int reg = 0; reg < SYM_NR_REGS; reg++)
		regs->value[reg] = 100 + reg;
	regs->value[SYM_SP] = STACK;
	regs->value[SYM_FP] = fp;
	regs->known = ~0ULL;
	return sym_site_run(&reply->site, reply->ops, &memory, regs);
}

static void compare(Dwarf_CFI *cfi, const struct sym_segment *code, size_t at, bool is_return,
		    struct tally *tally)
{
	static struct sym_site_reply ours, theirs;
	struct sym_regs got, wanted;
	u64 fp = STACK + 4096;

	ours.site = (struct sym_site){};
	theirs.site = ours.site;
	if (!sym_cfi_compile(cfi, code->address + at - is_return, &theirs) ||
	    !run(&theirs, fp, &wanted))
		return;
	tally->sites++;
	if (is_return)
		sym_code_find_call(code->bytes, code->size, at, &ours.site);
	if (!sym_derive(code->bytes, code->size, at, is_return, &ours) || !run(&ours, fp, &got))
		return;
	tally->derived++;
	tally->estimated += !!(ours.site.flags & SYM_SITE_ESTIMATED);
	/* A function with a frame pointer need not use it to return. */
	if ((theirs.site.flags & SYM_SITE_RECORD) && ours.ops[0].reg == SYM_SP) {
		fp = got.value[SYM_SP] - 16;
		expect(run(&ours, fp, &got));
		run(&theirs, fp, &wanted);
	}
	if (got.value[SYM_PC] == wanted.value[SYM_PC] &&
	    got.value[SYM_SP] == wanted.value[SYM_SP] &&
	    (!(got.known & SYM_BIT(SYM_FP)) || got.value[SYM_FP] == wanted.value[SYM_FP]))
		return;
	if (ours.site.flags & SYM_SITE_ESTIMATED) {
		tally->wrong_estimates++;
		return;
	}
	tally->wrong++;
	printf("# differs at %#" PRIx64 "\n", code->address + at);
}

TEST(agrees_with_cfi)
{
	const char *path = getenv("DERIVE_FILE") ?: "/lib/x86_64-linux-gnu/libc.so.6";
	const struct sym_segment *code;
	struct sym_segments segments;
	struct x86_instruction insn;
	struct tally tally = {};
	GElf_Shdr text;
	Dwarf_CFI *cfi;
	size_t at, end;
	Elf *elf;

	for (size_t i = 0; i < WORDS; i++)
		words[i] = 1000 + i;
	elf_version(EV_CURRENT);
	elf = elf_begin(open(path, O_RDONLY), ELF_C_READ_MMAP, NULL);
	expect(gelf_getshdr(sym_elf_section(elf, ".text"), &text));
	sym_segments_load(&segments, elf);
	code = sym_segment_at(&segments, text.sh_addr, PF_X);
	cfi = dwarf_getcfi_elf(elf);
	at = text.sh_addr - code->address;
	for (end = at + text.sh_size; at < end;) {
		bool decoded = x86_decode(code->bytes + at, end - at, &insn);

		at += insn.length;
		if (decoded && (insn.opcode == 0xe8 || (insn.opcode == 0xff && insn.reg == 2)))
			compare(cfi, code, at, true, &tally);
		else if (decoded && insn.opcode == (X86_0F | 0x05))
			compare(cfi, code, at, false, &tally);
	}
	printf("# %zu sites, %zu derived; %zu are estimates, of which %zu differ\n", tally.sites,
	       tally.derived, tally.estimated, tally.wrong_estimates);
	fflush(stdout);
	expect(tally.sites > 1000 && tally.derived > tally.sites * 8 / 10);
	expect(!tally.wrong && tally.wrong_estimates <= tally.estimated / 100);
	dwarf_cfi_end(cfi);
	elf_end(elf);
}

#endif
