// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses what a group of threads did while others waited for them. With a timeline
 * that is the largest part of their views. With sums, this first rules out what cannot
 * have overlapped with that wait.
 */
#include "analysis/follow.h"
#include "analysis/objects.h"

const struct task *waker_of(const struct follower *f, const struct wait_kind *wait)
{
	if (wait->row.waker_kind != SP_WAKER_TASK)
		return NULL;
	return tasks_find(f->tasks, wait->row.waker.tid);
}

/* A task that is waiting wakes nobody. */
static bool is_woken_by_chain(const struct follower *f, const struct wait_kind *wait)
{
	const struct task *waker = waker_of(f, wait);

	return waker && role_of(f, waker)->in_chain;
}

/* A kernel lock is held within one system call, and after it has been waited for. */
static bool is_outside_lock(const struct follower *f, const struct wait_kind *wait)
{
	const struct hop *hop = last_hop(f->chain);

	if (hop->link != LINK_HOLDER || is_unwoken(wait) || !hop[-1].object.name)
		return false;
	return same_object(&wait->object, &hop[-1].object) ||
	       (hop[-1].object.kind == SP_OBJECT_KERNEL_LOCK && hop[-1].part != PART_MUTEX &&
		(wait->place.kernel == hop[-1].place.kernel ||
		 (wait->traits & (WAIT_FOR_WORK | WAIT_CHILD | WAIT_USER_LOCK))));
}

bool can_explain(const struct follower *f, const struct wait_kind *wait)
{
	if (!wait->blocked_ns || f->exact)
		return wait->blocked_ns;
	if (is_outside_lock(f, wait))
		return false;
	/* A thread's last wait began after all the wakeups that it made. */
	if (is_unwoken(wait))
		return f->link_ongoing;
	/* Its waits for a mutex came before it held that. */
	if (f->held.lock && wait->part == PART_MUTEX &&
	    wait->place.kernel == f->chain->hops[f->chain->nr - 1].via.kernel)
		return false;
	return f->chain->nr == 1 || !is_woken_by_chain(f, wait);
}

bool is_of_hop(const struct follower *f, const struct wait_kind *wait, const struct hop *hop)
{
	return wait->part == hop->part && same_place(wait->place, hop->place) &&
	       can_explain(f, wait);
}

/* Time beyond what is to be explained was spent on something else, and maybe all of it. */
static total_t fit(total_t ns, total_t wanted_ns)
{
	return ns <= wanted_ns ? ns : (total_t)((double)wanted_ns * percent(wanted_ns, ns) / 100);
}

/* A server waits for requests where the chain has woken it for most of its answers. */
static bool is_serving(const struct follower *f, const struct tally *requests,
		       const struct wait_site *site)
{
	total_t count = tally_get(requests, site, sizeof(*site));

	return count && count >= f->link_count / 2;
}

/* Whoever released a lock has hardly had it while waiting for work, however long that was. */
static total_t likely_ns(const struct follower *f, const struct hop *hop,
			 const struct wait_kind *wait)
{
	bool released = (hop->link == LINK_WAKER || hop->link == LINK_CONVOY) &&
			((hop[-1].traits & WAIT_USER_LOCK) || is_lock(&hop[-1].object));

	if (released && !f->exact && (wait->traits & WAIT_FOR_WORK) &&
	    (stack_kinds(f->profile, wait->row.task.kstack) & SP_FN_IDLE))
		return wait->blocked_ns / 100;
	return wait->blocked_ns;
}

/* Returns the worth of the site that explains most, and sets @best to it. */
static total_t choose_site(const struct follower *f, const struct hop *hop, struct wait_site *best)
{
	struct tally sites = {}, requests = {}, under_lock = {};
	const struct task *task;
	const struct wait_kind *wait;
	const struct dict *sums;
	total_t best_worth = 0;

	group_for_each_wait(wait, task, f) {
		struct wait_site site = site_of(wait);

		if (!can_explain(f, wait)) {
			if (is_woken_by_chain(f, wait))
				tally_add(&requests, &site, sizeof(site), wait->row.sum.count);
			continue;
		}
		tally_add(&sites, &site, sizeof(site), likely_ns(f, hop, wait));
		/* A mutex is held within one system call. */
		if (!f->exact &&
		    stacks_meet(f->profile, f->held.task.kstack, wait->row.task.kstack))
			tally_add(&under_lock, &site, sizeof(site), wait->blocked_ns);
	}

	sums = under_lock.best ? &under_lock.sums : &sites.sums;
	for (u32 i = 0; i < sums->nr; i++) {
		const struct wait_site *site = dict_key(sums, i);
		total_t worth = sums->entries[i]->total;

		if (!f->exact && (hop->link == LINK_CONVOY || hop->link == LINK_HOLDER ||
				  (hop->link == LINK_WAKER && is_serving(f, &requests, site))))
			worth = fit(worth, f->link_ns);
		if (worth > best_worth) {
			best_worth = worth;
			*best = *site;
		}
	}
	tally_free(&sites);
	tally_free(&requests);
	tally_free(&under_lock);
	return best_worth;
}

static total_t weight_of(const struct wait_kind *wait)
{
	if (wait->traits & WAIT_FORCED)
		return 4 * wait->blocked_ns;
	return wait->traits & WAIT_FOR_WORK ? wait->blocked_ns : 2 * wait->blocked_ns;
}

