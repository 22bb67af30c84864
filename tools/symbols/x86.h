/* SPDX-License-Identifier: GPL-2.0 */
/* Takes an x86-64 instruction apart. Registers go by the numbers of their encoding. */
#ifndef SYM_X86_H
#define SYM_X86_H

#include "lib/util.h"

#define X86_RSP		4
#define X86_RBP		5
#define X86_NR_REGS	16
#define X86_NO_REG	16
#define X86_RIP		17

/* Added to an opcode. */
#define X86_0F		0x100
#define X86_OTHER	0x200	/* longer opcodes, and all vector encodings */

struct x86_instruction {
	unsigned int length;
	unsigned int opcode;
	bool wide;		/* its operands have 64 bits */
	bool narrow;		/* or 16 */
	bool has_rex;		/* without, the bytes 4 to 7 are parts of registers 0 to 3 */
	uint8_t opcode_reg;	/* in the opcode's low bits */
	uint8_t reg;		/* its low 3 bits can extend the opcode instead */
	uint8_t rm;		/* X86_NO_REG if that operand is in memory */
	uint8_t base;		/* of memory at just a register plus @displacement, or X86_NO_REG */
	int64_t displacement;
	int64_t immediate;
};

/* False for what is cut short, is invalid, traps, or has no place in a compiled function. */
bool x86_decode(const unsigned char *code, size_t size, struct x86_instruction *insn);

#endif /* SYM_X86_H */
