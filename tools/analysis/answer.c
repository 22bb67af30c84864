// SPDX-License-Identifier: GPL-2.0
/*
 * Each thread competes alone, so that the size of a pool counts for nothing,
 * and its time counts by how likely it is to be a problem.
 */
#include "analysis/objects.h"
#include "analysis/roots.h"
#include "analysis/spikes.h"

#define MIN_POOL	3

static const struct {
	double stall, sleep, child, running, pool, unwoken, idle, never_ran, worker;
} weights = {
	.stall = 1, .sleep = 0.9, .child = 0.55, .running = 0.5, .pool = 0.3, .unwoken = 0.25,
	.idle = 0.05, .never_ran = 0.01, .worker = 0.6,
};

/* Of two chains that explain as much, the one with more hops tells more. */
#define HOP_BONUS	0.05
/* A chain is left out if it counts for less than this, beside the first. */
#define MIN_INTEREST	0.1

struct start {
	const struct subject *subject;
	struct wait_site site;
	double interest;
	bool notable;		/* it is forced, and long enough to be called a stall */
};

struct search {
	struct answer *answer;
	const bool *chosen;
	struct follower *follower;
	struct dict pools;		/* by place: the threads that hardly leave it */
	struct place *homes;		/* that place, for each task */
	struct start starts[MAX_CHAINS];
	size_t nr_starts;
	struct start stall;		/* the best that is notable */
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

static bool has_pool(const struct search *s, const struct place *place)
{
	const struct dict_entry *pool = dict_find(&s->pools, place, sizeof(*place));

	return pool && pool->value >= MIN_POOL;
}

/* Threads that wake each other there are a queue, not a pool. */
static bool is_in_pool(const struct search *s, const struct wait_kind *wait)
{
	const struct task *waker = tasks_find(s->answer->tasks, wait->row.waker.tid);

	return has_pool(s, &wait->place) &&
	       !(waker && same_place(*home_of(s, waker), wait->place));
}

static bool is_by_choice(const struct wait_kind *wait)
{
	return wait->part == PART_SLEEPING && !(wait->traits & WAIT_FORCED);
}

static bool is_idle_wait(const struct search *s, const struct wait_kind *wait)
{
	u32 kind = wait->row.waker_kind;

	if (!is_by_choice(wait))
		return false;
	if (wait->traits & WAIT_SERVES)
		return true;
	if (!(wait->traits & WAIT_FOR_WORK))
		return is_unwoken(wait) && !wait->object.kind && is_in_pool(s, wait);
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

/* A tenth of the thread's time; or more than it runs, and not next to nothing. */
static bool is_notable(const struct search *s, const struct task *task, total_t ns)
{
	return ns >= profile_window_ns(s->answer->tasks->profile) / 50 &&
	       (ns >= task->life_ns / 10 || ns >= task->ns[PART_RUNNING]);
}

/* Keeps the best starts in order, and of those that are alike only one. */
static void offer(struct search *s, struct subject *subject, struct wait_site site, double interest,
		  bool notable)
{
	size_t at;

	if (notable && interest > s->stall.interest)
		s->stall = (struct start){ subject, site, interest, true };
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
	s->starts[at] = (struct start){ subject, site, interest, notable };
}

/* The steps of a build are explained by the path of whoever waited for them, if anybody did. */
static bool is_step(const struct search *s, const struct task *task)
{
	const struct tasks *tasks = s->answer->tasks;
	const struct track *track = task->exited && !s->answer->whole_host ? task->track : NULL;

	for (int i = 0; track && track->parent && i < MAX_HOPS; i++) {
		track = track->parent;
		task = tasks_find(tasks, track->task.tid);
		if (!task || !s->chosen[task - tasks->tasks])
			break;
		if (track_awaits_children(track))
			return true;
	}
	return false;
}

static void offer_all(struct search *s, struct subject *subject)
{
	const struct task *task = subject->task;
	double window_ns = (double)profile_window_ns(s->answer->tasks->profile);
	bool deadlocked = is_deadlocked(s->follower, task);
	struct wait_group group = {};

	subject->idle = !deadlocked && is_idle(s, task);
	if (is_step(s, task))
		return;
	while (task_next_group(task, &group)) {
		total_t forced_ns = 0;
		double interest = 0;
		bool is_long = false;

		for (const struct wait_kind *wait = group.first; wait < group.end; wait++) {
			interest += weight_of(s, subject, wait) * (double)wait->blocked_ns;
			/* However late it began, it will not end. */
			if (deadlocked && is_unwoken(wait))
				interest += 2 * window_ns;
			if (wait->traits & WAIT_FORCED) {
				forced_ns += wait->blocked_ns;
				is_long |= wait->row.sum.max_ns >= LONG_WAIT_NS &&
					   wait->blocked_ns >= LONG_WAIT_NS;
			}
		}
		offer(s, subject, site_of(group.first), interest,
		      is_long || deadlocked || is_notable(s, task, forced_ns));
	}
	if (!subject->idle || is_notable(s, task, task->ns[PART_RUNQ]))
		offer(s, subject, (struct wait_site){ .part = PART_RUNQ },
		      weights.stall * (double)task->ns[PART_RUNQ],
		      is_notable(s, task, task->ns[PART_RUNQ]));
	if (!subject->idle)
		offer(s, subject, (struct wait_site){ .part = PART_RUNNING },
		      weights.running * (double)task->ns[PART_RUNNING], false);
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

/* A server's master waits for its workers to exit, which is no stall while they wait for work. */
static bool oversees(const struct chain *chain)
{
	const struct hop *child = chain->hops + 1;

	return chain->nr > 1 && child->inference == INFERRED_CHILD && is_at_ease(chain) &&
	       (child->traits & WAIT_FOR_WORK) && !(child->kinds & SP_FN(SLEEP));
}

/* A pool that reads its work from a pipe is idle while the writer only sleeps. */
static bool awaits_requests(const struct search *s, const struct chain *chain)
{
	const struct hop *first = chain->hops;

	return has_pool(s, &first->place) && first->object.kind == SP_OBJECT_PIPE &&
	       !(first->traits & WAIT_FULL) && chain->cause == CAUSE_TIMER && is_at_ease(chain);
}

/* Whether the first thread of @chain is held up, and not only running or waiting for work. */
static bool is_stall(const struct search *s, const struct start *start, const struct chain *chain)
{
	const struct hop *first = chain->hops;

	if (first->part == PART_RUNNING)
		return chain->cause != CAUSE_BUSY;
	if (first->part != PART_SLEEPING || (first->traits & WAIT_FORCED))
		return start->notable || !start->subject->idle;
	if (chain->cause == CAUSE_TIMER && chain->nr == 1)
		return first->object.kind;
	if (!(first->traits & WAIT_FOR_WORK))
		return !start->subject->idle && !oversees(chain) && !awaits_requests(s, chain);
	if ((first->traits & WAIT_SERVES) ||
	    (chain->nr > 1 && is_client(s->answer->tasks, first + 1, first)))
		return false;
	return !is_at_ease(chain) || (chain->cause == CAUSE_BUSY && !start->subject->idle);
}

/* Whether @chain is to be the answer in place of a larger one that is no stall. */
static bool overrules(const struct search *s, const struct start *start, const struct chain *chain)
{
	if (!is_stall(s, start, chain) || start->notable)
		return start->notable;
	/* To wait for a fellow thread or a child that is at ease is part of the work. */
	return chain->hops->ns >= profile_window_ns(s->answer->tasks->profile) / 5 &&
	       !(is_at_ease(chain) && s->chosen[tasks_find(s->answer->tasks,
			last_hop(chain)->task.tid) - s->answer->tasks->tasks]);
}

static void keep_stall(struct search *s)
{
	if (!s->stall.subject)
		return;
	for (size_t i = 0; i < s->nr_starts; i++) {
		if (s->starts[i].notable)
			return;
	}
	s->starts[s->nr_starts < MAX_CHAINS ? s->nr_starts++ : MAX_CHAINS - 1] = s->stall;
}

static size_t find_best(const struct search *s, const struct chain *found, bool overruling)
{
	size_t best = s->nr_starts;

	for (size_t i = 0; i < s->nr_starts; i++) {
		if ((best == s->nr_starts || s->starts[i].interest > s->starts[best].interest) &&
		    (!overruling || overrules(s, &s->starts[i], &found[i])))
			best = i;
	}
	return best;
}

/* The subjects that spend most of their time as the first of @chain does. */
static void count_fellows(const struct answer *answer, struct chain *chain)
{
	const struct hop *first = chain->hops;

	for (size_t i = 0; i < answer->nr_subjects; i++) {
		struct wait_group group = task_main_group(answer->subjects[i].task);

		if (answer->subjects[i].task->tid == first->task.tid) {
			chain->held.nr_threads++;
			chain->held.ns += first->ns;
		} else if (group.ns >= first->ns / 2 && group.ns &&
			   group.first->part == first->part &&
			   same_place(group.first->place, first->place) &&
			   same_object(&group.first->object, &first->object)) {
			chain->held.nr_threads++;
			chain->held.ns += group.ns;
		}
	}
}

static bool is_imposed(enum cause_kind cause)
{
	return cause >= CAUSE_FROZEN || cause == CAUSE_DISK;
}

/* By what following the chains has shown. */
static void weigh_again(struct search *s, const struct chain *found)
{
	double own[MAX_CHAINS];

	for (size_t i = 0; i < s->nr_starts; i++) {
		const struct hop *last = last_hop(&found[i]);

		own[i] = s->starts[i].interest * (1 + HOP_BONUS * (double)min_u64(found[i].nr, 8));
		if (found[i].hops->part == PART_RUNNING && found[i].cause != CAUSE_BUSY)
			own[i] *= weights.stall / weights.running;
		/* The kernel's workers mostly do what the task's other waits are for. */
		if (found[i].cause == CAUSE_BUSY && last->link == LINK_CPU &&
		    tasks_find(s->answer->tasks, last->task.tid)->kthread)
			own[i] *= weights.worker;
	}
	/* One disk or limit holds a thread up in several places. */
	for (size_t i = 0; i < s->nr_starts; i++) {
		s->starts[i].interest = own[i];
		for (size_t j = 0; j < s->nr_starts; j++) {
			if (own[j] < own[i] && s->starts[j].subject == s->starts[i].subject &&
			    found[j].cause == found[i].cause && is_imposed(found[i].cause))
				s->starts[i].interest += own[j];
		}
	}
}

static void choose_chains(struct search *s)
{
	struct answer *answer = s->answer;
	struct chain *found;
	double least = 0;
	size_t best;

	keep_stall(s);
	found = xreallocarray(NULL, s->nr_starts, sizeof(*found));
	answer->chains = xreallocarray(answer->chains, s->nr_starts, sizeof(*found));
	for (size_t i = 0; i < s->nr_starts; i++)
		chain_follow(s->follower, s->starts[i].subject->task, s->starts[i].site, &found[i]);
	weigh_again(s, found);
	for (size_t round = 0; round < s->nr_starts; round++) {
		best = find_best(s, found, false);
		if (!round) {
			if (!is_stall(s, &s->starts[best], &found[best]) &&
			    find_best(s, found, true) < s->nr_starts)
				best = find_best(s, found, true);
			answer->stalled = is_stall(s, &s->starts[best], &found[best]);
			least = s->starts[best].interest * MIN_INTEREST;
		}
		if (s->starts[best].interest >= least && !is_told(answer, &found[best])) {
			count_fellows(answer, &found[best]);
			answer->chains[answer->nr_chains++] = found[best];
		}
		s->starts[best].interest = -1;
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

/* The path of the wait that the answer is about, or of its thread's whole life. */
static void find_path(struct answer *answer)
{
	const struct chain *chain = answer->chains;
	const struct track *track = tasks_find(answer->tasks, chain->hops->task.tid)->track;
	const struct spike *spike = &chain->spike;

	if (track && spike->length_ns)
		path_find(&answer->path, answer->tasks, spike_stretch(spike, track));
	else if (track)
		path_find(&answer->path, answer->tasks, track_life(track));
}

void answer_find(struct answer *answer, const struct tasks *tasks, const struct question *question)
{
	const bool *chosen = question->chosen;
	struct search s = {
		.answer = answer,
		.chosen = chosen,
		.follower = follower_create(tasks),
		.homes = xzalloc(tasks->nr * sizeof(*s.homes)),
	};

	*answer = (struct answer){ tasks, xzalloc(tasks->nr * sizeof(*answer->subjects)) };
	for (size_t i = 0; i < tasks->nr; i++) {
		if (chosen[i])
			answer->subjects[answer->nr_subjects++].task = &tasks->tasks[i];
	}
	answer->whole_host = question->whole_host;
	answer->worst = question->worst;
	find_pools(&s);
	for (size_t i = 0; i < answer->nr_subjects; i++)
		offer_all(&s, &answer->subjects[i]);
	if (question->worst) {
		spikes_find_worst(answer, s.follower, question->from_ns, question->to_ns);
	} else {
		if (answer->whole_host)
			roots_find(answer, s.follower);
		if (!answer->nr_chains)
			choose_chains(&s);
		if (answer->whole_host)
			answer->stalled = answer->nr_held;
		spikes_find_unusual(answer, s.follower);
	}
	if (answer->nr_chains)
		find_path(answer);
	for (size_t i = 0; i < answer->nr_subjects; i++)
		answer->nr_idle += answer->subjects[i].idle;
	qsort(answer->subjects, answer->nr_subjects, sizeof(*answer->subjects), compare_subjects);

	follower_free(s.follower);
	dict_clear(&s.pools);
	free(s.homes);
}

void answer_free(struct answer *answer)
{
	free(answer->subjects);
	free(answer->chains);
	free(answer->spike);
	free(answer->path.parts);
}
