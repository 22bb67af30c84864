/* SPDX-License-Identifier: GPL-2.0 */
/* The machine code of ustack.c. */
#include <stdint.h>
#include <time.h>

/* A leaf without a frame record, which leaves the frame pointer alone. */
void leaf(const struct timespec *time);
/* The same, but the frame pointer is @junk, as in code that uses it for data. */
void clobbering_leaf(const struct timespec *time, const void *junk);

#ifdef __x86_64__
#define NANOSLEEP	"xor %esi, %esi; mov $35, %eax; syscall;"
#define CLOBBER		"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset 6, -16; mov %rsi, %rbp;"
#define RESTORE		"pop %rbp; .cfi_def_cfa_offset 8;"
/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
static const uint8_t jit_code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
#define NANOSLEEP	"mov x1, #0; mov x8, #101; svc #0;"
#define CLOBBER		"str x29, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset 29, -16;" \
			"mov x29, x1;"
#define RESTORE		"ldr x29, [sp], #16; .cfi_def_cfa_offset 0;"
/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; ret */
static const uint32_t jit_code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#endif

#define ASSEMBLE(name, body) \
	asm(".pushsection .text; .balign 4; .type " name ", %function;" name ": .cfi_startproc;" \
	    body "ret; .cfi_endproc; .size " name ", . - " name "; .popsection")

ASSEMBLE("leaf", NANOSLEEP);
ASSEMBLE("clobbering_leaf", CLOBBER NANOSLEEP RESTORE);
