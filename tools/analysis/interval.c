// SPDX-License-Identifier: GPL-2.0
#include "analysis/interval.h"

/* What a report had of one thread's ongoing run or wait. */
struct debt {
	struct thread_row times;
	struct offwake_row wait;
	bool due;		/* this report has it again */
};

/* What ends while a snapshot is being taken is in neither, and comes one report late. */
enum { LATE, LAST, NR_DEBTS };

struct carried {
	struct debt debts[NR_DEBTS];
};

static struct carried *find(const struct carry *carry, u32 tid)
{
	const struct dict_entry *entry = dict_find(&carry->by_tid, &tid, sizeof(tid));

	return entry ? &carry->threads[entry->id] : NULL;
}

static struct carried *add(struct carry *carry, u32 tid)
{
	u32 nr = carry->by_tid.nr, id = dict_add(&carry->by_tid, &tid, sizeof(tid))->id;

	carry->threads = grow(carry->threads, &carry->room, id + 1, sizeof(*carry->threads));
	if (id == nr)
		carry->threads[id] = (struct carried){};
	return &carry->threads[id];
}

static void settle(u64 *value, u64 *owed)
{
	u64 amount = min_u64(*value, *owed);

	*value -= amount;
	*owed -= amount;
}

static void settle_total(total_t *value, total_t *owed)
{
	total_t amount = min_total(*value, *owed);

	*value -= amount;
	*owed -= amount;
}

static void clip_thread(struct thread_row *row, struct debt *debt)
{
	struct thread_row *owed = &debt->times;

	/* The clocks of two CPUs differ a little. */
	if (row->first_ns > owed->first_ns + (owed->last_ns - owed->first_ns) / 2)
		return;
	debt->due = true;
	settle(&row->running_ns, &owed->running_ns);
	settle(&row->runq_ns, &owed->runq_ns);
	settle(&row->switches, &owed->switches);
	for (int state = 0; state < SP_NR_STATES; state++)
		settle(&row->blocked_ns[state], &owed->blocked_ns[state]);
}

static void clip_wait(struct offwake_row *row, struct debt *debt)
{
	struct offwake_row *owed = &debt->wait;

	if (!debt->due || row->task.kstack != owed->task.kstack ||
	    row->sum.max_ns < owed->sum.total_ns)
		return;
	settle_total(&row->sum.total_ns, &owed->sum.total_ns);
	settle_total(&row->runq_ns, &owed->runq_ns);
}

static void clip(struct carry *carry, struct profile *profile, bool ongoing)
{
	struct thread_row *thread;
	struct offwake_row *wait;
	struct carried *owed;

	table_for_each(thread, &profile->tables[TABLE_THREADS]) {
		owed = find(carry, thread->task.tid);
		for (int i = 0; owed && thread->ongoing == ongoing && i < NR_DEBTS; i++)
			clip_thread(thread, &owed->debts[i]);
	}
	table_for_each(wait, &profile->tables[TABLE_OFFWAKE]) {
		owed = find(carry, wait->task.tid);
		for (int i = 0; owed && wait->ongoing == ongoing && i < NR_DEBTS; i++)
			clip_wait(wait, &owed->debts[i]);
	}
}

void interval_clip(struct carry *carry, struct profile *profile)
{
	const struct thread_row *thread;
	const struct offwake_row *wait;
	struct carry next = {};

	table_for_each(thread, &profile->tables[TABLE_THREADS]) {
		if (thread->ongoing)
			add(&next, thread->task.tid)->debts[LAST].times = *thread;
	}
	table_for_each(wait, &profile->tables[TABLE_OFFWAKE]) {
		if (wait->ongoing)
			add(&next, wait->task.tid)->debts[LAST].wait = *wait;
	}

	/* What was ongoing is in an ended row if there is one. */
	clip(carry, profile, false);
	clip(carry, profile, true);
	for (u32 i = 0; i < carry->by_tid.nr; i++) {
		const struct debt *debt = &carry->threads[i].debts[LAST];

		if (!debt->due && debt->times.task.tid)
			add(&next, debt->times.task.tid)->debts[LATE] = *debt;
	}
	carry_free(carry);
	*carry = next;
}

void carry_free(struct carry *carry)
{
	dict_clear(&carry->by_tid);
	free(carry->threads);
	*carry = (struct carry){};
}
