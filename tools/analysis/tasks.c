// SPDX-License-Identifier: GPL-2.0
#include "analysis/objects.h"
#include "model/comm.h"

const char *const part_names[NR_PARTS] = { "running", "runq", "sleeping", "io", "mutex" };

static enum part part_of(u32 state)
{
	if (state == SP_STATE_PREEMPTED)
		return PART_RUNQ;
	return state == SP_STATE_UNINTERRUPTIBLE ? PART_IO : PART_SLEEPING;
}

static total_t busy_ns(const struct thread_row *row)
{
	total_t ns = row->running_ns + row->runq_ns;

	for (u32 state = 0; state < SP_NR_STATES; state++)
		ns += state == SP_STATE_IDLE ? 0 : row->blocked_ns[state];
	return ns;
}

static bool names_task(const struct tasks *tasks, const struct task *task,
		       const struct thread_row *row)
{
	if (row->kthread && is_kworker(profile_string(tasks->profile, row->task.comm)) &&
	    is_kworker(profile_string(tasks->profile, task->comm)))
		return busy_ns(row) > task->busy_ns;
	return row->last_ns > task->last_ns || (row->last_ns == task->last_ns && row->ongoing);
}

/* A thread has a row for each of its names. */
static void add_thread(struct tasks *tasks, const struct thread_row *row)
{
	u32 index = dict_add(&tasks->by_tid, &row->task.tid, sizeof(u32))->id;
	struct task *task = &tasks->tasks[index];

	if (!task->tid || names_task(tasks, task, row)) {
		task->comm = row->task.comm;
		task->tgid = row->task.tgid;
		task->kthread = row->kthread;
		task->busy_ns = busy_ns(row);
	}
	task->last_ns = max_u64(task->last_ns, row->last_ns);
	task->tid = row->task.tid;
	if (!task->parent_tgid)
		task->parent_tgid = row->parent_tgid;
	task->older |= row->first_ns <= tasks->profile->start_ns;
	task->exited |= !!row->exited;
	task->switches += row->switches;
	task->read_bytes += row->read_bytes;
	task->written_bytes += row->written_bytes;
	if (row->ongoing) {
		task->cpu = row->cpu;
		task->cpus_allowed = row->cpus_allowed;
		task->rank = row->rank;
	}
	task->ns[PART_RUNNING] += row->running_ns;
	task->ns[PART_RUNQ] += row->runq_ns;
	for (u32 state = 0; state < SP_NR_STATES; state++)
		task->ns[part_of(state)] += row->blocked_ns[state];
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait_kind *a = left, *b = right;
	const u32 keys[][2] = {
		{ a->row.task.tid, b->row.task.tid },
		{ a->part, b->part },
		{ a->place.kernel, b->place.kernel },
		{ a->place.user, b->place.user },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i][0] != keys[i][1])
			return compare_u64(keys[i][0], keys[i][1]);
	}
	return compare_total(b->blocked_ns, a->blocked_ns);
}

/* Stacks tell a mutex from other waits, also where the mutex tracer cannot. */
static struct wait_kind make_wait(const struct profile *profile, struct task *task,
			     const struct offwake_row *row)
{
	struct wait_kind wait = {
		.row = *row,
		.blocked_ns = excess_total(row->sum.total_ns, row->runq_ns),
		.place = place_of(profile, &row->task),
		.part = part_of(row->state),
		.traits = wait_traits_of(profile, &row->task, row->state),
		.syscall = stack_syscall(profile, row->task.kstack),
	};
	total_t moved;

	if (wait.part == PART_RUNQ)
		wait.blocked_ns = 0;
	/* Kernel threads each have a function of their own to wait for work in. */
	if (task->kthread && wait.part == PART_SLEEPING && !wait.traits)
		wait.traits = WAIT_FOR_WORK;
	/* A make with a job server, or a ninja, waits for its children in poll. */
	if ((wait.traits & WAIT_FOR_WORK) && track_awaits_children(task->track) &&
	    row->waker_kind == SP_WAKER_TASK && row->waker.tgid != task->tgid)
		wait.traits = WAIT_CHILD;
	if (wait.traits & WAIT_MUTEX) {
		moved = min_total(wait.blocked_ns, task->ns[wait.part]);
		task->ns[wait.part] -= moved;
		task->ns[PART_MUTEX] += moved;
		wait.part = PART_MUTEX;
	}
	return wait;
}

