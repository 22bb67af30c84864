// SPDX-License-Identifier: GPL-2.0
#include "model/carry.h"

/* The clocks of two CPUs differ a little. */
#define CLOCK_SLACK_NS	NSEC_PER_MSEC
/* A thread has two carried rows at most, but a made-up recording can have any number. */
#define MAX_CANDIDATES	16

/* What a carried row has in the place of "ongoing". */
enum age { MATCHED, LAST_CHUNK, CHUNK_BEFORE };

/*
 * An ongoing row is in an ended one if any can contain it. Better is one that fits without
 * slack and has its state, and best one that has its user stack too.
 */
enum pass { ENDED_ALIKE, ENDED_FITTING, ENDED, ONGOING, NR_PASSES };

struct matcher {
	const struct profile *profile;
	enum table_id id;
	struct table *carried;
	struct dict first;	/* by key_of(): an index of @carried plus 1 */
	size_t *next;		/* the same, by index */
	bool clipping;
};

struct key {
	u32 tid, comm, place;
};

bool carry_has_table(enum table_id id)
{
	return id == TABLE_OFFCPU || id == TABLE_OFFWAKE || id == TABLE_HOLDERS ||
	       id == TABLE_THREADS;
}

/* Tasks of other PID namespaces have no id, and share rows by name. */
static struct key key_of(enum table_id id, const void *row)
{
	const struct holder_row *holder = row;
	const struct party *task = row;

	return (struct key){ task->tid, task->tid ? 0 : task->comm,
			     id == TABLE_HOLDERS ? holder->lock : task->kstack };
}

static u64 longest_ns(enum table_id id, const void *row)
{
	return id == TABLE_OFFCPU ? ((const struct offcpu_row *)row)->sum.max_ns :
				    ((const struct offwake_row *)row)->sum.max_ns;
}

static bool spans_middle(const struct thread_row *thread, const struct thread_row *stretch)
{
	u64 middle_ns = stretch->first_ns + excess(stretch->last_ns, stretch->first_ns) / 2;

	return thread->first_ns <= middle_ns && thread->last_ns >= middle_ns;
}

static bool can_contain(enum table_id id, const void *row, const void *carried)
{
	if (id == TABLE_THREADS)
		return spans_middle(row, carried);
	return id == TABLE_HOLDERS ||
	       longest_ns(id, row) >= excess(longest_ns(id, carried), CLOCK_SLACK_NS);
}

static bool fits(enum table_id id, const void *row, const void *carried)
{
	const struct offcpu_row *a = row, *b = carried;

	_Static_assert(offsetof(struct offcpu_row, state) == offsetof(struct offwake_row, state),
		       "both start alike");
	return id == TABLE_THREADS || id == TABLE_HOLDERS ||
	       (a->state == b->state && longest_ns(id, row) >= longest_ns(id, carried));
}

static total_t transfer(total_t own, total_t *carried, bool clipping)
{
	total_t amount = clipping ? min_total(own, *carried) : *carried;

	*carried -= amount;
	return clipping ? own - amount : own + amount;
}

static void move_time(char *row, char *carried, const struct field *field, bool clipping)
{
	for (; field->name; field++) {
		void *own = row + field->offset, *other = carried + field->offset;

		if (field->type == FIELD_STRUCT) {
			move_time(own, other, field->fields, clipping);
		} else if (field->type == FIELD_TOTAL) {
			*(total_t *)own = transfer(*(total_t *)own, other, clipping);
		} else if (field->type == FIELD_SUM) {
			total_t rest = *(u64 *)other;

			*(u64 *)own = (u64)transfer(*(u64 *)own, &rest, clipping);
			*(u64 *)other = (u64)rest;
		}
	}
}

static void match_row(struct matcher *m, struct task_row *row, enum pass pass)
{
	struct key key = key_of(m->id, row);
	const struct dict_entry *first = dict_find(&m->first, &key, sizeof(key));
	size_t at = first ? first->value : 0;

	for (int tries = 0; at && tries < MAX_CANDIDATES; tries++, at = m->next[at - 1]) {
		struct task_row *carried = table_row(m->carried, at - 1);

		if ((carried->ongoing == MATCHED && key.tid) || !can_contain(m->id, row, carried) ||
		    (pass < ENDED && !fits(m->id, row, carried)) ||
		    (pass == ENDED_ALIKE && profile_bare_stack(m->profile, row->task.ustack) !=
					    profile_bare_stack(m->profile, carried->task.ustack)))
			continue;
		move_time((char *)row, (char *)carried, schemas[m->id].fields, m->clipping);
		carried->ongoing = MATCHED;
	}
}

