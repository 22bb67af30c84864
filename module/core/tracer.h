/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a tracer declares to the core: a struct sp_tracer, and the functions that
 * probes call in a struct sp_tracer_probes. All but the id and name is optional.
 */
#ifndef SP_TRACER_H
#define SP_TRACER_H

#include "../hooks/events.h"
#include "../stacks/store.h"
#include "../uapi.h"
#include "settings.h"
#include "tasks.h"

/* The most tables of rows that one tracer can have. */
#define SP_TRACER_TABLES	2

struct sp_instance;
struct sp_local;
struct sp_namer;
struct sp_snapshot;

/* Where a type of record has stack ids and addresses, which a snapshot must name. */
struct sp_record_type {
	enum sp_rec_type id;
	u32 nr_parties;		/* the struct sp_party that it starts with */
	u32 lock_at;		/* the offset of a lock's address, or 0 */
	/* Call sp_names_add_frame() for other frames of the record from @at to @end. */
	void (*name_frames)(struct sp_namer *namer, size_t at, size_t end);
	/* Drop frames from a party's kernel stack, once they have their names. */
	void (*trim_stack)(const struct sp_snapshot *snap, struct sp_stack *stack);
};

/* A record that is a key followed by sums. The core stores, drains and evicts these. */
struct sp_row_type {
	struct sp_record_type record;
	const char *name;	/* of the table, in its counters */
	u32 size;
	/* The length of the key, or 0 if this instance needs no such table. */
	size_t (*key_bytes)(const struct sp_instance *inst);
	void (*merge)(void *into, const void *from);
	/* How much would be lost with a row: its time, and *@count events. */
	sp_total_t (*weight)(const void *row, u64 *count);
};

struct sp_tracer {
	enum sp_tracer_id id;
	struct sp_tracer_options options;	/* its name and settings */

	bool wait_stacks;	/* tasks are to have their stacks taken as they leave the CPU */
	bool all_tasks;		/* those that the filters leave out are to have records too */

	/* The hooks that it needs beside SP_HOOK_SCHED, and those that it can do without. */
	unsigned int (*needs)(const struct sp_instance *inst);
	unsigned int (*wants)(const struct sp_instance *inst);

	/* Its tables: see sp_rows_of(). */
	const struct sp_row_type *rows[SP_TRACER_TABLES];
	/* A record that it adds to snapshots itself, if that has something to be named. */
	const struct sp_record_type *event;

	/* The size of its data for each task: see sp_task_data(). */
	size_t (*task_bytes)(const struct sp_instance *inst);

	/* The size of inst->data[id], which is zeroed before init(). */
	size_t (*bytes)(const struct sp_instance *inst);
	void (*init)(struct sp_instance *inst);

	/* The size of its data for each CPU, local->data[id]. Zeroed before local_init(). */
	size_t (*local_bytes)(const struct sp_instance *inst);
	void (*local_init)(struct sp_local *local);
	/* In a probe on that CPU, as the instance starts. */
	void (*local_start)(struct sp_local *local);
	/* Under that CPU's lock, just before the window opens, and before it closes. */
	void (*local_open)(struct sp_local *local);
	void (*local_last)(struct sp_local *local);
	/* The CPU is gone, or the instance gets no more events. May sleep. */
	void (*local_stop)(struct sp_local *local);

	/* Once the window is open, and once it has closed after that. These may sleep. */
	void (*opened)(struct sp_instance *inst);
	void (*closed)(struct sp_instance *inst);

	/* Work that probes have put off, with sp_instance_kick(). Default instance only. */
	void (*deferred)(struct sp_instance *inst);
	/* Replace the addresses of a module that goes, outside of the store and the tables. */
	void (*forget)(struct sp_local *local, sp_gone_fn *gone, const void *arg);

	/* The rest run under inst->lock. The core takes care of rows in tables. */

	/* Add what a task is doing now to a snapshot. @wait is NULL if it is running. */
	void (*ongoing)(struct sp_snapshot *snap, const struct sp_task *task,
			const struct sp_wait *wait);
	/* After that, add counters and events. */
	void (*collect)(struct sp_snapshot *snap);
	/* Forget what collect() added last. Under the CPU's lock. */
	void (*consume)(struct sp_local *local);
	/* Mark the stacks that it refers to outside of task records and rows. */
	void (*mark)(struct sp_instance *inst);
	/* The store is full: give up most of those stacks. Default instance only. */
	void (*shed)(struct sp_instance *inst);
};

/*
 * These run in a probe. @task is the record of @p. They are also called for tasks
 * that the filters leave out: see enum sp_task_flags. The struct is only read at
 * compile time, so that each call is direct and can be inlined.
 */
struct sp_tracer_probes {
	/* The first three are called before the window opens as well. */

	/*
	 * @p has just got its record. The scan at the start calls this too, from any CPU
	 * and under @p's pi_lock, so it must not take the event's stack.
	 */
	void (*added)(struct sp_local *local, struct sp_task *task, struct task_struct *p);
	/* Every switch, also of tasks without a record. It comes before ran() and waited(). */
	void (*switched)(struct sp_local *local, struct task_struct *prev,
			 struct task_struct *next);
	/* The current context wakes @p, or has just made it. Needs SP_HOOK_WAKING. */
	void (*waking)(struct sp_local *local, struct sp_task *task, const struct task_struct *p);

	/* @p gives up the CPU, for good if @last. @task->since_ns is when it got it. */
	void (*ran)(struct sp_local *local, struct sp_task *task, struct task_struct *p, bool last);
	/* A task gives up the CPU for good. */
	void (*exited)(struct sp_local *local, struct sp_task *task);
	/* @p gets the CPU. @task still describes the wait. */
	void (*scheduled)(struct sp_local *local, struct sp_task *task, struct task_struct *p,
			  u64 now_ns);
	/* The same, for a tracer that needs the wait's lengths, which cost a little. */
	void (*waited)(struct sp_local *local, struct sp_task *task, struct task_struct *p,
		       const struct sp_wait *wait);

	/* See sp_event_tick() and sp_event_lock(). */
	void (*tick)(struct sp_local *local, struct pt_regs *regs);
	void (*lock)(struct sp_local *local, enum sp_lock_event event, u64 lock);
};

/* Each calls the member of that name, of every running tracer. The layer above defines them. */
void sp_tracers_added(struct sp_local *local, struct sp_task *task, struct task_struct *p);
void sp_tracers_switched(struct sp_local *local, struct task_struct *prev,
			 struct task_struct *next);
void sp_tracers_waking(struct sp_local *local, struct sp_task *task, const struct task_struct *p);
/* And exited(), if @last. */
void sp_tracers_ran(struct sp_local *local, struct sp_task *task, struct task_struct *p, bool last);
/* And scheduled(). */
void sp_tracers_waited(struct sp_local *local, struct sp_task *task, struct task_struct *p,
		       u64 now_ns);
void sp_tracers_tick(struct sp_local *local, struct pt_regs *regs);
void sp_tracers_lock(struct sp_local *local, enum sp_lock_event event, u64 lock);

/* By id. Filled in as the module is loaded, by sp_tracer_register(). */
extern const struct sp_tracer *sp_tracers[SP_NR_TRACERS];

void sp_tracer_register(const struct sp_tracer *tracer);

/* NULL if no tracer has declared the type @id. */
const struct sp_record_type *sp_record_type_of(enum sp_rec_type id);

#endif /* SP_TRACER_H */
