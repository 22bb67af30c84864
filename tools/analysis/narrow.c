// SPDX-License-Identifier: GPL-2.0
/*
 * Narrows what a hop knows of its threads to the time in which the hop before waited for
 * them. Where the timeline lacks too much of that, the hop keeps the sums of the whole window.
 */
#include "analysis/follow.h"
#include "analysis/objects.h"
#include "analysis/past.h"
#include "analysis/path.h"

/* The pieces of one hop, beyond which its sums must do. */
#define MAX_PIECES	(1 << 20)

static bool is_track_in_group(const struct follower *f, const struct track *track)
{
	const struct task *task = tasks_of_track(f->tasks, track);

	return task && role_of(f, task)->in_group;
}

void widen(struct follower *f)
{
	const struct task *task;

	group_for_each(task, &f->group)
		role_of(f, task)->view = *task;
}

/* A wait has the object that a look found during it, or else that of its kind. */
static void take_object(struct wait_kind *kind, const struct object *object)
{
	if (object->kind && (object->kind == kind->object.kind ||
			     (!kind->object.kind && (kind->traits & WAIT_FORCED))))
		kind->object = *object;
}

/* The kind of a blocked piece or of a preemption, without its times. */
static bool kind_of_piece(const struct follower *f, const struct piece *piece,
			  struct wait_kind *kind)
{
	const struct wait_kind *usual;

	if (piece->kind != PIECE_BLOCKED &&
	    (piece->kind != PIECE_RUNQ || piece->wait->row->state != SP_STATE_PREEMPTED))
		return false;
	usual = tasks_kind_of(f->tasks, piece->wait);
	if (!usual)
		return false;
	*kind = *usual;
	kind->traits = tasks_traits_of(usual, piece->wait);
	kind->row.sum = (struct span_sum){};
	kind->row.runq_ns = 0;
	kind->blocked_ns = 0;
	if (piece->kind == PIECE_BLOCKED) {
		kind->row.waker_kind = piece->woken->row->waker_kind;
		kind->row.waker = piece->woken->row->waker;
		/* Before its birth, a thread waits for its parent. */
		kind->part = kind->part == PART_RUNQ ? PART_SLEEPING : kind->part;
		take_object(kind, &piece->wait->row->object);
	}
	return true;
}

static int compare_kinds(const void *left, const void *right)
{
	const struct wait_kind *a = left, *b = right;

	return compare_u64(a->row.task.tid, b->row.task.tid) ?:
	       compare_total(b->blocked_ns, a->blocked_ns);
}

static void add_piece(struct follower *f, struct dict *keys, const struct piece *piece)
{
	struct task *view = &role_of(f, tasks_of_track(f->tasks, piece->track))->view;
	struct wait_kind kind, *sum;
	struct {
		struct party task, waker;
		struct object object;
		u32 part, waker_kind;
	} key;
	u32 id;

	if (piece->kind == PIECE_RUNNING || piece->kind == PIECE_RUNQ)
		view->ns[piece->kind == PIECE_RUNQ ? PART_RUNQ : PART_RUNNING] += piece_ns(piece);
	if (!kind_of_piece(f, piece, &kind))
		return;
	key = (typeof(key)){ kind.row.task, kind.row.waker, kind.object, kind.part,
			     kind.row.waker_kind };
	id = dict_add(keys, &key, sizeof(key))->id;
	if (id == f->nr_kinds) {
		f->kinds = grow(f->kinds, &f->kinds_room, f->nr_kinds + 1, sizeof(kind));
		f->kinds[f->nr_kinds++] = kind;
	}
	sum = &f->kinds[id];
	sum->row.sum.count++;
	sum->row.sum.max_ns = max_u64(sum->row.sum.max_ns, piece_ns(piece));
	sum->blocked_ns += piece->kind == PIECE_BLOCKED ? piece_ns(piece) : 0;
}

/* Gives the threads of the group the times and waits of f->pieces. */
static void fill_views(struct follower *f)
{
	const struct piece *piece;
	const struct task *task;
	struct dict keys = {};

	group_for_each(task, &f->group) {
		struct task *view = &role_of(f, task)->view;

		memset(view->ns, 0, sizeof(view->ns));
		view->nr_waits = 0;
	}
	f->nr_kinds = 0;
	pieces_for_each(piece, &f->pieces)
		add_piece(f, &keys, piece);
	dict_clear(&keys);

	if (f->nr_kinds)
		qsort(f->kinds, f->nr_kinds, sizeof(*f->kinds), compare_kinds);
	for (size_t i = f->nr_kinds; i--;) {
		struct task *view =
			&role_of(f, tasks_find(f->tasks, f->kinds[i].row.task.tid))->view;

		view->waits = &f->kinds[i];
		view->nr_waits++;
	}
}

