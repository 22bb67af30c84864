// SPDX-License-Identifier: GPL-2.0
/*
 * Where threads run. Preemptions by interrupts and the backtraces of long runs are samples
 * of that. Other preemptions only show where a task wakes somebody.
 */
#include "analysis/follow.h"

#define MAX_USER_FRAMES	64
/* A whole stack gives its callers to at most so many samples that lack theirs. */
#define MAX_BORROWERS	20

/* The kernel's work that can take a task's time without being its own. */
static const u64 imposed[] = {
	SP_FN(MEMORY_HIGH), SP_FN(CGROUP_RECLAIM), SP_FN(RECLAIM), SP_FN(COMPACTION),
	SP_FN(SWAP_IN), SP_FN(PAGE_READ),
};

struct samples {
	const struct follower *f;
	struct hop *hop;
	struct tally places, functions, handlers, ustacks;
	u64 nr;
	u64 imposed[ARRAY_SIZE(imposed)];
	u64 interrupts;
	u64 own_softirqs;
};

static void count_functions(struct samples *s, u32 ustack, u64 count)
{
	u32 frames[MAX_USER_FRAMES], names[MAX_USER_FRAMES];
	struct stack stack = user_gist(s->f->profile, ustack, frames, MAX_USER_FRAMES);

	for (u32 i = 0, before; i < stack.nr; i++) {
		names[i] = frame_at(s->f->profile, stack, i)->name;
		for (before = 0; names[before] != names[i]; before++)
			;
		if (before == i)
			tally_add(&s->functions, &names[i], sizeof(u32), count);
	}
}

static void add_sample(struct samples *s, struct party where, u64 count)
{
	const struct profile *profile = s->f->profile;
	struct place place = place_of(profile, &where);
	u64 kinds = stack_kinds(profile, where.kstack);
	struct source source;

	s->nr += count;
	for (size_t i = 0; i < ARRAY_SIZE(imposed); i++)
		s->imposed[i] += kinds & imposed[i] ? count : 0;
	if (kinds & SP_FN(BH_ENABLE)) {
		s->own_softirqs += count;
	} else if (kinds & SP_FN(SOFTIRQ)) {
		source = source_of(profile, where.kstack);
		s->interrupts += count;
		if (tally_add(&s->handlers, &source.handler, sizeof(u32), count))
			s->hop->interrupt = source;
	}
	if (where.ustack)
		tally_add(&s->ustacks, &where.ustack, sizeof(u32), count);
	if ((place.kernel || place.user) && tally_add(&s->places, &place, sizeof(place), count)) {
		s->hop->place = place;
		s->hop->evidence = (struct evidence){ place };
		s->hop->task.kstack = where.kstack;
		s->hop->task.ustack = where.ustack;
	}
}

static void add_run(struct samples *s, const struct run *run)
{
	for (u32 i = 0; i < run->samples.nr; i++) {
		const struct run_sample *sample = table_row(
			&s->f->profile->tables[TABLE_RUN_SAMPLES], run->samples.first + i);
		struct party where = { .kstack = sample->kstack, .ustack = sample->ustack };
		u64 ns = run->event.start_ns + sample->offset_ns;

		if (time_during(s->f, ns, ns + 1))
			add_sample(s, where, max_u64(run->nr_taken / run->samples.nr, 1));
	}
}

static bool is_cut_short(const struct profile *profile, u32 ustack)
{
	struct stack stack = profile_stack(profile, ustack);

	return stack.nr && (frame_at(profile, stack, stack.nr - 1)->flags & FRAME_MARK);
}

/* The name of the innermost function, or without one that of its file. */
static u32 leaf_of(const struct profile *profile, u32 ustack)
{
	const struct frame *frame;
	u32 id;

	if (!user_gist(profile, ustack, &id, 1).nr)
		return 0;
	frame = profile_frame(profile, id);
	return frame->flags & FRAME_UNNAMED ? frame->module : frame->name;
}

