// SPDX-License-Identifier: GPL-2.0
#include "analysis/objects.h"
#include "analysis/path.h"

/* A true timeline needs far fewer steps for each of its waits. A made-up one can go round. */
#define STEPS_FOR_A_WAIT	16

static size_t most_steps(const struct tasks *tasks)
{
	return STEPS_FOR_A_WAIT * (tasks->profile->tables[TABLE_WAITS].nr + 1);
}

struct stretch path_behind(const struct piece *piece)
{
	return (struct stretch){ piece->woken->waker, piece->from_ns, piece->to_ns, piece->woken };
}

static bool is_for_lock(const struct timed_wait *wait, const struct wait_kind *kind)
{
	return kind && (awaits_lock(kind) || (tasks_traits_of(kind, wait) & WAIT_USER_LOCK) ||
			wait->ender->since_ns < wait->ender->start_ns);
}

/* Whether two threads queued for one lock. Different locks at one place would pass too. */
static bool queue_together(const struct tasks *tasks, const struct timed_wait *a,
			   const struct timed_wait *b)
{
	const struct wait_kind *first = tasks_kind_of(tasks, a), *second = tasks_kind_of(tasks, b);

	if (!is_for_lock(b, second) || b->ender->row->waker_kind != SP_WAKER_TASK)
		return false;
	if (a->row->object.name && b->row->object.name)
		return same_object(&a->row->object, &b->row->object) ||
		       (a->row->object.id && a->row->object.id == b->row->object.id);
	return same_place(first->place, second->place);
}

/* Adds @piece, in parts for the threads that had the lock. */
static void add_by_holder(const struct tasks *tasks, struct piece piece, struct pieces *pieces)
{
	struct pieces todo = {}, behind = {};
	const struct piece *part;

	pieces_add(&todo, &piece);
	for (size_t steps = most_steps(tasks); todo.nr;) {
		struct stretch stretch;

		piece = todo.at[--todo.nr];
		stretch = path_behind(&piece);
		behind.nr = 0;
		if (stretch.track && steps)
			timeline_split(&tasks->timeline, stretch, &behind);
		steps = excess(steps, behind.nr);
		pieces_for_each(part, &behind) {
			if (part->kind != PIECE_BLOCKED ||
			    !queue_together(tasks, piece.wait, part->wait))
				continue;
			piece.from_ns = part->to_ns;
			if (piece.from_ns < piece.to_ns)
				pieces_add(pieces, &piece);
			piece.to_ns = part->from_ns;
			pieces_add(&todo,
				   &(struct piece){ piece.track, piece.wait, part->woken,
						    PIECE_BLOCKED, part->from_ns, part->to_ns });
		}
		piece.from_ns = stretch.from_ns;
		if (piece.from_ns < piece.to_ns)
			pieces_add(pieces, &piece);
	}
	free(todo.at);
	free(behind.at);
}

void path_split(const struct tasks *tasks, struct stretch stretch, struct pieces *pieces)
{
	struct pieces own = {};
	const struct piece *piece;

	timeline_split_critical(&tasks->timeline, stretch, &own);
	pieces_for_each(piece, &own) {
		if (piece->kind == PIECE_BLOCKED &&
		    is_for_lock(piece->wait, tasks_kind_of(tasks, piece->wait)))
			add_by_holder(tasks, *piece, pieces);
		else
			pieces_add(pieces, piece);
	}
	free(own.at);
}

/* A worker that completes a request, or a task that thaws, was not what the wait was for. */
static bool ends_path(const struct tasks *tasks, const struct wait_kind *kind,
		      const struct track *waker)
{
	if (!waker || !kind)
		return !waker;
	return kind->object.kind == SP_OBJECT_FROZEN_FS || kind->object.kind == SP_OBJECT_FREEZER ||
	       (kind->traits & WAIT_JOB_CONTROL) ||
	       (waker->kthread && kind->part == PART_IO &&
		(stack_kinds(tasks->profile, kind->row.task.kstack) & SP_FN(IO)));
}

static void add_part(struct path *path, struct dict *keys, size_t *room, const struct piece *piece,
		     const struct wait_kind *kind)
{
	const struct {
		u32 tid, kind;
		struct wait_site site;
	} key = { piece->track->task.tid, piece->kind,
		  kind ? site_of(kind) : (struct wait_site){} };
	u32 index = dict_add(keys, &key, sizeof(key))->id;

	if (index == path->nr) {
		path->parts = grow(path->parts, room, ++path->nr, sizeof(*path->parts));
		path->parts[index] = (struct path_part){ piece->track->task, piece->kind, kind };
	}
	path->parts[index].ns += piece_ns(piece);
}

static int compare_parts(const void *left, const void *right)
{
	const struct path_part *a = left, *b = right;

	return compare_u64(b->ns, a->ns) ?: compare_u64(a->task.tid, b->task.tid) ?:
	       compare_u64(a->kind, b->kind);
}

void path_find(struct path *path, const struct tasks *tasks, struct stretch stretch)
{
	size_t steps = most_steps(tasks), room = 0;
	struct pieces todo = {};
	struct dict keys = {};

	*path = (struct path){ stretch.track->task, stretch.to_ns - stretch.from_ns };
	timeline_split_critical(&tasks->timeline, stretch, &todo);
	while (todo.nr) {
		struct piece piece = todo.at[--todo.nr];
		const struct wait_kind *kind = NULL;
		size_t before = todo.nr;

		if (piece.kind == PIECE_BLOCKED) {
			kind = tasks_kind_of(tasks, piece.wait);
			stretch = path_behind(&piece);
			if (!ends_path(tasks, kind, stretch.track) && steps)
				timeline_split_critical(&tasks->timeline, stretch, &todo);
			else if (!kind || !steps)
				piece.kind = PIECE_UNKNOWN;
		}
		steps = excess(steps, todo.nr - before);
		if (todo.nr == before)
			add_part(path, &keys, &room, &piece,
				 piece.kind == PIECE_BLOCKED ? kind : NULL);
	}
	if (path->nr)
		qsort(path->parts, path->nr, sizeof(*path->parts), compare_parts);
	dict_clear(&keys);
	free(todo.at);
}