/* The wait that one of the group is in now, if that explains the link. */
static const struct wait_kind *find_stuck(const struct follower *f)
{
	const struct wait_kind *wait, *longest = NULL;
	const struct task *task;

	if (!f->link_ongoing)
		return NULL;
	group_for_each_wait(wait, task, f) {
		if (!is_unwoken(wait))
			continue;
		if (is_deadlocked(f, task))
			return wait;
		if (!longest || weight_of(wait) > weight_of(longest))
			longest = wait;
	}
	return longest && longest->blocked_ns >= f->link_ns / 2 ? longest : NULL;
}

/* A hop's stacks are those of its longest wait, and whole if any is. */
static bool is_more_typical(const struct wait_kind *wait, const struct wait_kind *other)
{
	if (wait->borrowed != other->borrowed)
		return other->borrowed;
	return wait->blocked_ns > other->blocked_ns;
}

void hop_take_wait(const struct profile *profile, struct hop *hop, const struct wait_kind *wait)
{
	hop->task = wait->row.task;
	hop->traits = wait->traits;
	hop->stopped = wait->row.state == SP_STATE_STOPPED;
	hop->object = wait->object;
	hop->syscall = wait->syscall;
	hop->kinds = stack_kinds(profile, wait->row.task.kstack);
}

/* Threads in one role can be doing different things. A hop is of those that do this. */
static void narrow_group(struct follower *f, struct hop *hop)
{
	const struct wait_kind *wait;
	const struct task *task;
	size_t nr = 0;

	group_for_each(task, &f->group) {
		bool belongs = task->tid == hop->task.tid;

		task_for_each_wait(wait, &role_of(f, task)->view)
			belongs |= is_of_hop(f, wait, hop);
		if (belongs)
			f->group.tasks[nr++] = task;
		role_of(f, task)->in_group = belongs;
	}
	f->group.nr = nr;
	hop->nr_threads = (u32)nr;
}

static void describe_wait(struct follower *f, struct hop *hop, struct wait_site site)
{
	const struct wait_kind *wait, *longest = NULL, *unwoken = NULL;
	const struct task *task;
	total_t ongoing_ns = 0;

	hop->part = site.part;
	hop->place = site.place;
	hop->evidence = (struct evidence){ site.place };
	group_for_each_wait(wait, task, f) {
		if (!is_of_hop(f, wait, hop))
			continue;
		hop->ns += wait->blocked_ns;
		evidence_add(&hop->evidence, wait);
		if (!longest || is_more_typical(wait, longest))
			longest = wait;
		if (!is_unwoken(wait))
			continue;
		ongoing_ns += wait->blocked_ns;
		if (!unwoken || is_more_typical(wait, unwoken))
			unwoken = wait;
	}
	/* However late a deadlock began, it is what counts. */
	hop->ongoing = ongoing_ns > hop->ns / 2 ||
		       (unwoken && is_deadlocked(f, tasks_find(f->tasks, unwoken->row.task.tid)));
	if (longest)
		hop_take_wait(f->profile, hop, hop->ongoing ? unwoken : longest);
	if (hop->link != LINK_CONVOY)
		narrow_group(f, hop);
}

void hop_describe(struct follower *f, struct hop *hop)
{
	total_t running_ns = 0, runq_ns = 0, running_worth, blocked_worth;
	const struct wait_kind *stuck = find_stuck(f);
	const struct task *task;
	struct wait_site site = {};

	if (hop->unknown)
		return;
	group_for_each(task, &f->group) {
		running_ns += role_of(f, task)->view.ns[PART_RUNNING];
		runq_ns += role_of(f, task)->view.ns[PART_RUNQ];
	}
	if (stuck) {
		describe_wait(f, hop, site_of(stuck));
		hop_take_wait(f->profile, hop, stuck);
		hop->ongoing = true;
		/* Nobody takes a lock in their sleep. */
		if (hop->nr_holders && hop->link == LINK_HOLDER && !hop->process.tid)
			hop->held_ns = max_total(hop->held_ns, stuck->blocked_ns);
		return;
	}

	blocked_worth = choose_site(f, hop, &site);
	if (hop->link == LINK_CPU) {
		running_ns = f->link_ns;
		runq_ns = 0;
		blocked_worth = 0;
	} else if (f->held.count && !f->exact) {
		/* Here the mutex tracer has measured it. */
		running_ns = f->held.running_ns;
		runq_ns = f->held.runnable_ns;
		blocked_worth = blocked_worth ? f->held.blocked_ns : 0;
	}
	running_worth = max_total(running_ns, runq_ns);
	/* A holder that looks met has spent the rest of its running time without the lock. */
	if (hop->link == LINK_HOLDER && !f->held.count && !hop->nr_holders && !f->exact)
		running_worth = fit(running_worth, f->link_ns);
	if (blocked_worth > running_worth) {
		describe_wait(f, hop, site);
		return;
	}

	f->running_ns = running_ns;
	hop->part = is_news(f, runq_ns) ? PART_RUNQ : PART_RUNNING;
	hop->ns = hop->part == PART_RUNQ ? runq_ns : running_ns;
	hop_find_code(f, hop);
}

void hop_describe_start(struct follower *f, struct hop *hop, struct wait_site site)
{
	const struct task *task = &role_of(f, f->group.tasks[0])->view;

	if (site.part == PART_RUNNING || site.part == PART_RUNQ) {
		f->running_ns = 0;
		hop->part = site.part;
		hop->ns = task->ns[site.part];
		hop_find_code(f, hop);
	} else {
		describe_wait(f, hop, site);
	}
}
