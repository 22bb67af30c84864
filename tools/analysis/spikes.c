// SPDX-License-Identifier: GPL-2.0
#include "analysis/follow.h"
#include "analysis/objects.h"
#include "analysis/past.h"
#include "analysis/spikes.h"
#include "model/waits.h"

/* A wait is unusual at so many times the mean of the others at its place. */
#define UNUSUAL_FACTOR	10
#define MIN_WORST_NS	NSEC_PER_MSEC
#define MIN_MENTION_NS	(20 * NSEC_PER_MSEC)
#define MAX_CANDIDATES	32

struct candidate {
	const struct task *task;
	const struct timed_wait *wait;
	struct wait_site site;
	struct spike spike;
	bool forced;
};

/* The longest first. Waits by choice have their own, since most turn out to be for work. */
struct shortlist {
	struct candidate at[MAX_CANDIDATES];
	size_t nr;
};

struct finder {
	struct answer *answer;
	struct follower *follower;
	bool worst;
	u64 from_ns, to_ns;
	struct shortlist forced, chosen;
};

static bool is_unusual(const struct spike *spike)
{
	return spike->others && spike->length_ns / UNUSUAL_FACTOR >= spike->usual_ns;
}

static void offer(struct shortlist *list, const struct candidate *candidate)
{
	size_t at = list->nr < MAX_CANDIDATES ? list->nr++ : MAX_CANDIDATES;

	for (; at && list->at[at - 1].spike.length_ns < candidate->spike.length_ns; at--) {
		if (at < MAX_CANDIDATES)
			list->at[at] = list->at[at - 1];
	}
	if (at < MAX_CANDIDATES)
		list->at[at] = *candidate;
}

/* @all is of the thread's waits at the candidate's place. */
static void consider(struct finder *s, struct candidate *c, const struct span_sum *all)
{
	struct spike *spike = &c->spike;
	bool rare;

	if (spike->length_ns < (s->worst ? MIN_WORST_NS : MIN_MENTION_NS) ||
	    spike->start_ns >= s->to_ns || spike->start_ns + spike->length_ns <= s->from_ns)
		return;
	spike->others = excess(all->count, 1);
	spike->usual_ns = spike->others ?
			  (u64)(excess_total(all->total_ns, spike->length_ns) / spike->others) : 0;
	/* A lock that is usually free has no usual wait. */
	rare = c->forced && spike->length_ns >= LONG_WAIT_NS &&
	       (all->total_ns < c->task->life_ns / 4 || spike->length_ns > all->total_ns / 2);
	if (s->worst || rare || is_unusual(spike))
		offer(c->forced ? &s->forced : &s->chosen, c);
}

static bool can_be_spike(const struct timed_wait *wait, const struct wait_kind *kind)
{
	const struct wait_row *row = wait->row;

	if (tasks_traits_of(kind, wait) & WAIT_FORCED)
		return true;
	if ((kind->traits & (WAIT_SERVES | WAIT_CHILD)) || row->state != SP_STATE_SLEEPING)
		return false;
	return row->waker_kind == SP_WAKER_TASK ||
	       (kind->object.kind == SP_OBJECT_SOCKET && !(kind->traits & WAIT_FOR_WORK));
}

/* A lock and a condition variable can have one place. */
struct place_sums {
	struct span_sum chosen, forced;
};

/* Sets *@sums, as the thread's waits, to what it waited in all at the place of each. */
static void add_up_places(const struct task *task, struct place_sums *sums)
{
	struct wait_group group = {};

	while (task_next_group(task, &group)) {
		struct place_sums sum = {};

		for (const struct wait_kind *kind = group.first; kind < group.end; kind++) {
			struct span_sum *own = kind->traits & WAIT_FORCED ? &sum.forced :
									    &sum.chosen;

			own->count += kind->row.sum.count;
			own->total_ns += kind->blocked_ns;
		}
		for (const struct wait_kind *kind = group.first; kind < group.end; kind++)
			sums[kind - task->waits] = sum;
	}
}

