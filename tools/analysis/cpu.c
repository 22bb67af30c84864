// SPDX-License-Identifier: GPL-2.0
/* What is behind a wait for a CPU: other tasks, interrupts, or a limit. */
#include "analysis/follow.h"

/* A CPU can take milliseconds just to wake up. Most limits hold a task for longer. */
#define MIN_THROTTLE_NS	(10 * NSEC_PER_MSEC)
/* Waits that are a smaller part of a thread's time say nothing of the rest. */
#define MIN_SAMPLE_PART	20
/* A task that waits so many times as long as it runs is starved. */
#define STARVED_RATIO	4

static void find_pinning(struct follower *f, const struct task *task)
{
	const struct cpu_row *row, *idlest = NULL;

	if (!task->cpus_allowed || task->cpus_allowed >= f->profile->host.cpus)
		return;
	table_for_each(row, &f->profile->tables[TABLE_CPUS]) {
		if (row->cpu + 1 != task->cpu && (!idlest || row->idle_ns > idlest->idle_ns))
			idlest = row;
	}
	if (idlest && idlest->idle_ns > idlest->all_ns / 3) {
		f->chain->pinned = task;
		f->chain->idle_cpu = *idlest;
	}
}

/* A kernel can count an idle CPU's time twice, once as that of the softirq that follows a tick. */
static bool is_counted_twice(const struct profile *profile, const struct cpu_row *row)
{
	return row->all_ns > profile_window_ns(profile) / 4 * 5 &&
	       streq(profile_string(profile, row->softirq), "SCHED");
}

/* Ends the chain if interrupts or the hypervisor took a quarter of the hop's CPU. */
static bool ends_without_cpu(struct follower *f, const struct hop *hop)
{
	const struct task *task = tasks_find(f->tasks, hop->task.tid);
	const struct cpu_row *row;

	table_for_each(row, &f->profile->tables[TABLE_CPUS]) {
		u64 least_ns = row->all_ns / 4;
		/* What a task sends over loopback is received in its own time. */
		bool interrupted = row->irq_ns + row->softirq_ns > least_ns &&
				   !(hop->kinds & SP_FN(BH_ENABLE)) &&
				   !is_counted_twice(f->profile, row);

		if (row->cpu + 1 != task->cpu || (!interrupted && row->steal_ns <= least_ns))
			continue;
		f->chain->cpu = *row;
		if (interrupted)
			f->chain->source = hop->interrupt;
		if (!f->chain->source.handler)
			f->chain->inference = INFERRED_FROM_COUNTERS;
		return !end(f, interrupted ? CAUSE_INTERRUPT_LOAD : CAUSE_STEAL);
	}
	return false;
}

bool follow_running(struct follower *f, const struct hop *hop)
{
	bool is_rival = hop->link == LINK_CPU;

	if ((!is_rival || tasks_find(f->tasks, hop->task.tid)->kthread) && ends_without_cpu(f, hop))
		return false;
	if (!is_rival && ends_short_of_memory(f, hop))
		return false;
	return end(f, CAUSE_BUSY);
}

#define wait_for_each_occupant(occupant, wait, profile)					\
	for (u32 _o = 0; _o < (wait)->ran.nr &&						\
	     ((occupant) = table_row(&(profile)->tables[TABLE_OCCUPANTS], (wait)->ran.first + _o)); \
	     _o++)

/* The tasks that had the CPU, as a group: those of one name, or the children of one parent. */
struct rivals {
	struct party one;
	total_t ran_ns;
	total_t likely_ns;	/* with the time of those that the waits had no room to list */
};

static struct task_family family_of_rival(const struct follower *f, const struct occupant *occupant,
					  bool by_parent)
{
	const struct task *task = tasks_find(f->tasks, occupant->tid);

	/* Those that init or kthreadd started have nothing in common. */
	if (by_parent && task && task->parent_tgid > 2)
		return (struct task_family){ .handler = task->parent_tgid };
	return family_of_name(f->profile, occupant->comm);
}

