// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>

#include "unwind.h"
#include "user.h"

/* No frame is this far from the last: such a value is no frame pointer. */
#define MAX_FRAME_BYTES	(8 << 20)

struct sp_trace *sp_user_walk(struct sp_cpu *cpu, u32 depth)
{
	struct sp_scratch *scratch = cpu->scratch;
	struct pt_regs *regs = task_pt_regs(current);
	unsigned long fp = sp_user_frame_pointer(regs);
	unsigned long floor = sp_user_stack_pointer(current, regs);
	struct sp_trace *trace = &scratch->user;
	u64 *frames = scratch->user_frames;
	unsigned long limit = TASK_SIZE - 2 * sizeof(long), ip;
	const unsigned long __user *record;
	u32 nr = 0;

	if ((cpu->captured & SP_CAPTURED_USER) && scratch->user_depth >= depth)
		return trace;

	trace->flags = SP_STACK_USER;
	frames[nr++] = instruction_pointer(regs);
	pagefault_disable();
	while (fp - floor < MAX_FRAME_BYTES && !(fp % sizeof(long)) && fp < limit) {
		/* The caller's frame pointer, then the return address. */
		record = (const unsigned long __user *)fp;
		floor = fp + 2 * sizeof(long);
		if (!sp_user_may_read() || __get_user(fp, record) ||
		    __get_user(ip, record + 1) || (ip && nr == depth)) {
			trace->flags |= SP_STACK_TRUNCATED;
			break;
		}
		if (!ip)
			break;
		frames[nr++] = ip;
	}
	pagefault_enable();

	trace->frames = frames;
	trace->exec_id = sp_user_exec_id(current);
	trace->nr = nr;
	scratch->user_depth = depth;
	cpu->captured |= SP_CAPTURED_USER;
	return trace;
}
