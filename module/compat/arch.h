/* SPDX-License-Identifier: GPL-2.0 */
/* What x86.c and arm64.c each supply: registers, and ways to walk a stack. */
#ifndef SP_COMPAT_ARCH_H
#define SP_COMPAT_ARCH_H

#include <linux/ptrace.h>
#include <linux/uaccess.h>

/*
 * These fill @entries, innermost first, and return how many there are. With
 * @regs, which are in kernel mode, the first is their program counter.
 */

/* The current task's stack, from @regs. */
unsigned int sp_stack_save_regs(struct pt_regs *regs, unsigned long *entries,
				unsigned int room);
/* The same, or with NULL from here, but not into the code that was interrupted. */
unsigned int sp_stack_save_handler(struct pt_regs *regs, unsigned long *entries,
				   unsigned int room);
/* Another task's, which cannot exit. If it gets to run, the result is not valid. */
unsigned int sp_stack_save_task(struct task_struct *p, unsigned long *entries,
				unsigned int room);

/* Whether the instruction before @address is a direct call. */
bool sp_follows_call(unsigned long address);

/* The user registers by DWARF number. Returns a bit for each that is known. */
u32 sp_user_dwarf_regs(struct task_struct *p, struct pt_regs *regs, u64 *dwarf);

/* Read a word that may not be mapped. */
static inline bool sp_kernel_read(unsigned long *to, unsigned long address)
{
	return !copy_from_kernel_nofault(to, (const void *)address, sizeof(*to));
}

#ifdef CONFIG_X86_64

/* The return address, for @regs at the first instruction of a function. */
static inline unsigned long sp_entry_caller(struct pt_regs *regs)
{
	return READ_ONCE_NOCHECK(*(unsigned long *)kernel_stack_pointer(regs));
}

static inline bool sp_user_is_native(struct pt_regs *regs)
{
	return user_64bit_mode(regs);
}

static inline unsigned long sp_user_frame_pointer(const struct pt_regs *regs)
{
	return regs->bp;
}

static inline unsigned long sp_user_stack_pointer(const struct task_struct *p,
						  const struct pt_regs *regs)
{
	return regs->sp;
}

static inline unsigned long sp_user_thread_pointer(void)
{
	return current->thread.fsbase;
}

/* Read the current task's memory, in any context and without a page fault. */
static inline bool sp_user_read(void *to, unsigned long address, size_t bytes)
{
	return !copy_from_user_nmi(to, (const void __user *)address, bytes);
}

#else /* CONFIG_ARM64 */

unsigned long sp_entry_caller(struct pt_regs *regs);

static inline bool sp_user_is_native(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

static inline unsigned long sp_user_frame_pointer(const struct pt_regs *regs)
{
	return regs->regs[29];
}

static inline unsigned long sp_user_stack_pointer(const struct task_struct *p,
						  const struct pt_regs *regs)
{
	return regs->sp;
}

static inline unsigned long sp_user_thread_pointer(void)
{
	return read_sysreg(tpidr_el0);
}

bool sp_user_read(void *to, unsigned long address, size_t bytes);

#endif

#endif /* SP_COMPAT_ARCH_H */