/* Returns the entry for the waits of a process that begin with the same frames. */
static struct dict_entry *find_kind(const struct profile *profile, struct dict *kinds,
				    const struct wait_kind *wait)
{
	const struct party *task = &wait->row.task;
	struct stack user = profile_stack(profile, task->ustack);
	const u32 key[] = { task->tgid, wait->part, wait->place.kernel,
			    user.nr ? user.frames[0] : 0 };

	return dict_add(kinds, key, sizeof(key));
}

/*
 * A short wait, or any under overload, has only the start of its user stack.
 * It counts with the longest one that starts alike, or its place would be split.
 * That is a guess, so the wait is marked.
 */
static void group_partial_stacks(const struct profile *profile, struct wait_kind *waits, size_t nr)
{
	struct dict kinds = {};
	struct dict_entry *kind;

	for (size_t i = 0; i < nr; i++) {
		if (!has_user_place(profile, &waits[i].row.task))
			continue;
		kind = find_kind(profile, &kinds, &waits[i]);
		if (!kind->value || waits[i].blocked_ns > waits[kind->value - 1].blocked_ns)
			kind->value = i + 1;
	}
	for (size_t i = 0; i < nr && kinds.nr; i++) {
		if (has_user_place(profile, &waits[i].row.task))
			continue;
		kind = find_kind(profile, &kinds, &waits[i]);
		if (kind->value) {
			waits[i].borrowed =
				waits[i].place.user != waits[kind->value - 1].place.user;
			waits[i].place = waits[kind->value - 1].place;
			waits[i].traits = waits[kind->value - 1].traits;
		}
	}
	dict_clear(&kinds);
}

/* Moves the time of a timed wait that was repeated to the row of whoever ended the last one. */
static void credit_ender(const struct profile *profile, struct table *rows,
			 const struct timed_wait *wait)
{
	const struct wait_row *own = wait->row, *last = wait->ender->row;
	struct offwake_row moved = { own->event.task, false, own->state, own->waker_kind,
				     own->waker };
	struct offwake_row *row = table_add(rows, &moved);
	u64 ns = excess(min_u64(wait->ready_ns, profile->end_ns),
			max_u64(wait->start_ns, profile->start_ns));

	moved.sum.total_ns = min_total(ns, excess_total(row->sum.total_ns, row->runq_ns));
	moved.sum.max_ns = wait->ender->ready_ns - wait->ender->since_ns;
	moved.waker_kind = last->waker_kind;
	moved.waker = last->waker;
	row->sum.total_ns -= moved.sum.total_ns;
	row->sum.count = excess(row->sum.count, 1);
	table_add(rows, &moved);
}

static struct table join_retries(const struct tasks *tasks)
{
	struct table rows = { .schema = &schemas[TABLE_OFFWAKE] };
	const struct offwake_row *row;
	const struct timed_wait *wait;

	table_for_each(row, &tasks->profile->tables[TABLE_OFFWAKE])
		table_add(&rows, row);
	for (size_t i = 0; i < tasks->timeline.nr; i++) {
		track_for_each_wait(wait, &tasks->timeline.tracks[i]) {
			if (wait->ender != wait)
				credit_ender(tasks->profile, &rows, wait);
		}
	}
	return rows;
}

/* It has no padding. */
struct kind_key {
	u32 tid, state, kstack, ustack, unwoken;
};

