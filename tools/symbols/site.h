/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A site is one address of one file, and all that is known of it: its function,
 * and a program that computes the caller's registers. A worker derives it from
 * the file once. From then on unwinding needs neither the file nor the worker.
 */
#ifndef SYM_SITE_H
#define SYM_SITE_H

#include <errno.h>
#include <sys/types.h>
#include <unistd.h>

#include "lib/util.h"

/* Registers go by their DWARF numbers, and the program counter after them. */
#define SYM_LINK		30	/* on arm64 */
#define SYM_PC			32
#define SYM_NR_REGS		33
#define SYM_BIT(reg)		(1ULL << (reg))

#if defined(__x86_64__)
#define SYM_FP			6
#define SYM_SP			7
#define SYM_CALLEE_SAVED	0xf048ULL	/* rbx, rbp, r12 to r15 */
#define SYM_CODE_MASK		(~0ULL)
#define SYM_CALL_PUSHES		true
#elif defined(__aarch64__)
#define SYM_FP			29
#define SYM_SP			31
#define SYM_CALLEE_SAVED	0x3ff80000ULL	/* x19 to x29 */
#define SYM_CODE_MASK		((1ULL << 48) - 1)	/* without pointer authentication */
#define SYM_CALL_PUSHES		false
#else
#error "user stacks are supported on x86-64 and arm64"
#endif

#define SYM_MAX_OPS		160
#define SYM_MAX_NAME		2048

/* The program runs on a stack of values, any of which can be unknown. */
enum sym_opcode {
	SYM_PUSH,		/* @value */
	SYM_PUSH_REG,		/* @reg + @value */
	SYM_PUSH_CFA,
	SYM_DEREF,
	SYM_DROP,
	SYM_ADD,
	SYM_SUB,
	SYM_MUL,
	SYM_AND,
	SYM_SHL,
	SYM_GE,
	SYM_SET_CFA,
	SYM_SET_REG,		/* the caller's @reg is the top value */
	SYM_LOAD_REG,		/* or is stored at that address */
	SYM_FORGET,		/* the caller's registers in the mask @value are unknown */
};

struct sym_op {
	u64 value;
	uint8_t code;
	uint8_t reg;
};

enum sym_site_flags {
	SYM_SITE_CFI = 1,		/* the file describes this frame */
	SYM_SITE_OUTERMOST = 2,
	SYM_SITE_SIGNAL = 4,		/* the next frame was interrupted, and called nothing */
	SYM_SITE_RECORD = 8,		/* the frame pointer is at this frame's own record */
	SYM_SITE_KEEPS_FP = 16,		/* the frame pointer is as the caller left it */
	SYM_SITE_DIRECT_CALL = 32,	/* what precedes a return address */
	SYM_SITE_INDIRECT_CALL = 64,
	SYM_SITE_DERIVED = 128,		/* it has no CFI, and the program is from its code */
	SYM_SITE_ESTIMATED = 256,	/* provided that the calls in that code come back */
	SYM_SITE_SWITCH = 512,		/* the next frame can be on another stack */
	SYM_SITE_SKIPS = 1024,		/* the program leads to the caller's caller */
	SYM_SITE_NO_MAP = 2048,		/* it is generated code, and there is no perf map */
};

struct sym_site {
	u32 flags;
	u32 nr_ops;
	u64 offset;	/* from the start of the function */
	u64 callee;	/* of a direct call, relative to the site */
	u64 record_to_cfa;	/* with SYM_SITE_RECORD; 0 if it varies */
};

/* A worker's answer. */
struct sym_site_reply {
	struct sym_site site;
	struct sym_op ops[SYM_MAX_OPS];
	char name[SYM_MAX_NAME];	/* "" if there is none */
};

static inline bool sym_emit(struct sym_site_reply *reply, enum sym_opcode code,
			    unsigned int reg, u64 value)
{
	if (reply->site.nr_ops == SYM_MAX_OPS)
		return false;
	reply->ops[reply->site.nr_ops++] = (struct sym_op){ value, code, reg };
	return true;
}

struct sym_regs {
	u64 value[SYM_NR_REGS];
	u64 known;
};

/* A copy of a stack. */
struct sym_memory {
	u64 start;
	u64 size;
	const unsigned char *bytes;
	/* Optional: reads what the copy lacks. */
	bool (*elsewhere)(void *context, u64 address, u64 *value);
	void *context;
};

bool sym_memory_read(const struct sym_memory *memory, u64 address, u64 *value);

/*
 * Turns @regs into the caller's. Returns false, and changes nothing, if the
 * program is malformed or its result has no program counter.
 */
bool sym_site_run(const struct sym_site *site, const struct sym_op *ops,
		  const struct sym_memory *memory, struct sym_regs *regs);

/* The same step as an enum sp_user_rule, or 0 if it is none of those. */
u32 sym_site_rule(const struct sym_site *site, const struct sym_op *ops);

/*
 * These look at the code before and after @at, of @size bytes in all. The same
 * bytes can pass for both kinds of call.
 */
void sym_code_find_call(const unsigned char *code, size_t size, size_t at, struct sym_site *site);
bool sym_code_find_sigreturn(const unsigned char *code, size_t size, size_t at,
			     struct sym_site_reply *reply);

#endif /* SYM_SITE_H */
