// SPDX-License-Identifier: GPL-2.0
/*
 * Each thread competes alone, so that the size of a pool counts for nothing,
 * and its time counts by how likely it is to be a problem.
 */
#include "analysis/answer.h"

#define MIN_POOL	3

static const struct {
	double stall, sleep, child, running, pool, unwoken, idle, never_ran;
} weights = {
	.stall = 1, .sleep = 0.9, .child = 0.55, .running = 0.5, .pool = 0.3, .unwoken = 0.25,
	.idle = 0.05, .never_ran = 0.01,
};

/* Of two chains that explain as much, the one with more hops tells more. */
#define HOP_BONUS	0.05
/* A chain is left out if it counts for less than this, beside the first. */
#define MIN_INTEREST	0.1

struct start {
	const struct subject *subject;
	struct wait_site site;
	double interest;
};

struct search {
	struct answer *answer;
	struct follower *follower;
	struct dict pools;		/* by place: the threads that hardly leave it */
	struct place *homes;		/* that place, for each task */
	struct start starts[MAX_CHAINS];
	size_t nr_starts;
};

static bool is_nearly_all(total_t ns, const struct task *task)
{
	return ns >= task->life_ns - task->life_ns / 10;
}

static struct place *home_of(const struct search *s, const struct task *task)
{
	return &s->homes[task - s->answer->tasks->tasks];
}

static void find_pools(struct search *s)
{
	for (size_t i = 0; i < s->answer->nr_subjects; i++) {
		const struct task *task = s->answer->subjects[i].task;
		struct wait_group group = task_main_group(task);

		if (group.ns && is_nearly_all(group.ns, task)) {
			*home_of(s, task) = group.first->place;
			dict_add(&s->pools, home_of(s, task), sizeof(struct place))->value++;
		}
	}
}

/* Threads that wake each other there are a queue, not a pool. */
static bool is_in_pool(const struct search *s, const struct wait_kind *wait)
{
	const struct dict_entry *pool = dict_find(&s->pools, &wait->place, sizeof(wait->place));
	const struct task *waker = tasks_find(s->answer->tasks, wait->row.waker.tid);

	return pool && pool->value >= MIN_POOL &&
	       !(waker && same_place(*home_of(s, waker), wait->place));
}

static bool is_by_choice(const struct wait_kind *wait)
{
	return wait->part == PART_SLEEPING && !(wait->traits & WAIT_USER_LOCK) &&
	       wait->row.state != SP_STATE_STOPPED;
}

static bool is_idle_wait(const struct search *s, const struct wait_kind *wait)
{
	u32 kind = wait->row.waker_kind;

	if (!is_by_choice(wait))
		return false;
	if (!(wait->traits & WAIT_FOR_WORK) && wait->row.state != SP_STATE_IDLE)
		return is_unwoken(wait) && is_in_pool(s, wait);
	if (is_unwoken(wait) || kind == SP_WAKER_UNKNOWN || is_in_pool(s, wait))
		return true;
	return kind != SP_WAKER_TASK &&
	       source_of(s->answer->tasks->profile, wait->row.waker.kstack).kind == SOURCE_TIMER;
}

static bool is_idle(const struct search *s, const struct task *task)
{
	const struct wait_kind *wait;
	total_t ns = 0;

	task_for_each_wait(wait, task)
		ns += is_idle_wait(s, wait) ? wait->blocked_ns : 0;
	return ns && is_nearly_all(ns, task);
}

static double weight_of(const struct search *s, const struct subject *subject,
			const struct wait_kind *wait)
{
	if (!is_by_choice(wait))
		return weights.stall;
	if (subject->idle)
		return subject->task->ns[PART_RUNNING] ? weights.idle : weights.never_ran;
	if (is_unwoken(wait))
		return weights.unwoken;
	if (wait->traits & WAIT_CHILD)
		return weights.child;
	return is_in_pool(s, wait) ? weights.pool : weights.sleep;
}

static bool are_alike(const struct task *task, const struct party *other)
{
	return task->tgid == other->tgid || task->comm == other->comm;
}

/* Keeps the best starts in order, and of those that are alike only one. */
static void offer(struct search *s, struct subject *subject, struct wait_site site, double interest)
{
	size_t at;

	if (interest <= 0)
		return;
	if (interest > subject->interest)
		subject->interest = interest;
	for (at = 0; at < s->nr_starts; at++) {
		const struct task *other = s->starts[at].subject->task;

		if (s->starts[at].site.part == site.part &&
		    same_place(s->starts[at].site.place, site.place) &&
		    are_alike(subject->task, &(struct party){ other->comm, 0, other->tgid }))
			break;
	}
	if (at == MAX_CHAINS)
		at--;
	if (at == s->nr_starts)
		s->nr_starts++;
	else if (interest <= s->starts[at].interest)
		return;
	for (; at && interest > s->starts[at - 1].interest; at--)
		s->starts[at] = s->starts[at - 1];
	s->starts[at] = (struct start){ subject, site, interest };
}

