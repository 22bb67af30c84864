/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events that hooks report. The layer above defines these functions, so a
 * probe calls them directly, and the compiler can inline them. All run between
 * sp_probe_enter() and sp_probe_exit().
 */
#ifndef SP_EVENTS_H
#define SP_EVENTS_H

#include "hooks.h"
#include "probe.h"

/* SP_HOOK_SCHED. @state is the kernel's, and 0 if @prev can still run. */
void sp_event_switch(struct sp_cpu *cpu, struct task_struct *prev,
		     struct task_struct *next, unsigned int state);
void sp_event_wakeup(struct sp_cpu *cpu, struct task_struct *p);
void sp_event_wakeup_new(struct sp_cpu *cpu, struct task_struct *p);

/* SP_HOOK_WAKING: the current context starts to wake @p. */
void sp_event_waking(struct sp_cpu *cpu, const struct task_struct *p);

/* SP_HOOK_TICK: the scheduler's tick interrupted @regs. */
void sp_event_tick(struct sp_cpu *cpu, struct pt_regs *regs);

enum sp_lock_event {
	SP_LOCK_ENTER,		/* about to take it; it has it unless a wait follows */
	SP_LOCK_ENTER_IO,	/* the same, but an SP_LOCK_ENTER may follow */
	SP_LOCK_TRY_FAILED,	/* it was a trylock, and did not */
	SP_LOCK_WAIT,		/* has to wait; can come several times */
	SP_LOCK_MAYBE_WAIT,	/* the same, if this lock is a mutex */
	SP_LOCK_READ_WAIT,	/* has to wait for an rwsem, whose holds make no events */
	SP_LOCK_WRITE_WAIT,
	SP_LOCK_TAKEN,		/* the wait, or the try, ended with the lock */
	SP_LOCK_GAVE_UP,	/* the wait ended without it */
	SP_LOCK_UNLOCK,
};

/* SP_HOOK_LOCK or SP_HOOK_LOCK_WAIT: the current task does something with @lock. */
void sp_event_lock(struct sp_cpu *cpu, enum sp_hook_id hook, enum sp_lock_event event,
		   unsigned long lock);

#endif /* SP_EVENTS_H */
