// SPDX-License-Identifier: GPL-2.0
/*
 * To follow a chain takes a pass over the profile. So threads are first put into groups
 * that must have one root, and a chain is followed for each of the largest groups.
 */
#include "analysis/follow.h"
#include "analysis/roots.h"

#define MAX_GROUPS	64
/* A group's chain starts as far from the root as this, to tell as much as fits. */
#define BEST_DEPTH	4

/* It has no padding. */
struct key {
	u32 kind;		/* enum part, or of a root enum cause_kind */
	u32 tid;
	u32 cgroup;
	u32 cpu;
	struct place place;
	struct object object;
};

struct group {
	struct held_up held;
	const struct task *start;
	struct wait_site site;
	total_t start_ns;
};

struct grouping {
	struct follower *f;
	struct dict cgroups;	/* by thread: one that limits it */
	struct dict keys;	/* its ids index @groups */
	struct group *groups;
};

static struct key key_of_wait(const struct grouping *g, const struct task *task,
			      const struct wait_kind *wait)
{
	const struct dict_entry *cgroup = dict_find(&g->cgroups, &task->tid, sizeof(task->tid));
	struct key key = { wait ? wait->part : PART_RUNQ,
			   .cgroup = cgroup ? (u32)cgroup->value : 0 };

	if (!wait) {
		key.cpu = task->cpu;
		return key;
	}
	key.object = wait->object;
	key.place.kernel = wait->place.kernel;
	if (key.object.kind == SP_OBJECT_FILE || key.object.kind == SP_OBJECT_FROZEN_FS)
		key.object.name = 0;
	if (key.object.kind == SP_OBJECT_FREEZER)
		key.place.kernel = 0;
	if (!key.object.name && (wait->traits & WAIT_USER_LOCK)) {
		key.tid = task->tgid;
		key.place = wait->place;
	}
	return key;
}

static bool is_stuck(const struct task *task)
{
	return task->standing && (task->standing->traits & WAIT_FORCED);
}

static bool is_stopped(const struct task *task)
{
	struct wait_group group = task_main_group(task);

	return group.ns && group.first->row.state == SP_STATE_STOPPED;
}

/* A task that was stopped holds up others, but is where somebody wants it. */
static bool holds_up(const struct follower *f, const struct task *task,
		     const struct wait_kind *wait)
{
	const struct role *role = role_of(f, task);

	if (wait->traits & WAIT_FORCED)
		return wait->row.state != SP_STATE_STOPPED || wait->object.kind;
	return wait == task->standing && role->holding.thread &&
	       (is_stuck(role->holding.thread) || is_stuck(role->anchor) ||
		is_stopped(role->anchor));
}

/* It may only collect the output of a task that had nothing to say. */
static bool reads_pipe(const struct task *task)
{
	return task->standing && task->standing->object.kind == SP_OBJECT_PIPE &&
	       !(task->standing->traits & WAIT_FULL);
}

/* It is meant to give way, so its wait is the least of the news. */
static bool is_background(const struct task *task)
{
	return task->rank > SP_RANK_NICE_0;
}

static bool is_better_start(const struct follower *f, const struct task *task, total_t ns,
			    const struct group *group)
{
	u32 depth = role_of(f, task)->depth, other = role_of(f, group->start)->depth;

	if (reads_pipe(task) != reads_pipe(group->start))
		return !reads_pipe(task);
	if (depth != other)
		return other > BEST_DEPTH ? depth < other : depth > other && depth <= BEST_DEPTH;
	if (is_background(task) != is_background(group->start))
		return !is_background(task);
	return ns > group->start_ns;
}

static void add_held(struct held_up *to, const struct held_up *from)
{
	for (size_t i = 0; i < from->nr_threads && to->nr_threads + i < MAX_NAMED; i++)
		to->named[to->nr_threads + i] = from->named[i];
	to->nr_threads += from->nr_threads;
	to->ns += from->ns;
}