static bool is_of_group(const struct follower *f, const struct runq_wait *wait)
{
	const struct event *event = &wait->event;

	return is_in_group(f, event->task.tid) &&
	       time_during(f, event->start_ns, event_end_ns(event)) >= event->length_ns / 2;
}

/* Enlists the group that had most of the CPU. */
static struct rivals find_rivals(struct follower *f, bool by_parent)
{
	const struct table *waits = &f->profile->tables[TABLE_RUNQ_WAITS];
	const struct occupant *occupant;
	const struct runq_wait *wait;
	struct rivals rivals = {};
	struct tally groups = {};

	table_for_each(wait, waits) {
		if (!is_of_group(f, wait))
			continue;
		wait_for_each_occupant(occupant, wait, f->profile) {
			struct task_family family = family_of_rival(f, occupant, by_parent);

			tally_add(&groups, &family, sizeof(family), occupant->ran_ns);
		}
	}
	table_for_each(wait, waits) {
		u64 unlisted_ns = excess(wait->event.length_ns, wait->idle_ns);
		u32 members = 0;

		if (!is_of_group(f, wait))
			continue;
		wait_for_each_occupant(occupant, wait, f->profile) {
			struct task_family family = family_of_rival(f, occupant, by_parent);

			unlisted_ns = excess(unlisted_ns, occupant->ran_ns);
			if (!is_best(&groups, &family))
				continue;
			members++;
			rivals.one = (struct party){ occupant->comm, occupant->tid,
						     occupant->tgid };
			rivals.ran_ns += occupant->ran_ns;
			add_to_next(f, tasks_find(f->tasks, occupant->tid), occupant->ran_ns);
		}
		/* A group that fills most of a full list goes on beyond it. */
		if (members > SP_MAX_OCCUPANTS / 2)
			rivals.likely_ns += unlisted_ns;
	}
	rivals.likely_ns += rivals.ran_ns;
	tally_free(&groups);
	return rivals;
}

static void compare_ranks(struct chain *chain, const struct task *task, const struct task *rival)
{
	if (rival->rank && rival->rank < task->rank) {
		chain->outranked = task;
		chain->outranking = rival;
	}
}

/* A parent's children are the better group if those of one name leave most unexplained. */
static struct rivals choose_rivals(struct follower *f, struct rivals named, total_t taken_ns)
{
	struct rivals children;

	if (named.likely_ns >= taken_ns / 2)
		return named;
	dismiss(f);
	children = find_rivals(f, true);
	if (named.likely_ns < taken_ns / 4 || children.likely_ns >= 2 * named.likely_ns)
		return children;
	dismiss(f);
	return find_rivals(f, false);
}

/* Whether most of the thread's wait for a CPU was in long waits, and most of those are missing. */
static bool lacks_waits(const struct profile *profile, const struct task *task)
{
	const char *shortest_us = profile_setting(profile, "runqslower_us");
	const struct runq_wait *wait;
	total_t long_ns, seen_ns = 0;

	if (!shortest_us)
		return false;
	long_ns = excess_total(task->ns[PART_RUNQ],
			       (total_t)(task->switches + 1) * strtoul(shortest_us, NULL, 10) *
			       NSEC_PER_USEC);
	table_for_each(wait, &profile->tables[TABLE_RUNQ_WAITS])
		seen_ns += wait->event.task.tid == task->tid ? wait->event.length_ns : 0;
	return long_ns > task->ns[PART_RUNQ] / 2 && seen_ns < long_ns / 2;
}

/*
 * Whether @task gets little of its CPU even while @quota does not hold it. The cgroup's
 * counter is a sum over CPUs and cannot tell, but a member runs only while it is not throttled.
 */
