// SPDX-License-Identifier: GPL-2.0
#include "analysis/interval.h"

struct carried {
	struct thread_row times;
	struct offwake_row wait;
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

static void clip_thread(struct thread_row *row, struct thread_row *owed)
{
	settle(&row->running_ns, &owed->running_ns);
	settle(&row->runq_ns, &owed->runq_ns);
	settle(&row->switches, &owed->switches);
	for (int state = 0; state < SP_NR_STATES; state++)
		settle(&row->blocked_ns[state], &owed->blocked_ns[state]);
}

static void clip_wait(struct offwake_row *row, struct offwake_row *owed)
{
	if (row->task.kstack != owed->task.kstack || row->sum.max_ns < owed->sum.total_ns)
		return;
	settle(&row->sum.total_ns, &owed->sum.total_ns);
	settle(&row->runq_ns, &owed->runq_ns);
}

void interval_clip(struct carry *carry, struct profile *profile)
{
	struct table *threads = &profile->tables[TABLE_THREADS];
	struct table *waits = &profile->tables[TABLE_OFFWAKE];
	struct thread_row *thread;
	struct offwake_row *wait;
	struct carry next = {};

	table_for_each(thread, threads) {
		if (thread->ongoing)
			add(&next, thread->task.tid)->times = *thread;
	}
	table_for_each(wait, waits) {
		if (wait->ongoing)
			add(&next, wait->task.tid)->wait = *wait;
	}

	/* What was ongoing is in an ended row if there is one. */
	for (u32 ongoing = 0; ongoing <= 1; ongoing++) {
		table_for_each(thread, threads) {
			struct carried *owed = find(carry, thread->task.tid);

			if (owed && thread->ongoing == ongoing)
				clip_thread(thread, &owed->times);
		}
		table_for_each(wait, waits) {
			struct carried *owed = find(carry, wait->task.tid);

			if (owed && wait->ongoing == ongoing)
				clip_wait(wait, &owed->wait);
		}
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