static void add_subject(struct grouping *g, struct subject *subject)
{
	const struct task *task = subject->task, *anchor = role_of(g->f, task)->anchor;
	const struct wait_kind *most = NULL;
	total_t most_ns = task->ns[PART_RUNQ];
	struct wait_group waits = {};
	struct group *group;
	struct key key;

	while (task_next_group(task, &waits)) {
		if (waits.ns > most_ns && holds_up(g->f, task, waits.first)) {
			most = waits.first;
			most_ns = waits.ns;
		}
	}
	subject->interest = (double)most_ns;
	if (most_ns <= profile_window_ns(g->f->profile) / 20 && !is_deadlocked(g->f, task))
		return;
	subject->idle = false;

	if (!most || !is_unwoken(most) || !role_of(g->f, task)->holding.thread)
		key = key_of_wait(g, task, most);
	else if (is_stuck(anchor) && !role_of(g->f, anchor)->holding.thread)
		key = key_of_wait(g, anchor, anchor->standing);
	else
		key = (struct key){ NR_PARTS, anchor->tid };
	group = &g->groups[dict_add(&g->keys, &key, sizeof(key))->id];
	add_held(&group->held, &(struct held_up){ 1, most_ns, { task } });
	if (!group->start || is_better_start(g->f, task, most_ns, group)) {
		group->start = task;
		group->site = most ? site_of(most) : (struct wait_site){ .part = PART_RUNQ };
		group->start_ns = most_ns;
	}
}

static struct key key_of_root(const struct follower *f, const struct chain *chain)
{
	const struct hop *last = &chain->hops[chain->nr - 1];
	struct key key = { chain->cause, .cgroup = chain->cgroup };

	switch (chain->cause) {
	case CAUSE_DISK:
	case CAUSE_JOURNAL:
	case CAUSE_DIRTY:
		return (struct key){ CAUSE_DISK, .object.device = chain->device.name };
	case CAUSE_FROZEN:
	case CAUSE_SERVER:
		key.object.mount = last->object.mount;
		return key;
	case CAUSE_MEMORY:
	case CAUSE_MEMORY_HIGH:
	case CAUSE_THROTTLED:
	case CAUSE_CPU:
		return key;
	case CAUSE_INTERRUPT_LOAD:
	case CAUSE_STEAL:
		key.cpu = chain->cpu.cpu;
		return key;
	default:
		key.tid = role_of(f, tasks_find(f->tasks, last->task.tid))->anchor->tid;
		return key;
	}
}

/* Of two roots, the larger keeps more threads waiting for longer. */
static int compare_held(const struct held_up *a, const struct held_up *b)
{
	return compare_total(b->ns, a->ns) ?: compare_u64(a->named[0]->tid, b->named[0]->tid);
}

static int compare_groups(const void *a, const void *b)
{
	return compare_held(&((const struct group *)a)->held, &((const struct group *)b)->held);
}

static int compare_chains(const void *a, const void *b)
{
	return compare_held(&((const struct chain *)a)->held, &((const struct chain *)b)->held);
}

static void follow_groups(struct answer *answer, struct grouping *g)
{
	size_t nr = min_u64(g->keys.nr, MAX_GROUPS);
	struct dict roots = {};

	answer->chains = xreallocarray(answer->chains, nr, sizeof(*answer->chains));
	for (size_t i = 0; i < nr; i++) {
		struct chain *chain = &answer->chains[roots.nr];
		struct key key;

		chain_follow(g->f, g->groups[i].start, g->groups[i].site, chain);
		key = key_of_root(g->f, chain);
		add_held(&answer->chains[dict_add(&roots, &key, sizeof(key))->id].held,
			 &g->groups[i].held);
	}
	answer->nr_chains = roots.nr;
	qsort(answer->chains, answer->nr_chains, sizeof(*answer->chains), compare_chains);
	dict_clear(&roots);
}

void roots_find(struct answer *answer, struct follower *follower)
{
	struct grouping g = { follower,
			      .groups = xzalloc(answer->nr_subjects * sizeof(*g.groups)) };
	const struct throttle *row;

	table_for_each(row, &follower->profile->tables[TABLE_THROTTLES])
		dict_add(&g.cgroups, &row->tid, sizeof(row->tid))->value = row->cgroup;
	for (size_t i = 0; i < answer->nr_subjects; i++)
		add_subject(&g, &answer->subjects[i]);
	qsort(g.groups, g.keys.nr, sizeof(*g.groups), compare_groups);
	for (u32 i = 0; i < g.keys.nr; i++)
		answer->nr_held += g.groups[i].held.nr_threads;
	follow_groups(answer, &g);

	dict_clear(&g.cgroups);
	dict_clear(&g.keys);
	free(g.groups);
}
