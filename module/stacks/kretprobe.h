/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A kretprobe sends its function's return through a trampoline. Older unwinders
 * show that in place of the caller, or stop there. So the stack is saved when
 * one of our kretprobes is entered, and spliced in from the trampoline on.
 */
#ifndef SP_DETOUR_H
#define SP_DETOUR_H

#include "store.h"

/* As many as each of our kretprobes can have tasks inside. */
#define SP_MAX_DETOURS	1024

struct task_struct;

int sp_detour_init(void);
/* Once the kretprobes are gone. */
void sp_detour_uninit(void);

/* In a probe: the current task enters, with this stack, and leaves. */
void sp_detour_begin(const struct sp_trace *trace);
void sp_detour_end(void);

/* Mend @nr frames of @p's stack, under a CPU's lock. Returns the new number. */
u32 sp_detour_splice(const struct task_struct *p, u64 *frames, u32 nr, u32 room);

#endif /* SP_DETOUR_H */
