// SPDX-License-Identifier: GPL-2.0
/*
 * A wait that is still going on has the object of the last look. For the others the
 * looks are samples: they say what a thread mostly waited for at a place in the kernel.
 */
#include "analysis/objects.h"

/* The looks at one thread at one place. */
struct census {
	u64 looks;
	total_t blocked_ns;
	struct majority {
		struct object object;
		const struct awaited_row *row;
		u64 looks;
	} named, unnamed;	/* the latter for the files of one file system, say */
};

static int compare_rows(const void *left, const void *right)
{
	const struct awaited_row *a = left, *b = right;

	return compare_u64(a->task.tid, b->task.tid) ?: compare_u64(b->ongoing, a->ongoing) ?:
	       compare_u64(a->rank, b->rank);
}

static void copy_rows(struct tasks *tasks)
{
	const struct table *rows = &tasks->profile->tables[TABLE_AWAITED];
	const struct awaited_row *row;
	struct task *task;
	size_t nr = 0;

	tasks->awaited = xreallocarray(NULL, rows->nr, sizeof(*row));
	table_for_each(row, rows) {
		if (tasks_find(tasks, row->task.tid))
			tasks->awaited[nr++] = *row;
	}
	qsort(tasks->awaited, nr, sizeof(*row), compare_rows);
	tasks_for_each(task, tasks)
		task->awaited = tasks->awaited;
	while (nr--) {
		task = tasks_find(tasks, tasks->awaited[nr].task.tid);
		task->awaited = &tasks->awaited[nr];
		task->nr_awaited++;
	}
}

static void vote(struct dict *votes, u32 place, struct majority *majority,
		 const struct awaited_row *row, struct object object)
{
	const struct {
		u32 place;
		struct object object;
	} key = { place, object };
	struct dict_entry *entry = dict_add(votes, &key, sizeof(key));

	entry->value += row->count;
	if (entry->value > majority->looks)
		*majority = (struct majority){ object, row, entry->value };
}

static u32 kernel_place(const struct profile *profile, const struct awaited_row *row)
{
	return place_of(profile, &row->task).kernel;
}

static void take_census(const struct profile *profile, const struct task *task,
			struct dict *places)
{
	struct dict named = {}, unnamed = {};
	const struct awaited_row *row;

	task_for_each_awaited(row, task) {
		u32 place = kernel_place(profile, row);
		struct object object = row->object;
		struct dict_entry *entry;
		struct census *census;

		/* Only the last look searches for these. */
		if (row->rank || object.kind == SP_OBJECT_SEMAPHORE ||
		    (object.kind == SP_OBJECT_SOCKET && row->inferred))
			continue;
		entry = dict_add(places, &place, sizeof(place));
		entry->pointer = entry->pointer ?: xzalloc(sizeof(*census));
		census = entry->pointer;
		census->looks += row->count;
		vote(&named, place, &census->named, row, object);
		object.name = 0;
		object.id = 0;
		vote(&unnamed, place, &census->unnamed, row, object);
	}
	dict_clear(&named);
	dict_clear(&unnamed);
}

static void attach(struct wait_kind *wait, const struct awaited_row *row, struct object object)
{
	wait->object = object;
	wait->traits |= (row->inferred ? WAIT_OBJECT_GUESSED : 0) | (row->full ? WAIT_FULL : 0);

	if (object.kind == SP_OBJECT_FUTEX && !(wait->traits & WAIT_USER_LOCK))
		wait->traits |= WAIT_USER_LOCK | (row->holder.tid ? 0 : WAIT_LOCK_GUESSED);
	if (row->full || is_lock(&object) || object.kind == SP_OBJECT_FREEZER)
		wait->traits = (wait->traits | WAIT_FORCED) & ~WAIT_FOR_WORK;
	else if (object.kind == SP_OBJECT_SOCKET && row->serves)
		wait->traits |= WAIT_FOR_WORK | WAIT_SERVES;
	else if (object.kind == SP_OBJECT_SOCKET && !row->inferred)
		wait->traits &= ~WAIT_FOR_WORK;
}

/* The last look came a little before the trace ended. */
static bool is_same_wait(const struct profile *profile, const struct task *task,
			 const struct wait_kind *wait)
{
	const struct awaited_row *row = task->awaited;
	total_t least_ns = min_total(row->length_ns, task->life_ns);

	if (!row->ongoing || kernel_place(profile, row) != wait->place.kernel ||
	    wait->blocked_ns < least_ns - least_ns / 100)
		return false;
	/* The word of a condition variable can look like that of a lock. */
	return row->object.kind != SP_OBJECT_FUTEX || row->holder.tid ||
	       (wait->traits & WAIT_USER_LOCK) || !awaits_event(profile, wait->row.task.ustack);
}

