// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/mm_types.h>
#include <linux/signal.h>
#include <linux/sizes.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>

#include "user_switch.h"

#define GO_MIN_STACK	SZ_2K
#define GO_MAX_STACK	SZ_1G
#define GO_SIGNAL_STACK	SZ_32K
/* Its heap is no larger, and no nearer to where mmap() puts things. */
#define GO_HEAP_BYTES	(1UL << 38)
#define GO_HEAP_GAP	(1UL << 40)
/* Each costs a read, which can fault. */
#define GO_MAX_TRIES	16

/* The outermost signal frame names the alternate stack, and has the registers from before. */
static void sp_user_find_interrupted(const u64 *words, size_t nr, struct sp_user_piece *pieces)
{
	const size_t needed = offsetof(struct ucontext, uc_mcontext.sp) / sizeof(u64) + 1;
	const struct ucontext *context;

	for (; nr >= needed; nr--) {
		context = (const void *)(words + nr - needed);
		if ((unsigned long)context->uc_stack.ss_sp == current->sas_ss_sp &&
		    context->uc_stack.ss_size == current->sas_ss_size) {
			pieces[0] = (struct sp_user_piece){ context->uc_mcontext.sp,
							    SP_MAX_COPY_BYTES };
			return;
		}
	}
}

/*
 * Go runs C on the thread's own stack. There it saves how deep the goroutine's stack
 * was, and then the goroutine, whose record starts with the bounds of that stack.
 */
static void sp_user_find_goroutine(const u64 *words, size_t nr, struct sp_user_piece *pieces)
{
	unsigned int tries = GO_MAX_TRIES;
	u64 depth, g, bounds[2], size;

	for (; nr >= 2 && tries; words++, nr--) {
		depth = words[0];
		g = words[1];
		if (!depth || depth >= GO_MAX_STACK || (depth | g) % sizeof(u64) ||
		    g - current->sas_ss_sp + GO_HEAP_BYTES >= 2 * GO_HEAP_BYTES)
			continue;
		tries--;
		if (!sp_user_read(bounds, g, sizeof(bounds)))
			continue;
		size = bounds[1] - bounds[0];
		if (size >= GO_MIN_STACK && size <= GO_MAX_STACK && is_power_of_2(size) &&
		    !(bounds[0] % GO_MIN_STACK) && depth < size) {
			pieces[0] = (struct sp_user_piece){ g, sizeof(bounds) };
			pieces[1] = (struct sp_user_piece){ bounds[1] - depth, depth };
			return;
		}
	}
}

/*
 * Each of Go's threads has a signal stack in Go's heap, where the goroutines are too.
 * Another program's pointers are not to be followed: one can lead to a device.
 */
static bool sp_user_runs_go(void)
{
	return IS_ENABLED(CONFIG_X86_64) && current->sas_ss_size == GO_SIGNAL_STACK &&
	       !(current->sas_ss_sp % SZ_8K) &&
	       current->sas_ss_sp - current->mm->mmap_base + GO_HEAP_GAP >= 2 * GO_HEAP_GAP;
}

void sp_user_find_switch(unsigned long sp, const u64 *words, size_t nr,
			 struct sp_user_piece *pieces)
{
	if (sp_user_altstack_end(sp))
		sp_user_find_interrupted(words, nr, pieces);
	else if (sp_user_runs_go())
		sp_user_find_goroutine(words, nr, pieces);
}
