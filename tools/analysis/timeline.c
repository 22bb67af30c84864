// SPDX-License-Identifier: GPL-2.0
#include "analysis/place.h"
#include "analysis/timeline.h"

/* How far the clocks of two CPUs are taken to differ, in time and in one thread's waits. */
#define MAX_SKEW_NS	(10 * NSEC_PER_MSEC)
#define MAX_SKEW_WAITS	64
#define MAX_GENERATIONS	32
/* A thread that runs for a larger part of a timed wait before the next does some work. */
#define RETRY_PART	10

bool is_birth(const struct profile *profile, const struct wait_row *row)
{
	struct stack stack = profile_stack(profile, row->event.task.kstack);

	return stack.nr == 1 && !row->switches &&
	       streq(profile_string(profile, frame_at(profile, stack, 0)->name), NEW_TASK_NAME);
}

static struct track *track_of(struct timeline *timeline, u32 tid)
{
	const struct dict_entry *entry = dict_find(&timeline->by_tid, &tid, sizeof(tid));

	return entry ? &timeline->tracks[entry->id] : NULL;
}

const struct track *timeline_find(const struct timeline *timeline, u32 tid)
{
	return track_of((struct timeline *)timeline, tid);
}

/* Notes that @task was there at @ns. Those of other PID namespaces cannot be told apart. */
static struct track *meet(struct timeline *timeline, size_t *room, const struct party *task, u64 ns)
{
	struct track *track;
	u32 index;

	if (!task->tid)
		return NULL;
	index = dict_add(&timeline->by_tid, &task->tid, sizeof(task->tid))->id;
	if (index == timeline->nr) {
		timeline->tracks = grow(timeline->tracks, room, ++timeline->nr, sizeof(*track));
		timeline->tracks[index] = (struct track){ .first_ns = timeline->profile->start_ns };
	}
	track = &timeline->tracks[index];
	if (ns >= track->last_ns) {
		track->task = (struct party){ task->comm, task->tid, task->tgid };
		track->last_ns = ns;
	}
	return track;
}

static void add_tracks(struct timeline *timeline)
{
	const struct table *tables = timeline->profile->tables;
	const struct thread_row *thread;
	const struct wait_row *row;
	struct track *track;
	size_t room = 0;

	table_for_each(row, &tables[TABLE_WAITS]) {
		if (row->waker_kind == SP_WAKER_TASK)
			meet(timeline, &room, &row->waker,
			     event_end_ns(&row->event) - row->runq_ns);
		track = meet(timeline, &room, &row->event.task, event_end_ns(&row->event));
		if (track) {
			track->kthread = row->kthread;
			/* Its wait can have ended while the last snapshot was taken. */
			track->alive |= row->event.ongoing &&
					event_end_ns(&row->event) + MAX_SKEW_NS >=
					timeline->profile->end_ns;
			track->nr_waits++;
		}
	}
	table_for_each(thread, &tables[TABLE_THREADS])
		meet(timeline, &room, &thread->task, thread->last_ns);
}

static int compare_waits(const void *left, const void *right)
{
	const struct timed_wait *a = left, *b = right;

	return compare_u64(a->start_ns, b->start_ns) ?:
	       compare_u64(a->row->switches, b->row->switches) ?:
	       compare_u64(a->row->event.ongoing, b->row->event.ongoing);
}

static bool is_misplaced(const struct timed_wait *before, const struct timed_wait *wait)
{
	return before->row->switches - wait->row->switches - 1 < MAX_SKEW_WAITS &&
	       wait->start_ns - before->start_ns < MAX_SKEW_NS;
}

