/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The critical path. While a thread was blocked, the path goes through what its waker did
 * during that time, and so on down. Every moment of a stretch ends at exactly one task.
 */
#ifndef SP_PATH_H
#define SP_PATH_H

#include "analysis/tasks.h"

/* What one thread did at one place, while it was the end of the path. */
struct path_part {
	struct party task;	/* no stacks */
	enum piece_kind kind;
	const struct wait_kind *wait;	/* one of its like, if it was blocked */
	u64 ns;
};

struct path {
	struct party subject;
	u64 ns;			/* of the stretch, and of all parts together */
	struct path_part *parts;	/* the longest first; to be freed */
	size_t nr;
};

/*
 * As timeline_split_critical(). But where a lock went from hand to hand during a wait for
 * it, there is a piece for each holder.
 */
void path_split(const struct tasks *tasks, struct stretch stretch, struct pieces *pieces);

/* The stretch of the thread that is behind a blocked piece. Its track is NULL if there is none. */
struct stretch path_behind(const struct piece *piece);

void path_find(struct path *path, const struct tasks *tasks, struct stretch stretch);

#endif /* SP_PATH_H */
