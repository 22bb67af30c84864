// SPDX-License-Identifier: GPL-2.0
/* Cuts a stretch of one thread's life into pieces, from its end backwards. */
#include "analysis/timeline.h"

/* A wakeup takes effect this soon, by any CPU's clock, however many waits its waker begins. */
#define MAX_LATENCY_NS	(50 * NSEC_PER_MSEC)
/* A thread counts as running if its missing waits can be no larger a part of that time. */
#define MISSING_PART	100

struct splitter {
	const struct timeline *timeline;
	const struct track *track;
	struct pieces *pieces;
	u64 from_ns;
	u64 at_ns;		/* all after this has its pieces */
	size_t left;		/* the waits that can be before @at_ns */
	bool has_next;
	u32 next;		/* the count of switches of the wait after those */
};

void pieces_add(struct pieces *pieces, const struct piece *piece)
{
	if (pieces->nr == pieces->room)
		pieces->at = grow(pieces->at, &pieces->room, pieces->nr + 1, sizeof(*piece));
	pieces->at[pieces->nr++] = *piece;
}

/* Goes back to @ns. */
static void cut(struct splitter *s, enum piece_kind kind, const struct timed_wait *wait, u64 ns)
{
	ns = max_u64(ns, s->from_ns);
	if (ns >= s->at_ns)
		return;
	pieces_add(s->pieces, &(struct piece){
		s->track, wait, kind == PIECE_BLOCKED ? wait->ender : NULL, kind, ns, s->at_ns
	});
	s->at_ns = ns;
}

static bool is_later(u32 switches, u32 than)
{
	return (int32_t)(switches - than) > 0;
}

/* Finds the waits before s->at_ns, and before the thread woke @woken. */
static void seek(struct splitter *s, const struct timed_wait *woken)
{
	const struct timed_wait *waits = s->track->waits;
	size_t high = s->track->nr_waits;

	for (s->left = 0; s->left < high;) {
		size_t middle = s->left + (high - s->left) / 2;

		if (waits[middle].start_ns < s->at_ns)
			s->left = middle + 1;
		else
			high = middle;
	}
	s->has_next = s->left < s->track->nr_waits;
	s->next = s->has_next ? waits[s->left].row->switches : 0;
	if (!woken)
		return;

	if (!s->has_next || is_later(s->next, woken->row->waker_switches) ||
	    waits[s->left].row->event.task.tgid != woken->row->waker.tgid)
		s->next = woken->row->waker_switches + 1;
	s->has_next = true;
	while (s->left && !is_later(s->next, waits[s->left - 1].row->switches) &&
	       waits[s->left - 1].start_ns + MAX_LATENCY_NS > s->at_ns)
		s->left--;
	if (s->left && waits[s->left - 1].row->event.task.tgid != woken->row->waker.tgid)
		s->left = 0;
}

/* Goes back to @ns, through a time that lacks waits. Long runs are known all the same. */
static void cut_gap(struct splitter *s, u64 ns)
{
	const struct run **runs = s->track->runs;
	size_t left = 0, high = s->track->nr_runs;

	while (left < high) {
		size_t middle = left + (high - left) / 2;

		if (runs[middle]->event.start_ns < s->at_ns)
			left = middle + 1;
		else
			high = middle;
	}
	while (left-- && event_end_ns(&runs[left]->event) > max_u64(ns, s->from_ns)) {
		cut(s, PIECE_UNKNOWN, NULL, event_end_ns(&runs[left]->event));
		cut(s, PIECE_RUNNING, NULL, max_u64(runs[left]->event.start_ns, ns));
	}
	cut(s, PIECE_UNKNOWN, NULL, ns);
}

/* Goes back to the end of @wait, which is the latest one that is there, or NULL. */
static void cut_run(struct splitter *s, const struct timed_wait *wait)
{
	u64 ns = max_u64(wait ? wait->end_ns : 0, s->from_ns), longest_ns;
	bool counted = wait && s->has_next;
	u32 missing = counted ? s->next - wait->row->switches - 1 : 0;

	if (ns >= s->at_ns)
		return;
	if (counted && !missing) {
		cut(s, PIECE_RUNNING, wait, ns);
		return;
	}
	longest_ns = timeline_missing_ns(s->timeline, ns, s->at_ns);
	if (!counted && !longest_ns)
		cut(s, PIECE_RUNNING, wait, ns);
	else if (counted && longest_ns && longest_ns <= (s->at_ns - ns) / MISSING_PART / missing)
		cut(s, PIECE_RUNNING, NULL, ns);
	else
		cut_gap(s, ns);
}

/* The birth of the child that ended @wait as its last act, if the thread mostly waited since. */
static const struct timed_wait *find_birth(const struct splitter *s, const struct timed_wait *wait)
{
	const struct track *child = wait->ender->waker;
	struct splitter then = { .track = s->track };
	u64 before_ns;

	if (!child || child->parent != s->track || child->alive ||
	    child->waits->start_ns >= wait->start_ns ||
	    is_later(child->waits[child->nr_waits - 1].row->switches,
		     wait->ender->row->waker_switches))
		return NULL;
	then.at_ns = child->waits->start_ns;
	seek(&then, child->waits);
	before_ns = then.left ? s->track->waits[then.left - 1].for_children_ns : 0;
	if (wait->for_children_ns - before_ns <= (wait->ready_ns - then.at_ns) / 2)
		return NULL;
	return child->waits;
}

static void split(struct splitter *s, const struct timed_wait *woken, bool critical)
{
	const struct timed_wait *wait, *birth;

	seek(s, woken);
	while (s->at_ns > s->from_ns) {
		wait = s->left ? &s->track->waits[--s->left] : NULL;
		/* A count that goes back is that of an earlier thread with this id. */
		if (wait && s->has_next && !is_later(s->next, wait->row->switches)) {
			cut_gap(s, wait->end_ns);
			if (woken)
				cut(s, PIECE_UNKNOWN, NULL, 0);
		}
		cut_run(s, wait);
		if (!wait)
			break;
		cut(s, PIECE_RUNQ, wait, wait->ready_ns);
		birth = critical && wait->ready_ns == s->at_ns ? find_birth(s, wait) : NULL;
		cut(s, PIECE_BLOCKED, wait, (birth ?: wait)->start_ns);
		if (woken && is_birth(s->timeline->profile, wait->row))
			cut(s, PIECE_BLOCKED, wait, 0);
		s->has_next = true;
		s->next = wait->row->switches;
		if (birth)
			seek(s, birth);
	}
}

void timeline_split(const struct timeline *timeline, struct stretch stretch, struct pieces *pieces)
{
	split(&(struct splitter){ timeline, stretch.track, pieces, stretch.from_ns, stretch.to_ns },
	      stretch.woken, false);
}

void timeline_split_critical(const struct timeline *timeline, struct stretch stretch,
			     struct pieces *pieces)
{
	split(&(struct splitter){ timeline, stretch.track, pieces, stretch.from_ns, stretch.to_ns },
	      stretch.woken, true);
}
