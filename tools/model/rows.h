/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows of a profile. Names and stacks are ids (see profile.h), times are
 * nanoseconds, and points in time are on the clock of the profile's window.
 *
 * An "ongoing" row is of something that had not ended when the window did, and
 * is measured up to there. Totals are the sum of both kinds.
 */
#ifndef SP_ROWS_H
#define SP_ROWS_H

#include "../../module/uapi.h"	/* for its enums; rows.c alone knows its records */
#include "model/table.h"

enum table_id {
	TABLE_OFFCPU,		/* struct offcpu_row */
	TABLE_OFFWAKE,		/* struct offwake_row */
	TABLE_RUNQ_WAITS,	/* struct runq_wait */
	TABLE_RUNS,		/* struct run */
	TABLE_MUTEX,		/* struct mutex_row */
	TABLE_HOLDERS,		/* struct holder_row */
	TABLE_OPEN_LOCKS,	/* struct open_lock */
	TABLE_THREADS,		/* struct thread_row */
	TABLE_AWAITED,		/* struct awaited_row */
	TABLE_WAITS,		/* struct wait_row */
	NR_TASK_TABLES,		/* rows of the above start with struct task_row */

	TABLE_RUNQ_GROUPS = NR_TASK_TABLES,	/* struct runq_group */
	TABLE_RUNQ_BUCKETS,	/* struct runq_bucket */
	TABLE_OCCUPANTS,	/* struct occupant */
	TABLE_RUN_SAMPLES,	/* struct run_sample */
	TABLE_COUNTERS,		/* struct counter */
	TABLE_THROTTLES,	/* struct throttle */
	TABLE_DEVICES,		/* struct device_row */
	TABLE_CPUS,		/* struct cpu_row */
	TABLE_SETTINGS,		/* struct setting_row */
	TABLE_CLOCKS,		/* struct clock_row */
	TABLE_GAPS,		/* struct gap_row */
	NR_TABLES
};

extern const struct schema schemas[NR_TABLES];

/* The name of the rows, and the frame, that stand for what did not fit. */
#define LOST_NAME	"[lost]"
#define UNKNOWN_NAME	"[unknown]"
/* The stack of a task that has not run yet. */
#define NEW_TASK_NAME	"[new task]"
/* The outermost frame of a stack that was cut short. */
#define TRUNCATED_NAME	"[truncated]"

/* The state of a LOST_NAME row. */
#define STATE_UNKNOWN	SP_NR_STATES

enum runq_by { BY_NONE, BY_CPU, BY_PID, BY_TID, BY_PIDNS, BY_CGROUP };
enum time_unit { UNIT_NS, UNIT_US, UNIT_MS };

/* Each ends with a NULL. */
extern const char *const tracer_names[];	/* enum sp_tracer_id */
extern const char *const state_names[];		/* enum sp_state */
extern const char *const activity_names[];	/* enum sp_activity */
extern const char *const object_names[];	/* enum sp_object_kind */
extern const char *const access_names[];	/* enum sp_access */
extern const char *const counter_names[];	/* enum sp_counter_kind */
extern const char *const runq_by_names[];
extern const char *const unit_names[];

/* Returns the index of @name, or -1. */
int name_index(const char *const *names, const char *name);

/* A task at some place in its code. */
struct party {
	u32 comm;
	u32 tid;
	u32 tgid;
	u32 kstack;
	u32 ustack;
};

struct task_row {
	struct party task;
	u32 ongoing;
};

struct span_sum {
	u64 count;
	total_t total_ns;
	u64 max_ns;
};

static inline u64 mean_ns(const struct span_sum *sum)
{
	return sum->count ? (u64)(sum->total_ns / sum->count) : 0;
}

/* Blocked time is @sum.total_ns - @runq_ns. */
struct offcpu_row {
	struct party task;
	u32 ongoing;
	u32 state;
	struct span_sum sum;
	total_t runq_ns;
};

/* A waker that is no task has ids of 0 and a name such as "[hardirq]". */
struct offwake_row {
	struct party task;
	u32 ongoing;
	u32 state;
	u32 waker_kind;
	struct party waker;
	struct span_sum sum;
	total_t runq_ns;
};

/* There is always a group for each CPU, whatever else was asked for. */
struct runq_group {
	u64 id;
	u32 by;
	u32 name;		/* a task's name, a cgroup's path, or "" */
	struct span_sum sum;
};

struct runq_bucket {
	u64 id;
	u32 by;
	u32 bucket;		/* see hist.h */
	u64 count;
};

/* What struct runq_wait, struct run and struct wait_row start with. */
struct event {
	struct party task;
	u32 ongoing;
	u64 start_ns;
	u64 length_ns;
	u32 cpu;
	u32 clipped;		/* it began before the window */
};

static inline u64 event_end_ns(const struct event *event)
{
	return event->start_ns + min_u64(event->length_ns, ~event->start_ns);
}

struct occupant {
	u32 comm;
	u32 tid;
	u32 tgid;
	u64 ran_ns;
};

struct runq_wait {
	struct event event;
	u32 state;
	u32 migrated;
	u64 idle_ns;
	struct occupant prev;	/* ran last; the name of an idle CPU is "[idle]" */
	struct list ran;	/* longest first */
};

struct run_sample {
	u64 offset_ns;
	u64 gap_ns;		/* interrupts off since the sample before */
	u32 user_mode;
	u32 kstack;
	u32 ustack;
};

