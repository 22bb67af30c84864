// SPDX-License-Identifier: GPL-2.0
/*
 * Runs in a worker: unwinds x86-64 code that has no CFI. It follows the
 * instructions from a site to a return, and notes what they do to the registers.
 *
 * The danger is a call that never comes back, after which lies other code. So each
 * callee is searched for a way out, and a path past one that cannot be seen gives
 * only an estimate. The stack must also be aligned at each call, which it is not
 * for a path that runs on into the next function.
 */
#include "derive.h"
#include "x86.h"

#define MAX_STEPS	4096
#define MAX_PATHS	256
#define MAX_STORES	24
#define MAX_NESTING	4	/* of the callees that are searched for a way out */
#define CALLEE_STEPS	1024
#define KEPT_REGS	0xf038	/* by a call: rbx, rsp, rbp, r12 to r15 */
#define SYSCALL_REGS	0x0803	/* it changes rax, rcx and r11 */

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_SUM,	/* what @reg was at the site, plus @offset */
	VALUE_STORED,	/* what memory had there */
};

struct value {
	int32_t offset;
	uint8_t kind;
	uint8_t reg;
};

struct store {
	struct value address;
	struct value value;
};

struct path {
	size_t at;
	unsigned int doubts;	/* calls on it that are not known to come back */
	struct value aligned;	/* the stack pointer at the last call */
	struct value regs[X86_NR_REGS];
	struct store stores[MAX_STORES];
	unsigned int nr_stores;
};

/* Where an instruction leads. */
enum flow { FLOW_NEXT, FLOW_BRANCH, FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_UNKNOWN };

struct search {
	const unsigned char *code;
	size_t size;
	struct path waiting[MAX_PATHS];
	size_t nr_waiting;
	size_t seen[2 * MAX_STEPS];	/* a hash table of offsets plus 1 */
	unsigned int steps;
	unsigned int callee_steps;
};

static const uint8_t dwarf_numbers[X86_NR_REGS] = {
	0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15
};

static const struct value unknown;

static bool decode(const struct search *search, size_t at, struct x86_instruction *insn)
{
	return at < search->size && x86_decode(search->code + at, search->size - at, insn);
}

static enum flow flow_of(const struct x86_instruction *insn)
{
	unsigned int opcode = insn->opcode, extension = insn->reg & 7;

	if (opcode >> 4 == 7 || opcode >> 4 == (X86_0F | 0x80) >> 4 || (opcode & ~3U) == 0xe0)
		return FLOW_BRANCH;
	if (opcode == 0xe9 || opcode == 0xeb)
		return FLOW_JUMP;
	if (opcode == 0xe8 || (opcode == 0xff && extension == 2))
		return FLOW_CALL;
	/* A jump through the GOT is a tail call. Any other can be a switch. */
	if (opcode == 0xc3 || (opcode == 0xff && extension == 4 && insn->base == X86_RIP))
		return FLOW_RETURN;
	if (opcode == 0xc2 || (opcode == 0xff && extension >= 3 && extension != 6))
		return FLOW_UNKNOWN;
	return FLOW_NEXT;
}

static bool is_padding(const struct x86_instruction *insn)
{
	return insn->opcode == 0x90 || insn->opcode == (X86_0F | 0x1f);
}

static bool contains(const size_t *items, size_t nr, size_t item)
{
	while (nr--)
		if (items[nr] == item)
			return true;
	return false;
}

