// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare.h"
#include "analysis/place.h"
#include "model/import.h"

#define HELPER_NAME	"schedprobe-sym"
#define DIGITS		"0123456789"
#define RUST_HASH	"::h"
#define RUST_HASH_DIGITS	16

static const struct field change_fields[] = {
	{ "base_count", FIELD_COUNT, offsetof(struct change, count[BEFORE]) },
	{ "count", FIELD_COUNT, offsetof(struct change, count[AFTER]) },
	{ "base_ns", FIELD_TOTAL, offsetof(struct change, ns[BEFORE]) },
	{ "ns", FIELD_TOTAL, offsetof(struct change, ns[AFTER]) },
	{}
};

static const struct schema change_schema = {
	"changes", change_fields, sizeof(struct change), offsetof(struct change, count)
};

struct matcher {
	struct comparison *comparison;
	const struct profile *from;
	enum compared side;
	u32 *frames;		/* by the ids of @from: the common id plus 1, or 0 */
};

/* The length of a function's name without what differs from build to build. */
static size_t stem_length(const char *name)
{
	static const char *const clones[] = {
		".isra.", ".constprop.", ".part.", ".cold", ".llvm.", ".lto_priv.", ".localalias",
		" [clone ",
	};
	size_t length = strlen(name), hash = excess(length, RUST_HASH_DIGITS + strlen(RUST_HASH));

	if (hash && starts_with(name + hash, RUST_HASH) &&
	    strspn(name + hash + strlen(RUST_HASH), DIGITS "abcdef") == RUST_HASH_DIGITS)
		length = hash;
	for (size_t i = 0; i < ARRAY_SIZE(clones); i++) {
		const char *at = strstr(name, clones[i]);

		/* Go's runtime.cold_start is no clone. */
		if (at && at > name && (!streq(clones[i], ".cold") || !at[5] || at[5] == '.'))
			length = min_u64(length, at - name);
	}
	return length;
}

static u32 add_and_free(struct profile *profile, char *text)
{
	u32 id = profile_add_string(profile, text);

	free(text);
	return id;
}

static u32 common_frame(struct matcher *m, u32 id)
{
	const struct frame *from = profile_frame(m->from, id);
	const char *name = profile_string(m->from, from->name);
	const char *file = basename(profile_string(m->from, from->module));
	struct profile *to = &m->comparison->profile;
	struct frame frame = { .flags = from->flags };

	if (m->frames[id])
		return m->frames[id] - 1;
	frame.name = add_and_free(to, from->flags & FRAME_UNNAMED ?
				  xasprintf("[%s]", *file ? file : "unknown") :
				  xasprintf("%.*s", (int)stem_length(name), name));
	m->frames[id] = profile_add_frame(to, &frame) + 1;
	return m->frames[id] - 1;
}

static u32 common_stack(struct matcher *m, struct stack stack)
{
	u32 *frames = xreallocarray(NULL, stack.nr, sizeof(*frames)), id;

	for (u32 i = 0; i < stack.nr; i++)
		frames[i] = common_frame(m, stack.frames[i]);
	id = profile_add_stack(&m->comparison->profile, frames, stack.nr);
	free(frames);
	return id;
}

/* "kworker/3:1-events" and "ksoftirqd/7" are named after a CPU, and after their last work. */
static u32 common_comm(struct matcher *m, u32 id)
{
	const char *name = profile_string(m->from, id), *slash = strchrnul(name, '/');
	bool numbered = *slash && strspn(slash + 1 + (slash[1] == 'u'), DIGITS) &&
			(starts_with(name, "kworker/") || !slash[1 + strspn(slash + 1, DIGITS)]);

	return add_and_free(&m->comparison->profile, numbered ?
			    xasprintf("%.*s/N", (int)(slash - name), name) : xasprintf("%s", name));
}

static u32 partial_stack(struct profile *profile)
{
	u32 frame = profile_add_mark(profile, TRUNCATED_NAME, FRAME_USER);

	return profile_add_stack(profile, &frame, 1);
}