static bool is_piece_of(const struct follower *f, const struct piece *piece, const struct hop *hop)
{
	struct wait_kind kind;

	if (hop->part == PART_RUNNING || hop->part == PART_RUNQ)
		return piece->kind == (hop->part == PART_RUNQ ? PIECE_RUNQ : PIECE_RUNNING);
	return piece->kind == PIECE_BLOCKED && kind_of_piece(f, piece, &kind) &&
	       kind.part == hop->part && same_place(kind.place, hop->place) &&
	       (!hop->ongoing || is_unwoken(&kind));
}

static int compare_pieces(const void *a, const void *b)
{
	return compare_u64(((const struct piece *)a)->from_ns, ((const struct piece *)b)->from_ns);
}

u64 narrow_to_hop(struct follower *f, const struct hop *hop)
{
	const struct piece *piece;
	struct piece *last;
	u64 ns = 0;

	f->awaited.nr = 0;
	f->during.nr = 0;
	pieces_for_each(piece, &f->pieces) {
		if (is_track_in_group(f, piece->track) && is_piece_of(f, piece, hop)) {
			pieces_add(&f->awaited, piece);
			ns += piece_ns(piece);
		}
	}
	if (f->awaited.nr)
		qsort(f->awaited.at, f->awaited.nr, sizeof(*piece), compare_pieces);
	pieces_for_each(piece, &f->awaited) {
		last = f->during.nr ? &f->during.at[f->during.nr - 1] : NULL;
		if (last && last->to_ns >= piece->from_ns)
			last->to_ns = max_u64(last->to_ns, piece->to_ns);
		else
			pieces_add(&f->during, piece);
	}
	return ns;
}

u64 time_during(const struct follower *f, u64 from_ns, u64 to_ns)
{
	const struct piece *at = f->during.at;
	size_t low = 0, high = f->during.nr;
	u64 ns = 0;

	if (!f->exact)
		return to_ns - from_ns;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (at[middle].to_ns <= from_ns)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < f->during.nr && at[low].from_ns < to_ns; low++)
		ns += min_u64(at[low].to_ns, to_ns) - max_u64(at[low].from_ns, from_ns);
	return ns;
}

void narrow_to_stretch(struct follower *f, struct stretch stretch)
{
	f->pieces.nr = 0;
	f->exact = stretch.track;
	if (!f->exact)
		return;
	path_split(f->tasks, stretch, &f->pieces);
	fill_views(f);
}

static u64 sum_of(const struct pieces *pieces, enum piece_kind kind)
{
	const struct piece *piece;
	u64 ns = 0;

	pieces_for_each(piece, pieces)
		ns += piece->kind == kind ? piece_ns(piece) : 0;
	return ns;
}

/* Splits the stretches in which the group was waited for. Returns their length. */
static u64 split_behind(struct follower *f, bool ongoing)
{
	const struct piece *piece;
	const struct task *task;
	struct stretch stretch;
	u64 ns = 0;

	f->pieces.nr = 0;
	if (ongoing && f->during.nr) {
		group_for_each(task, &f->group) {
			if (!task->track)
				continue;
			stretch = track_life(task->track);
			stretch.from_ns = min_u64(max_u64(stretch.from_ns, f->during.at->from_ns),
						  stretch.to_ns);
			path_split(f->tasks, stretch, &f->pieces);
			ns += stretch.to_ns - stretch.from_ns;
		}
		return ns;
	}
	pieces_for_each(piece, &f->awaited) {
		stretch = path_behind(piece);
		if (is_track_in_group(f, stretch.track) && f->pieces.nr < MAX_PIECES) {
			path_split(f->tasks, stretch, &f->pieces);
			ns += piece_ns(piece);
		}
	}
	return ns;
}

void narrow_link(struct follower *f, struct hop *hop)
{
	bool has_sums = !f->spike && !has_only_timeline(f->profile);
	u64 ns, unknown_ns;

	widen(f);
	/* Who had the CPU is known from the waits for it. */
	if (hop->link == LINK_START || hop->link == LINK_CPU)
		return;
	if (f->exact) {
		ns = split_behind(f, hop[-1].ongoing);
		unknown_ns = sum_of(&f->pieces, PIECE_UNKNOWN);
		hop->unknown = !has_sums && unknown_ns >= ns / 2;
		/* Holders that were found in another way need not be those that woke it. */
		if (has_sums)
			f->exact = unknown_ns < ns / 4 && f->pieces.nr < MAX_PIECES &&
				   (hop[-1].ongoing || hop->link == LINK_WAKER ||
				    ns >= sum_of(&f->awaited, PIECE_BLOCKED) / 2);
		if (hop->unknown)
			hop->ns = unknown_ns;
	}
	if (f->exact)
		fill_views(f);
	hop->by_sums = !f->exact;
	if (f->exact && hop->link == LINK_CONVOY)
		hop->inference = OBSERVED;
}