/* A wait can be there twice: as ongoing, and with its end. */
static void order_waits(struct track *track)
{
	struct timed_wait *waits = track->waits;
	size_t nr = 0, at;

	qsort(waits, track->nr_waits, sizeof(*waits), compare_waits);
	for (size_t i = 0; i < track->nr_waits; i++) {
		struct timed_wait wait = waits[i];
		struct timed_wait *last = nr ? &waits[nr - 1] : NULL;

		if (last && last->row->switches == wait.row->switches &&
		    last->row->event.task.tgid == wait.row->event.task.tgid &&
		    (last->row->event.ongoing || wait.row->event.ongoing)) {
			if (last->row->event.ongoing && wait.end_ns >= last->end_ns)
				*last = wait;
			continue;
		}
		for (at = nr++;
		     at && nr - at < MAX_SKEW_WAITS && is_misplaced(&waits[at - 1], &wait); at--)
			waits[at] = waits[at - 1];
		waits[at] = wait;
	}
	track->nr_waits = nr;

	for (size_t i = 0; i < nr; i++) {
		waits[i].start_ns = max_u64(waits[i].start_ns, i ? waits[i - 1].end_ns : 0);
		waits[i].ready_ns = max_u64(waits[i].ready_ns, waits[i].start_ns);
		waits[i].end_ns = max_u64(waits[i].end_ns, waits[i].ready_ns);
		waits[i].since_ns = waits[i].start_ns;
		waits[i].ender = &waits[i];
	}
}

static void add_waits(struct timeline *timeline)
{
	const struct table *rows = &timeline->profile->tables[TABLE_WAITS];
	const struct wait_row *row;
	struct track *track;
	size_t nr = 0;

	timeline->waits = xreallocarray(NULL, rows->nr, sizeof(*timeline->waits));
	for (size_t i = 0; i < timeline->nr; i++) {
		timeline->tracks[i].waits = timeline->waits + nr;
		nr += timeline->tracks[i].nr_waits;
		timeline->tracks[i].nr_waits = 0;
	}
	table_for_each(row, rows) {
		u64 end_ns = event_end_ns(&row->event);
		bool by_task = row->waker_kind == SP_WAKER_TASK;

		track = track_of(timeline, row->event.task.tid);
		if (track)
			track->waits[track->nr_waits++] = (struct timed_wait){
				row, row->event.start_ns, excess(end_ns, row->runq_ns), end_ns,
				by_task ? track_of(timeline, row->waker.tid) : NULL
			};
	}
}

static int compare_runs(const void *left, const void *right)
{
	const struct event *a = *(const void *const *)left, *b = *(const void *const *)right;

	return compare_u64(a->task.tid, b->task.tid) ?: compare_u64(a->start_ns, b->start_ns);
}

static void add_runs(struct timeline *timeline)
{
	const struct table *rows = &timeline->profile->tables[TABLE_RUNS];

	timeline->runs = xreallocarray(NULL, rows->nr, sizeof(void *));
	for (size_t i = 0; i < rows->nr; i++)
		timeline->runs[i] = table_row(rows, i);
	qsort(timeline->runs, rows->nr, sizeof(void *), compare_runs);
	for (size_t i = rows->nr; i--;) {
		struct track *track = track_of(timeline, timeline->runs[i]->event.task.tid);

		if (track) {
			track->runs = &timeline->runs[i];
			track->nr_runs++;
		}
	}
}

/* A short wait has only the start of its user stack. */
static bool are_at_one_place(const struct profile *profile, const struct party *a,
			     const struct party *b)
{
	u32 first = profile_bare_stack(profile, a->ustack);
	u32 second = profile_bare_stack(profile, b->ustack);

	if (profile_bare_stack(profile, a->kstack) != profile_bare_stack(profile, b->kstack))
		return false;
	if (first == second || !first || !second)
		return first == second;
	return !(has_user_place(profile, a) && has_user_place(profile, b)) &&
	       profile_stack(profile, first).frames[0] == profile_stack(profile, second).frames[0];
}

/* Whether @wait ran out, and the thread went straight into @next, after @ran_ns. */
static bool is_tried_again(const struct profile *profile, const struct timed_wait *wait,
			   const struct timed_wait *next, u64 ran_ns)
{
	const struct wait_row *row = wait->row, *last = next->ender->row;

	return last->waker_kind == SP_WAKER_TASK && row->state == SP_STATE_SLEEPING &&
	       (row->waker_kind == SP_WAKER_HARDIRQ || row->waker_kind == SP_WAKER_SOFTIRQ) &&
	       ran_ns <= (wait->ready_ns - wait->start_ns) / RETRY_PART &&
	       are_at_one_place(profile, &row->event.task, &next->row->event.task) &&
	       source_of(profile, row->waker.kstack).kind == SOURCE_TIMER &&
	       !(stack_kinds(profile, row->event.task.kstack) & SP_FN(SLEEP)) &&
	       !(stack_kinds(profile, last->waker.kstack) & SP_FN(SIGNAL));
}

