// SPDX-License-Identifier: GPL-2.0
/* What is behind a wait for a CPU: other tasks, or a limit. */
#include "analysis/follow.h"

/* Whether a cgroup's limit accounts for most of the foremost thread's wait for a CPU. */
static bool find_throttle(struct follower *f, const struct task *task)
{
	const struct throttle *row;
	struct chain *chain = f->chain;

	table_for_each(row, &f->profile->tables[TABLE_THROTTLES]) {
		if (row->tid == task->tid && row->throttled_ns > chain->throttled_ns &&
		    row->throttled_ns > task->ns[PART_RUNQ] / 2) {
			chain->cgroup = row->cgroup;
			chain->throttled_ns = row->throttled_ns;
		}
	}
	/* The cgroup's time is a sum over CPUs, and begins before the window. */
	chain->throttled_ns = min_total(chain->throttled_ns, task->ns[PART_RUNQ]);
	return chain->throttled_ns;
}

#define wait_for_each_occupant(occupant, wait, profile)					\
	for (u32 _o = 0; _o < (wait)->ran.nr &&						\
	     ((occupant) = table_row(&(profile)->tables[TABLE_OCCUPANTS], (wait)->ran.first + _o)); \
	     _o++)

bool follow_cpu(struct follower *f, struct hop *hop)
{
	const struct table *waits = &f->profile->tables[TABLE_RUNQ_WAITS];
	total_t seen_ns = 0, idle_ns = 0, ran_ns = 0;
	const struct occupant *occupant;
	const struct runq_wait *wait;
	struct tally rivals = {};
	struct party rival = {};

	if (find_throttle(f, tasks_find(f->tasks, hop->task.tid)))
		return end(f, CAUSE_THROTTLED);

	table_for_each(wait, waits) {
		if (!is_in_group(f, wait->event.task.tid))
			continue;
		seen_ns += wait->event.length_ns;
		idle_ns += wait->idle_ns;
		wait_for_each_occupant(occupant, wait, f->profile) {
			struct kin kin = kin_of_name(f->profile, occupant->comm);

			tally_add(&rivals, &kin, sizeof(kin), occupant->ran_ns);
		}
	}
	table_for_each(wait, waits) {
		if (!is_in_group(f, wait->event.task.tid))
			continue;
		wait_for_each_occupant(occupant, wait, f->profile) {
			struct kin kin = kin_of_name(f->profile, occupant->comm);

			if (!is_best(&rivals, &kin))
				continue;
			rival = (struct party){ occupant->comm, occupant->tid, occupant->tgid };
			ran_ns += occupant->ran_ns;
			enlist(f, tasks_find(f->tasks, occupant->tid), occupant->ran_ns);
		}
	}
	tally_free(&rivals);

	if (seen_ns <= hop->ns / 4)
		return end(f, CAUSE_CPU);
	/* Others use what a throttled task may not, so the CPU need not be mostly idle. */
	if (idle_ns > seen_ns / 4 && idle_ns > ran_ns) {
		f->chain->throttled_ns = idle_ns;
		return end(f, CAUSE_THROTTLED);
	}
	if (!ran_ns)
		return end(f, CAUSE_CPU);
	if (!is_news(f, ran_ns)) {
		hop->part = PART_RUNNING;
		hop->ns = f->running_ns;
		return end(f, CAUSE_BUSY);
	}
	set_link(f, ran_ns, 0, false);
	return go_on(f, LINK_CPU, &rival, (struct place){});
}