/*
 * A short preemption often has only its innermost frame. Move the samples of such
 * stacks to the whole ones with the same leaf, or they would outvote every caller.
 */
static void lend_callers(const struct profile *profile, const struct dict *ustacks)
{
	struct tally wholes = {}, cuts = {};

	for (u32 i = 0; i < ustacks->nr; i++) {
		u32 ustack = *(const u32 *)dict_key(ustacks, i), leaf = leaf_of(profile, ustack);

		tally_add(is_cut_short(profile, ustack) ? &cuts : &wholes, &leaf, sizeof(leaf),
			  ustacks->entries[i]->total);
	}
	for (u32 i = 0; i < ustacks->nr; i++) {
		u32 ustack = *(const u32 *)dict_key(ustacks, i), leaf = leaf_of(profile, ustack);
		total_t whole = tally_get(&wholes, &leaf, sizeof(leaf));
		total_t cut = tally_get(&cuts, &leaf, sizeof(leaf));
		total_t moved = min_total(cut, whole * MAX_BORROWERS);
		total_t *samples = &ustacks->entries[i]->total;

		if (!moved)
			continue;
		if (is_cut_short(profile, ustack))
			*samples -= *samples * moved / cut;
		else
			*samples += *samples * moved / whole;
	}
	tally_free(&wholes);
	tally_free(&cuts);
}

/* The innermost functions that most samples share say what the work is; the leaves differ. */
static void find_common_code(struct samples *s)
{
	const struct dict *ustacks = &s->ustacks.sums;
	u32 frames[MAX_USER_FRAMES], code[MAX_CODE], most = 0;
	total_t all = 0;

	lend_callers(s->f->profile, ustacks);
	for (u32 i = 0; i < ustacks->nr; i++) {
		count_functions(s, *(const u32 *)dict_key(ustacks, i),
				(u64)ustacks->entries[i]->total);
		all += ustacks->entries[i]->total;
	}
	for (u32 i = 0; i < ustacks->nr; i++) {
		struct stack stack = user_gist(s->f->profile, *(const u32 *)dict_key(ustacks, i),
					       frames, MAX_USER_FRAMES);
		u32 nr = 0, shared = 0;

		memset(code, 0, sizeof(code));
		for (u32 j = 0; j < stack.nr; j++) {
			const struct frame *frame = frame_at(s->f->profile, stack, j);

			if ((frame->flags & FRAME_UNNAMED) || (nr && code[nr - 1] == frame->name) ||
			    streq(profile_string(s->f->profile, frame->name), "_start") ||
			    tally_get(&s->functions, &frame->name, sizeof(u32)) <= all / 2)
				continue;
			shared++;
			if (nr < MAX_CODE)
				code[nr++] = frame->name;
		}
		if (shared > most) {
			most = shared;
			memcpy(s->hop->code, code, sizeof(code));
		}
	}
}

void hop_find_code(const struct follower *f, struct hop *hop)
{
	struct samples s = { f, hop };
	const struct wait_kind *wait;
	const struct task *task;
	const struct run *run;

	group_for_each_wait(wait, task, f) {
		if (wait->traits & WAIT_AT_RANDOM)
			add_sample(&s, wait->row.task, wait->row.sum.count);
	}
	table_for_each(run, &f->profile->tables[TABLE_RUNS]) {
		if (is_in_group(f, run->event.task.tid))
			add_run(&s, run);
	}
	find_common_code(&s);

	for (size_t i = 0; i < ARRAY_SIZE(imposed); i++)
		hop->kinds |= s.imposed[i] > s.nr / 3 ? imposed[i] : 0;
	hop->kinds |= s.own_softirqs > s.interrupts ? SP_FN(BH_ENABLE) : 0;
	if (s.interrupts <= s.nr / 8)
		hop->interrupt = (struct source){};
	tally_free(&s.places);
	tally_free(&s.functions);
	tally_free(&s.handlers);
	tally_free(&s.ustacks);
}
