// SPDX-License-Identifier: GPL-2.0
/* What the counters of a cgroup's CPU limit say of its threads. */
#include "analysis/follow.h"

const struct throttle *quota_of(const struct follower *f, const struct task *task)
{
	const struct throttle *row, *best = NULL;

	table_for_each(row, &f->profile->tables[TABLE_THROTTLES]) {
		if (row->tid == task->tid && row->kind == LIMIT_CPU &&
		    (!best || row->throttled_ns > best->throttled_ns))
			best = row;
	}
	return best;
}

/* The thread of @row, if it was traced and shares @quota. */
static const struct task *member_of(const struct follower *f, const struct throttle *quota,
				    const struct throttle *row)
{
	return row->cgroup == quota->cgroup && row->kind == LIMIT_CPU ?
		tasks_find(f->tasks, row->tid) : NULL;
}

void quota_tally_members(const struct follower *f, const struct throttle *quota,
			 struct tally *running)
{
	const struct throttle *row;

	table_for_each(row, &f->profile->tables[TABLE_THROTTLES]) {
		const struct task *task = member_of(f, quota, row);

		if (task)
			tally_add(running, &task->tid, sizeof(task->tid), task->ns[PART_RUNNING]);
	}
}

/* At least this was spent in the window, also by tasks that were not traced or have gone. */
static total_t spent_ns(const struct follower *f, const struct throttle *quota)
{
	u64 window_ns = profile_window_ns(f->profile);

	/* The counters are first read before the window. */
	if (quota->periods_ns > window_ns)
		return (total_t)quota->quota_ns * window_ns / quota->periods_ns;
	return quota->quota_ns;
}

static void find_spender(struct follower *f, const struct throttle *quota)
{
	const struct task *spender = NULL;
	const struct throttle *row;
	struct tally spenders = {};
	total_t all_ns = 0;

	table_for_each(row, &f->profile->tables[TABLE_THROTTLES]) {
		const struct task *task = member_of(f, quota, row);
		struct task_family family;

		if (!task)
			continue;
		family = family_of_name(f->profile, task->comm);
		all_ns += task->ns[PART_RUNNING];
		if (tally_add(&spenders, &family, sizeof(family), task->ns[PART_RUNNING]))
			spender = task;
	}
	if (spender && spenders.best->total > all_ns / 2 &&
	    spenders.best->total > spent_ns(f, quota) / 2) {
		f->chain->culprit = (struct party){ spender->comm, spender->tid, spender->tgid };
		f->chain->culprit_amount = spenders.best->total;
	}
	tally_free(&spenders);
}

bool end_throttled(struct follower *f, const struct throttle *quota, total_t ns)
{
	/* Another CPU would not help. */
	f->chain->pinned = NULL;
	f->chain->throttled_ns = ns;
	if (quota) {
		f->chain->cgroup = quota->cgroup;
		f->chain->limit = quota->limit;
		find_spender(f, quota);
	}
	return end(f, CAUSE_THROTTLED);
}
