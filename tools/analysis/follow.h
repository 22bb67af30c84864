/* SPDX-License-Identifier: GPL-2.0 */
/* What the steps of following a chain share. */
#ifndef SP_FOLLOW_H
#define SP_FOLLOW_H

#include "analysis/chain.h"

/* Sums by key, to find the largest. All zeros is an empty one. */
struct tally {
	struct dict sums;
	const struct dict_entry *best;
};

/* Threads whose names differ only in numbers play one role. */
struct task_family {
	u32 kind;		/* enum sp_waker_kind */
	u32 handler;		/* of an interrupt; or the parent of tasks that had a CPU */
	char stem[SP_COMM_LEN];
};

/* Who had what a task was waiting for when the trace ended. */
struct holding {
	struct party holder;	/* with the stack at which it took a mutex */
	const struct task *thread;	/* NULL if it was not traced */
	u32 nr_holders;		/* 0 if none is known */
	u32 evidence;		/* enum sp_evidence */
	bool of_several;	/* @thread is only the likeliest of its process */
	bool exact;		/* only @thread can end the wait */
	u64 held_ns;
};

/* What is known of a task beside its times. */
struct role {
	u32 lock;			/* a string: the mutex tracer's name for what it awaits */
	struct holding holding;
	const struct task *anchor;	/* where going from holder to holder ends, or comes round */
	u32 depth;			/* the steps to there */
	bool deadlocked;
	bool in_deadlock;		/* and not only behind one */
	bool visited;
	bool in_chain;
	bool in_group;
	u64 weight;			/* of its part in the link to the group */
	struct task view;		/* in the group: the times and waits of the hop */
};

struct task_group {
	const struct task **tasks;
	size_t nr;
};

struct follower {
	const struct tasks *tasks;
	const struct profile *profile;
	struct role *roles;		/* as @tasks */
	struct chain *chain;

	/* The threads of the present hop, and what the link to them says of their time. */
	struct task_group group;
	struct task_group next;
	total_t link_ns;			/* the time to be explained */
	u64 link_count;
	bool link_ongoing;		/* they are still being waited for */
	total_t running_ns;			/* theirs, if they were mostly runnable */
	struct holder_row held;		/* with LINK_HOLDER; a count of 0 is no times */

	/* With a timeline: see narrow.c. */
	const struct spike *spike;
	bool exact;			/* the views are made of @pieces */
	struct pieces pieces;		/* what the group did while it was waited for */
	struct pieces awaited;		/* those of the present hop, in order */
	struct pieces during;		/* their times, without overlaps */
	struct wait_kind *kinds;	/* for the views */
	size_t nr_kinds, kinds_room;
};

static inline struct role *role_of(const struct follower *f, const struct task *task)
{
	return &f->roles[task - f->tasks->tasks];
}

/* With one rival a busy thread has half of the CPU, and then the rival is the news. */
static inline bool is_news(const struct follower *f, total_t rival_ns)
{
	return rival_ns > f->running_ns - f->running_ns / 4;
}

#define group_for_each(task, group) \
	for (size_t _m = 0; _m < (group)->nr && ((task) = (group)->tasks[_m]); _m++)

/* Of the present group, in their views. */
#define group_for_each_wait(wait, task, f) \
	for (size_t _m = 0; _m < (f)->group.nr && ((task) = (f)->group.tasks[_m]); _m++) \
		task_for_each_wait(wait, &role_of(f, task)->view)

/* Returns whether @key is now the largest. */
bool tally_add(struct tally *tally, const void *key, size_t size, total_t amount);
total_t tally_get(const struct tally *tally, const void *key, size_t size);
bool is_best(const struct tally *tally, const void *key);
void tally_free(struct tally *tally);

struct task_family family_of_name(const struct profile *profile, u32 comm);
bool is_in_group(const struct follower *f, u32 tid);
bool is_in_chain(const struct follower *f, u32 tid);

/* The thread that ended @wait, if it was one and was traced. */
const struct task *waker_of(const struct follower *f, const struct wait_kind *wait);
/* Whether @wait can have gone on while the tasks before in the chain waited. */
bool can_explain(const struct follower *f, const struct wait_kind *wait);
bool is_of_hop(const struct follower *f, const struct wait_kind *wait, const struct hop *hop);

/* Fills @hop with what the group did. */
void hop_describe(struct follower *f, struct hop *hop);
void hop_describe_start(struct follower *f, struct hop *hop, struct wait_site site);
/* For a hop that runs, or waits for a CPU. */
void hop_find_code(const struct follower *f, struct hop *hop);

/* Gives the group the views of the whole window. */
void widen(struct follower *f);
/* Or those of one stretch, if that has a track; or of the time that the hop before waited. */
void narrow_to_stretch(struct follower *f, struct stretch stretch);
void narrow_link(struct follower *f, struct hop *hop);
/* Notes when the group did what @hop describes, and returns for how long. */
u64 narrow_to_hop(struct follower *f, const struct hop *hop);
/* How much of this time is within those. */
u64 time_during(const struct follower *f, u64 from_ns, u64 to_ns);

/* Fills in the roles' holders. */
void holders_find(struct follower *f);

/* Adds a thread, unless it is NULL, to the group of the next hop. */
void add_to_next(struct follower *f, const struct task *task, total_t weight);
void dismiss(struct follower *f);
void set_link(struct follower *f, total_t ns, u64 count, bool ongoing);

/* Enlists the kernel thread that has to end @hop's wait, if one stands out. */
bool enlist_worker(struct follower *f, const struct hop *hop);

/* Of the CPU limits at or above @task that were reached, that which throttled most; or NULL. */
const struct throttle *quota_of(const struct follower *f, const struct task *task);
/* Adds the CPU time of each traced thread under @quota, by its id. */
void quota_tally_members(const struct follower *f, const struct throttle *quota,
			 struct tally *running);

/* Each of these ends the chain if that is what holds up @hop, and returns whether it did. */
bool ends_frozen(struct follower *f, struct hop *hop);
bool ends_short_of_memory(struct follower *f, const struct hop *hop);
bool ends_at_hung_device(struct follower *f, const struct hop *hop);
bool ends_at_storage(struct follower *f, const struct hop *hop);
void end_at_device(struct follower *f, const struct hop *hop, enum cause_kind cause);

/* The rest return whether the chain goes on. */

/* Makes a hop of the enlisted threads. If none was traced, it ends at @known. */
bool go_on(struct follower *f, enum link_kind link, const struct party *known, struct place via);
bool end(struct follower *f, enum cause_kind cause);
bool end_at(struct follower *f, enum cause_kind cause, const struct party *other);
/* @quota is NULL if no cgroup is known. */
bool end_throttled(struct follower *f, const struct throttle *quota, total_t ns);

bool follow_running(struct follower *f, const struct hop *hop);
bool follow_cpu(struct follower *f, struct hop *hop);
/* To the holder at the end of the trace, which must be known; and to those that looks met. */
bool follow_standing(struct follower *f, const struct hop *hop);
bool follow_sampled(struct follower *f, const struct hop *hop);
bool follow_mutex(struct follower *f, struct hop *hop);
bool follow_waker(struct follower *f, const struct hop *hop);

#endif /* SP_FOLLOW_H */
