// SPDX-License-Identifier: GPL-2.0
#include "analysis/objects.h"
#include "analysis/summary.h"
#include "analysis/words.h"

static double share(const struct text *text, total_t ns)
{
	return percent(ns, text_whole_ns(text));
}

static void say_holder(struct text *text, const struct hop *hop)
{
	say_task(text, hop->process.tid ? &hop->process : &hop->task);
	if (max_u64(hop->nr_holders, hop->nr_threads) > 1)
		say(text, " and %" PRIu64 " more", max_u64(hop->nr_holders, hop->nr_threads) - 1);
}

static void say_peer(struct text *text, const struct hop *hop, const struct hop *next)
{
	if (hop->object.kind == SP_OBJECT_PIPE) {
		say(text, hop->traits & WAIT_FULL ? ", which is full, and whose reader is " :
						    ", whose writer is ");
	} else if (hop->object.kind == SP_OBJECT_SOCKET) {
		say(text, ", %swhose other end is ",
		    hop->traits & WAIT_FULL ? "which is full, and " : "");
	} else {
		say_path(text, " on the mount ", hop->object.mount);
		say(text, ", whose FUSE daemon is ");
	}
	say_task(text, next->process.tid ? &next->process : &next->task);
}

static void say_link(struct text *text, const struct hop *hop, const struct hop *next)
{
	switch (next->link) {
	case LINK_HOLDER:
		say(text, ", which ");
		say_holder(text, next);
		if (next->inference == INFERRED_GUESS)
			say(text, " may hold");
		else if (next->held_ns)
			say(text, " %s held for at least %s", next->nr_holders > 1 ? "have" : "has",
			    time_text(next->held_ns).text);
		else
			say(text,
			    max_u64(next->nr_holders, next->nr_threads) > 1 ? " hold" : " holds");
		break;
	case LINK_PEER:
		say_peer(text, hop, next);
		break;
	case LINK_CONVOY:
		say(text, ", in a convoy of %u threads", next->nr_threads);
		break;
	case LINK_WORKER:
		say(text, ", which is left to ");
		say_task(text, &next->task);
		break;
	case LINK_LAST_WAKER:
		say(text, ", where ");
		say_task(text, &next->task);
		say(text, " used to wake it");
		break;
	default:
		say(text, ", until ");
		say_task(text, &next->task);
		say(text, next->nr_threads > 1 ? " or another wakes it" : " wakes it");
	}
}

static void say_pinning(struct text *text, const struct chain *chain)
{
	const struct task *task = chain->pinned;

	say(text, " ");
	say_task(text, &(struct party){ task->comm, task->tid });
	if (task->cpus_allowed == 1)
		say(text, " is pinned to CPU %u", task->cpu - 1);
	else
		say(text, " is pinned to %u CPUs", task->cpus_allowed);
	say(text, ", while CPU %u is idle %.0f%% of the time.", chain->idle_cpu.cpu,
	    percent(chain->idle_cpu.idle_ns, chain->idle_cpu.all_ns));
}

static void say_rank(struct text *text, const struct task *task)
{
	say_task(text, &(struct party){ task->comm, task->tid });
	if (task->rank == SP_RANK_REALTIME)
		say(text, " is real-time");
	else if (task->rank == SP_RANK_IDLE)
		say(text, " is SCHED_IDLE");
	else
		say(text, " has nice %d", (int)task->rank - SP_RANK_NICE_0);
}

/* Why the waiter loses the CPU, and what would change that. */
static void say_ranks(struct text *text, const struct chain *chain)
{
	const struct task *waiter = chain->outranked, *rival = chain->outranking;

	say(text, " ");
	if (rival->rank != SP_RANK_NICE_0)
		say_rank(text, rival);
	if (rival->rank != SP_RANK_NICE_0 && waiter->rank != SP_RANK_NICE_0)
		say(text, ", and ");
	if (waiter->rank != SP_RANK_NICE_0)
		say_rank(text, waiter);
	say(text, ".");
}

