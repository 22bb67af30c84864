/* SPDX-License-Identifier: GPL-2.0 */
/* Where the kernel called a probe, which is the first frame of the event's stack. */
#ifndef SP_ORIGIN_H
#define SP_ORIGIN_H

#include <linux/ptrace.h>
#include <linux/sched.h>

struct sp_origin {
	unsigned long ip;
	const unsigned long *frame;	/* of a tracepoint's probe, or NULL */
	struct pt_regs *regs;		/* else those at a function's entry */
	bool with_callee;		/* and that function comes before @ip */
};

/* For the very function that a tracepoint calls. Unless noinline, GCC can split it. */
#define sp_origin_set_caller(origin)					\
do {									\
	struct sp_origin *origin__ = (origin);				\
									\
	origin__->ip = _RET_IP_;					\
	origin__->frame = __builtin_frame_address(0);			\
} while (0)

/* For a kprobe at the entry of a function. */
static inline void sp_origin_set_entry(struct sp_origin *origin, struct pt_regs *regs,
				       bool with_callee)
{
	origin->with_callee = with_callee;
	origin->ip = sp_entry_caller(regs);
	origin->frame = NULL;
	origin->regs = regs;
}

static __always_inline bool sp_on_task_stack(unsigned long address)
{
	return address - (unsigned long)task_stack_page(current) < THREAD_SIZE;
}

/* Whether the probe was called on the current task's own stack. */
static inline bool sp_origin_on_task_stack(const struct sp_origin *origin)
{
	return sp_on_task_stack((unsigned long)origin->frame ?:
				kernel_stack_pointer(origin->regs));
}

#ifdef CONFIG_X86_64

/* A plain read lets the compiler compare the word where it is. */
static __always_inline unsigned long sp_stack_word(unsigned long address)
{
	return IS_ENABLED(CONFIG_KASAN) ? READ_ONCE_NOCHECK(*(unsigned long *)address) :
					  *(unsigned long *)address;
}

/* The registers of the code at @origin->ip. That address itself is just below sp. */
static __always_inline unsigned long sp_origin_sp(const struct sp_origin *origin)
{
	return likely(origin->frame) ? (unsigned long)(origin->frame + 2) : origin->regs->sp + 8;
}

static __always_inline unsigned long sp_origin_bp(const struct sp_origin *origin)
{
	return likely(origin->frame) ? sp_stack_word((unsigned long)origin->frame) :
				       origin->regs->bp;
}

#endif

#endif /* SP_ORIGIN_H */