static void search_task(struct finder *s, const struct task *task)
{
	const struct tasks *tasks = s->answer->tasks;
	const struct span_sum runq = { task->switches, task->ns[PART_RUNQ] };
	struct place_sums *sums = xreallocarray(NULL, task->nr_waits, sizeof(*sums));
	const struct timed_wait *wait;

	add_up_places(task, sums);
	track_for_each_wait(wait, task->track) {
		struct candidate c = {
			task, wait, { .part = PART_RUNQ },
			{ wait->ready_ns, wait->end_ns - wait->ready_ns }, true
		};
		const struct wait_kind *kind;

		if (wait->row->event.ongoing && !s->worst)
			continue;
		consider(s, &c, &runq);
		if (wait->ender != wait || wait->ready_ns - wait->since_ns < MIN_WORST_NS)
			continue;
		kind = tasks_kind_of(tasks, wait);
		if (!kind || !can_be_spike(wait, kind))
			continue;
		c = (struct candidate){ task, wait, site_of(kind),
					{ wait->since_ns, wait->ready_ns - wait->since_ns },
					tasks_traits_of(kind, wait) & WAIT_FORCED };
		consider(s, &c, c.forced ? &sums[kind - task->waits].forced :
					   &sums[kind - task->waits].chosen);
	}
	free(sums);
}

/* Whether the thread woke its waker just before it began to wait, as with a request. */
static bool is_for_reply(const struct timed_wait *wait)
{
	const struct track *waker = wait->waker;
	const struct timed_wait *other;

	for (size_t i = 0; waker && i < waker->nr_waits; i++) {
		other = &waker->waits[i];
		if (other->row->waker.tid == wait->row->event.task.tid &&
		    wait->row->switches - other->row->waker_switches - 1 < 2)
			return true;
	}
	return false;
}

/* Whether a thread that the first waits for was held up for most of the spike. */
static bool is_passed_on(const struct chain *chain)
{
	for (const struct hop *hop = chain->hops + 1; hop <= last_hop(chain); hop++) {
		if ((hop->part == PART_RUNQ || (hop->traits & WAIT_FORCED)) &&
		    hop->ns > chain->spike.length_ns / 2)
			return true;
	}
	return false;
}

/* For a wait by choice, which looks the same whether it is for a reply or for work. */
static bool is_held_up(const struct finder *s, const struct candidate *c, const struct chain *chain)
{
	const struct tasks *tasks = s->answer->tasks;
	const struct hop *first = chain->hops;

	if (first->object.kind == SP_OBJECT_SOCKET && !(first->traits & WAIT_FOR_WORK))
		return true;
	if (chain->nr < 2 || is_client(tasks, first + 1, first) || first[1].unknown)
		return false;
	if (c->wait->since_ns < c->wait->start_ns)
		return chain->cause == CAUSE_BUSY || !is_at_ease(chain);
	return is_unusual(&c->spike) &&
	       (is_passed_on(chain) ||
		((chain->cause == CAUSE_BUSY || !is_at_ease(chain)) && is_for_reply(c->wait)));
}

/* Whether one event held up both. */
static bool is_same_event(const struct chain *a, const struct chain *b)
{
	return a->spike.start_ns < b->spike.start_ns + b->spike.length_ns &&
	       b->spike.start_ns < a->spike.start_ns + a->spike.length_ns && a->cause == b->cause &&
	       (last_hop(a)->task.tid == last_hop(b)->task.tid ||
		(a->hops->object.name && same_object(&a->hops->object, &b->hops->object)));
}

/* Follows the candidates, the longest first, until @chains has @most. Returns how many it has. */
static size_t follow_candidates(const struct finder *s, struct chain *chains, size_t most)
{
	const struct candidate *forced = s->forced.at, *chosen = s->chosen.at, *c;
	struct chain *chain = xzalloc(sizeof(*chain));
	size_t nr = 0, at;

	while (forced < s->forced.at + s->forced.nr || chosen < s->chosen.at + s->chosen.nr) {
		c = chosen == s->chosen.at + s->chosen.nr ||
		    (forced < s->forced.at + s->forced.nr &&
		     forced->spike.length_ns >= chosen->spike.length_ns) ? forced++ : chosen++;
		if (nr == most && c->spike.length_ns < chains[nr - 1].spike.length_ns / 2)
			break;
		chain_follow_spike(s->follower, c->task, c->site, &c->spike, chain);
		if ((!c->forced && !is_held_up(s, c, chain)) ||
		    (!s->worst && is_ours(s->answer->tasks, last_hop(chain)->task.comm)))
			continue;
		for (at = 0; at < nr && !is_same_event(&chains[at], chain); at++)
			;
		if (at == nr && nr < most)
			chains[nr++] = *chain;
		if (at < nr) {
			chains[at].held.nr_threads++;
			chains[at].held.ns += c->spike.length_ns;
		}
	}
	/* The module's memory lacks most short waits, which are the usual ones. */
	for (at = 0; at < nr && has_only_timeline(s->answer->tasks->profile); at++)
		chains[at].spike.others = 0;
	free(chain);
	return nr;
}