/* Whether the function at @entry has a path to a return. What cannot be seen counts if @hopeful. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool can_return(struct search *search, size_t entry, unsigned int nesting, bool hopeful)
{
	size_t starts[MAX_PATHS] = { entry }, nr = 1;
	struct x86_instruction insn;

	for (size_t i = 0; i < nr; i++) {
		for (size_t at = starts[i]; decode(search, at, &insn);) {
			enum flow flow = flow_of(&insn);
			size_t target = at + insn.length + insn.immediate;

			at += insn.length;
			if (nr == MAX_PATHS || ++search->callee_steps > CALLEE_STEPS)
				return hopeful;
			if (insn.opcode == 0xc3 ||
			    (hopeful && (flow == FLOW_RETURN || flow == FLOW_UNKNOWN)))
				return true;
			if (flow == FLOW_CALL &&
			    !(insn.opcode == 0xe8 && nesting ?
			      can_return(search, target, nesting - 1, hopeful) : hopeful))
				break;
			if ((flow == FLOW_BRANCH || flow == FLOW_JUMP) &&
			    !contains(starts, nr, target))
				starts[nr++] = target;
			if (flow != FLOW_NEXT && flow != FLOW_BRANCH && flow != FLOW_CALL)
				break;
		}
	}
	return false;
}

static bool callee_returns(struct search *search, size_t entry, bool hopeful)
{
	search->callee_steps = 0;
	return can_return(search, entry, MAX_NESTING, hopeful);
}

static struct value plus(struct value sum, int64_t addend)
{
	int64_t offset = sum.offset + addend;

	if (sum.kind != VALUE_SUM || offset != (int32_t)offset)
		return addend ? unknown : sum;
	sum.offset = (int32_t)offset;
	return sum;
}

static struct store *find_store(struct path *path, struct value address)
{
	for (unsigned int i = 0; i < path->nr_stores; i++) {
		struct store *store = &path->stores[i];

		if (store->address.reg == address.reg && store->address.offset == address.offset)
			return store;
	}
	return NULL;
}

static struct value load(struct path *path, struct value address)
{
	const struct store *store = find_store(path, address);

	if (address.kind != VALUE_SUM)
		return unknown;
	address.kind = VALUE_STORED;
	return store ? store->value : address;
}

static bool store(struct path *path, struct value address, struct value value)
{
	struct store *slot = find_store(path, address);

	if (address.kind != VALUE_SUM)
		return true;
	if (!slot && path->nr_stores == MAX_STORES)
		return false;
	if (!slot)
		slot = &path->stores[path->nr_stores++];
	*slot = (struct store){ address, value };
	return true;
}

static bool push(struct path *path, struct value value)
{
	path->regs[X86_RSP] = plus(path->regs[X86_RSP], -8);
	return store(path, path->regs[X86_RSP], value);
}

static void pop(struct path *path, unsigned int reg)
{
	struct value value = load(path, path->regs[X86_RSP]);

	path->regs[X86_RSP] = plus(path->regs[X86_RSP], 8);
	path->regs[reg] = value;
}

static void forget(struct path *path, unsigned int mask)
{
	for (unsigned int reg = 0; reg < X86_NR_REGS; reg++)
		if (mask & BIT(reg))
			path->regs[reg] = unknown;
}

/*
 * The registers that plain integer instructions name as their result. The others
 * do not matter: none moves the stack, and a kept register is restored after them.
 */
static unsigned int results_of(const struct x86_instruction *insn)
{
	unsigned int opcode = insn->opcode, extension = insn->reg & 7;

	if (opcode < 0x38 && !(opcode & 4))
		return BIT(opcode & 2 ? insn->reg : insn->rm);
	if (opcode >> 4 == 0xb || opcode >> 3 == 0x90 >> 3)
		return BIT(insn->opcode_reg);
	switch (opcode) {
	case 0x63: case 0x69: case 0x6b: case 0x8a: case 0x8b: case 0x8d:
		return BIT(insn->reg);
	case 0x86: case 0x87:
		return BIT(insn->reg) | BIT(insn->rm);
	case 0x80: case 0x81: case 0x83:
		return extension == 7 ? 0 : BIT(insn->rm);
	case 0xf6: case 0xf7:
		return extension == 2 || extension == 3 ? BIT(insn->rm) : 0;
	case 0x88: case 0x89: case 0xc0: case 0xc1: case 0xc6: case 0xc7:
	case 0xd0: case 0xd1: case 0xd2: case 0xd3: case 0xfe: case 0xff:
		return BIT(insn->rm);
	default:
		return 0;
	}
}

