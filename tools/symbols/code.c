// SPDX-License-Identifier: GPL-2.0
/*
 * Recognises the two kinds of machine code that a return address can point at:
 * the end of a call, and the trampoline through which a signal handler returns.
 */
#include "site.h"

#if defined(__x86_64__)

/* mov $__NR_rt_sigreturn, %rax; syscall */
static const unsigned char sigreturn_code[] = { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 };

/* Where struct ucontext's registers are above the stack pointer, and which they are. */
#define SIGNAL_REGS_AT	40
static const uint8_t signal_regs[] = {
	8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, SYM_SP, SYM_PC
};

/* The length of the "call *OPERAND" that starts at @code, or 0. */
static size_t indirect_call_length(const unsigned char *code, size_t size)
{
	unsigned int mode = code[1] >> 6, base = code[1] & 7;
	size_t length = 2;

	if (code[0] != 0xff || (code[1] >> 3 & 7) != 2)
		return 0;
	if (mode == 3)
		return length;
	if (base == 4) {
		if (size < 3)
			return 0;
		base = code[2] & 7;
		length++;
	}
	if (mode == 1)
		return length + 1;
	return mode == 2 || base == 5 ? length + 4 : length;
}

void sym_code_find_call(const unsigned char *code, size_t size, size_t at, struct sym_site *site)
{
	size_t length;
	int32_t distance;

	if (at > size)
		return;
	if (at >= 5 && code[at - 5] == 0xe8) {
		memcpy(&distance, code + at - 4, sizeof(distance));
		site->callee = (int64_t)distance;
		site->flags |= SYM_SITE_DIRECT_CALL;
	}
	for (length = 2; length <= 7 && length <= at; length++)
		if (indirect_call_length(code + at - length, length) == length)
			site->flags |= SYM_SITE_INDIRECT_CALL;
}

#else

/* mov x8, #__NR_rt_sigreturn; svc #0 */
static const unsigned char sigreturn_code[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4 };

/* Past siginfo_t, the head of struct ucontext, and the fault address. */
#define SIGNAL_REGS_AT	(128 + 176 + 8)
static const uint8_t signal_regs[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
	24, 25, 26, 27, 28, 29, 30, SYM_SP, SYM_PC
};

void sym_code_find_call(const unsigned char *code, size_t size, size_t at, struct sym_site *site)
{
	u32 word;

	if (at < 4 || at > size || at % 4)
		return;
	memcpy(&word, code + at - 4, sizeof(word));
	if (word >> 26 == 0x25) {			/* bl */
		site->flags |= SYM_SITE_DIRECT_CALL;
		site->callee = (int64_t)((int32_t)(word << 6) / 16) - 4;
	} else if ((word & 0xfefff000) == 0xd63f0000) {	/* blr, also with authentication */
		site->flags |= SYM_SITE_INDIRECT_CALL;
	}
}

#endif

/* The kernel's signal frame is an ABI, and not every trampoline has CFI for it. */
bool sym_code_find_sigreturn(const unsigned char *code, size_t size, size_t at,
			     struct sym_site_reply *reply)
{
	size_t i;

	if (at > size || size - at < sizeof(sigreturn_code) ||
	    memcmp(code + at, sigreturn_code, sizeof(sigreturn_code)) != 0)
		return false;
	reply->site.flags |= SYM_SITE_CFI | SYM_SITE_SIGNAL;
	for (i = 0; i < ARRAY_SIZE(signal_regs); i++) {
		sym_emit(reply, SYM_PUSH_REG, SYM_SP, SIGNAL_REGS_AT + i * sizeof(u64));
		sym_emit(reply, SYM_LOAD_REG, signal_regs[i], 0);
	}
	return true;
}