static void match(struct matcher m, struct table *rows)
{
	struct task_row *row;

	if (!m.carried->nr)
		return;
	m.next = xreallocarray(NULL, m.carried->nr, sizeof(*m.next));
	for (size_t i = 0; i < m.carried->nr; i++) {
		struct key key = key_of(m.id, table_row(m.carried, i));
		struct dict_entry *first = dict_add(&m.first, &key, sizeof(key));

		m.next[i] = first->value;
		first->value = i + 1;
	}
	for (enum pass pass = 0; pass < NR_PASSES; pass++) {
		table_for_each(row, rows) {
			if (!!row->ongoing == (pass == ONGOING))
				match_row(&m, row, pass);
		}
	}
	dict_clear(&m.first);
	free(m.next);
}

static void add_unseen_end(struct profile *sum, enum table_id id, struct task_row *row)
{
	struct offwake_row *wait = (void *)row;

	row->ongoing = false;
	if (id == TABLE_OFFWAKE && wait->waker_kind == SP_WAKER_STILL_BLOCKED) {
		wait->waker_kind = SP_WAKER_UNKNOWN;
		wait->waker = (struct party){ profile_add_string(sum, UNKNOWN_NAME) };
	}
	table_add(&sum->tables[id], row);
}

/* @next replaces the carried rows. Those without a match get one more chance, or go to @sum. */
static void advance(struct carry *carry, enum table_id id, struct table next, struct profile *sum)
{
	struct task_row *row;

	table_for_each(row, &carry->rows[id]) {
		if (row->ongoing == LAST_CHUNK) {
			row->ongoing = CHUNK_BEFORE;
			table_add(&next, row);
		} else if (row->ongoing == CHUNK_BEFORE && sum) {
			add_unseen_end(sum, id, row);
		}
	}
	table_clear(&carry->rows[id]);
	carry->rows[id] = next;
}

void carry_clip(struct carry *carry, struct profile *chunk)
{
	const struct task_row *row;

	for (enum table_id id = 0; id < NR_TASK_TABLES; id++) {
		struct table next = { .schema = &schemas[id] };

		if (!carry_has_table(id))
			continue;
		table_for_each(row, &chunk->tables[id]) {
			if (row->ongoing)
				table_add(&next, row);
		}
		match((struct matcher){ chunk, id, &carry->rows[id], .clipping = true },
		      &chunk->tables[id]);
		advance(carry, id, next, NULL);
	}
}

void carry_import(struct carry *carry, struct import *import)
{
	const void *row;

	for (enum table_id id = 0; id < NR_TASK_TABLES; id++) {
		struct table rows = { .schema = &schemas[id] };

		table_for_each(row, &carry->rows[id])
			import_row(import, &rows, row);
		table_clear(&carry->rows[id]);
		carry->rows[id] = rows;
	}
}

void carry_join(struct carry *carry, struct import *import)
{
	const struct task_row *row;

	for (enum table_id id = 0; id < NR_TASK_TABLES; id++) {
		struct table rows = { .schema = &schemas[id] }, next = rows;

		if (!carry_has_table(id))
			continue;
		table_for_each(row, &import->from->tables[id])
			import_row(import, &rows, row);
		match((struct matcher){ import->to, id, &carry->rows[id] }, &rows);
		table_for_each(row, &rows)
			table_add(row->ongoing ? &next : &import->to->tables[id], row);
		table_clear(&rows);
		advance(carry, id, next, import->to);
	}
}

void carry_flush(struct carry *carry, struct profile *sum, bool ends_here)
{
	struct task_row *row;

	for (enum table_id id = 0; id < NR_TASK_TABLES; id++) {
		table_for_each(row, &carry->rows[id]) {
			if (ends_here && row->ongoing == LAST_CHUNK)
				table_add(&sum->tables[id], row);
			else
				add_unseen_end(sum, id, row);
		}
	}
	carry_free(carry);
}

void carry_free(struct carry *carry)
{
	for (enum table_id id = 0; id < NR_TASK_TABLES; id++)
		table_clear(&carry->rows[id]);
}