static unsigned int changed_by(const struct x86_instruction *insn)
{
	unsigned int opcode = insn->opcode, regs = results_of(insn);
	bool on_bytes = opcode >> 4 == 0xb ? opcode < 0xb8 : opcode >> 4 != 9 && !(opcode & 1);

	return ~KEPT_REGS | (on_bytes && !insn->has_rex ? (regs | regs >> 4) & 15 : regs);
}

/* Returns false if the path is lost. */
static bool execute(struct path *path, const struct x86_instruction *insn)
{
	unsigned int opcode = insn->opcode, extension = insn->reg & 7;
	bool in_reg = insn->rm != X86_NO_REG;
	struct value *regs = path->regs;
	struct value address = insn->base < X86_NR_REGS ?
			       plus(regs[insn->base], insn->displacement) : unknown;

	if (opcode >> 3 == 0x50 >> 3)
		return !insn->narrow && push(path, regs[insn->opcode_reg]);
	if (opcode == 0x68 || opcode == 0x6a || (opcode == 0xff && extension == 6))
		return !insn->narrow && push(path, unknown);
	if (opcode >> 3 == 0x58 >> 3) {
		pop(path, insn->opcode_reg);
		return !insn->narrow;
	}
	if (opcode == 0xc9) {					/* leave */
		regs[X86_RSP] = regs[X86_RBP];
		pop(path, X86_RBP);
	} else if (opcode == (X86_0F | 0x05)) {
		forget(path, SYSCALL_REGS);
	} else if (insn->wide && opcode == 0x89 && in_reg) {	/* mov */
		regs[insn->rm] = regs[insn->reg];
	} else if (insn->wide && opcode == 0x89) {
		/* Only a saved register is worth its room, or what replaces one. */
		if (insn->base == X86_RSP && (regs[insn->reg].kind || find_store(path, address)))
			return store(path, address, regs[insn->reg]);
	} else if (insn->wide && opcode == 0x8b) {
		regs[insn->reg] = in_reg ? regs[insn->rm] : load(path, address);
	} else if (insn->wide && opcode == 0x8d) {		/* lea */
		regs[insn->reg] = address;
	} else if (insn->wide && (opcode | 2) == 0x83 && in_reg && extension % 5 == 0) {
		/* add, sub */
		regs[insn->rm] = plus(regs[insn->rm], (extension ? -1 : 1) * insn->immediate);
	} else if (!is_padding(insn) || insn->opcode_reg >= 8) {
		forget(path, changed_by(insn));
	}
	return true;
}

static bool keeps_alignment(const struct path *path, struct value sp)
{
	return path->aligned.kind != VALUE_SUM || sp.kind != VALUE_SUM ||
	       sp.reg != path->aligned.reg || !(((int64_t)sp.offset - path->aligned.offset) % 16);
}

static bool pass_call(struct search *search, struct path *path, bool direct, int64_t distance)
{
	if (!keeps_alignment(path, path->regs[X86_RSP]))
		return false;
	if (!direct || !callee_returns(search, path->at + distance, false)) {
		if (direct && !callee_returns(search, path->at + distance, true))
			return false;
		path->doubts++;
	}
	if (path->regs[X86_RSP].kind == VALUE_SUM)
		path->aligned = path->regs[X86_RSP];
	forget(path, ~KEPT_REGS);
	return true;
}

static bool is_new(struct search *search, size_t at)
{
	size_t slot = at % ARRAY_SIZE(search->seen);

	if (search->steps == MAX_STEPS)
		return false;
	for (; search->seen[slot]; slot = (slot + 1) % ARRAY_SIZE(search->seen))
		if (search->seen[slot] == at + 1)
			return false;
	search->seen[slot] = at + 1;
	search->steps++;
	return true;
}

