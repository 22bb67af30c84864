// SPDX-License-Identifier: GPL-2.0
#include "capture/decode.h"
#include "capture/futex.h"
#include "capture/instance.h"
#include "capture/look.h"
#include "capture/mounts.h"

#define LOOKS_IN_A_TRACE	50
#define MIN_PERIOD_NS		(10 * NSEC_PER_MSEC)
#define MAX_PERIOD_NS		(200 * NSEC_PER_MSEC)
/* Between two looks there is at least so many times the CPU time of one. */
#define REST_FACTOR		20
/* The first takes several times as long, for names that the others reuse. */
#define FIRST_REST_FACTOR	5
/* Waits that looks have met, and whose ends have not come. Short ones may never. */
#define MAX_MET			65536

struct holders {
	const struct sp_owner *owners[SP_MAX_HOLDERS + 1];
	u32 nr;
};

struct looks {
	struct reader *reader;
	struct futexes futexes;
	struct mounts mounts;
	struct snapshot last;
	struct dict holders;	/* of the snapshot at hand, by key: a struct holders */
	struct dict met;	/* by a single wait's thread and start: an index in TABLE_AWAITED */
	u64 period_ns;
	u64 due_ns;
	bool has_looked;
};

#define add_text(profile, member)	profile_add_name(profile, member, sizeof(member))

static u32 name_of(const struct looks *looks, const struct sp_party *task)
{
	return reader_name(looks->reader, task->comm, task->tid, task->tgid);
}

static void note_holder(struct looks *looks, const struct sp_rec *record)
{
	const struct sp_owner *owner = record_payload(record);
	struct dict_entry *entry;
	struct holders *holders;

	if (record->size < sizeof(*record) + sizeof(*owner) || owner->task.tag >= SP_NR_EVIDENCES)
		return;
	entry = dict_add(&looks->holders, &owner->key, sizeof(owner->key));
	entry->pointer = entry->pointer ?: xzalloc(sizeof(*holders));
	holders = entry->pointer;
	if (holders->nr < ARRAY_SIZE(holders->owners))
		holders->owners[holders->nr++] = owner;
}

/* The object's name, from that of the file and what the module has said. To be freed. */
static char *object_name(const struct sp_awaited *from, const char *file)
{
	int length = (int)strnlen(from->name, sizeof(from->name));

	if (from->kind == SP_OBJECT_PIPE && *file)
		return xasprintf("pipe %s", file);
	if (!length || !*file)
		return xasprintf("%.*s%s", length, from->name, file);
	return xasprintf("%.*s %s %s", length, from->name,
			 from->kind == SP_OBJECT_FILE_LOCK ? "on" : "of", file);
}

static struct object describe(struct looks *looks, const struct sp_awaited *from, const char *path)
{
	struct profile *profile = looks->reader->profile;
	struct object object = { from->kind };
	char *file = *from->fs_type ? mounts_locate(&looks->mounts, profile, from, path, &object) :
				      xzalloc(1);
	char *name = object_name(from, file);

	object.id = reader_lock(looks->reader, from->lock);
	object.name = profile_add_name(profile, name, strlen(name)) ?: object.id;
	free(file);
	free(name);
	return object;
}

/* Returns the index of the last row. */
static size_t add_with_holders(struct looks *looks, struct awaited_row *row, u32 key)
{
	const struct holders *holders = dict_pointer(&looks->holders, &key, sizeof(key));
	struct profile *profile = looks->reader->profile;
	struct table *rows = &profile->tables[TABLE_AWAITED];
	const struct awaited_row *added = holders ? NULL : table_add(rows, row);

	for (; holders && row->rank < holders->nr; row->rank++) {
		const struct sp_party *holder = &holders->owners[row->rank]->task;

		row->holder = (struct party){ name_of(looks, holder), holder->tid, holder->tgid };
		row->evidence = holder->tag;
		added = table_add(rows, row);
	}
	return added - (const struct awaited_row *)rows->rows;
}