static struct kind_key key_of(const struct party *task, u32 state, u32 waker_kind)
{
	return (struct kind_key){ task->tid, state, task->kstack, task->ustack,
				  waker_kind == SP_WAKER_STILL_BLOCKED };
}

/* The analysis asks for each wait's kind many times over. */
static void find_kinds(struct tasks *tasks, size_t nr_kinds)
{
	const struct timed_wait *wait;
	struct dict kinds = {};
	struct kind_key key;

	tasks->kinds = xzalloc(tasks->profile->tables[TABLE_WAITS].nr * sizeof(void *));
	while (nr_kinds--) {
		const struct offwake_row *row = &tasks->waits[nr_kinds].row;

		key = key_of(&row->task, row->state, row->waker_kind);
		dict_add(&kinds, &key, sizeof(key))->pointer = &tasks->waits[nr_kinds];
	}
	for (size_t i = 0; i < tasks->timeline.nr; i++) {
		track_for_each_wait(wait, &tasks->timeline.tracks[i]) {
			key = key_of(&wait->row->event.task, wait->row->state,
				     wait->row->waker_kind);
			tasks->kinds[wait - tasks->timeline.waits] =
				dict_pointer(&kinds, &key, sizeof(key));
		}
	}
	dict_clear(&kinds);
}

static u32 as_lock(u32 traits)
{
	return (traits | WAIT_USER_LOCK | WAIT_FORCED) & ~WAIT_FOR_WORK;
}

u32 tasks_traits_of(const struct wait_kind *kind, const struct timed_wait *wait)
{
	const struct wait_row *row = wait->row;

	if (!(kind->traits & WAIT_FUTEX) || row->event.task.ustack ||
	    row->state != SP_STATE_SLEEPING)
		return kind->traits;
	if (row->class == SP_WAIT_STALL)
		return as_lock(kind->traits);
	if (row->class == SP_WAIT_SLEEP && !kind->object.kind)
		return WAIT_FUTEX | WAIT_FOR_WORK;
	return kind->traits;
}

/* Waits that look alike are for a lock if most of their time is. */
static void find_futex_locks(struct tasks *tasks, struct task *task)
{
	struct wait_kind *kinds = tasks->waits + (task->waits - tasks->waits);
	total_t *lock_ns = xzalloc(task->nr_waits * sizeof(*lock_ns));
	const struct timed_wait *wait;

	track_for_each_wait(wait, task->track) {
		const struct wait_kind *kind = tasks_kind_of(tasks, wait);

		if (!kind || !(tasks_traits_of(kind, wait) & ~kind->traits & WAIT_USER_LOCK))
			continue;
		for (size_t i = kind - kinds;
		     i < task->nr_waits && same_place(kinds[i].place, kind->place); i++) {
			if (kinds[i].row.waker.tid == wait->row->waker.tid) {
				lock_ns[i] += wait->ready_ns - wait->start_ns;
				break;
			}
		}
	}
	for (size_t i = 0; i < task->nr_waits; i++) {
		if (lock_ns[i] > kinds[i].blocked_ns / 2)
			kinds[i].traits = as_lock(kinds[i].traits);
	}
	free(lock_ns);
}

static void add_waits(struct tasks *tasks, const struct table *rows)
{
	const struct offwake_row *row;
	struct task *task;
	size_t nr = 0;

	tasks->waits = xreallocarray(NULL, rows->nr, sizeof(*tasks->waits));
	table_for_each(row, rows) {
		task = tasks_find(tasks, row->task.tid);
		if (task)
			tasks->waits[nr++] = make_wait(tasks->profile, task, row);
	}
	group_partial_stacks(tasks->profile, tasks->waits, nr);
	qsort(tasks->waits, nr, sizeof(*tasks->waits), compare_waits);

	tasks_for_each(task, tasks)
		task->waits = tasks->waits;
	if (tasks->timeline.nr)
		find_kinds(tasks, nr);
	while (nr--) {
		task = tasks_find(tasks, tasks->waits[nr].row.task.tid);
		task->waits = &tasks->waits[nr];
		task->nr_waits++;
	}
}