static void say_step(struct text *text, const struct hop *hop, const struct hop *next)
{
	say_threads(text, hop);
	say(text, hop->nr_threads > 1 ? " wait" : " waits");
	if (next->link == LINK_CPU && text->whole_ns) {
		say(text, " for a CPU");
	} else if (next->link == LINK_CPU) {
		say(text, " for a CPU %.0f%% of the time", share(text, hop->ns / hop->nr_threads));
	} else if (next->link == LINK_CHILD) {
		say(text, " for its child ");
		say_task(text, &next->task);
	} else {
		if (!say_awaited(text, hop) || !hop->object.name)
			say_where(text, hop);
		else if (hop->traits & WAIT_USER_LOCK)
			say_name(text, " in ", evidence_place(&hop->evidence).user);
		say_link(text, hop, next);
	}
	if (next->inference && next->inference != INFERRED_THREAD)
		say(text, INFERRED_MARK);
	say(text, ". ");
	if (next->process.tid)
		say(text, "Its likeliest thread" INFERRED_MARK ": ");
}

/* The hop that would follow the last of a cycle. */
static struct hop close_cycle(const struct chain *chain)
{
	const struct hop *last = last_hop(chain);
	bool lock = is_lock(&last->object) || last->part == PART_MUTEX;

	return (struct hop){
		.link = !last->ongoing ? LINK_WAKER : lock && last->object.kind ? LINK_HOLDER :
			last->object.kind ? LINK_PEER : LINK_LAST_WAKER,
		.task = chain->other,
		.nr_threads = 1,
		.inference = chain->inference,
	};
}

static void say_chain(struct text *text, const struct chain *chain, u32 max_steps)
{
	bool is_cycle = chain->cause == CAUSE_DEADLOCK || chain->cause == CAUSE_CYCLE;
	u32 skipped = (u32)excess(chain->nr - 1, max_steps), gap = (max_steps + 1) / 2;
	struct hop closing = close_cycle(chain);

	text->whole_ns = chain->spike.length_ns;
	if (is_cycle)
		say(text, chain->cause == CAUSE_DEADLOCK ? "a deadlock. " : "a cycle. ");
	for (u32 i = 0; i + 1 < chain->nr; i++) {
		if (skipped && i == gap) {
			say(text, "The chain goes through %u more, to ", skipped);
			say_task(text, &chain->hops[i + skipped].task);
			say(text, ". ");
		}
		if (i < gap || i >= gap + skipped)
			say_step(text, &chain->hops[i], &chain->hops[i + 1]);
	}
	if (is_cycle) {
		say_step(text, last_hop(chain), &closing);
		text->bytes[--text->length] = '\0';
	} else {
		say_cause(text, chain);
	}
	if (chain->outranked)
		say_ranks(text, chain);
	if (chain->pinned)
		say_pinning(text, chain);
	text->whole_ns = 0;
}

static void say_usual(struct text *text, const struct spike *spike)
{
	if (spike->others && spike->usual_ns < spike->length_ns / 2)
		say(text, "; its other waits there average %s", time_text(spike->usual_ns).text);
	say(text, ".");
}

static void say_when(struct text *text, const struct chain *chain)
{
	say(text, " This was one wait of %s, from ", time_text(chain->spike.length_ns).text);
	say_moment(text, chain->spike.start_ns);
	say(text, "%s", chain->hops->ongoing ? " until the end" : "");
	say_usual(text, &chain->spike);
}

static bool has_same_root(const struct chain *chain, const struct chain *other)
{
	const struct hop *last = last_hop(chain);

	return chain->cause == other->cause && last->task.tid == last_hop(other)->task.tid &&
	       same_place(last->place, last_hop(other)->place);
}

static void mention_spike(struct text *text, const struct answer *answer)
{
	const struct chain *chain = answer->spike;
	const struct hop *first = chain->hops;

	say(text, " A spike: from ");
	say_moment(text, chain->spike.start_ns);
	say(text, ", ");
	say_task(text, &first->task);
	say(text, " waited %s", time_text(chain->spike.length_ns).text);
	if (first->part == PART_RUNQ)
		say(text, " for a CPU");
	else if (!say_awaited(text, first) || !first->object.name)
		say_where(text, first);
	say_usual(text, &chain->spike);
	if (answer->stalled && has_same_root(chain, answer->chains)) {
		say(text, " It had the same cause.");
		return;
	}
	say(text, " Meanwhile, ");
	say_cause(text, chain);
}

