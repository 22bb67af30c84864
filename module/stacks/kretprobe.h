/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A kretprobe sends its function's return through a trampoline. Older unwinders
 * show that in place of the caller, or stop there. So the stack is saved when
 * one of our kretprobes is entered, and spliced in from the trampoline on.
 */
#ifndef SP_KRETPROBE_H
#define SP_KRETPROBE_H

#include "store.h"

/* As many as each of our kretprobes can have tasks inside. */
#define SP_MAX_SAVED_STACKS	1024

struct task_struct;

int sp_kretprobe_stacks_init(void);

/* Once the kretprobes are gone: stop, wait for running probes, and then free. */
void sp_kretprobe_stacks_stop(void);
void sp_kretprobe_stacks_free(void);

/* In a probe: the current task enters a probed function with this stack, and leaves it. */
void sp_kretprobe_save_stack(const struct sp_trace *trace);
void sp_kretprobe_drop_stack(void);

/* Repair @nr frames of @p's stack, under a CPU's lock. Returns the new number. */
u32 sp_kretprobe_splice(const struct task_struct *p, u64 *frames, u32 nr, u32 room);

/* The first of @nr frames that sp_kretprobe_splice() may replace, or @nr. */
u32 sp_kretprobe_find(const u64 *frames, u32 nr);

#endif /* SP_KRETPROBE_H */