static void read_awaited(struct reader *r, const struct sp_rec *record, void *context)
{
	const struct sp_awaited *from;
	struct looks *looks = context;
	struct awaited_row row;
	const char *path;
	size_t index;

	from = record->type == SP_REC_AWAITED || record->type == SP_REC_WAS_AWAITED ?
	       reader_take(r, sizeof(*from)) : NULL;
	if (!from || from->kind > SP_OBJECT_FREEZER || !from->task.tid)
		return;
	path = reader_take_string(r);
	row = (struct awaited_row){
		{ name_of(looks, &from->task), from->task.tid, from->task.tgid,
		  reader_stack(r, from->task.kstack, false) },
		.ongoing = record->flags & SP_REC_ONGOING,
		.object = describe(looks, from, path),
		.syscall = add_text(r->profile, from->syscall),
		.inferred = !!(from->flags & SP_AWAITED_INFERRED),
		.full = !!(from->flags & SP_AWAITED_FULL),
		.serves = !!(from->flags & SP_AWAITED_SERVES),
		.count = 1,
		.length_ns = from->length_ns,
	};
	if (from->kind == SP_OBJECT_FUTEX)
		futex_describe(&looks->futexes, r->profile, from, &row);
	if (from->kind == SP_OBJECT_SEMAPHORE &&
	    !semaphore_describe(&looks->futexes, r->profile, from, &row))
		return;
	index = add_with_holders(looks, &row, record->type == SP_REC_AWAITED ? from->key : 0);
	if (looks->met.nr == MAX_MET)
		dict_clear(&looks->met);
	if (from->kind && (r->profile->tracers & BIT(SP_TRACER_TIMELINE)))
		dict_add(&looks->met, (u64[]){ from->task.tid, from->start_ns },
			 2 * sizeof(u64))->value = index;
}

void looks_label_waits(struct looks *looks, size_t first)
{
	struct table *tables = looks->reader->profile->tables;

	for (size_t i = first; i < tables[TABLE_WAITS].nr && looks->met.nr; i++) {
		struct wait_row *wait = table_row(&tables[TABLE_WAITS], i);
		const u64 key[] = { wait->event.task.tid, wait->event.start_ns };
		struct dict_entry *entry = dict_find(&looks->met, key, sizeof(key));
		struct awaited_row *row;

		if (!entry)
			continue;
		row = table_row(&tables[TABLE_AWAITED], entry->value);
		wait->object = row->object;
		wait->inferred = row->inferred;
		/* The module keeps no stack with an earlier look. */
		row->task.kstack = row->task.kstack ?: wait->event.task.kstack;
		if (!wait->event.ongoing)
			dict_remove(&looks->met, entry);
	}
}

static void add_snapshot(struct looks *looks, struct snapshot snapshot)
{
	const struct sp_rec *record;
	struct holders *holders;

	snapshot_for_each(record, &snapshot) {
		if (record->type == SP_REC_OWNER)
			note_holder(looks, record);
	}
	instance_check(reader_visit(looks->reader, &snapshot, read_awaited, looks));
	dict_for_each_pointer(holders, &looks->holders)
		free(holders);
	dict_clear(&looks->holders);
	free(snapshot.data);
}

/* At random, or they could keep step with what they look at. */
static void plan_next(struct looks *looks, u64 least_ns)
{
	u64 rest_ns = looks->period_ns / 2 + (u64)random() % looks->period_ns;

	looks->due_ns = monotonic_ns() + max_u64(rest_ns, least_ns);
}

struct looks *looks_begin(struct reader *reader, struct sp_symbols *symbols, u64 duration_ns)
{
	struct looks *looks = xzalloc(sizeof(*looks));

	looks->reader = reader;
	looks->futexes.symbols = symbols;
	looks->period_ns = min_u64(max_u64(duration_ns / LOOKS_IN_A_TRACE, MIN_PERIOD_NS),
				   MAX_PERIOD_NS);
	if (!duration_ns)
		looks->period_ns = MAX_PERIOD_NS;
	plan_next(looks, 0);
	return looks;
}

u64 looks_due_ns(const struct looks *looks)
{
	return looks->due_ns;
}

void looks_take(struct looks *looks)
{
	u64 before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct snapshot snapshot = instance_try_snapshot("look");

	if (snapshot.data)
		add_snapshot(looks, snapshot);
	plan_next(looks, (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns) *
			 (looks->has_looked ? REST_FACTOR : FIRST_REST_FACTOR));
	looks->has_looked = true;
}

void looks_take_last(struct looks *looks)
{
	looks->last = instance_try_snapshot("look ongoing");
	if (!looks->last.data)
		notice("warning: memory is short, so what tasks wait for could not be looked up");
}

void looks_add_last(struct looks *looks)
{
	if (looks->last.data)
		add_snapshot(looks, looks->last);
	looks->last.data = NULL;
	looks_label_waits(looks, 0);
	dict_clear(&looks->met);
	futexes_forget(&looks->futexes);
	mounts_forget(&looks->mounts);
}

void looks_add_past(struct reader *reader, struct snapshot snapshot)
{
	looks_add_last(&(struct looks){ reader, .last = snapshot });
}

void looks_free(struct looks *looks)
{
	if (looks)
		dict_clear(&looks->met);
	free(looks);
}