/* Whether a hop was chosen by sums where the time mattered. */
static bool rests_on_sums(const struct chain *chain)
{
	for (u32 i = 1; i < chain->nr; i++) {
		if (chain->hops[i].by_sums && !chain->hops[i].ongoing)
			return true;
	}
	return false;
}

static void say_subjects(struct text *text, const struct answer *answer)
{
	const struct task *task = answer->subjects->task, *leader;
	bool is_process = true;

	for (size_t i = 0; i < answer->nr_subjects; i++)
		is_process &= answer->subjects[i].task->tgid == task->tgid;
	leader = tasks_find(answer->tasks, task->tgid);
	if (answer->nr_subjects == 1) {
		say_task(text, &(struct party){ task->comm, task->tid });
		return;
	}
	say(text, "the %zu threads", answer->nr_subjects);
	if (answer->whole_host) {
		say(text, " of this host");
	} else if (is_process && leader) {
		say(text, " of ");
		say_task(text, &(struct party){ leader->comm, leader->tid });
	}
}

static void say_ease(struct text *text, const struct answer *answer)
{
	const struct chain *chain = answer->chains;
	const struct hop *first = chain->hops;
	const struct task *task = tasks_find(answer->tasks, first->task.tid);

	if (answer->nr_subjects == 1)
		say(text, "It");
	else
		say_task(text, &first->task);
	if (task->ns[PART_RUNNING])
		say(text, " runs %.0f%% of the time", share(text, task->ns[PART_RUNNING]));
	else
		say(text, " has not run");

	if (first->part == PART_RUNNING) {
		say(text, "%s", first->place.kernel || first->place.user ? "," : "");
		say_code(text, first);
	} else if (first->part != PART_SLEEPING || (first->traits & WAIT_FORCED)) {
		say(text, ", and for %.0f%% is ", share(text, first->ns));
		say_doing(text, first);
	} else if (first->traits & WAIT_CHILD) {
		say(text, ", and its children wait for work");
	} else {
		say(text, (first->kinds & SP_FN(SLEEP)) ||
					  (chain->cause == CAUSE_TIMER && chain->nr == 1) ?
				  ", and sleeps on its own timer" :
				  ", and waits for work");
		say_where(text, first);
		if (chain->nr > 1 && !is_lock(&first->object)) {
			say(text, ", which comes from ");
			say_task(text, &first[1].task);
		}
	}
	say(text, ".");
}

/* The longest wait that --worst has found is of @ns. */
static void say_missing(struct text *text, const struct answer *answer, u64 ns)
{
	if (answer->complete_ns == UINT64_MAX)
		say(text, " Waits of any length can be missing.");
	else if (answer->complete_ns > ns)
		say(text, " Waits of up to %s can be missing.",
		    time_text(answer->complete_ns).text);
}

static void say_calm(struct text *text, const struct answer *answer)
{
	if (answer->complete_ns > NSEC_PER_MSEC) {
		say(text, "No stall: none is among the waits that were kept of ");
		say_subjects(text, answer);
		say(text, ".");
		say_missing(text, answer, 0);
		return;
	}
	say(text, answer->worst ? "No stall: nothing held " : "No stall: nothing holds ");
	say_subjects(text, answer);
	say(text, answer->worst ? " up for a millisecond at a time." :
		  answer->spike ? " up for long." : " up.");
	if (answer->nr_chains && !answer->whole_host) {
		say(text, " ");
		say_ease(text, answer);
	}
}

static void say_stall(struct text *text, const struct answer *answer, u32 max_steps)
{
	const struct chain *chain = answer->chains;

	say(text, "Cause: ");
	say_chain(text, chain, max_steps);
	if (chain->spike.length_ns)
		say_when(text, chain);
	say_missing(text, answer, chain->spike.length_ns);
	if (answer->nr_held)
		say(text, " That is the root for %zu of the host's %zu held-up threads.",
		    chain->held.nr_threads, answer->nr_held);
	else if (chain->held.nr_threads > 1)
		say(text, " In all, %zu threads wait like the first.", chain->held.nr_threads);
	if (rests_on_sums(chain))
		say(text, " This goes by sums, not by a timeline.");
}

void say_summary(struct text *text, const struct answer *answer, u32 max_steps)
{
	if (answer->stalled)
		say_stall(text, answer, max_steps);
	else
		say_calm(text, answer);
	if (answer->spike)
		mention_spike(text, answer);
}
