/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each thread's waits in order, and what it did at any time.
 *
 * Order and cause go by the counts of switches that waits carry, and not only by the
 * clock. So a missing wait shows, two CPUs' clocks may differ, and a thread id that is
 * used again does not join two threads.
 */
#ifndef SP_TIMELINE_H
#define SP_TIMELINE_H

#include "model/profile.h"

#define GAP_SLOTS	1024

/* The times of one thread's waits never overlap. */
struct timed_wait {
	const struct wait_row *row;
	u64 start_ns;
	u64 ready_ns;
	u64 end_ns;
	const struct track *waker;	/* NULL unless a traced thread woke it */
	/*
	 * Timed waits that are repeated until another thread ends one count as one wait. Each
	 * has that last one as its @ender, and the start of the first as @since_ns.
	 */
	const struct timed_wait *ender;
	u64 since_ns;
	u64 for_children_ns;	/* blocked until a descendant woke it, up to here */
};

struct track {
	struct party task;	/* its latest name, and no stacks */
	bool kthread;
	bool alive;		/* at the end */
	u64 first_ns;		/* its life within the window, as far as that is known */
	u64 last_ns;
	const struct track *parent;	/* if it was seen to start */
	struct timed_wait *waits;
	size_t nr_waits;
	const struct run **runs;	/* in order */
	size_t nr_runs;
};

struct timeline {
	const struct profile *profile;
	struct track *tracks;
	size_t nr;
	struct timed_wait *waits;	/* those of all tracks, with gaps between */

	/* Private. */
	struct dict by_tid;
	const struct run **runs;
	u64 missing_ns[GAP_SLOTS];	/* by time: the longest that a missing wait can be */
};

/* Part of a thread's life. If it ends in a wakeup, that is the end of @woken. */
struct stretch {
	const struct track *track;
	u64 from_ns;
	u64 to_ns;
	const struct timed_wait *woken;
};

enum piece_kind {
	PIECE_RUNNING,
	PIECE_RUNQ,
	PIECE_BLOCKED,
	PIECE_UNKNOWN,		/* it ran, or made waits that are missing */
};

/*
 * What a thread did for a while. The time before its birth is blocked, until its parent
 * woke it. A running piece has the wait before it, if the thread kept the CPU it got then.
 */
struct piece {
	const struct track *track;
	const struct timed_wait *wait;
	const struct timed_wait *woken;	/* if it is blocked: the wait whose waker is behind it */
	enum piece_kind kind;
	u64 from_ns;
	u64 to_ns;
};

struct pieces {
	struct piece *at;	/* to be freed */
	size_t nr, room;
};

#define pieces_for_each(piece, all) \
	for (size_t _p = 0; _p < (all)->nr && ((piece) = &(all)->at[_p]); _p++)

#define track_for_each_wait(wait, track) \
	for (size_t _w = 0; _w < (track)->nr_waits && ((wait) = &(track)->waits[_w]); _w++)

/* Without the timeline tracer it has no tracks. */
void timeline_init(struct timeline *timeline, const struct profile *profile);
void timeline_free(struct timeline *timeline);
/* Returns NULL if there is no such thread. */
const struct track *timeline_find(const struct timeline *timeline, u32 tid);

/* The longest that a wait can be that is missing between these times; 0 if none is. */
u64 timeline_missing_ns(const struct timeline *timeline, u64 from_ns, u64 to_ns);
bool is_birth(const struct profile *profile, const struct wait_row *row);
/* Whether it spends most of its life waiting for tasks that it has started, as make does. */
bool track_awaits_children(const struct track *track);

/* split.c */

void pieces_add(struct pieces *pieces, const struct piece *piece);
/* Adds pieces that cover @stretch exactly, the latest first. */
void timeline_split(const struct timeline *timeline, struct stretch stretch, struct pieces *pieces);
/*
 * The same, for the critical path. A thread that waits for several children is woken by
 * each, but needs only the last. So its wait for that one goes back to that child's birth.
 */
void timeline_split_critical(const struct timeline *timeline, struct stretch stretch,
			     struct pieces *pieces);

static inline u64 piece_ns(const struct piece *piece)
{
	return piece->to_ns - piece->from_ns;
}

static inline struct stretch track_life(const struct track *track)
{
	return (struct stretch){ track, track->first_ns, track->last_ns };
}

#endif /* SP_TIMELINE_H */
