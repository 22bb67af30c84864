// SPDX-License-Identifier: GPL-2.0
/* Who holds what a task waits for, or has its other end; and the cycles among those. */
#include "analysis/follow.h"
#include "analysis/objects.h"

/* The threads of a process, and the one that is likeliest to keep others waiting. */
struct process {
	const struct task *thread;
	total_t worth;
	u32 nr_threads;
};

/* The rows of the last look that name a holder. */
#define for_each_standing(row, task)							\
	for ((row) = (task)->awaited; (task)->standing &&				\
	     (row) < (task)->awaited + (task)->nr_awaited && (row)->ongoing && (row)->holder.comm; \
	     (row)++)

static bool names_process(const struct awaited_row *row)
{
	return row->evidence == SP_EVIDENCE_OPEN || row->evidence >= SP_EVIDENCE_LISTENS;
}

static bool waits_for_own_process(const struct task *task)
{
	const struct awaited_row *row;

	for_each_standing(row, task) {
		if (row->holder.tgid == task->tgid)
			return true;
	}
	return false;
}

static total_t worth_of(const struct task *task)
{
	total_t worth = 2 * (task->ns[PART_RUNNING] + task->ns[PART_RUNQ]) + 1;
	const struct wait_kind *wait;

	if (waits_for_own_process(task))
		return 0;
	task_for_each_wait(wait, task) {
		if (wait->traits & WAIT_FORCED)
			worth += 4 * wait->blocked_ns;
		else if (!(wait->traits & WAIT_FOR_WORK))
			worth += wait->blocked_ns / 2;
	}
	/* Between threads that only sleep, the first stands for the process. */
	return worth + (task->tid == task->tgid ? task->life_ns / 100 : 0);
}

static void list_processes(const struct follower *f, struct dict *processes)
{
	const struct task *task;

	tasks_for_each(task, f->tasks) {
		struct dict_entry *entry;
		struct process *process;
		total_t worth;

		if (task->exited)
			continue;
		entry = dict_add(processes, &task->tgid, sizeof(task->tgid));
		entry->pointer = entry->pointer ?: xzalloc(sizeof(*process));
		process = entry->pointer;
		worth = worth_of(task);
		if (!process->nr_threads++ || worth > process->worth) {
			process->thread = task;
			process->worth = worth;
		}
	}
}

static bool is_parent(const struct follower *f, u32 parent, u32 child)
{
	const struct task *task = tasks_find(f->tasks, child);

	return task && task->parent_tgid == parent;
}

/*
 * Children inherit open files. A lock was taken by the eldest that has it, and a pipe
 * is used by the youngest.
 */
static bool has_better_relative(const struct follower *f, const struct task *task,
				const struct awaited_row *row)
{
	const struct awaited_row *other;

	for_each_standing(other, task) {
		if (other->holder.tgid != task->tgid &&
		    (row->object.kind == SP_OBJECT_FILE_LOCK ?
		     is_parent(f, other->holder.tgid, row->holder.tgid) :
		     is_parent(f, row->holder.tgid, other->holder.tgid)))
			return true;
	}
	return false;
}

/* How well @holding explains the wait of @task; 0 if it does not. */
static u32 rate(const struct follower *f, const struct task *task, const struct awaited_row *row,
		const struct holding *holding)
{
	const struct task *thread = holding->thread;
	const struct wait_kind *own = thread ? thread->standing : NULL;
	bool forced = task->standing->traits & WAIT_FORCED;

	if (row->evidence == SP_EVIDENCE_OWNER)
		return UINT32_MAX;
	if (thread == task)
		return row->object.kind == SP_OBJECT_FILE_LOCK && !holding->of_several;
	if (own && same_object(&own->object, &row->object) && !is_lock(&row->object) &&
	    !((own->traits ^ task->standing->traits) & WAIT_FULL))
		return 0;
	/* One that is stuck itself is the likeliest to be why the lock is not released. */
	if (!names_process(row))
		return 2 * (SP_EVIDENCE_GUESS - row->evidence) + 1 + 3 * !!own;
	if (row->holder.tgid == task->tgid)
		return forced || row->object.kind == SP_OBJECT_SOCKET;
	return 2 + !has_better_relative(f, task, row);
}

