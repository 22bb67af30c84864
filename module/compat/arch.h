/* SPDX-License-Identifier: GPL-2.0 */
/* What x86.c and arm64.c each supply: registers, and ways to walk a stack. */
#ifndef SP_COMPAT_ARCH_H
#define SP_COMPAT_ARCH_H

#include <linux/ptrace.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#ifndef EXPORTED_STACK_TRACE_SAVE
#define stack_trace_save sp_stack_trace_save
static __always_inline unsigned int stack_trace_save(unsigned long *entries,
						     unsigned int room,
						     unsigned int skip)
{
	struct stack_trace trace = {
		.entries = entries, .max_entries = room, .skip = skip
	};

	save_stack_trace(&trace);
	return trace.nr_entries -
	       (trace.nr_entries && entries[trace.nr_entries - 1] == ULONG_MAX);
}
#endif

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

/* The current task's from here, and from the @regs of the interrupt that we are in. */
#ifdef HAVE_UNWIND_ENTRY_REGS
unsigned int sp_stack_save_here(unsigned long *entries, unsigned int room);
#else
#define sp_stack_save_here(entries, room)	stack_trace_save(entries, room, 0)
#endif
#if defined(CONFIG_UNWINDER_ORC) && defined(HAVE_UNWIND_ENTRY_REGS)
unsigned int sp_stack_save_interrupted(struct pt_regs *regs, unsigned long *entries,
				       unsigned int room);
#else
#define sp_stack_save_interrupted	sp_stack_save_regs
#endif

/* Whether the instruction before @address is a direct call. */
bool sp_follows_call(unsigned long address);

/* The user registers by DWARF number. Returns a bit for each that is known. */
u32 sp_user_dwarf_regs(struct task_struct *p, struct pt_regs *regs, u64 *dwarf);

/* While a vsyscall is emulated, any fault on user memory raises a signal. */
static inline bool sp_user_may_read(void)
{
#if defined(HAVE_SIG_ON_UACCESS_THREAD)
	return !current->thread.sig_on_uaccess_err;
#elif defined(HAVE_SIG_ON_UACCESS_INFO)
	return !current_thread_info()->sig_on_uaccess_error;
#else
	return true;
#endif
}

/*
 * Reading several words below @limit in user space. Where access is opened once
 * for all of them, each address needs its own guard against speculation.
 */
#if defined(CONFIG_X86_64) && defined(user_read_access_begin)
#include <linux/nospec.h>

#define sp_user_words_begin(limit)	user_read_access_begin((void __user *)0, limit)
#define sp_user_words_end		user_read_access_end

static __always_inline bool sp_user_two_words(unsigned long at, unsigned long limit,
					      unsigned long *first, unsigned long *second)
{
	const unsigned long __user *from = (void __user *)array_index_nospec(at, limit);

	unsafe_get_user(*first, from, fault);
	unsafe_get_user(*second, from + 1, fault);
	return true;
fault:
	return false;
}
#else
#define sp_user_words_begin(limit)	((void)(limit), true)
#define sp_user_words_end()		do { } while (0)

static __always_inline bool sp_user_two_words(unsigned long at, unsigned long limit,
					      unsigned long *first, unsigned long *second)
{
	const unsigned long __user *from = (void __user *)at;

	return !__get_user(*first, from) && !__get_user(*second, from + 1);
}
#endif

/* Read a word that may not be mapped. */
static inline bool sp_kernel_read(unsigned long *to, unsigned long address)
{
	return !copy_from_kernel_nofault(to, (const void *)address, sizeof(*to));
}

/* Whether a kernel address is mapped, and as ordinary memory. Interrupts are off. */
bool sp_is_memory(unsigned long address);

#define SP_SYSCALL_ARGS	3

/* The number of a 64-bit task's system call, and its first arguments; or -1. */
long sp_native_syscall(const struct pt_regs *regs, unsigned long *args);

