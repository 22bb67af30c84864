/* SPDX-License-Identifier: GPL-2.0 */
/* What the names of frames say of a task. */
#ifndef SP_FRAMES_H
#define SP_FRAMES_H

#include "../../module/functions.h"
#include "model/profile.h"

static inline const struct frame *frame_at(const struct profile *profile, struct stack stack,
					   u32 index)
{
	return profile_frame(profile, stack.frames[index]);
}

/* The SP_FN() of a kernel frame, and of all in a kernel stack. */
u64 frame_kinds(const struct profile *profile, const struct frame *frame);
u64 stack_kinds(const struct profile *profile, u32 kstack);
/* The name of the system call that a kernel stack is in, or "". */
const char *stack_syscall(const struct profile *profile, u32 kstack);

/* Whether a user frame is of the C library or its like. */
bool is_in_library(const struct profile *profile, const struct frame *frame);
/* The user frame that shows a sleep in kernel functions of @kinds to be for a lock, or NULL. */
const struct frame *find_lock_frame(const struct profile *profile, u32 ustack, u64 kinds);
/* Whether a user stack waits for a condition variable, a semaphore or a thread. */
bool awaits_event(const struct profile *profile, u32 ustack);

#endif /* SP_FRAMES_H */
