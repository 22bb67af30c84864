// SPDX-License-Identifier: GPL-2.0
/* The kernel always has frame pointers here, and exports no way to walk them. */
#include <asm/memory.h>

#define BL_MASK		0xfc000000
#define BL_OPCODE	0x94000000

/* Return addresses can be signed, in the bits that are otherwise all ones. */
static unsigned long sp_arm64_strip_pac(unsigned long address)
{
	return address | GENMASK(63, vabits_actual);
}

static bool sp_arm64_on_stack_of(const struct task_struct *p, unsigned long address)
{
	return address - (unsigned long)task_stack_page(p) < THREAD_SIZE;
}

/* Add to @nr entries. Frames lead upwards, but once from another stack to @p's. */
static unsigned int sp_arm64_walk(const struct task_struct *p, unsigned long fp,
				  bool handler, unsigned long *entries, unsigned int nr,
				  unsigned int room)
{
	unsigned long next, ip;

	while (nr < room && !(fp % sizeof(long)) && sp_kernel_read(&next, fp) &&
	       sp_kernel_read(&ip, fp + sizeof(long)) && ip) {
		entries[nr++] = sp_arm64_strip_pac(ip);
		if (sp_arm64_on_stack_of(p, next) && !sp_arm64_on_stack_of(p, fp)) {
			if (handler)
				break;
		} else if (next <= fp || next - fp >= THREAD_SIZE ||
			   (sp_arm64_on_stack_of(p, fp) && !sp_arm64_on_stack_of(p, next))) {
			break;
		}
		fp = next;
	}
	return nr;
}

unsigned int sp_stack_save_regs(struct pt_regs *regs, unsigned long *entries,
				unsigned int room)
{
	entries[0] = regs->pc;
	return sp_arm64_walk(current, regs->regs[29], false, entries, 1, room);
}

unsigned int sp_stack_save_handler(struct pt_regs *regs, unsigned long *entries,
				   unsigned int room)
{
	if (!regs)
		return sp_arm64_walk(current, (unsigned long)__builtin_frame_address(0), true,
				     entries, 0, room);
	entries[0] = regs->pc;
	return sp_arm64_walk(current, regs->regs[29], true, entries, 1, room);
}

unsigned int sp_stack_save_task(struct task_struct *p, unsigned long *entries,
				unsigned int room)
{
	unsigned long fp = thread_saved_fp(p);

	if (sp_task_on_cpu(p) || !sp_arm64_on_stack_of(p, fp))
		return 0;
	/* Without its pc, in __switch_to(), it is the stack that a probe takes. */
	return sp_arm64_walk(p, fp, false, entries, 0, room);
}

unsigned long sp_entry_caller(struct pt_regs *regs)
{
	return sp_arm64_strip_pac(regs->regs[30]);
}

bool sp_follows_call(unsigned long address)
{
	unsigned long code;

	return sp_kernel_read(&code, address - 4) && (code & BL_MASK) == BL_OPCODE;
}

/* The CPU says how it would translate the address. A device's outer attributes are 0. */
bool sp_is_memory(unsigned long address)
{
	u64 par;

	if ((long)address >= 0)
		return false;
	asm volatile("at s1e1r, %0" : : "r" (address));
	isb();
	par = read_sysreg_par();
	return !(par & SYS_PAR_EL1_F) && par >> 60 == 0xf;
}

long sp_native_syscall(const struct pt_regs *regs, unsigned long *args)
{
	args[0] = regs->orig_x0;
	args[1] = regs->regs[1];
	args[2] = regs->regs[2];
	return compat_user_mode(regs) ? -1 : regs->syscallno;
}

unsigned long sp_saved_sp(const struct task_struct *p)
{
	return thread_saved_sp(p);
}

u32 sp_user_dwarf_regs(struct task_struct *p, struct pt_regs *regs, u64 *dwarf)
{
	memcpy(dwarf, regs->regs, sizeof(regs->regs));
	dwarf[ARRAY_SIZE(regs->regs)] = regs->sp;
	return U32_MAX;
}

bool sp_user_read(void *to, unsigned long address, size_t bytes)
{
	const void __user *from = (const void __user *)address;
	unsigned long left;

	if (!access_ok(from, bytes))
		return false;
	pagefault_disable();
	left = raw_copy_from_user(to, from, bytes);
	pagefault_enable();
	return !left;
}
