// SPDX-License-Identifier: GPL-2.0
/* Finds what is behind a hop: the threads of the next one, or the cause. */
#include "analysis/follow.h"
#include "analysis/objects.h"

static struct task_family family_of_waker(const struct profile *profile,
					  const struct offwake_row *row)
{
	if (row->waker_kind == SP_WAKER_TASK)
		return family_of_name(profile, row->waker.comm);
	return (struct task_family){ row->waker_kind,
				     source_of(profile, row->waker.kstack).handler };
}

static bool is_in_convoy(const struct wait_kind *wait, const struct hop *hop)
{
	if (wait->object.name && hop->object.name)
		return same_object(&wait->object, &hop->object);
	return same_place(wait->place, hop->place) || (wait->traits & hop->traits & WAIT_USER_LOCK);
}

/* A timer that ends a wait for a lock only makes the thread try again. */
static bool is_retry(const struct wait_kind *wait)
{
	return (wait->traits & WAIT_USER_LOCK) && wait->row.waker_kind != SP_WAKER_TASK;
}

/* Whether one thread was behind most of the hop's time, by the timeline. */
static bool has_main_waker(const struct follower *f)
{
	struct tally wakers = {};
	const struct piece *piece;
	total_t all_ns = 0;
	bool found;

	pieces_for_each(piece, &f->awaited) {
		tally_add(&wakers, &piece->woken->row->waker.tid, sizeof(u32), piece_ns(piece));
		all_ns += piece_ns(piece);
	}
	found = wakers.best && wakers.best->total > all_ns / 2;
	tally_free(&wakers);
	return found;
}

/* Enlists the threads that wake each other at a futex, if the foremost is among them. */
static bool find_convoy(struct follower *f, const struct hop *hop, struct place *release)
{
	const struct task *first = tasks_find(f->tasks, hop->task.tid), *task;
	total_t within_ns = 0, all_ns = 0, longest_ns = 0;
	const struct wait_kind *wait;
	bool closed = false;

	if (f->exact && has_main_waker(f))
		return false;
	add_to_next(f, first, f->exact ? 0 : hop->ns);
	group_for_each(task, &f->next) {
		task_for_each_wait(wait, task) {
			const struct task *waker = waker_of(f, wait);

			if (!is_in_convoy(wait, hop) || is_unwoken(wait) || is_retry(wait))
				continue;
			all_ns += wait->blocked_ns;
			if (!waker)
				continue;
			add_to_next(f, waker, f->exact && task == first ? wait->blocked_ns : 0);
			within_ns += wait->blocked_ns;
			closed |= waker == first;
			if (wait->blocked_ns > longest_ns) {
				longest_ns = wait->blocked_ns;
				*release = place_of(f->profile, &wait->row.waker);
			}
		}
	}
	release->kernel = 0;
	if (closed && within_ns > all_ns / 2)
		return true;
	dismiss(f);
	return false;
}

static void add_suspects(struct follower *f, const struct hop *hop)
{
	bool in_kernel = hop->part == PART_IO || hop->part == PART_MUTEX;
	struct chain *chain = f->chain;
	const struct task *task;
	const struct wait_kind *wait;

	tasks_for_each(task, f->tasks) {
		task_for_each_wait(wait, task) {
			bool alike = in_kernel ? wait->part == PART_IO || wait->part == PART_MUTEX :
				     task->tgid == hop->task.tgid &&
				     (wait->traits & hop->traits & WAIT_USER_LOCK);
			struct hop suspect = {
				.nr_threads = 1, .part = wait->part, .ongoing = true,
				.ns = wait->blocked_ns, .place = wait->place,
			};
			u32 at = 0;

			if (!alike || !is_unwoken(wait) || role_of(f, task)->in_chain ||
			    wait->blocked_ns < hop->ns / hop->nr_threads / 2)
				continue;
			hop_take_wait(f->profile, &suspect, wait);
			evidence_add(&suspect.evidence, wait);
			/* One for each place, or a queue of fellow waiters would hide the holder. */
			while (at < chain->nr_suspects &&
			       !same_place(chain->suspects[at].place, wait->place))
				at++;
			if (at == chain->nr_suspects && at < MAX_SUSPECTS)
				chain->suspects[chain->nr_suspects++] = suspect;
		}
	}
}