static bool is_starved_anyway(const struct follower *f, const struct task *task,
			      const struct throttle *quota)
{
	const struct occupant *occupant;
	const struct runq_wait *wait;
	total_t free_ns, starved_ns;
	struct tally members = {};

	quota_tally_members(f, quota, &members);
	free_ns = members.best->total;
	starved_ns = excess_total(task->ns[PART_RUNQ] + free_ns, profile_window_ns(f->profile));
	table_for_each(wait, &f->profile->tables[TABLE_RUNQ_WAITS]) {
		if (wait->event.task.tid != task->tid)
			continue;
		wait_for_each_occupant(occupant, wait, f->profile) {
			if (tally_get(&members, &occupant->tid, sizeof(occupant->tid)))
				starved_ns = excess_total(starved_ns, occupant->ran_ns);
		}
	}
	tally_free(&members);
	return starved_ns > free_ns / 2 && starved_ns > STARVED_RATIO * task->ns[PART_RUNNING];
}

bool follow_cpu(struct follower *f, struct hop *hop)
{
	const struct task *task = tasks_find(f->tasks, hop->task.tid);
	total_t seen_ns = 0, idle_ns = 0, held_ns = 0, taken_ns;
	const struct throttle *quota = quota_of(f, task);
	enum inference inference = OBSERVED;
	const struct runq_wait *wait;
	struct rivals rivals;

	table_for_each(wait, &f->profile->tables[TABLE_RUNQ_WAITS]) {
		if (is_of_group(f, wait)) {
			seen_ns += wait->event.length_ns;
			idle_ns += wait->idle_ns;
			held_ns += wait->idle_ns > MIN_THROTTLE_NS ? wait->idle_ns : 0;
		}
	}
	/* The cgroup's time is a sum over CPUs, and begins before the window. */
	if (quota && quota->throttled_ns > task->ns[PART_RUNQ] / 2 &&
	    (idle_ns >= seen_ns / 4 || !is_starved_anyway(f, task, quota)))
		return end_throttled(f, quota, min_total(min_total(task->ns[PART_RUNQ], hop->ns),
							 max_total(quota->throttled_ns, idle_ns)));
	find_pinning(f, task);

	rivals = find_rivals(f, false);
	/* An idle CPU is as good as taken while it serves interrupts. */
	if (rivals.ran_ns < hop->ns / 2 && ends_without_cpu(f, hop))
		return false;
	if (seen_ns <= hop->ns / 4) {
		f->chain->lacks_waits = lacks_waits(f->profile, task);
		/* A starved reader gets the first waits only, which then stand for the rest. */
		if (!f->chain->lacks_waits || seen_ns < hop->ns / MIN_SAMPLE_PART)
			return end(f, CAUSE_CPU);
		inference = INFERRED_FROM_SAMPLE;
	}
	/* Others use what a throttled task may not, so the CPU need not be mostly idle. */
	if (idle_ns > seen_ns / 4 && idle_ns > rivals.ran_ns) {
		if (held_ns < idle_ns / 2 && !(quota && quota->periods_ns > idle_ns / 2))
			return end(f, CAUSE_CPU);
		/*
		 * A thread that has exited lacks the counter's rise since the last look at it.
		 * RHEL 7 counts by the clock of the run queue, which stands while its CPU is idle.
		 */
		if (!quota || quota->throttled_ns <= idle_ns / 4)
			f->chain->inference = quota ? INFERRED_FROM_PART : INFERRED_IDLE_CPU;
		return end_throttled(f, quota, idle_ns);
	}
	if (!rivals.ran_ns)
		return end(f, CAUSE_CPU);

	taken_ns = excess_total(seen_ns, idle_ns);
	rivals = choose_rivals(f, rivals, taken_ns);
	/* The largest of many small groups is no cause. */
	if (rivals.likely_ns < taken_ns / 4) {
		f->chain->crowded = true;
		f->chain->inference = inference;
		return end(f, CAUSE_CPU);
	}
	if (!inference && !is_news(f, rivals.likely_ns)) {
		hop->part = PART_RUNNING;
		hop->ns = f->running_ns;
		f->chain->pinned = NULL;
		return follow_running(f, hop);
	}
	set_link(f, rivals.ran_ns, 0, false);
	if (!go_on(f, LINK_CPU, &rivals.one, (struct place){}))
		return false;
	hop[1].inference = inference;
	compare_ranks(f->chain, task, tasks_find(f->tasks, hop[1].task.tid));
	return true;
}
