/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where each thread's time went, and its waits. But for the timeline this is a copy: of
 * the profile it keeps using only the strings and stacks.
 */
#ifndef SP_TASKS_H
#define SP_TASKS_H

#include "analysis/place.h"
#include "analysis/timeline.h"

enum part {
	PART_RUNNING,
	PART_RUNQ,
	PART_SLEEPING,	/* idle workers and stopped tasks too */
	PART_IO,	/* uninterruptible */
	PART_MUTEX,	/* asleep on a kernel mutex, in whatever state */
	NR_PARTS
};

extern const char *const part_names[NR_PARTS];

struct wait_kind {
	struct offwake_row row;
	total_t blocked_ns;	/* without the wait for a CPU that followed */
	struct place place;	/* to group by; show it only through struct evidence */
	bool borrowed;		/* the user frame of @place is from another wait */
	u32 traits;		/* enum wait_traits */
	enum part part;		/* of @blocked_ns; PART_RUNQ for a preemption */
	struct object object;	/* without a name if it was one of several */
	const char *syscall;	/* "" if it is not known */
};

/* Time of one kind at one place. It has no padding. */
struct wait_site {
	struct place place;
	u32 part;
};

struct task {
	u32 tid;
	u32 tgid;
	u32 comm;		/* its latest name, or a kworker's busiest */
	u32 parent_tgid;
	bool kthread;
	bool exited;
	bool older;		/* than the window */
	total_t ns[NR_PARTS];
	total_t life_ns;		/* their sum: its life within the window */
	total_t busy_ns;		/* under that name */
	u64 switches;
	u64 last_ns;
	u64 read_bytes;
	u64 written_bytes;
	u32 cpu;		/* as in struct thread_row */
	u32 cpus_allowed;
	u32 rank;
	struct wait_kind *waits;
	size_t nr_waits;
	const struct awaited_row *awaited;	/* the ongoing ones first */
	size_t nr_awaited;
	const struct wait_kind *standing;	/* the wait that those are of, or NULL */
	const struct track *track;		/* NULL without a timeline */
};

struct tasks {
	const struct profile *profile;
	struct task *tasks;
	size_t nr;
	struct wait_kind *waits;	/* by thread */
	struct awaited_row *awaited;	/* the same */
	struct dict by_tid;	/* its ids index @tasks */
	struct timeline timeline;
	const struct task **of_track;		/* as the timeline's tracks */
	const struct wait_kind **kinds;		/* as its waits */
};

#define tasks_for_each(task, all) \
	for ((task) = (all)->tasks; (task) < (all)->tasks + (all)->nr; (task)++)

#define task_for_each_wait(wait, task) \
	for ((wait) = (task)->waits; (wait) < (task)->waits + (task)->nr_waits; (wait)++)

#define task_for_each_awaited(row, task) \
	for ((row) = (task)->awaited; (row) < (task)->awaited + (task)->nr_awaited; (row)++)

void tasks_init(struct tasks *tasks, const struct profile *profile);
void tasks_free(struct tasks *tasks);
/* Returns NULL if the thread was not traced. */
struct task *tasks_find(const struct tasks *tasks, u32 tid);

/* The same. */
static inline const struct task *tasks_of_track(const struct tasks *tasks,
						const struct track *track)
{
	return track ? tasks->of_track[track - tasks->timeline.tracks] : NULL;
}

/* The kind that a single wait is summed in, but for its waker; NULL if that row was lost. */
static inline const struct wait_kind *tasks_kind_of(const struct tasks *tasks,
						    const struct timed_wait *wait)
{
	return tasks->kinds[wait - tasks->timeline.waits];
}

/* Without user stacks, only the module tells a futex that is a lock from one that is not. */
u32 tasks_traits_of(const struct wait_kind *kind, const struct timed_wait *wait);

/* The time for which it could not go on, and not by its own choice. */
static inline total_t task_stalled_ns(const struct task *task)
{
	return task->ns[PART_RUNQ] + task->ns[PART_IO] + task->ns[PART_MUTEX];
}

static inline bool is_unwoken(const struct wait_kind *wait)
{
	return wait->row.waker_kind == SP_WAKER_STILL_BLOCKED;
}

static inline struct wait_site site_of(const struct wait_kind *wait)
{
	return (struct wait_site){ wait->place, wait->part };
}

/* A thread's waits at one site, the longest first. */
struct wait_group {
	const struct wait_kind *first;
	const struct wait_kind *end;
	total_t ns;
};

/* Steps to the thread's next group, from one that is all zeros at first. */
bool task_next_group(const struct task *task, struct wait_group *group);
/* Where it was blocked longest; all zeros if nowhere. */
struct wait_group task_main_group(const struct task *task);

/* How much of the time at one place had that user frame in its own stack. */
struct evidence {
	struct place place;
	total_t observed_ns;
	total_t all_ns;
};

void evidence_add(struct evidence *evidence, const struct wait_kind *wait);
/* The place, without a user frame that was hardly ever observed. */
struct place evidence_place(const struct evidence *evidence);
/* As place_text(), with the share that was observed unless that is nearly all. To be freed. */
char *evidence_text(const struct profile *profile, const struct evidence *evidence);

static inline double percent(total_t part, total_t whole)
{
	return whole ? 100.0 * (double)min_total(part, whole) / (double)whole : 0;
}

struct time_text {
	char text[24];
};

/* Three digits or so, and a unit. */
struct time_text time_text(total_t ns);

#endif /* SP_TASKS_H */