/* A wait that nobody has been seen to end. */
static bool follow_unwoken(struct follower *f, const struct hop *hop)
{
	const struct task *task;

	if (hop->traits & WAIT_CHILD) {
		tasks_for_each(task, f->tasks) {
			if (task->parent_tgid == hop->task.tgid && task->tgid != hop->task.tgid &&
			    !task->exited && !role_of(f, task)->in_chain)
				add_to_next(f, task, task->life_ns);
		}
		set_link(f, hop->ns, 1, true);
		if (f->next.nr)
			return go_on(f, LINK_CHILD, &hop->task, (struct place){});
	}
	if (hop->stopped)
		return end(f, CAUSE_STOPPED);
	add_suspects(f, hop);
	return end(f, CAUSE_STUCK);
}

static bool end_at_interrupt(struct follower *f, const struct hop *hop,
			     const struct wait_kind *wait)
{
	static const enum cause_kind causes[] = {
		[SOURCE_OTHER] = CAUSE_INTERRUPT,
		[SOURCE_TIMER] = CAUSE_TIMER,
		[SOURCE_NETWORK] = CAUSE_NETWORK,
	};

	f->chain->source = source_of(f->profile, wait->row.waker.kstack);
	if (f->chain->source.kind != SOURCE_DISK)
		return end(f, causes[f->chain->source.kind]);
	end_at_device(f, hop, CAUSE_DISK);
	return false;
}

/* Whether @wait says who ends the waits of @hop. */
static bool is_witness(const struct follower *f, const struct wait_kind *wait,
		       const struct hop *hop)
{
	if (is_unwoken(wait) || wait->row.waker_kind == SP_WAKER_UNKNOWN || is_retry(wait))
		return false;
	if (!hop->ongoing)
		return is_of_hop(f, wait, hop);
	return wait->part == hop->part && same_place(wait->place, hop->place);
}

bool follow_waker(struct follower *f, const struct hop *hop)
{
	const struct wait_kind *wait, *longest = NULL;
	struct tally wakers = {};
	const struct task *task;
	total_t ns = 0;
	u64 count = 0;
	struct task_family family;

	/* The witnesses of a wait that goes on are earlier waits. */
	if (hop->ongoing)
		widen(f);
	group_for_each_wait(wait, task, f) {
		if (is_witness(f, wait, hop)) {
			family = family_of_waker(f->profile, &wait->row);
			tally_add(&wakers, &family, sizeof(family), wait->blocked_ns);
		}
	}
	group_for_each_wait(wait, task, f) {
		if (!is_witness(f, wait, hop))
			continue;
		family = family_of_waker(f->profile, &wait->row);
		if (!is_best(&wakers, &family))
			continue;
		add_to_next(f, waker_of(f, wait), wait->blocked_ns);
		ns += wait->blocked_ns;
		count += wait->row.sum.count;
		if (!longest || wait->blocked_ns > longest->blocked_ns)
			longest = wait;
	}
	tally_free(&wakers);

	task = longest ? waker_of(f, longest) : NULL;
	/* What has stopped coming, or is gone, is not what it waits for. */
	if (hop->ongoing && (!task || task->exited || (hop->traits & (WAIT_CHILD | WAIT_MUTEX)) ||
			     hop->object.kind == SP_OBJECT_KERNEL_LOCK)) {
		dismiss(f);
		return follow_unwoken(f, hop);
	}
	if (!longest)
		return end(f, hop->traits & WAIT_USER_LOCK ? CAUSE_LOCK : CAUSE_UNKNOWN);
	if (longest->row.waker_kind != SP_WAKER_TASK)
		return end_at_interrupt(f, hop, longest);
	/* A worker that completes a request has only been told to. */
	if (task && task->kthread &&
	    source_of(f->profile, longest->row.waker.kstack).kind == SOURCE_DISK) {
		end_at_device(f, hop, CAUSE_DISK);
		return false;
	}
	/* Waits that have ended form no cycle, unless sums mix those of different times. */
	if (task && role_of(f, task)->in_chain && (hop->ongoing || !f->exact))
		return end_at(f, CAUSE_CYCLE, &longest->row.waker);
	set_link(f, hop->ongoing ? hop->ns : ns, count, hop->ongoing);
	if (hop->ongoing || !f->exact || !awaits_lock(longest))
		return go_on(f, hop->ongoing ? LINK_LAST_WAKER : LINK_WAKER, &longest->row.waker,
			     place_of(f->profile, &longest->row.waker));
	f->held = (struct holder_row){};
	return go_on(f, LINK_HOLDER, &longest->row.waker, (struct place){});
}

