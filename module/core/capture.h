/* SPDX-License-Identifier: GPL-2.0 */
/* From stacks as they are to their ids in an instance's store. For probes. */
#ifndef SP_CAPTURE_H
#define SP_CAPTURE_H

#include "instance.h"

/* The id for the first @depth frames of @trace, which may be SP_STACK_LOST. */
u32 sp_capture_store(struct sp_local *local, const struct sp_trace *trace,
		     u32 depth);

/* The same for a kernel stack of one frame, without the loops. */
u32 sp_capture_store_one(struct sp_local *local, u64 ip);

/*
 * Set @party's stacks to those of the current task, as the settings ask. Returns
 * whether its user stack is known to be whole.
 */
bool sp_capture_task(struct sp_local *local, struct sp_party *party);

/* The same for the interrupt handler that is running. */
void sp_capture_handler(struct sp_local *local, struct sp_party *party);

/* That handler's kernel stack, and the user stack of the current task, for which it runs. */
bool sp_capture_sender(struct sp_local *local, struct sp_party *party);

/* The stacks of @p, which is not running. See sp_unwind_task(). */
void sp_capture_other(struct sp_local *local, struct task_struct *p,
		      struct sp_party *party);

/* Not for probes. Waits for those that are running, and makes the next look in the store. */
void sp_capture_forget(struct sp_instance *inst);

#endif /* SP_CAPTURE_H */