static void add_wait(struct matcher *m, const struct party *task, u32 state,
		     const struct span_sum *sum, total_t runq_ns)
{
	struct change blocked = { common_comm(m, task->comm), state };
	struct change runq = { blocked.comm, SP_STATE_PREEMPTED };
	u32 ustack = m->comparison->user_stacks ? task->ustack : 0, frames[COMPARED_CALLERS];

	runq.count[m->side] = sum->count;
	runq.ns[m->side] = state == SP_STATE_PREEMPTED ? sum->total_ns : runq_ns;
	table_add(&m->comparison->by_stack, &runq);
	table_add(&m->comparison->by_place, &runq);
	/* These start when they are first needed, so one side can lack them. */
	if (state == SP_STATE_PREEMPTED || streq(profile_string(m->from, task->comm), HELPER_NAME))
		return;

	blocked.count[m->side] = sum->count;
	blocked.ns[m->side] = excess_total(sum->total_ns, runq_ns);
	blocked.kstack = common_stack(m, profile_stack(m->from, task->kstack));
	blocked.ustack = common_stack(m, profile_stack(m->from, ustack));
	table_add(&m->comparison->by_stack, &blocked);
	blocked.kstack = common_stack(m, kernel_gist(m->from, task->kstack));
	blocked.ustack = has_user_gap(m->from, ustack) ? partial_stack(&m->comparison->profile) :
			 common_stack(m, user_gist(m->from, ustack, frames, COMPARED_CALLERS));
	table_add(&m->comparison->by_place, &blocked);
}

static void scale(struct table *changes, enum compared side, u64 window_ns)
{
	struct change *change;

	table_for_each(change, changes)
		change->ns[side] = change->ns[side] * NSEC_PER_SEC / max_u64(window_ns, 1);
}

static void add_side(struct comparison *c, const struct profile *from, enum compared side)
{
	struct matcher m = { c, from, side, xzalloc(from->frames.nr * sizeof(u32)) };
	const struct offwake_row *wake;
	const struct offcpu_row *off;

	if (from->tracers & BIT(SP_TRACER_OFFCPU)) {
		table_for_each(off, &from->tables[TABLE_OFFCPU])
			add_wait(&m, &off->task, off->state, &off->sum, off->runq_ns);
	} else {
		table_for_each(wake, &from->tables[TABLE_OFFWAKE])
			add_wait(&m, &wake->task, wake->state, &wake->sum, wake->runq_ns);
	}
	scale(&c->by_stack, side, profile_window_ns(from));
	scale(&c->by_place, side, profile_window_ns(from));
	free(m.frames);
}

static struct change *without_callers(struct table *table, struct change change)
{
	change.ustack = 0;
	return table_add(table, &change);
}

static struct change *sum_at_place(struct table *sums, const struct change *change)
{
	return without_callers(sums, (struct change){ change->comm, change->state, change->kstack });
}

/*
 * Under load, the same wait can have its callers on one side and lack them on the
 * other. Where much of the time at a kernel place lacks them, none are told apart.
 */
static void merge_partial_places(struct comparison *c)
{
	struct table all = { &change_schema }, partial = all, merged = all;
	u32 partial_id = partial_stack(&c->profile);
	const struct change *change;

	table_for_each(change, &c->by_place) {
		without_callers(&all, *change);
		if (change->ustack == partial_id)
			without_callers(&partial, *change);
	}
	table_for_each(change, &c->by_place) {
		const total_t *all_ns = sum_at_place(&all, change)->ns;
		const total_t *partial_ns = sum_at_place(&partial, change)->ns;

		if (partial_ns[BEFORE] > all_ns[BEFORE] / 10 || partial_ns[AFTER] > all_ns[AFTER] / 10)
			without_callers(&merged, *change);
		else
			table_add(&merged, change);
	}
	table_clear(&all);
	table_clear(&partial);
	table_clear(&c->by_place);
	c->by_place = merged;
}

static bool has_time(const void *row, void *context)
{
	const struct change *change = row;

	return change->ns[BEFORE] || change->ns[AFTER];
}

/* Of two changes that are as large, the increase comes first. */
static int compare_changes(const void *left, const void *right, void *context)
{
	const struct change *a = left, *b = right;

	return compare_total(change_size(b), change_size(a)) ?:
	       compare_total(b->ns[AFTER], a->ns[AFTER]);
}

void comparison_init(struct comparison *c, const struct profile *before,
		     const struct profile *after, bool user_stacks)
{
	*c = (struct comparison){ user_stacks, {}, { &change_schema }, { &change_schema } };
	profile_copy(&c->profile, after, BIT(TABLE_COUNTERS));
	add_side(c, before, BEFORE);
	add_side(c, after, AFTER);
	merge_partial_places(c);
	table_filter(&c->by_stack, has_time, NULL);
	table_filter(&c->by_place, has_time, NULL);
	table_sort(&c->by_place, compare_changes, NULL);
}

void comparison_free(struct comparison *c)
{
	table_clear(&c->by_stack);
	table_clear(&c->by_place);
	profile_free(&c->profile);
}
