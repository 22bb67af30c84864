/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel stacks, as lists of addresses. */
#ifndef SP_UNWIND_H
#define SP_UNWIND_H

#include "../uapi.h"
#include "origin.h"
#include "store.h"
#include "unwind_cache.h"

/* Room for the probe's own frames, which are dropped. */
#define SP_UNWIND_ROOM	(SP_MAX_DEPTH + 25)

struct sp_unwind_counts {
	u64 uncached;
	u64 cached;
	u64 checked;
	u64 mismatched;
};

/* A CPU's buffers, under its lock. They are too big for a probe's stack. */
struct sp_scratch {
	struct sp_trace kernel;
	struct sp_trace user;
	u32 user_depth;			/* what @user was asked for */
	struct sp_unwind_counts counts;
	u64 kernel_frames[1 + SP_UNWIND_CACHE_ROOM];
	u64 user_frames[SP_MAX_DEPTH];
	u64 spare_frames[SP_UNWIND_ROOM];
	struct sp_unwind_cache cache;
};

enum sp_captured {
	SP_CAPTURED_KERNEL = 1,
	SP_CAPTURED_USER = 2,
	SP_CAPTURED_BY_CACHE = 4,	/* the kernel's, with rules that are still there */
};

/* One for each CPU. It unwinds each stack of an event once, for all instances. */
struct sp_unwinder {
	u8 captured;			/* which of this event's stacks are in @scratch */
	struct sp_origin origin;
	struct sp_scratch *scratch;
};

/* Whether a stack may be found without the kernel's unwinder. */
bool sp_unwind_cache_is_on(void);

/* Count a stack that was. Returns false if it is to be compared with the kernel's. */
bool sp_unwind_trusts(struct sp_unwinder *unwinder);

/* That comparison, for this event's stack as @id. A difference turns the cache off. */
bool sp_unwind_confirms(struct sp_unwinder *unwinder, bool interrupt,
			const struct sp_stacks *stacks, u32 id);

/**
 * sp_unwind_event() - the stack of this event, from its origin outwards
 * @unwinder: this CPU's
 * @interrupt: end where the interrupt's handler began
 *
 * Context: A probe. The first caller for an event does the work.
 * Return: the stack, in the CPU's buffers.
 */
const struct sp_trace *sp_unwind_event(struct sp_unwinder *unwinder, bool interrupt);

/* The stack of the kernel code that was interrupted at @regs. In a probe. */
void sp_unwind_regs(struct sp_unwinder *unwinder, struct pt_regs *regs,
		    struct sp_trace *trace);

/*
 * The stack of another task, whose pi_lock is held with the lock of @unwinder's CPU.
 * Returns false if it could not be taken.
 */
bool sp_unwind_task(struct sp_unwinder *unwinder, struct task_struct *p,
		    struct sp_trace *trace);

#endif /* SP_UNWIND_H */