void tasks_init(struct tasks *tasks, const struct profile *profile)
{
	const struct table *rows = &profile->tables[TABLE_THREADS];
	const struct thread_row *row;
	struct table waits;
	struct task *task;

	*tasks = (struct tasks){ profile, xzalloc(rows->nr * sizeof(*task)) };
	table_for_each(row, rows) {
		/* Those of other PID namespaces cannot be told apart. */
		if (row->task.tid)
			add_thread(tasks, row);
	}
	tasks->nr = tasks->by_tid.nr;
	timeline_init(&tasks->timeline, profile);
	tasks->of_track = xzalloc(tasks->timeline.nr * sizeof(void *));
	tasks_for_each(task, tasks) {
		task->track = timeline_find(&tasks->timeline, task->tid);
		if (task->track)
			tasks->of_track[task->track - tasks->timeline.tracks] = task;
		for (int part = 0; part < NR_PARTS; part++)
			task->life_ns += task->ns[part];
	}
	waits = join_retries(tasks);
	add_waits(tasks, &waits);
	table_clear(&waits);
	tasks_for_each(task, tasks) {
		if (task->track)
			find_futex_locks(tasks, task);
	}
	objects_attach(tasks);
}

void tasks_free(struct tasks *tasks)
{
	free(tasks->tasks);
	free(tasks->waits);
	free(tasks->awaited);
	dict_clear(&tasks->by_tid);
	free(tasks->of_track);
	free(tasks->kinds);
	timeline_free(&tasks->timeline);
	*tasks = (struct tasks){};
}

struct task *tasks_find(const struct tasks *tasks, u32 tid)
{
	const struct dict_entry *entry = dict_find(&tasks->by_tid, &tid, sizeof(tid));

	return entry ? &tasks->tasks[entry->id] : NULL;
}

bool task_next_group(const struct task *task, struct wait_group *group)
{
	const struct wait_kind *wait = group->end ? group->end : task->waits;
	const struct wait_kind *last = task->waits + task->nr_waits;

	*group = (struct wait_group){ wait };
	for (; wait < last && wait->part == group->first->part &&
	       same_place(wait->place, group->first->place); wait++)
		group->ns += wait->blocked_ns;
	group->end = wait;
	return group->first < last;
}

struct wait_group task_main_group(const struct task *task)
{
	struct wait_group group = {}, best = {};

	while (task_next_group(task, &group)) {
		if (group.ns > best.ns)
			best = group;
	}
	return best;
}

void evidence_add(struct evidence *evidence, const struct wait_kind *wait)
{
	evidence->place = wait->place;
	evidence->observed_ns += wait->borrowed ? 0 : wait->blocked_ns;
	evidence->all_ns += wait->blocked_ns;
}

struct place evidence_place(const struct evidence *evidence)
{
	struct place place = evidence->place;

	if (evidence->all_ns && evidence->observed_ns < evidence->all_ns - evidence->observed_ns)
		place.user = 0;
	return place;
}

char *evidence_text(const struct profile *profile, const struct evidence *evidence)
{
	struct place place = evidence_place(evidence);
	char *text = place_text(profile, place);

	if (place.user && evidence->observed_ns < evidence->all_ns - evidence->all_ns / 20)
		append(&text, " (seen in %.0f%%)",
		       percent(evidence->observed_ns, evidence->all_ns));
	return text;
}

struct time_text time_text(total_t ns)
{
	static const char *const units[] = { "us", "ms", "s" };
	double value = (double)ns / NSEC_PER_USEC;
	struct time_text time;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	snprintf(time.text, sizeof(time.text), "%.*f%s",
		 !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, value, units[unit]);
	return time;
}
