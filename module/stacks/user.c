// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>

#include "user.h"

/* No frame is this far from the last: such a value is no frame pointer. */
#define MAX_FRAME_BYTES	(8 << 20)

/* Add return addresses at *@end, up to @last. Returns whether there are no more. */
static __always_inline bool sp_user_follow_frames(unsigned long fp, unsigned long floor,
						  u64 **end, const u64 *last)
{
	unsigned long limit = TASK_SIZE - 2 * sizeof(long), ip;

	if (!sp_user_may_read() || !sp_user_words_begin(limit))
		return false;
	while (fp - floor < MAX_FRAME_BYTES && !(fp % sizeof(long)) && fp < limit) {
		floor = fp + 2 * sizeof(long);
		/* The caller's frame pointer, then the return address. */
		if (!sp_user_two_words(fp, limit, &fp, &ip))
			goto cut_short;
		if (!ip)
			break;
		if (*end > last)
			goto cut_short;
		*(*end)++ = ip;
	}
	sp_user_words_end();
	return true;

cut_short:
	sp_user_words_end();
	return false;
}

struct sp_trace *sp_user_walk(struct sp_unwinder *unwinder, u32 depth)
{
	struct sp_scratch *scratch = unwinder->scratch;
	struct pt_regs *regs = task_pt_regs(current);
	struct sp_trace *trace = &scratch->user;
	u64 *frames = scratch->user_frames, *end = frames;

	if ((unwinder->captured & SP_CAPTURED_USER) && scratch->user_depth >= depth)
		return trace;

	trace->flags = SP_STACK_USER;
	*end++ = instruction_pointer(regs);
	pagefault_disable();
	if (!sp_user_follow_frames(sp_user_frame_pointer(regs),
				   sp_user_stack_pointer(current, regs),
				   &end, frames + depth - 1))
		trace->flags |= SP_STACK_TRUNCATED;
	pagefault_enable();

	trace->frames = frames;
	trace->exec_id = sp_user_exec_id(current);
	trace->nr = end - frames;
	scratch->user_depth = depth;
	unwinder->captured |= SP_CAPTURED_USER;
	return trace;
}