static bool follow(struct follower *f, struct hop *hop)
{
	const struct role *role = role_of(f, tasks_find(f->tasks, hop->task.tid));
	struct place release = {};

	if (hop->unknown)
		return end(f, CAUSE_UNKNOWN);
	if (f->exact && hop->link != LINK_CPU)
		narrow_to_hop(f, hop);
	if (hop->part == PART_RUNNING)
		return follow_running(f, hop);
	if (hop->part == PART_RUNQ)
		return follow_cpu(f, hop);
	if (ends_frozen(f, hop))
		return false;
	/* Whoever let it continue was not what held it up. */
	if (hop->traits & WAIT_JOB_CONTROL)
		return end(f, CAUSE_STOPPED);

	if (hop->ongoing && role->lock) {
		hop->lock = hop->part == PART_MUTEX ? role->lock : 0;
		if (!hop->object.name)
			hop->object =
				(struct object){ SP_OBJECT_KERNEL_LOCK, role->lock, role->lock };
	}
	if (hop->ongoing && role->holding.nr_holders)
		return follow_standing(f, hop);
	if (enlist_worker(f, hop))
		return go_on(f, LINK_WORKER, &hop->task, (struct place){});
	if (ends_at_hung_device(f, hop) || ends_short_of_memory(f, hop) || ends_at_storage(f, hop))
		return false;
	if (hop->part == PART_MUTEX && !hop->ongoing)
		return follow_mutex(f, hop);
	/* Who ended one wait is known, and needs neither samples nor a convoy. */
	if (f->spike)
		return follow_waker(f, hop);
	if (hop->object.kind == SP_OBJECT_KERNEL_LOCK && !hop->ongoing)
		return follow_sampled(f, hop);
	if ((hop->traits & WAIT_FUTEX) && !hop->ongoing && hop->link != LINK_CONVOY &&
	    find_convoy(f, hop, &release)) {
		/* One of them has its turn at any time. */
		set_link(f, tasks_find(f->tasks, hop->task.tid)->life_ns, 0, false);
		return go_on(f, LINK_CONVOY, &hop->task, release);
	}
	return follow_waker(f, hop);
}

static void begin(struct follower *f, const struct task *task, const struct spike *spike,
		  struct chain *chain)
{
	memset(chain, 0, sizeof(*chain));
	f->chain = chain;
	f->spike = spike;
	f->exact = false;
	for (size_t i = 0; i < f->tasks->nr; i++)
		f->roles[i].in_chain = false;

	add_to_next(f, task, 0);
	set_link(f, task->life_ns, 0, true);
	go_on(f, LINK_START, &(struct party){}, (struct place){});
}

static void follow_to_end(struct follower *f)
{
	struct hop *hop = f->chain->hops;

	while (follow(f, hop))
		hop_describe(f, ++hop);
}

void chain_follow(struct follower *f, const struct task *task, struct wait_site site,
		  struct chain *chain)
{
	const struct hop *hop = chain->hops;

	begin(f, task, NULL, chain);
	hop_describe_start(f, chain->hops, site);
	if (task->track && hop->part != PART_RUNNING && hop->part != PART_RUNQ) {
		narrow_to_stretch(f, track_life(task->track));
		/* The timeline must have most of these waits. */
		f->exact = narrow_to_hop(f, hop) >= (hop->ongoing ? 1 : hop->ns - hop->ns / 4);
		if (!f->exact)
			widen(f);
	}
	follow_to_end(f);
}

void chain_follow_spike(struct follower *f, const struct task *task, struct wait_site site,
			const struct spike *spike, struct chain *chain)
{
	begin(f, task, spike, chain);
	chain->spike = *spike;
	narrow_to_stretch(f, spike_stretch(spike, task->track));
	hop_describe_start(f, chain->hops, site);
	follow_to_end(f);
}

bool is_ours(const struct tasks *tasks, u32 comm)
{
	const char *name = profile_string(tasks->profile, comm);

	return streq(name, "schedprobe") || streq(name, "schedprobe-sym") ||
	       streq(name, "schedprobe-save");
}

bool is_client(const struct tasks *tasks, const struct hop *client, const struct hop *server)
{
	const struct task *task = tasks_find(tasks, client->task.tid);
	const struct wait_kind *wait;

	task_for_each_wait(wait, task) {
		if (wait->object.kind == SP_OBJECT_SOCKET && !(wait->traits & WAIT_SERVES) &&
		    wait->row.waker.tgid == server->task.tgid)
			return true;
	}
	return false;
}

bool is_at_ease(const struct chain *chain)
{
	for (const struct hop *hop = chain->hops + 1; hop < last_hop(chain); hop++) {
		if (hop->part != PART_SLEEPING || (hop->traits & WAIT_FORCED))
			return false;
	}
	if (last_hop(chain)->part == PART_RUNNING)
		return chain->cause == CAUSE_BUSY && last_hop(chain)->link != LINK_CPU;
	return last_hop(chain)->part == PART_SLEEPING && !(last_hop(chain)->traits & WAIT_FORCED) &&
	       chain->cause != CAUSE_DISK;
}