/* The kernel stack pointer of a task that is not running. */
unsigned long sp_saved_sp(const struct task_struct *p);

#ifdef CONFIG_X86_64

#ifndef HAVE_KERNEL_ARGUMENT
#define regs_get_kernel_argument sp_regs_get_kernel_argument
static inline unsigned long regs_get_kernel_argument(struct pt_regs *regs,
						     unsigned int n)
{
	const unsigned long arguments[] = {
		regs->di, regs->si, regs->dx, regs->cx, regs->r8, regs->r9
	};

	return n < ARRAY_SIZE(arguments) ? arguments[n] : 0;
}
#endif

/* The return address, for @regs at the first instruction of a function. */
static inline unsigned long sp_entry_caller(struct pt_regs *regs)
{
	return READ_ONCE_NOCHECK(*(unsigned long *)kernel_stack_pointer(regs));
}

static inline bool sp_user_is_native(struct pt_regs *regs)
{
	return user_64bit_mode(regs);
}

/*
 * Until 4.15, or a backport of that change, most system calls took a fast path
 * that left bx, bp and r12 to r15 unsaved.
 */
#ifdef EXPORTED_KALLSYMS_LOOKUP_NAME
extern bool sp_has_fast_syscalls;
#else
#define sp_has_fast_syscalls	false
#endif

static inline bool sp_is_kernel_code(unsigned long ip)
{
	return ip >= __START_KERNEL_map && ip < MODULES_END;
}

#ifdef HAVE_THREAD_USERSP
/*
 * RHEL 7 always saves bp, but the others for certain only in an exception. To preempt a
 * task it gives their places up and makes a call, whose frame then lies over r12 and bp.
 */
static inline bool sp_user_regs_are_partial(const struct pt_regs *regs)
{
	return (long)regs->orig_ax != -1 || sp_is_kernel_code(regs->bp);
}

static inline unsigned long sp_saved_user_bp(const struct task_struct *p,
					     const struct pt_regs *regs)
{
	return sp_is_kernel_code(regs->bp) ? regs->r12 : regs->bp;
}
#else
static inline bool sp_user_regs_are_partial(const struct pt_regs *regs)
{
	return unlikely(sp_has_fast_syscalls) && (long)regs->orig_ax >= 0;
}

/* With partial @regs; 0 if it is not known. */
#ifdef HAVE_UNWIND_ENTRY_REGS
static inline unsigned long sp_unsaved_user_bp(const struct task_struct *p,
					       const struct pt_regs *regs)
{
	return 0;
}
#else
unsigned long sp_unsaved_user_bp(const struct task_struct *p, const struct pt_regs *regs);
#endif

static inline unsigned long sp_saved_user_bp(const struct task_struct *p,
					     const struct pt_regs *regs)
{
	return sp_user_regs_are_partial(regs) ? sp_unsaved_user_bp(p, regs) : regs->bp;
}
#endif

/* The current task's. */
static inline unsigned long sp_user_frame_pointer(const struct pt_regs *regs)
{
	return sp_saved_user_bp(current, regs);
}

#ifdef HAVE_THREAD_USERSP
extern unsigned long __percpu *sp_syscall_sp;

/* 0 if it is not known. Interrupts are off. */
unsigned long sp_user_stack_pointer(const struct task_struct *p,
				    const struct pt_regs *regs);
#else
static inline unsigned long sp_user_stack_pointer(const struct task_struct *p,
						  const struct pt_regs *regs)
{
	return regs->sp;
}
#endif

static inline unsigned long sp_user_thread_pointer(void)
{
#ifdef HAVE_THREAD_FSBASE
	return current->thread.fsbase;
#else
	return current->thread.fs;
#endif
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

#endif

/*
 * Read the current task's memory, in a probe and without a page fault. The
 * kernel's helpers for that can take a lock, to check a vmalloc()ed buffer.
 */
bool sp_user_read(void *to, unsigned long address, size_t bytes);

#endif /* SP_COMPAT_ARCH_H */
