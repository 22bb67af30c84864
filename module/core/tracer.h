/* SPDX-License-Identifier: GPL-2.0 */
/* What a tracer is to the core. Every operation is optional. */
#ifndef SP_TRACER_H
#define SP_TRACER_H

#include "../stacks/store.h"
#include "../uapi.h"
#include "tasks.h"

struct module;
struct pt_regs;
struct sp_instance;
struct sp_local;
struct sp_snapshot;

/* A time off the CPU, clipped to the window. */
struct sp_wait {
	u64 end_ns;
	u64 total_ns;
	u64 runq_ns;		/* the last part of it */
};

/*
 * Events go to every running tracer that wants them, by the direct calls of
 * tracers.c. @task is the record of @p. All run in a probe, and are
 * given tasks that the filters leave out as well: see enum sp_task_flags.
 */

/* @p has just got its record, perhaps before the window opens. */
void sp_tracers_added(struct sp_local *local, struct sp_task *task, struct task_struct *p);

/* Every switch, also of tasks without a record. Comes first. */
void sp_tracers_switched(struct sp_local *local, struct task_struct *prev,
			 struct task_struct *next);

/* @p gives up the CPU, for good if @last. @task->since_ns is when it got it. */
void sp_tracers_ran(struct sp_local *local, struct sp_task *task,
		    struct task_struct *p, bool last);

/* @p gets the CPU. @task still describes the wait. */
void sp_tracers_waited(struct sp_local *local, struct sp_task *task,
		       struct task_struct *p, u64 now_ns);

/* The current context wakes @p, or has just made it. */
void sp_tracers_waking(struct sp_local *local, struct sp_task *task,
		       const struct task_struct *p);

/* The scheduler's tick interrupted @regs. */
void sp_tracers_tick(struct sp_local *local, struct pt_regs *regs);

enum sp_lock_event {
	SP_LOCK_ENTER,		/* about to take it; no news means it did */
	SP_LOCK_ENTER_IO,	/* the same, but an SP_LOCK_ENTER may follow */
	SP_LOCK_TRY_FAILED,	/* it was a trylock, and did not */
	SP_LOCK_WAIT,		/* has to wait; can come several times */
	SP_LOCK_MAYBE_WAIT,	/* the same, if this lock is a mutex */
	SP_LOCK_TAKEN,		/* the wait, or the try, ended with the lock */
	SP_LOCK_GAVE_UP,	/* the wait ended without it */
	SP_LOCK_UNLOCK,
};

/* The current task does something with the mutex at @lock. */
void sp_tracers_lock(struct sp_local *local, enum sp_lock_event event,
		     unsigned long lock);

struct sp_tracer {
	enum sp_tracer_id id;

	/* The hooks that it needs beside SP_HOOK_SCHED, and that it would like. */
	unsigned int (*needs)(const struct sp_instance *inst);
	unsigned int (*wants)(const struct sp_instance *inst);

	/* Say which tables and records it needs. The sizes are not known yet. */
	void (*declare)(struct sp_instance *inst);

	/* The size of inst->data[id], which is zeroed before init(). */
	size_t (*bytes)(const struct sp_instance *inst);
	void (*init)(struct sp_instance *inst);

	/* The size of local->data[id], which is zeroed before local_init(). */
	size_t (*local_bytes)(const struct sp_instance *inst);
	void (*local_init)(struct sp_local *local);
	/* In a probe on that CPU, as the instance starts. */
	void (*local_start)(struct sp_local *local);
	/* Under that CPU's lock, just before the window opens, and before it closes. */
	void (*local_open)(struct sp_local *local);
	void (*local_last)(struct sp_local *local);
	/* The CPU is gone, or probes pass the instance by. May sleep. */
	void (*local_stop)(struct sp_local *local);

	/* Do what probes left undone, after their sp_instance_kick(). Default instance only. */
	void (*settle)(struct sp_instance *inst);
	/* Replace the addresses of a module that goes, outside of the store and the tables. */
	void (*forget)(struct sp_local *local, sp_gone_fn *gone, const void *arg);

	/* The rest run under inst->lock. The core sees to rows in tables. */

	/* Add counters and events to a snapshot. */
	void (*collect)(struct sp_snapshot *snap);
	/* Add what a task is doing now. @wait is NULL if it is running. */
	void (*ongoing)(struct sp_snapshot *snap, const struct sp_task *task,
			const struct sp_wait *wait);
	/* Forget what collect() added last. Under the CPU's lock. */
	void (*consume)(struct sp_local *local);
	/* Mark the stacks that it names outside of records and rows. */
	void (*mark)(struct sp_instance *inst);
};

extern const struct sp_tracer *const sp_tracers[SP_NR_TRACERS];

#endif /* SP_TRACER_H */
