// SPDX-License-Identifier: GPL-2.0
/* Translates the rules that libdw finds for an address into a site's program. */
#include "cfi.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <fcntl.h>
#include <sys/auxv.h>

struct rule {
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t nr;	/* 0: undefined if @ops is set, else unchanged */
};

static bool emit_reg(struct sym_site_reply *reply, u64 reg, u64 addend)
{
#ifdef __x86_64__
	if (reg == 16)	/* the rule for a PLT reads rip */
		return sym_emit(reply, SYM_PUSH_REG, SYM_PC, addend);
#endif
	return reg < SYM_PC && sym_emit(reply, SYM_PUSH_REG, reg, addend);
}

static bool emit_op(struct sym_site_reply *reply, const Dwarf_Op *op)
{
	static const uint8_t plain[][2] = {
		{ DW_OP_call_frame_cfa, SYM_PUSH_CFA }, { DW_OP_deref, SYM_DEREF },
		{ DW_OP_drop, SYM_DROP }, { DW_OP_plus, SYM_ADD }, { DW_OP_minus, SYM_SUB },
		{ DW_OP_mul, SYM_MUL }, { DW_OP_and, SYM_AND }, { DW_OP_shl, SYM_SHL },
		{ DW_OP_ge, SYM_GE },
	};
	size_t i;

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return sym_emit(reply, SYM_PUSH, 0, op->atom - DW_OP_lit0);
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return sym_emit(reply, SYM_PUSH, 0, op->number);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return emit_reg(reply, op->atom - DW_OP_breg0, op->number);
	if (op->atom == DW_OP_bregx)
		return emit_reg(reply, op->number, op->number2);
	if (op->atom == DW_OP_regx)
		return emit_reg(reply, op->number, 0);
	if (op->atom == DW_OP_plus_uconst)
		return sym_emit(reply, SYM_PUSH, 0, op->number) && sym_emit(reply, SYM_ADD, 0, 0);
	for (i = 0; i < ARRAY_SIZE(plain); i++)
		if (op->atom == plain[i][0])
			return sym_emit(reply, plain[i][1], 0, 0);
	return op->atom == DW_OP_stack_value || op->atom == DW_OP_nop;
}

static bool emit_ops(struct sym_site_reply *reply, const Dwarf_Op *ops, size_t nr)
{
	size_t i;

	for (i = 0; i < nr; i++)
		if (!emit_op(reply, &ops[i]))
			return false;
	return true;
}

static bool emit_rule(struct sym_site_reply *reply, const struct rule *rule, unsigned int reg)
{
	uint8_t last = rule->ops[rule->nr - 1].atom;
	bool is_value = last == DW_OP_stack_value || last == DW_OP_regx;

	return emit_ops(reply, rule->ops, rule->nr) &&
	       sym_emit(reply, is_value ? SYM_SET_REG : SYM_LOAD_REG, reg, 0);
}

static bool get_rule(Dwarf_Frame *frame, int reg, struct rule *rule)
{
	return !dwarf_frame_register(frame, reg, rule->room, &rule->ops, &rule->nr);
}

static bool saved_near_cfa(const struct rule *rule, u64 *offset)
{
	if (rule->nr != 2 || rule->ops[0].atom != DW_OP_call_frame_cfa ||
	    rule->ops[1].atom != DW_OP_plus_uconst)
		return false;
	*offset = rule->ops[1].number;
	return true;
}

/* Says what a walk by frame pointer can expect of this frame. */
static void classify(struct sym_site *site, const Dwarf_Op *cfa, size_t nr_cfa,
		     const struct rule *fp, const struct rule *ra)
{
	u64 fp_at, ra_at;

	if (!fp->nr) {
		site->flags |= SYM_SITE_KEEPS_FP;
		return;
	}
	/* A frame that realigns its stack has a record with a copy of the return address. */
	if (fp->nr == 2 && fp->ops[1].atom == DW_OP_breg0 + SYM_FP && !fp->ops[1].number) {
		site->flags |= SYM_SITE_RECORD;
		return;
	}
	if (!saved_near_cfa(fp, &fp_at) || !saved_near_cfa(ra, &ra_at) || ra_at != fp_at + 8)
		return;
	/*
	 * On x86 any function may push rbp first, and only one with a record
	 * finds its CFA by it. On arm64 storing the pair is what makes a record.
	 */
	if (SYM_CALL_PUSHES && (nr_cfa != 1 || cfa->atom != DW_OP_bregx ||
				cfa->number != SYM_FP || cfa->number2 != -fp_at))
		return;
	site->flags |= SYM_SITE_RECORD;
	site->record_to_cfa = -fp_at;
}

static bool compile(Dwarf_Frame *frame, struct sym_site_reply *reply)
{
	struct rule ra, rule;
	bool signal = false;
	int column, reg;
	Dwarf_Op *cfa;
	size_t nr_cfa;

	column = dwarf_frame_info(frame, NULL, NULL, &signal);
	if (column < 0 || !get_rule(frame, column, &ra))
		return false;
	if (!ra.nr && ra.ops) {
		reply->site.flags |= SYM_SITE_OUTERMOST;
		return true;
	}
	if (dwarf_frame_cfa(frame, &cfa, &nr_cfa) || !nr_cfa || !emit_ops(reply, cfa, nr_cfa) ||
	    !sym_emit(reply, SYM_SET_CFA, 0, 0))
		return false;
	if (ra.nr ? !emit_rule(reply, &ra, SYM_PC) :
		    !(emit_reg(reply, column, 0) && sym_emit(reply, SYM_SET_REG, SYM_PC, 0)))
		return false;

	for (reg = 0; reg < SYM_PC; reg++) {
		if (!((SYM_CALLEE_SAVED | SYM_BIT(SYM_SP)) & SYM_BIT(reg)))
			continue;
		if (!get_rule(frame, reg, &rule) || (rule.nr && !emit_rule(reply, &rule, reg)))
			return false;
		if (reg == SYM_FP && !signal)
			classify(&reply->site, cfa, nr_cfa, &rule, &ra);
	}
	if (signal)
		reply->site.flags |= SYM_SITE_SIGNAL;
	return true;
}

bool sym_cfi_compile(Dwarf_CFI *cfi, u64 address, struct sym_site_reply *reply)
{
	Dwarf_Frame *frame;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return false;
	reply->site.flags |= SYM_SITE_CFI;
	/* A rule that is not understood leaves an empty program, which ends the walk. */
	if (!compile(frame, reply))
		reply->site.nr_ops = 0;
	free(frame);
	return true;
}

/*
 * Before 0.178, libdw loads its code for this machine when it first reads CFI,
 * which the sandbox would prevent. Reading some of our own loads it for good.
 */
void sym_cfi_preload(void)
{
	Dwarf_Frame *frame;
	GElf_Ehdr header;
	u64 bias;
	Elf *self;
	int fd;

	if (_ELFUTILS_PREREQ(0, 178))
		return;
	fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	elf_version(EV_CURRENT);
	self = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (gelf_getehdr(self, &header)) {
		bias = getauxval(AT_ENTRY) - header.e_entry;
		if (!dwarf_cfi_addrframe(dwarf_getcfi_elf(self), (uintptr_t)sym_cfi_compile - bias,
					 &frame))
			free(frame);
	}
	close_fd(&fd);
}