static void find_holding(struct follower *f, const struct task *task, const struct dict *processes)
{
	struct holding *best = &role_of(f, task)->holding;
	const struct awaited_row *row;
	u32 best_rate = 0, nr = 0;

	for_each_standing(row, task) {
		const struct process *process = !names_process(row) ? NULL :
			dict_pointer(processes, &row->holder.tgid, sizeof(row->holder.tgid));
		struct holding holding = {
			.holder = row->holder,
			.thread = process ? process->thread : tasks_find(f->tasks, row->holder.tid),
			.evidence = row->evidence,
			.of_several = process && process->nr_threads > 1,
		};
		u32 its_rate = rate(f, task, row, &holding);

		nr += its_rate && row->evidence != SP_EVIDENCE_GUESS;
		if (its_rate > best_rate) {
			*best = holding;
			best_rate = its_rate;
		}
	}
	best->nr_holders = nr ?: !!best_rate;
	best->exact = nr == 1 && best->evidence <= SP_EVIDENCE_OPEN && !best->of_several &&
		      (is_lock(&task->standing->object) || (task->standing->traits & WAIT_FULL));
}

/* The mutex tracer knows where and when a lock was taken. Old recordings have only its word. */
static void add_open_locks(struct follower *f)
{
	const struct table *locks = &f->profile->tables[TABLE_OPEN_LOCKS];
	const struct open_lock *open, *held;
	struct dict holders = {};

	for (size_t i = 0; i < locks->nr; i++) {
		open = table_row(locks, i);
		if (open->kind == SP_OPEN_HELD)
			dict_add(&holders, &open->lock, sizeof(u32))->value = i;
	}
	table_for_each(open, locks) {
		const struct dict_entry *entry = dict_find(&holders, &open->lock, sizeof(u32));
		const struct task *task = tasks_find(f->tasks, open->task.tid);
		struct role *role;

		if (open->kind != SP_OPEN_AWAITED || !task)
			continue;
		role = role_of(f, task);
		role->lock = open->lock;
		held = entry ? table_row(locks, entry->value) : NULL;
		if (!held ||
		    (role->holding.nr_holders && role->holding.holder.tid != held->task.tid))
			continue;
		role->holding = (struct holding){
			.holder = held->task,
			.thread = tasks_find(f->tasks, held->task.tid),
			.nr_holders = 1,
			.exact = open->activity == SP_BLOCKED,
			.held_ns = held->length_ns,
		};
	}
	dict_clear(&holders);
}

/* @path has gone round once from @first on. */
static void mark_cycle(struct follower *f, const struct task **path, size_t nr,
		       const struct task *first)
{
	bool exact = true;
	size_t from = nr;

	do {
		exact &= role_of(f, path[--from])->holding.exact;
	} while (path[from] != first);
	for (size_t i = from; i < nr; i++) {
		role_of(f, path[i])->anchor = first;
		role_of(f, path[i])->in_deadlock = exact;
		role_of(f, path[i])->deadlocked = exact;
	}
}

/* Goes from holder to holder as far as nobody has gone, and fills in the roles on the way back. */
static void find_anchor(struct follower *f, const struct task *task, const struct task **path)
{
	size_t nr = 0;

	for (; task && !role_of(f, task)->visited; task = role_of(f, task)->holding.thread) {
		role_of(f, task)->visited = true;
		path[nr++] = task;
	}
	if (task && !role_of(f, task)->anchor)
		mark_cycle(f, path, nr, task);
	while (nr--) {
		struct role *role = role_of(f, path[nr]);
		const struct role *next = role->holding.thread ? role_of(f, role->holding.thread) :
								 NULL;

		if (role->anchor)
			continue;
		role->anchor = next ? next->anchor : path[nr];
		role->depth = next ? next->depth + 1 : 0;
		role->deadlocked = next && next->deadlocked && role->holding.exact;
	}
}

void holders_find(struct follower *f)
{
	struct dict processes = {};
	struct process *process;
	const struct task *task;

	list_processes(f, &processes);
	tasks_for_each(task, f->tasks) {
		if (task->standing && !(task->standing->traits & WAIT_SERVES))
			find_holding(f, task, &processes);
	}
	add_open_locks(f);
	tasks_for_each(task, f->tasks)
		find_anchor(f, task, f->next.tasks);

	dict_for_each_pointer(process, &processes)
		free(process);
	dict_clear(&processes);
}

bool is_deadlocked(const struct follower *f, const struct task *task)
{
	return role_of(f, task)->deadlocked;
}

