// SPDX-License-Identifier: GPL-2.0
/* Waits that the kernel imposes: the freezers, and the limits of memory. */
#include "analysis/follow.h"

/* The smallest that any of the architectures has. */
#define PAGE_BYTES	4096
/* Fewer are no thrashing. */
#define MIN_REFAULTS	16

#define MEMORY_LIMITS	(BIT(LIMIT_MEMORY_HIGH) | BIT(LIMIT_MEMORY_MAX))

/* Of the cgroups at or above the thread with one of these limits, that with most refaults. */
static const struct throttle *find_limit(const struct follower *f, const struct hop *hop, u32 kinds)
{
	const struct throttle *row, *best = NULL;

	table_for_each(row, &f->profile->tables[TABLE_THROTTLES]) {
		if (row->tid == hop->task.tid && (BIT(row->kind) & kinds) &&
		    (!best || row->refaults > best->refaults))
			best = row;
	}
	return best;
}

static bool blame(struct follower *f, enum cause_kind cause, const struct throttle *limit)
{
	if (limit) {
		f->chain->cgroup = limit->cgroup;
		f->chain->limit = limit->limit;
		f->chain->limit_kind = limit->kind;
	}
	end(f, cause);
	return true;
}

static bool blame_memory(struct follower *f, enum shortage how, const struct throttle *limit)
{
	f->chain->shortage = how;
	return blame(f, CAUSE_MEMORY, limit);
}

/* The kernel does not record who froze something, but whoever thaws it wakes its tasks. */
static void find_thawer(struct follower *f, const struct hop *hop)
{
	const struct wait_kind *wait;
	const struct task *task;
	total_t most_ns = hop->ns / hop->nr_threads / 2;

	group_for_each_wait(wait, task, f) {
		if (is_of_hop(f, wait, hop) && wait->row.waker_kind == SP_WAKER_TASK &&
		    wait->blocked_ns > most_ns) {
			most_ns = wait->blocked_ns;
			f->chain->other = wait->row.waker;
		}
	}
}

bool ends_frozen(struct follower *f, struct hop *hop)
{
	const struct throttle *limit;

	if (hop->object.kind != SP_OBJECT_FROZEN_FS && hop->object.kind != SP_OBJECT_FREEZER)
		return false;
	if (!hop->ongoing)
		find_thawer(f, hop);
	if (hop->object.kind == SP_OBJECT_FROZEN_FS)
		return blame(f, CAUSE_FROZEN, NULL);
	limit = find_limit(f, hop, BIT(LIMIT_FROZEN));
	hop->object.name = limit ? limit->cgroup : 0;
	return blame(f, CAUSE_FROZEN, limit);
}

/* Whether pages that had to be given up account for most of what the thread read. */
static bool explains_reads(const struct task *task, total_t refaults)
{
	return refaults >= MIN_REFAULTS && refaults * PAGE_BYTES >= task->read_bytes / 2;
}

static bool ends_refaulting(struct follower *f, const struct hop *hop)
{
	const struct throttle *limit = find_limit(f, hop, MEMORY_LIMITS);
	total_t refaults = profile_counter(f->profile, "host.refaults");
	const struct task *task = tasks_find(f->tasks, hop->task.tid);

	if (limit && explains_reads(task, min_total(limit->refaults, refaults)))
		return blame_memory(f, SHORT_REFAULT, limit);
	/* Pages that went long ago say nothing of now. */
	refaults = min_total(refaults, 2 * profile_counter(f->profile, "host.reclaimed"));
	if (!explains_reads(task, refaults))
		return false;
	f->chain->inference = INFERRED_FROM_COUNTERS;
	return blame_memory(f, SHORT_REFAULT, NULL);
}

bool ends_short_of_memory(struct follower *f, const struct hop *hop)
{
	if (hop->kinds & SP_FN(MEMORY_HIGH))
		return blame(f, CAUSE_MEMORY_HIGH, find_limit(f, hop, BIT(LIMIT_MEMORY_HIGH)));
	if (hop->kinds & SP_FN(CGROUP_RECLAIM))
		return blame_memory(f, SHORT_IN_CGROUP, find_limit(f, hop, MEMORY_LIMITS));
	if (hop->kinds & SP_FN(RECLAIM))
		return blame_memory(f, SHORT_RECLAIM, NULL);
	if (hop->kinds & SP_FN(COMPACTION))
		return blame_memory(f, SHORT_COMPACTION, NULL);
	if ((hop->kinds & SP_FN(SWAP_IN)) && !(hop->kinds & SP_FN(MIGRATION)))
		return blame_memory(f, SHORT_SWAP, find_limit(f, hop, MEMORY_LIMITS));
	return (hop->kinds & SP_FN(PAGE_READ)) && !(hop->kinds & SP_FN_KERNEL_LOCKS) &&
	       ends_refaulting(f, hop);
}
