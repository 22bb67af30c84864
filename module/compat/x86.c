// SPDX-License-Identifier: GPL-2.0
#define CALL_OPCODE	0xe8
#define CALL_BYTES	5

/* Otherwise x86_frames.c walks stacks. */
#ifdef HAVE_UNWIND_ENTRY_REGS
#include <asm/unwind.h>

/*
 * A return probe's trampoline points bp at the registers that it has saved, and pops
 * some before bp. An interrupt then overwrites them, and the unwinder would warn.
 */
static bool sp_x86_bp_is_stale(const struct pt_regs *regs)
{
	return !IS_ENABLED(CONFIG_UNWINDER_ORC) && regs && regs->bp % 2 &&
	       regs->sp - regs->bp < sizeof(*regs);
}

/*
 * An interrupt can come at any instruction, and ORC data is wrong for a few, as
 * in the graph tracer's return path. The unwinder stops there. From 5.12 on, it
 * does not warn of the data if the walk is marked as unreliable.
 */
static void sp_x86_step(struct unwind_state *state)
{
#ifdef CONFIG_UNWINDER_ORC
	if (state->regs)
		state->error = true;
#endif
	if (sp_x86_bp_is_stale(state->regs))
		state->stack_info.type = STACK_TYPE_UNKNOWN;
	else
		unwind_next_frame(state);
}

/* Add the frames from @state on to @nr entries. */
static unsigned int sp_x86_walk(struct unwind_state *state, bool handler,
				unsigned long *entries, unsigned int nr, unsigned int room)
{
	bool on_own_stack = state->stack_info.type != STACK_TYPE_TASK;

	for (; !unwind_done(state) && nr < room; sp_x86_step(state)) {
		if (handler &&
		    (unwind_get_entry_regs(state, NULL) ||
		     (on_own_stack && state->stack_info.type == STACK_TYPE_TASK)))
			break;
		entries[nr] = unwind_get_return_address(state);
		if (!entries[nr])
			break;
		nr++;
	}
	return nr;
}

static unsigned int sp_x86_save(struct pt_regs *regs, bool handler,
				unsigned long *entries, unsigned int room)
{
	struct unwind_state state;
	unsigned int nr = 0;

	if (regs)
		entries[nr++] = regs->ip;
	unwind_start(&state, current, regs, NULL);
	return sp_x86_walk(&state, handler, entries, nr, room);
}

unsigned int sp_stack_save_here(unsigned long *entries, unsigned int room)
{
	return sp_x86_save(NULL, false, entries, room);
}

#ifdef CONFIG_UNWINDER_ORC
/* Given @regs, unwind_start() takes the first step itself. So go up to them. */
unsigned int sp_stack_save_interrupted(struct pt_regs *regs, unsigned long *entries,
				       unsigned int room)
{
	struct unwind_state state;

	unwind_start(&state, current, NULL, NULL);
	while (!unwind_done(&state) && !state.error && state.regs != regs)
		unwind_next_frame(&state);
	if (unwind_done(&state) || state.regs != regs)
		return sp_x86_save(regs, false, entries, room);

	/* At a return probe's trampoline, this is the real caller. */
	entries[0] = state.ip ?: regs->ip;
	sp_x86_step(&state);
	return sp_x86_walk(&state, false, entries, 1, room);
}
#endif

unsigned int sp_stack_save_regs(struct pt_regs *regs, unsigned long *entries,
				unsigned int room)
{
	return sp_x86_save(regs, false, entries, room);
}

unsigned int sp_stack_save_handler(struct pt_regs *regs, unsigned long *entries,
				   unsigned int room)
{
	return sp_x86_save(regs, true, entries, room);
}

/* The unwinder warns if it meets a return probe of a task that could run. */
static bool sp_x86_may_unwind(const struct task_struct *p)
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

	if (!sp_x86_may_unwind(p))
		return 0;
	for (unwind_start(&state, p, NULL, NULL); !unwind_done(&state) && nr < room;
	     unwind_next_frame(&state)) {
		if (!sp_x86_may_unwind(p))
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

bool sp_is_memory(unsigned long address)
{
	unsigned int level;
	const pte_t *pte;

	if (address < PAGE_OFFSET || address >= MODULES_END)
		return false;
	pte = lookup_address(address, &level);
	return pte && (pte_flags(*pte) & (_PAGE_PRESENT | _PAGE_PCD | _PAGE_PWT)) == _PAGE_PRESENT;
}

long sp_native_syscall(const struct pt_regs *regs, unsigned long *args)
{
	args[0] = regs->di;
	args[1] = regs->si;
	args[2] = regs->dx;
	return regs->cs == __USER32_CS ? -1 : regs->orig_ax;
}

unsigned long sp_saved_sp(const struct task_struct *p)
{
	return READ_ONCE(p->thread.sp);
}

#ifdef EXPORTED_KALLSYMS_LOOKUP_NAME
bool sp_has_fast_syscalls __read_mostly;
#endif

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

bool sp_user_read(void *to, unsigned long address, size_t bytes)
{
	unsigned long left;

	if (address > TASK_SIZE || bytes > TASK_SIZE - address)
		return false;
	rmb();	/* an lfence: no read may run ahead of that test */
	pagefault_disable();
	left = copy_user_generic(to, (const void *)address, bytes);
	pagefault_enable();
	return !left;
}

u32 sp_user_dwarf_regs(struct task_struct *p, struct pt_regs *regs, u64 *dwarf)
{
	const u64 values[] = {
		regs->ax, regs->dx, regs->cx, regs->bx, regs->si, regs->di,
		sp_saved_user_bp(p, regs), sp_user_stack_pointer(p, regs),
		regs->r8, regs->r9, regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15, regs->ip,
	};

	memcpy(dwarf, values, sizeof(values));
	/* cx, bx and r12 to r15 can be those of an earlier entry. */
	if (sp_user_regs_are_partial(regs))
		return (BIT(ARRAY_SIZE(values)) - 1) & ~(BIT(2) | BIT(3) | 0xf << 12);
	return BIT(ARRAY_SIZE(values)) - 1;
}