static void put_off(struct search *search, const struct path *path, size_t at)
{
	if (search->nr_waiting == MAX_PATHS)
		return;
	search->waiting[search->nr_waiting] = *path;
	search->waiting[search->nr_waiting++].at = at;
}

static bool take_best(struct search *search, struct path *path)
{
	struct path *best = search->waiting;

	if (!search->nr_waiting)
		return false;
	for (size_t i = 1; i < search->nr_waiting; i++)
		if (search->waiting[i].doubts < best->doubts)
			best = &search->waiting[i];
	*path = *best;
	*best = search->waiting[--search->nr_waiting];
	return true;
}

/* Goes on up to the next call. Returns true at a return. */
static bool follow(struct search *search, struct path *path)
{
	struct x86_instruction insn;

	while (decode(search, path->at, &insn) && is_new(search, path->at)) {
		path->at += insn.length;
		switch (flow_of(&insn)) {
		case FLOW_NEXT:
			if (!execute(path, &insn))
				return false;
			break;
		case FLOW_BRANCH:
			put_off(search, path, path->at + insn.immediate);
			break;
		case FLOW_JUMP:
			path->at += insn.immediate;
			break;
		case FLOW_CALL:
			if (pass_call(search, path, insn.opcode == 0xe8, insn.immediate))
				put_off(search, path, path->at);
			return false;
		case FLOW_RETURN:
			return true;
		default:
			return false;
		}
	}
	return false;
}

static void emit_value(struct sym_site_reply *reply, unsigned int reg, struct value value)
{
	if (value.kind == VALUE_UNKNOWN) {
		sym_emit(reply, SYM_FORGET, 0, SYM_BIT(reg));
		return;
	}
	sym_emit(reply, SYM_PUSH_REG, dwarf_numbers[value.reg], (int64_t)value.offset);
	sym_emit(reply, value.kind == VALUE_SUM ? SYM_SET_REG : SYM_LOAD_REG, reg, 0);
}

static bool emit_program(struct path *path, struct sym_site_reply *reply)
{
	struct value pc = load(path, path->regs[X86_RSP]), cfa = plus(path->regs[X86_RSP], 8);

	if (cfa.kind != VALUE_SUM || pc.kind == VALUE_UNKNOWN || !keeps_alignment(path, cfa) ||
	    (cfa.reg == X86_RSP && cfa.offset < 0))
		return false;
	reply->site.flags |= SYM_SITE_DERIVED | (path->doubts ? SYM_SITE_ESTIMATED : 0);
	sym_emit(reply, SYM_PUSH_REG, dwarf_numbers[cfa.reg], (int64_t)cfa.offset);
	sym_emit(reply, SYM_SET_CFA, 0, 0);
	emit_value(reply, SYM_PC, pc);
	for (unsigned int reg = 0; reg < X86_NR_REGS; reg++) {
		struct value value = path->regs[reg];

		if ((KEPT_REGS & BIT(reg)) && reg != X86_RSP &&
		    (value.kind != VALUE_SUM || value.reg != reg || value.offset))
			emit_value(reply, dwarf_numbers[reg], value);
	}
	return true;
}

bool sym_derive(const unsigned char *code, size_t size, size_t at, bool is_return,
		struct sym_site_reply *reply)
{
	static struct search search;
	struct path path = { .at = at };

	if (!SYM_CALL_PUSHES)
		return false;
	search.code = code;
	search.size = size;
	search.nr_waiting = 0;
	search.steps = 0;
	memset(search.seen, 0, sizeof(search.seen));
	for (unsigned int reg = 0; reg < X86_NR_REGS; reg++)
		path.regs[reg] = (struct value){ .kind = VALUE_SUM, .reg = reg };
	if (is_return && !pass_call(&search, &path, reply->site.flags & SYM_SITE_DIRECT_CALL,
				    (int64_t)reply->site.callee))
		return false;
	do {
		if (follow(&search, &path) && emit_program(&path, reply))
			return true;
	} while (take_best(&search, &path));
	return false;
}
