// SPDX-License-Identifier: GPL-2.0
/*
 * Kernels from before ORC export no unwinder, or one that cannot tell where an
 * interrupt began. They have frame pointers.
 */
#ifndef HAVE_UNWIND_ENTRY_REGS
#include <asm/switch_to.h>

struct frame {
	unsigned long next;
	unsigned long ip;
};

static bool sp_frames_within(unsigned long fp, unsigned long start, unsigned long bytes)
{
	return !(fp % sizeof(long)) && fp - start <= bytes - sizeof(struct frame);
}

static bool sp_frames_on_stack_of(const struct task_struct *p, unsigned long fp)
{
	return sp_frames_within(fp, (unsigned long)task_stack_page(p), THREAD_SIZE);
}

/*
 * Entry code can be interrupted with user space's bp, so only two places are
 * read: @p's stack, and what is just above @sp, which can be an interrupt's.
 */
static bool sp_frames_may_read(const struct task_struct *p, unsigned long sp, unsigned long fp)
{
	return sp_frames_on_stack_of(p, fp) || (sp && sp_frames_within(fp, sp, IRQ_STACK_SIZE));
}

static bool sp_frames_read_frame(const struct task_struct *p, unsigned long sp,
				 unsigned long fp, struct frame *frame)
{
	if (p == current && sp_frames_on_stack_of(p, fp))
		*frame = *(const struct frame *)fp;
	else if (!sp_frames_may_read(p, sp, fp) ||
		 copy_from_kernel_nofault(frame, (const void *)fp, sizeof(*frame)))
		return false;
	return sp_is_kernel_code(frame->ip);
}

/* Add to @nr entries. Frames lead upwards, but once from another stack to @p's. */
static unsigned int sp_frames_walk(const struct task_struct *p, unsigned long sp,
				   unsigned long fp, bool handler, unsigned long *entries,
				   unsigned int nr, unsigned int room)
{
	struct frame frame;

	for (; nr < room; fp = frame.next) {
		if (sp_frames_on_stack_of(p, fp))
			sp = 0;
		if (!sp_frames_read_frame(p, sp, fp, &frame))
			break;
		entries[nr++] = frame.ip;
		if (sp && sp_frames_on_stack_of(p, frame.next) ? handler : frame.next <= fp)
			break;
	}
	return nr;
}

static unsigned int sp_frames_walk_regs(struct pt_regs *regs, bool handler,
					unsigned long *entries, unsigned int room)
{
	unsigned long sp = sp_frames_on_stack_of(current, regs->sp) ? 0 : regs->sp;

	entries[0] = regs->ip;
	/* In entry code, even sp can still be user space's. */
	if (regs->sp < PAGE_OFFSET)
		return 1;
	return sp_frames_walk(current, sp, regs->bp, handler, entries, 1, room);
}

unsigned int sp_stack_save_regs(struct pt_regs *regs, unsigned long *entries,
				unsigned int room)
{
	return sp_frames_walk_regs(regs, false, entries, room);
}

unsigned int sp_stack_save_handler(struct pt_regs *regs, unsigned long *entries,
				   unsigned int room)
{
	unsigned long fp = (unsigned long)__builtin_frame_address(0);

	return regs ? sp_frames_walk_regs(regs, true, entries, room) :
		      sp_frames_walk(current, fp, fp, true, entries, 0, room);
}

/* The innermost frame of a task that is not running, or 0. */
static unsigned long sp_frames_saved_frame(const struct task_struct *p)
{
	unsigned long sp = READ_ONCE(p->thread.sp);
#ifdef HAVE_INACTIVE_TASK_FRAME
	return sp + offsetof(struct inactive_task_frame, bp);
#else
	unsigned long fp;

	/* A task that has never run has nothing but its registers. */
	if (sp == (unsigned long)task_pt_regs(p))
		return 0;
	return sp_frames_on_stack_of(p, sp) && sp_kernel_read(&fp, sp) ? fp : 0;
#endif
}

unsigned int sp_stack_save_task(struct task_struct *p, unsigned long *entries,
				unsigned int room)
{
	return sp_task_on_cpu(p) ? 0 : sp_frames_walk(p, 0, sp_frames_saved_frame(p), false,
						      entries, 0, room);
}

#ifndef HAVE_THREAD_USERSP
/* Climb from @fp, on the current task's stack, to the first frame that needs more care. */
static unsigned long sp_frames_skip_inner(unsigned long fp, unsigned long outermost)
{
	const struct frame *frame;

	for (; fp < outermost; fp = frame->next) {
		frame = (const void *)fp;
		if (frame->next <= fp || frame->next % sizeof(long) ||
		    !sp_is_kernel_code(frame->ip))
			break;
	}
	return fp;
}

/*
 * Entry code that does not save bp leaves it alone, so the outermost kernel
 * frame has it. Code that clears it has saved it.
 */
unsigned long sp_unsaved_user_bp(const struct task_struct *p, const struct pt_regs *regs)
{
	unsigned long fp = (unsigned long)__builtin_frame_address(0), sp = fp, at;
	/* That frame ends at @regs, or one return address below if a stub has called it. */
	unsigned long outermost = (unsigned long)regs - sizeof(struct frame) - sizeof(long);
	struct frame frame;

	if (p != current) {
		fp = sp_frames_saved_frame(p);
	} else if (sp_frames_on_stack_of(p, fp)) {
		fp = sp_frames_skip_inner(fp, outermost);
		sp = 0;
	}
	/* From a kprobe's stack there can be an interrupt's to cross. */
	while (fp >= PAGE_OFFSET) {
		if (sp_frames_on_stack_of(p, fp))
			sp = 0;
		else if (sp && !sp_frames_within(fp, sp, IRQ_STACK_SIZE))
			return 0;
		if (!sp_frames_read_frame(p, sp, fp, &frame))
			return 0;
		/* The outermost has whatever user space chose, which must not be followed. */
		if (!sp && fp >= outermost && frame.next >= PAGE_OFFSET)
			return 0;
		/* From 4.10 on, an interrupt leaves the address of its registers, plus one. */
		if (frame.next >= PAGE_OFFSET && frame.next % 2) {
			at = frame.next - 1 + offsetof(struct pt_regs, bp);
			if (!sp_frames_may_read(p, sp, at) || !sp_kernel_read(&frame.next, at))
				return 0;
		}
		if (frame.next >= PAGE_OFFSET && frame.next <= fp &&
		    !(sp && sp_frames_on_stack_of(p, frame.next)))
			return 0;
		fp = frame.next;
	}
	return fp ?: regs->bp;
}
#endif

#endif
