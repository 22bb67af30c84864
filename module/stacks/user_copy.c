// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>
#include <linux/sizes.h>

#include "../lib/task.h"
#include "user_copy.h"
#include "user_rules.h"
#include "user_switch.h"

#define USUAL_STACK_BYTES	SZ_8M

void sp_user_copy_regs(struct sp_user_copy *copy, struct task_struct *p,
		       const struct sp_party *party, u64 now_ns)
{
	struct pt_regs *regs = task_pt_regs(p);

	memset(copy, 0, sizeof(*copy));
	copy->flags = sp_user_rules_apply(regs) ? SP_COPY_WANTS_RULES : 0;
	copy->exec_id = sp_user_exec_id(p);
	copy->tid = party->tid;
	copy->tgid = party->tgid;
	copy->time_ns = now_ns;
	copy->switches = sp_task_switches(p);
	copy->ip = instruction_pointer(regs);
	copy->sp = sp_user_stack_pointer(p, regs);
	copy->valid_regs = sp_user_dwarf_regs(p, regs, copy->regs);
}

/* No frame is above the start of the main or the signal stack, or a thread's control block. */
static unsigned long sp_user_stack_left(unsigned long sp)
{
	unsigned long marks[] = {
		current->mm->start_stack, sp_user_altstack_end(sp), sp_user_thread_pointer()
	};
	unsigned long left = ULONG_MAX;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(marks); i++) {
		if (marks[i] > sp)
			left = min(left, marks[i] - sp);
	}
	return left;
}

/*
 * Add up to @most bytes from @start to the copy. Returns how many it got. Within a
 * stack, a page that is swapped out or was never touched may hold nothing of interest.
 * It reads as all ones, which is no address.
 */
static u64 sp_user_copy_range(struct sp_user_copy *copy, unsigned long start, unsigned long most)
{
	unsigned long left = sp_user_stack_left(start), got = 0, at, bytes;
	void *to = (void *)(copy->frames + copy->nr) + copy->bytes;

	most = min(most, left);
	for (at = 0; at < most; at += bytes) {
		bytes = min(most - at, PAGE_SIZE - offset_in_page(start + at));
		if (sp_user_read(to + at, start + at, bytes))
			got = at + bytes;
		else if (left < USUAL_STACK_BYTES)
			memset(to + at, 0xff, bytes);
		else
			break;
	}
	copy->bytes += got;
	return got;
}

void sp_user_copy_memory(struct sp_user_copy *copy, struct sp_unwinder *unwinder,
			 u32 depth, u32 max_bytes)
{
	const struct sp_trace *trace = sp_user_walk(unwinder, depth);
	struct sp_user_piece *piece;
	void *memory;

	copy->nr = min_t(u32, trace->nr, depth);
	if (copy->nr < trace->nr || (trace->flags & SP_STACK_TRUNCATED))
		copy->flags |= SP_COPY_TRUNCATED;
	memcpy(copy->frames, trace->frames, copy->nr * sizeof(u64));
	if (!sp_user_may_read())
		return;

	memory = copy->frames + copy->nr;
	if (sp_user_copy_range(copy, copy->sp, max_bytes) < max_bytes)
		sp_user_find_switch(copy->sp, memory, copy->bytes / sizeof(u64), copy->pieces);
	for (piece = copy->pieces; piece < copy->pieces + SP_MAX_PIECES; piece++)
		piece->bytes = sp_user_copy_range(copy, piece->start,
						  min(piece->bytes, max_bytes - copy->bytes));
	memset(memory + copy->bytes, 0, -copy->bytes % 8);
}
