// SPDX-License-Identifier: GPL-2.0
#define CALL_OPCODE	0xe8
#define CALL_BYTES	5

/* Otherwise x86_frames.c walks stacks. */
#ifdef HAVE_UNWIND_ENTRY_REGS
#include <asm/unwind.h>

static unsigned int save(struct pt_regs *regs, bool handler,
			 unsigned long *entries, unsigned int room)
{
	struct unwind_state state;
	unsigned int nr = 0;
	bool on_own_stack;

	if (regs)
		entries[nr++] = regs->ip;
	unwind_start(&state, current, regs, NULL);
	on_own_stack = state.stack_info.type != STACK_TYPE_TASK;

	for (; !unwind_done(&state) && nr < room; unwind_next_frame(&state)) {
		if (handler &&
		    (unwind_get_entry_regs(&state, NULL) ||
		     (on_own_stack && state.stack_info.type == STACK_TYPE_TASK)))
			break;
		entries[nr] = unwind_get_return_address(&state);
		if (!entries[nr])
			break;
		nr++;
	}
	return nr;
}

unsigned int sp_stack_save_regs(struct pt_regs *regs, unsigned long *entries,
				unsigned int room)
{
	return save(regs, false, entries, room);
}

unsigned int sp_stack_save_handler(struct pt_regs *regs, unsigned long *entries,
				   unsigned int room)
{
	return save(regs, true, entries, room);
}

/* The unwinder warns if it meets a return probe of a task that could run. */
static bool may_unwind(const struct task_struct *p)
{
#ifdef CONFIG_RETHOOK
	if (READ_ONCE(p->rethooks.first) && !sp_task_state(p))
		return false;
#endif
	return !sp_task_on_cpu(p);
}

unsigned int sp_stack_save_task(struct task_struct *p, unsigned long *entries,
				unsigned int room)
{
	struct unwind_state state;
	unsigned int nr = 0;

	if (!may_unwind(p))
		return 0;
	for (unwind_start(&state, p, NULL, NULL); !unwind_done(&state) && nr < room;
	     unwind_next_frame(&state)) {
		if (!may_unwind(p))
			return 0;
		entries[nr] = unwind_get_return_address(&state);
		if (!entries[nr])
			break;
		nr++;
	}
	return nr;
}

#endif

bool sp_follows_call(unsigned long address)
{
	unsigned long code;

	return sp_kernel_read(&code, address - CALL_BYTES) && (u8)code == CALL_OPCODE;
}

#ifdef HAVE_THREAD_USERSP
/* The kernel's per-CPU variable, or NULL. */
unsigned long __percpu *sp_syscall_sp;

/*
 * A system call leaves sp in that variable, and a task switch moves it to the
 * thread. A new task starts from its registers.
 */
unsigned long sp_user_stack_pointer(const struct task_struct *p,
				    const struct pt_regs *regs)
{
	const struct thread_info *info = task_thread_info(p);

	if ((long)regs->orig_ax < 0 || (info->status & TS_COMPAT) ||
	    (info->flags & _TIF_FORK))
		return regs->sp;
	if (p != current)
		return p->thread.usersp;
	return sp_syscall_sp ? *this_cpu_ptr(sp_syscall_sp) : 0;
}
#endif

u32 sp_user_dwarf_regs(struct task_struct *p, struct pt_regs *regs, u64 *dwarf)
{
	const u64 values[] = {
		regs->ax, regs->dx, regs->cx, regs->bx, regs->si, regs->di,
		sp_saved_user_bp(p, regs), sp_user_stack_pointer(p, regs),
		regs->r8, regs->r9, regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15, regs->ip,
	};

	memcpy(dwarf, values, sizeof(values));
#ifndef HAVE_INACTIVE_TASK_FRAME
	/* cx, bx and r12 to r15 can be those of an earlier entry. */
	if ((long)regs->orig_ax >= 0)
		return (BIT(ARRAY_SIZE(values)) - 1) & ~(BIT(2) | BIT(3) | 0xf << 12);
#endif
	return BIT(ARRAY_SIZE(values)) - 1;
}