static void join_retries(const struct profile *profile, struct track *track)
{
	struct timed_wait *next = NULL;
	u64 ran_ns = 0;

	for (size_t i = track->nr_waits; i--;) {
		struct timed_wait *wait = &track->waits[i];

		if (next && wait[1].row->switches != wait->row->switches + 1)
			next = NULL;
		ran_ns += next ? wait[1].start_ns - wait->end_ns : 0;
		if (wait->row->state == SP_STATE_PREEMPTED)
			continue;
		if (next && is_tried_again(profile, wait, next, ran_ns)) {
			wait->ender = next->ender;
			track->waits[wait->ender - track->waits].since_ns = wait->start_ns;
		}
		next = wait;
		ran_ns = 0;
	}
}

static bool descends_from(const struct track *track, const struct track *ancestor)
{
	for (int i = 0; track && i < MAX_GENERATIONS; i++) {
		track = track->parent;
		if (track == ancestor)
			return true;
	}
	return false;
}

static void add_up_children(struct track *track)
{
	struct timed_wait *wait;
	u64 ns = 0;

	track_for_each_wait(wait, track) {
		if (descends_from(wait->ender->waker, track))
			ns += wait->ready_ns - wait->start_ns;
		wait->for_children_ns = ns;
	}
}

bool track_awaits_children(const struct track *track)
{
	return track && track->nr_waits && track->waits[track->nr_waits - 1].for_children_ns >
					   (track->last_ns - track->first_ns) / 4 * 3;
}

static void find_life(const struct timeline *timeline, struct track *track)
{
	const struct profile *profile = timeline->profile;

	if (track->nr_waits && is_birth(profile, track->waits->row)) {
		track->first_ns = max_u64(track->first_ns, track->waits->start_ns);
		track->parent = track->waits->waker;
	}
	track->alive |= track->nr_waits && track->waits[track->nr_waits - 1].row->event.ongoing;
	track->last_ns = max_u64(min_u64(track->last_ns, profile->end_ns), track->first_ns);
}

static size_t slot_of(const struct profile *profile, u64 ns)
{
	u64 slot_ns = excess(profile->end_ns, profile->start_ns) / GAP_SLOTS + 1;

	return min_u64(excess(ns, profile->start_ns) / slot_ns, GAP_SLOTS - 1);
}

static void add_gaps(struct timeline *timeline)
{
	const struct profile *profile = timeline->profile;
	const struct gap_row *gap;

	table_for_each(gap, &profile->tables[TABLE_GAPS]) {
		if (gap->end_ns <= profile->start_ns || gap->start_ns >= profile->end_ns)
			continue;
		for (size_t i = slot_of(profile, gap->start_ns); i <= slot_of(profile, gap->end_ns);
		     i++)
			timeline->missing_ns[i] =
				max_u64(timeline->missing_ns[i], gap->shortest_ns);
	}
}

u64 timeline_missing_ns(const struct timeline *timeline, u64 from_ns, u64 to_ns)
{
	size_t last = slot_of(timeline->profile, to_ns);
	u64 ns = 0;

	for (size_t i = slot_of(timeline->profile, from_ns); i <= last; i++)
		ns = max_u64(ns, timeline->missing_ns[i]);
	return ns;
}

void timeline_init(struct timeline *timeline, const struct profile *profile)
{
	*timeline = (struct timeline){ profile };
	if (!profile->tables[TABLE_WAITS].nr)
		return;
	add_tracks(timeline);
	add_waits(timeline);
	add_runs(timeline);
	add_gaps(timeline);
	for (size_t i = 0; i < timeline->nr; i++) {
		order_waits(&timeline->tracks[i]);
		join_retries(profile, &timeline->tracks[i]);
		find_life(timeline, &timeline->tracks[i]);
	}
	for (size_t i = 0; i < timeline->nr; i++)
		add_up_children(&timeline->tracks[i]);
}

void timeline_free(struct timeline *timeline)
{
	dict_clear(&timeline->by_tid);
	free(timeline->tracks);
	free(timeline->waits);
	free(timeline->runs);
}