static enum inference inference_of(u32 evidence)
{
	static const enum inference inferences[SP_NR_EVIDENCES] = {
		[SP_EVIDENCE_LAST_READER] = INFERRED_LAST_READER,
		[SP_EVIDENCE_STACK] = INFERRED_FROM_STACK,
		[SP_EVIDENCE_GUESS] = INFERRED_GUESS,
		[SP_EVIDENCE_LISTENS] = INFERRED_LISTENER,
		[SP_EVIDENCE_LAST_TAKER] = INFERRED_LAST_TAKER,
	};

	return inferences[evidence];
}

static bool has_hop(const struct chain *chain, const struct task *task)
{
	for (u32 i = 0; i < chain->nr; i++) {
		if (chain->hops[i].task.tid == task->tid)
			return true;
	}
	return false;
}

bool follow_standing(struct follower *f, const struct hop *hop)
{
	const struct role *role = role_of(f, tasks_find(f->tasks, hop->task.tid));
	const struct holding *holding = &role->holding;
	const struct task *thread = holding->thread;
	bool lock = !hop->object.kind || is_lock(&hop->object);
	total_t ns = hop->ns / hop->nr_threads;
	struct hop *next;

	if (thread && (has_hop(f->chain, thread) ||
		       (role->in_deadlock && f->chain->nr == MAX_HOPS))) {
		f->chain->inference = inference_of(holding->evidence) ?:
				      holding->of_several ? INFERRED_THREAD : OBSERVED;
		return end_at(f, role->in_deadlock ? CAUSE_DEADLOCK : CAUSE_CYCLE,
			      &(struct party){ thread->comm, thread->tid, thread->tgid });
	}
	add_to_next(f, thread, 0);
	set_link(f, holding->held_ns ? min_total(ns, holding->held_ns) : ns, 1, true);
	f->held = (struct holder_row){ holding->holder, .lock = role->lock };
	if (!go_on(f, lock ? LINK_HOLDER : LINK_PEER, &holding->holder,
		   place_of(f->profile, &holding->holder)))
		return false;

	next = &f->chain->hops[f->chain->nr - 1];
	next->nr_holders = holding->nr_holders;
	next->held_ns = holding->held_ns;
	next->inference = inference_of(holding->evidence);
	if (holding->of_several) {
		thread = tasks_find(f->tasks, next->task.tgid);
		next->process = (struct party){ thread ? thread->comm : next->task.comm,
						next->task.tgid, next->task.tgid };
		next->inference = next->inference ?: INFERRED_THREAD;
	}
	return true;
}

#define group_for_each_awaited(row, task, group) \
	for (size_t _m = 0; _m < (group)->nr && ((task) = (group)->tasks[_m]); _m++) \
		task_for_each_awaited(row, task)

static bool is_candidate(const struct follower *f, const struct hop *hop,
			 const struct awaited_row *row)
{
	return same_object(&row->object, &hop->object) && row->holder.comm &&
	       !is_in_chain(f, row->holder.tid);
}

bool follow_sampled(struct follower *f, const struct hop *hop)
{
	const struct awaited_row *row, *best = NULL;
	struct tally holders = {};
	struct task_family family;
	const struct task *task;
	u64 looks = 0, seen = 0;

	group_for_each_awaited(row, task, &f->group) {
		looks += !row->rank && same_object(&row->object, &hop->object) ? row->count : 0;
		family = family_of_name(f->profile, row->holder.comm);
		if (is_candidate(f, hop, row))
			tally_add(&holders, &family, sizeof(family), row->count);
	}
	group_for_each_awaited(row, task, &f->group) {
		family = family_of_name(f->profile, row->holder.comm);
		if (!is_candidate(f, hop, row) || !is_best(&holders, &family))
			continue;
		add_to_next(f, tasks_find(f->tasks, row->holder.tid), row->count);
		seen += row->count;
		if (!best || row->count > best->count)
			best = row;
	}
	tally_free(&holders);
	/* Whoever woke it was the last to let go. */
	if (!best || seen < looks / 4) {
		dismiss(f);
		return follow_waker(f, hop);
	}
	set_link(f, hop->ns / hop->nr_threads, 0, false);
	f->held = (struct holder_row){};
	if (!go_on(f, LINK_HOLDER, &best->holder, (struct place){}))
		return false;
	f->chain->hops[f->chain->nr - 1].inference = inference_of(best->evidence);
	return true;
}
