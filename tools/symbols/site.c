// SPDX-License-Identifier: GPL-2.0
/* Runs the program of a site. It came from an untrusted file, so all is checked. */
#include "site.h"

#define STACK_DEPTH	16
#define RED_ZONE	128

struct value {
	u64 bits;
	bool known;
};

struct machine {
	const struct sym_memory *memory;
	const struct sym_regs *callee;
	struct sym_regs caller;
	struct value cfa;
	struct value stack[STACK_DEPTH];
	unsigned int depth;
};

bool sym_memory_read(const struct sym_memory *memory, u64 address, u64 *value)
{
	u64 offset = address - memory->start;

	if (memory->size < sizeof(*value) || offset > memory->size - sizeof(*value))
		return memory->elsewhere && memory->elsewhere(memory->context, address, value);
	memcpy(value, memory->bytes + offset, sizeof(*value));
	return true;
}

static struct value get_reg(const struct sym_regs *regs, unsigned int reg)
{
	return (struct value){ regs->value[reg], regs->known & SYM_BIT(reg) };
}

static void set_reg(struct sym_regs *regs, unsigned int reg, struct value value)
{
	regs->value[reg] = value.bits;
	regs->known &= ~SYM_BIT(reg);
	if (value.known)
		regs->known |= SYM_BIT(reg);
}

static bool push(struct machine *m, struct value value)
{
	if (m->depth == STACK_DEPTH)
		return false;
	m->stack[m->depth++] = value;
	return true;
}

static struct value deref(const struct machine *m, struct value address)
{
	struct value value = { 0 };

	value.known = address.known && sym_memory_read(m->memory, address.bits, &value.bits);
	return value;
}

static struct value load_reg(const struct machine *m, unsigned int reg, struct value address)
{
	u64 below = m->memory->start - address.bits;

	/* CFI goes on naming the slot of a register that an epilogue has popped. */
	if (address.known && reg != SYM_PC && below && below <= RED_ZONE)
		return get_reg(m->callee, reg);
	return deref(m, address);
}

static bool combine(struct machine *m, enum sym_opcode code, struct value right)
{
	struct value *left;

	if (!m->depth)
		return false;
	left = &m->stack[m->depth - 1];
	left->known = left->known && right.known;
	switch (code) {
	case SYM_ADD:
		left->bits += right.bits;
		return true;
	case SYM_SUB:
		left->bits -= right.bits;
		return true;
	case SYM_MUL:
		left->bits *= right.bits;
		return true;
	case SYM_AND:
		left->bits &= right.bits;
		return true;
	case SYM_SHL:
		left->bits = right.bits < 64 ? left->bits << right.bits : 0;
		return true;
	case SYM_GE:
		left->bits = (int64_t)left->bits >= (int64_t)right.bits;
		return true;
	default:
		return false;
	}
}

static bool consume(struct machine *m, const struct sym_op *op, struct value top)
{
	switch (op->code) {
	case SYM_DEREF:
		return push(m, deref(m, top));
	case SYM_DROP:
		return true;
	case SYM_SET_CFA:
		m->cfa = top;
		set_reg(&m->caller, SYM_SP, top);
		break;
	case SYM_SET_REG:
		set_reg(&m->caller, op->reg, top);
		break;
	case SYM_LOAD_REG:
		set_reg(&m->caller, op->reg, load_reg(m, op->reg, top));
		break;
	default:
		return combine(m, op->code, top);
	}
	m->depth = 0;
	return true;
}

static bool execute(struct machine *m, const struct sym_op *op)
{
	struct value value;

	if (op->reg >= SYM_NR_REGS)
		return false;
	switch (op->code) {
	case SYM_PUSH:
		return push(m, (struct value){ op->value, true });
	case SYM_PUSH_REG:
		value = get_reg(m->callee, op->reg);
		value.bits += op->value;
		return push(m, value);
	case SYM_PUSH_CFA:
		return push(m, m->cfa);
	case SYM_FORGET:
		m->caller.known &= ~op->value;
		return true;
	default:
		return m->depth && consume(m, op, m->stack[--m->depth]);
	}
}

/*
 * After a frame without CFI the stack pointer can be unknown. The CFA is then
 * found from the frame record.
 */
static void recover_cfa(struct machine *m, const struct sym_site *site)
{
	if (m->cfa.known || !site->record_to_cfa)
		return;
	m->cfa = get_reg(m->callee, SYM_FP);
	m->cfa.bits += site->record_to_cfa;
	set_reg(&m->caller, SYM_SP, m->cfa);
}

bool sym_site_run(const struct sym_site *site, const struct sym_op *ops,
		  const struct sym_memory *memory, struct sym_regs *regs)
{
	struct machine m = { .memory = memory, .callee = regs, .caller = *regs };
	u32 i;

	m.caller.known &= SYM_CALLEE_SAVED;
	for (i = 0; i < site->nr_ops; i++) {
		if (!execute(&m, &ops[i]))
			return false;
		if (ops[i].code == SYM_SET_CFA)
			recover_cfa(&m, site);
	}
	if (!(m.caller.known & SYM_BIT(SYM_PC)))
		return false;
	*regs = m.caller;
	return true;
}