static size_t find(struct finder *s, struct chain *chains, size_t most)
{
	const struct answer *answer = s->answer;

	for (size_t i = 0; i < answer->nr_subjects; i++) {
		const struct task *task = answer->subjects[i].task;

		/* The kernel's threads sleep uninterruptibly as a matter of course. */
		if (task->track && !(answer->whole_host && task->kthread))
			search_task(s, task);
	}
	return follow_candidates(s, chains, most);
}

void spikes_find_worst(struct answer *answer, struct follower *follower, u64 from_ns, u64 to_ns)
{
	struct finder s = { answer, follower, true, from_ns, to_ns };

	answer->chains = xreallocarray(answer->chains, MAX_CHAINS, sizeof(*answer->chains));
	answer->nr_chains = find(&s, answer->chains, MAX_CHAINS);
	answer->stalled = answer->nr_chains;
	for (u32 class = 0; class < SP_WAIT_IDLE; class++)
		answer->complete_ns = max_u64(answer->complete_ns,
			waits_complete_from_ns(answer->tasks->profile, class, from_ns, to_ns));
}

static bool start_alike(const struct chain *a, const struct chain *b)
{
	return a->hops->task.tgid == b->hops->task.tgid && a->hops->part == b->hops->part &&
	       (a->hops->part == PART_RUNQ || same_place(a->hops->place, b->hops->place));
}

/* Whether @spike is more of an answer than the first chain, which is by time in all. */
static bool leads(const struct answer *answer, const struct chain *spike)
{
	const struct chain *first = answer->chains;

	if (answer->nr_held)
		return false;
	if (answer->stalled && start_alike(first, spike) &&
	    spike->spike.length_ns > first->hops->ns / 2)
		return true;
	if (spike->spike.length_ns < LONG_WAIT_NS)
		return false;
	if (!answer->stalled)
		return true;
	if ((first->hops->traits & WAIT_FORCED) || first->hops->part != PART_SLEEPING ||
	    first->cause == CAUSE_BUSY || !is_at_ease(first))
		return false;
	if (is_passed_on(spike))
		return true;
	return !(first->hops->traits & WAIT_CHILD) &&
	       (spike->hops->part == PART_RUNQ || (spike->hops->traits & WAIT_FORCED));
}

/* Whether the first chain has told what is behind @spike, which is at another place. */
static bool is_explained(const struct answer *answer, const struct chain *spike)
{
	const struct chain *first = answer->chains;

	return answer->stalled && !start_alike(first, spike) &&
	       last_hop(first)->task.comm == last_hop(spike)->task.comm &&
	       last_hop(first)->part == last_hop(spike)->part;
}

void spikes_find_unusual(struct answer *answer, struct follower *follower)
{
	const struct profile *profile = answer->tasks->profile;
	struct finder s = { answer, follower, false, profile->start_ns, profile->end_ns };
	struct chain *spike = xzalloc(sizeof(*spike));
	size_t nr = 1;

	if (!find(&s, spike, 1) || (is_explained(answer, spike) && !leads(answer, spike))) {
		free(spike);
		return;
	}
	if (!leads(answer, spike)) {
		answer->spike = spike;
		return;
	}
	spike = xreallocarray(spike, answer->nr_chains + 1, sizeof(*spike));
	for (size_t i = 0; i < answer->nr_chains && !answer->whole_host; i++) {
		if (!start_alike(&answer->chains[i], spike) && nr < MAX_CHAINS)
			spike[nr++] = answer->chains[i];
	}
	free(answer->chains);
	answer->chains = spike;
	answer->nr_chains = nr;
	answer->stalled = true;
}
