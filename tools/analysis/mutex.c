// SPDX-License-Identifier: GPL-2.0
/* What is behind the waits for a kernel mutex that have ended: its holders. */
#include "analysis/follow.h"

/* The mutex that the group waited for longest at the hop's place, or 0. */
static u32 find_lock(const struct follower *f, const struct hop *hop)
{
	const struct mutex_row *row;
	struct tally locks = {};
	u32 lock = 0;

	table_for_each(row, &f->profile->tables[TABLE_MUTEX]) {
		if (row->lock && row->wait.total_ns && is_in_group(f, row->task.tid) &&
		    place_of(f->profile, &row->task).kernel == hop->place.kernel &&
		    tally_add(&locks, &row->lock, sizeof(row->lock), row->wait.total_ns))
			lock = row->lock;
	}
	tally_free(&locks);
	return lock;
}

static bool kept_waiting(const struct follower *f, const struct holder_row *row, u32 lock)
{
	return row->lock == lock && !(f->group.nr == 1 && is_in_group(f, row->task.tid));
}

/* Enlists those that took @lock at the place that cost its waiters most, and adds them up. */
static struct holder_row find_holders(struct follower *f, u32 lock)
{
	const struct table *rows = &f->profile->tables[TABLE_HOLDERS];
	struct holder_row sum = { .lock = lock };
	const struct holder_row *row;
	struct tally places = {};
	u32 place;

	table_for_each(row, rows) {
		if (kept_waiting(f, row, lock)) {
			place = place_of(f->profile, &row->task).kernel;
			tally_add(&places, &place, sizeof(place), row->waited_ns);
		}
	}
	table_for_each(row, rows) {
		if (!kept_waiting(f, row, lock))
			continue;
		place = place_of(f->profile, &row->task).kernel;
		if (!is_best(&places, &place))
			continue;
		add_to_next(f, tasks_find(f->tasks, row->task.tid), row->waited_ns);
		if (row->waited_ns >= sum.waited_ns) {
			sum.task = row->task;
			sum.waited_ns = row->waited_ns;
		}
		sum.count += row->count;
		sum.running_ns += row->running_ns;
		sum.runnable_ns += row->runnable_ns;
		sum.blocked_ns += row->blocked_ns;
	}
	tally_free(&places);
	return sum;
}

static bool was_followed(const struct chain *chain, u32 lock)
{
	for (u32 i = 0; i + 1 < chain->nr; i++) {
		if (chain->hops[i].lock == lock)
			return true;
	}
	return false;
}

/* Whether most of the group's waiting for @lock ended by a signal, and without the lock. */
static bool was_interrupted(const struct follower *f, u32 lock)
{
	total_t interrupted_ns = 0, all_ns = 0;
	const struct mutex_row *row;

	table_for_each(row, &f->profile->tables[TABLE_MUTEX]) {
		if (row->lock != lock || !is_in_group(f, row->task.tid))
			continue;
		all_ns += row->wait.total_ns;
		interrupted_ns += row->interrupted == row->wait.count ? row->wait.total_ns : 0;
	}
	return interrupted_ns > all_ns / 2;
}

bool follow_mutex(struct follower *f, struct hop *hop)
{
	struct holder_row held;
	bool interrupted;

	/* Without the mutex tracer's word, the waker is the last holder. */
	hop->lock = find_lock(f, hop);
	if (hop->lock && hop->lock != hop->object.id)
		hop->object = (struct object){ SP_OBJECT_KERNEL_LOCK, hop->lock, hop->lock };
	/* The waker of an interrupted wait only sent a signal, as to end a deadlock. */
	interrupted = hop->lock && was_interrupted(f, hop->lock);
	if (!interrupted && (!hop->lock || f->spike || was_followed(f->chain, hop->lock)))
		return follow_waker(f, hop);
	held = find_holders(f, hop->lock);
	if (!held.task.comm)
		return interrupted ? end(f, CAUSE_UNKNOWN) : follow_waker(f, hop);
	if (interrupted && is_in_chain(f, held.task.tid)) {
		dismiss(f);
		return end_at(f, CAUSE_CYCLE, &held.task);
	}
	set_link(f, held.running_ns + held.runnable_ns + held.blocked_ns, held.count, false);
	f->held = held;
	return go_on(f, LINK_HOLDER, &held.task, place_of(f->profile, &held.task));
}
