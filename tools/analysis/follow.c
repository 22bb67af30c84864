// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "analysis/follow.h"
#include "model/comm.h"

bool tally_add(struct tally *tally, const void *key, size_t size, total_t amount)
{
	struct dict_entry *entry = dict_add(&tally->sums, key, size);

	entry->total += amount;
	if (!tally->best || entry->total > tally->best->total)
		tally->best = entry;
	return tally->best == entry;
}

total_t tally_get(const struct tally *tally, const void *key, size_t size)
{
	const struct dict_entry *entry = dict_find(&tally->sums, key, size);

	return entry ? entry->total : 0;
}

void tally_free(struct tally *tally)
{
	dict_clear(&tally->sums);
	tally->best = NULL;
}

struct task_family family_of_name(const struct profile *profile, u32 comm)
{
	struct task_family family = { SP_WAKER_TASK };
	const char *name = profile_string(profile, comm), *end = name + length_without_queue(name);
	size_t length = 0;

	for (const char *c = name; c < end && length < SP_COMM_LEN; c++) {
		if (!isdigit((unsigned char)*c))
			family.stem[length++] = *c;
	}
	return family;
}

bool is_best(const struct tally *tally, const void *key)
{
	return tally->best && memcmp(tally->best->key, key, tally->best->size) == 0;
}

struct follower *follower_create(const struct tasks *tasks)
{
	struct follower *f = xzalloc(sizeof(*f));

	f->tasks = tasks;
	f->profile = tasks->profile;
	f->roles = xzalloc(tasks->nr * sizeof(*f->roles));
	f->group.tasks = xzalloc(tasks->nr * sizeof(void *));
	f->next.tasks = xzalloc(tasks->nr * sizeof(void *));
	holders_find(f);
	return f;
}

void follower_free(struct follower *f)
{
	free(f->pieces.at);
	free(f->awaited.at);
	free(f->during.at);
	free(f->kinds);
	free(f->roles);
	free(f->group.tasks);
	free(f->next.tasks);
	free(f);
}

void add_to_next(struct follower *f, const struct task *task, total_t weight)
{
	if (!task)
		return;
	if (!role_of(f, task)->weight)
		f->next.tasks[f->next.nr++] = task;
	role_of(f, task)->weight += (u64)min_total(weight, NSEC_PER_DAY) + 1;
}

void dismiss(struct follower *f)
{
	const struct task *task;

	group_for_each(task, &f->next)
		role_of(f, task)->weight = 0;
	f->next.nr = 0;
}

bool end(struct follower *f, enum cause_kind cause)
{
	dismiss(f);
	f->chain->cause = cause;
	return false;
}

bool end_at(struct follower *f, enum cause_kind cause, const struct party *other)
{
	f->chain->other = *other;
	return end(f, cause);
}

bool go_on(struct follower *f, enum link_kind link, const struct party *known, struct place via)
{
	const struct task *task, *foremost = f->next.nr ? f->next.tasks[0] : NULL;
	struct task_group spare = f->group;

	if (!foremost)
		return end_at(f, CAUSE_UNTRACED, known);
	if (f->chain->nr == MAX_HOPS)
		return end(f, CAUSE_UNKNOWN);

	group_for_each(task, &f->group)
		role_of(f, task)->in_group = false;
	group_for_each(task, &f->next) {
		if (role_of(f, task)->weight > role_of(f, foremost)->weight)
			foremost = task;
		role_of(f, task)->in_group = true;
		role_of(f, task)->in_chain = true;
	}
	f->group = f->next;
	dismiss(f);
	f->next.tasks = spare.tasks;

	if (link != LINK_HOLDER)
		f->held = (struct holder_row){};
	f->chain->hops[f->chain->nr++] = (struct hop){
		.link = link,
		.task = { foremost->comm, foremost->tid, foremost->tgid },
		.nr_threads = (u32)f->group.nr,
		.via = via,
		.syscall = "",
		.inference = link == LINK_LAST_WAKER ? INFERRED_EARLIER_WAKER :
			     link == LINK_CONVOY ? INFERRED_CONVOY :
			     link == LINK_WORKER ? INFERRED_WORKER :
			     link == LINK_CHILD && f->group.nr > 1 ? INFERRED_CHILD : OBSERVED,
	};
	narrow_link(f, &f->chain->hops[f->chain->nr - 1]);
	return true;
}

void set_link(struct follower *f, total_t ns, u64 count, bool ongoing)
{
	f->link_ns = ns;
	f->link_count = count;
	f->link_ongoing = ongoing;
}

bool is_in_group(const struct follower *f, u32 tid)
{
	const struct task *task = tasks_find(f->tasks, tid);

	return task && role_of(f, task)->in_group;
}

bool is_in_chain(const struct follower *f, u32 tid)
{
	const struct task *task = tasks_find(f->tasks, tid);

	return task && role_of(f, task)->in_chain;
}