struct run {
	struct event event;
	u64 user_ns;
	u64 kernel_ns;		/* both are 0 unless @sampled */
	u64 starved_ns;
	u64 gap_ns;
	u32 kthread;
	u32 sampled;
	u32 nr_taken;
	struct list samples;	/* oldest first */
};

struct mutex_row {
	struct party task;
	u32 ongoing;
	u32 access;		/* enum sp_access */
	u32 lock;		/* "" if it was not kept apart */
	struct span_sum wait;
	struct span_sum hold;
	u64 interrupted;
};

/* @task held @lock while others waited. Its stack is where it took the lock. */
struct holder_row {
	struct party task;
	u32 ongoing;
	u32 lock;
	u64 count;
	total_t waited_ns;	/* summed over the waiters */
	total_t running_ns;
	total_t runnable_ns;
	total_t blocked_ns;
};

struct open_lock {
	struct party task;
	u32 ongoing;		/* always */
	u32 lock;
	u32 kind;		/* enum sp_open_kind */
	u32 activity;
	u32 clipped;
	u64 length_ns;
	u32 access;		/* enum sp_access */
};

struct thread_row {
	struct party task;
	u32 ongoing;
	u32 kthread;
	u32 parent_tgid;
	u32 exited;
	u64 first_ns;
	u64 last_ns;
	u64 running_ns;
	u64 runq_ns;
	u64 blocked_ns[SP_NR_STATES];
	u64 switches;
	u64 read_bytes;		/* from storage */
	u64 written_bytes;
	/* These are 0 unless it is ongoing. */
	u32 inner_tid;		/* in the thread's own PID namespace */
	u32 cpu;		/* the latest, plus 1 */
	u32 cpus_allowed;
	u32 rank;		/* enum sp_rank */
};

/* What a task waits for. But for the kind, these are strings, and "" where they do not apply. */
struct object {
	u32 kind;		/* enum sp_object_kind */
	u32 name;		/* a file's path, or words such as "lock on PATH" */
	u32 id;			/* tells objects of one name apart */
	u32 mount;		/* where its file system is mounted */
	u32 source;		/* and what: a server's export, say */
	u32 fs_type;
	u32 device;		/* the name of a struct device_row */
};

/*
 * A task was found waiting for @object in @count looks. It has a row for each holder, or
 * one with a holder of all zeros. Ongoing rows are from the look at the window's end.
 */
struct awaited_row {
	struct party task;	/* no user stack */
	u32 ongoing;
	struct object object;
	u32 syscall;		/* a string */
	u32 inferred;		/* the object was only found on the task's stack */
	u32 full;		/* it waits to write to a pipe or a socket */
	u32 serves;		/* at a server's end of a socket */
	struct party holder;	/* no stacks */
	u32 evidence;		/* enum sp_evidence */
	u32 rank;		/* of the holder, from 0 */
	u64 count;
	u64 length_ns;		/* the longest that the wait was seen to be */
};

/* One time off the CPU: see struct sp_wait_event. Its waker is as in struct offwake_row. */
struct wait_row {
	struct event event;
	u64 runq_ns;
	u32 state;
	u32 class;		/* enum sp_wait_class */
	u32 kthread;
	u32 switches;
	u32 waker_kind;
	struct party waker;
	u32 waker_switches;
	struct object object;	/* if a look met this wait */
	u32 inferred;		/* as in struct awaited_row */
};

/* Between these times, waits of @class that are under @shortest_ns may be missing. */
struct gap_row {
	u64 start_ns;
	u64 end_ns;
	u64 shortest_ns;
	u32 class;
};

enum limit_kind { LIMIT_CPU, LIMIT_MEMORY_HIGH, LIMIT_MEMORY_MAX, LIMIT_FROZEN };

/* A thread in or below a cgroup that is held back by a limit, or is at one. */
struct throttle {
	u32 tid;
	u32 cgroup;		/* its directory */
	u32 kind;		/* enum limit_kind */
	u32 limit;		/* a string, such as "32 MiB" */
	u64 throttled_ns;	/* by LIMIT_CPU: the cgroup's, summed over the CPUs */
	u64 refaults;		/* pages that the cgroup read again after it had to give them up */
	u64 periods_ns;		/* the length of the periods in which the CPU limit was reached */
	u64 quota_ns;		/* and what it allowed in them */
};

/* A disk that did or had something to do. */
struct device_row {
	u32 name;		/* the kernel's */
	u32 label;		/* the device mapper's */
	u32 suspended;
	u32 in_flight;		/* requests, at the end */
	u64 requests;		/* completed */
	u64 bytes;
	u64 request_ns;		/* summed over those */
	u64 busy_ns;
};

/* Where a CPU's time went. The kernel samples these. */
struct cpu_row {
	u32 cpu;
	u32 softirq;		/* a string: the kind that seems to take most */
	u64 all_ns;
	u64 idle_ns;
	u64 irq_ns;
	u64 softirq_ns;
	u64 steal_ns;
};

struct counter {
	u32 name;
	u32 kind;		/* enum sp_counter_kind */
	u32 warning;		/* of a loss: the words that follow its value */
	total_t value;		/* unless it is a gauge, within the window */
	total_t earlier;	/* and before it; this is in no schema */
};

/* How the trace was made: see query.h. Both are strings. */
struct setting_row {
	u32 name;
	u32 value;
};

/* In a sum of chunks, the real time was @realtime_ns at @end_ns, and stepped or drifted after. */
struct clock_row {
	u64 end_ns;
	u64 realtime_ns;
};

#endif /* SP_ROWS_H */