/* Looks pass over the futexes that are no locks. */
static struct census *census_of(const struct dict *places, const struct wait_kind *wait)
{
	if ((wait->traits & WAIT_FUTEX) && !(wait->traits & WAIT_USER_LOCK))
		return NULL;
	return dict_pointer(places, &wait->place.kernel, sizeof(wait->place.kernel));
}

/* Whether so much of the time and of the looks at a place must be the same waits. */
static bool must_overlap(const struct census *census, const struct majority *majority, total_t ns)
{
	return majority->looks > census->looks / 2 &&
	       percent(ns, census->blocked_ns) + percent(majority->looks, census->looks) > 125;
}

static void attach_to_task(struct tasks *tasks, struct task *task)
{
	const struct majority *majority;
	struct wait_group group = {};
	const struct awaited_row *row;
	struct wait_kind *wait;
	struct dict places = {};
	struct census *census;

	take_census(tasks->profile, task, &places);
	task_for_each_wait(wait, task) {
		census = census_of(&places, wait);
		if (census)
			census->blocked_ns += wait->blocked_ns;
	}
	while (task_next_group(task, &group)) {
		for (wait = task->waits + (group.first - task->waits); wait < group.end; wait++) {
			census = census_of(&places, wait);
			majority = !census ? NULL : must_overlap(census, &census->named, group.ns) ?
				   &census->named : &census->unnamed;
			if (is_unwoken(wait) && is_same_wait(tasks->profile, task, wait)) {
				row = task->awaited;
				attach(wait, row, row->object);
				task->standing = wait;
			} else if (majority && must_overlap(census, majority, group.ns)) {
				row = majority->row;
				attach(wait, row, majority->object);
			} else {
				continue;
			}
			if (!*wait->syscall)
				wait->syscall = profile_string(tasks->profile, row->syscall);
		}
	}
	dict_for_each_pointer(census, &places)
		free(census);
	dict_clear(&places);
}

/* Whether the holder of the lock that @task awaits has only its turn at waiting for work. */
static bool takes_turns(const struct tasks *tasks, const struct task *task)
{
	const struct task *holder = tasks_find(tasks, task->awaited->holder.tid);
	const struct task *parent = tasks_find(tasks, task->parent_tgid);
	const struct wait_kind *wait;
	bool preforked;

	if (!holder || holder == task)
		return false;
	if (task->standing->object.kind == SP_OBJECT_SEMAPHORE && holder->standing &&
	    same_object(&holder->standing->object, &task->standing->object))
		return true;
	preforked = parent && holder->parent_tgid == task->parent_tgid &&
		    holder->tgid != task->tgid && parent->comm == task->comm;
	task_for_each_wait(wait, holder) {
		u64 kinds = stack_kinds(tasks->profile, wait->row.task.kstack);

		if (!is_unwoken(wait))
			continue;
		if (((kinds & SP_FN(ACCEPT)) && (preforked || holder->tgid == task->tgid)) ||
		    ((kinds & SP_FN_POLLS) && preforked && !(wait->traits & WAIT_FORCED) &&
		     !wait->object.kind))
			return true;
	}
	return false;
}

/* A server's idle workers queue at a lock, so that one at a time waits for a client. */
static void find_idle_queues(struct tasks *tasks)
{
	struct wait_kind *wait;
	struct dict locks = {};
	struct task *task;

	tasks_for_each(task, tasks) {
		if (task->standing && is_lock(&task->standing->object) && takes_turns(tasks, task))
			dict_add(&locks, &task->standing->object, sizeof(struct object));
	}
	tasks_for_each(task, tasks) {
		task_for_each_wait(wait, task) {
			if (dict_find(&locks, &wait->object, sizeof(wait->object)))
				wait->traits = WAIT_FOR_WORK | WAIT_SERVES;
		}
	}
	dict_clear(&locks);
}

void objects_attach(struct tasks *tasks)
{
	struct task *task;

	copy_rows(tasks);
	tasks_for_each(task, tasks) {
		if (task->nr_awaited)
			attach_to_task(tasks, task);
	}
	find_idle_queues(tasks);
}