static void offer_all(struct search *s, struct subject *subject)
{
	const struct task *task = subject->task;
	double window_ns = (double)profile_window_ns(s->answer->tasks->profile);
	bool deadlocked = is_deadlocked(s->follower, task);
	struct wait_group group = {};

	subject->idle = !deadlocked && is_idle(s, task);
	s->answer->nr_idle += subject->idle;
	while (task_next_group(task, &group)) {
		double interest = 0;

		for (const struct wait_kind *wait = group.first; wait < group.end; wait++) {
			interest += weight_of(s, subject, wait) * (double)wait->blocked_ns;
			/* However late it began, it will not end. */
			if (deadlocked && is_unwoken(wait))
				interest += 2 * window_ns;
		}
		offer(s, subject, site_of(group.first), interest);
	}
	if (subject->idle)
		return;
	offer(s, subject, (struct wait_site){ .part = PART_RUNQ },
	      weights.stall * (double)task->ns[PART_RUNQ]);
	offer(s, subject, (struct wait_site){ .part = PART_RUNNING },
	      weights.running * (double)task->ns[PART_RUNNING]);
}

/* Whether an earlier chain has told what @chain starts with. */
static bool is_told(const struct answer *answer, const struct chain *chain)
{
	const struct hop *start = chain->hops;
	const struct task *task = tasks_find(answer->tasks, start->task.tid);

	for (const struct chain *told = answer->chains; told < answer->chains + answer->nr_chains;
	     told++) {
		for (const struct hop *hop = told->hops; hop < told->hops + told->nr; hop++) {
			if (hop->part == start->part && are_alike(task, &hop->task) &&
			    (hop->part <= PART_RUNQ || same_place(hop->place, start->place)))
				return true;
		}
	}
	return false;
}

static void choose_chains(struct search *s)
{
	struct chain *found = xreallocarray(NULL, s->nr_starts, sizeof(*found));
	struct answer *answer = s->answer;
	double least = 0;

	answer->chains = xreallocarray(NULL, s->nr_starts, sizeof(*found));
	for (size_t i = 0; i < s->nr_starts; i++) {
		chain_follow(s->follower, s->starts[i].subject->task, s->starts[i].site, &found[i]);
		s->starts[i].interest *= 1 + HOP_BONUS * (double)min_u64(found[i].nr, 8);
	}
	for (size_t round = 0; round < s->nr_starts; round++) {
		struct start *best = s->starts;

		for (size_t i = 0; i < s->nr_starts; i++) {
			if (s->starts[i].interest > best->interest)
				best = &s->starts[i];
		}
		if (!round)
			least = best->interest * MIN_INTEREST;
		if (best->interest >= least && !is_told(answer, &found[best - s->starts]))
			answer->chains[answer->nr_chains++] = found[best - s->starts];
		best->interest = -1;
	}
	free(found);
}

static int compare_subjects(const void *left, const void *right)
{
	const struct subject *a = left, *b = right;

	if (a->idle != b->idle)
		return a->idle - b->idle;
	if (a->interest != b->interest)
		return a->interest < b->interest ? 1 : -1;
	return compare_u64(a->task->tid, b->task->tid);
}

void answer_find(struct answer *answer, const struct tasks *tasks, const bool *chosen)
{
	struct search s = {
		.answer = answer,
		.follower = follower_create(tasks),
		.homes = xzalloc(tasks->nr * sizeof(*s.homes)),
	};

	*answer = (struct answer){ tasks, xzalloc(tasks->nr * sizeof(*answer->subjects)) };
	for (size_t i = 0; i < tasks->nr; i++) {
		if (chosen[i])
			answer->subjects[answer->nr_subjects++].task = &tasks->tasks[i];
	}
	find_pools(&s);
	for (size_t i = 0; i < answer->nr_subjects; i++)
		offer_all(&s, &answer->subjects[i]);
	choose_chains(&s);
	qsort(answer->subjects, answer->nr_subjects, sizeof(*answer->subjects), compare_subjects);

	follower_free(s.follower);
	dict_clear(&s.pools);
	free(s.homes);
}

void answer_free(struct answer *answer)
{
	free(answer->subjects);
	free(answer->chains);
}
