// SPDX-License-Identifier: GPL-2.0
/* The owner of a pthread mutex, in a made-up process. */
#include "capture/futex.h"
#include "example.h"
#include "symbols/symbols.h"

#define PID	100

static u32 owner, awake;

bool __wrap_sp_symbols_read(struct sp_symbols *symbols, const struct sp_sleeper_id *sleeper,
			    u64 address, void *to, size_t size)
{
	const u32 mutex[8] = { 2, 0, owner, 1 };

	memcpy(to, mutex, size);
	return (u32)sleeper->tid != awake;
}

char *__wrap_sp_symbols_variable(struct sp_symbols *symbols, pid_t tgid, u64 address)
{
	return NULL;
}

/* Threads 101 and 102 were seen to wait for one mutex. Returns whom 102 waits for. */
static u32 holder_for_102(void)
{
	struct futexes futexes = { (void *)&owner };
	struct awaited_row row;
	struct profile profile;

	profile_init(&profile);
	for (u32 tid = 101; tid <= 103; tid++)
		table_add(&profile.tables[TABLE_THREADS],
			  &(struct thread_row){ { 0, tid, PID }, true, .inner_tid = tid });
	for (u32 tid = 101; tid <= 102; tid++) {
		const struct sp_awaited from = { { .tid = tid, .tgid = PID }, .address = 4096 };

		row = (struct awaited_row){ { 0, tid, PID }, .ongoing = true };
		futex_describe(&futexes, &profile, &from, &row);
	}
	futexes_forget(&futexes);
	profile_free(&profile);
	return row.holder.tid;
}

TEST(another_thread_holds_it)
{
	owner = 103;
	awake = 103;
	expect(holder_for_102() == 103);
}

TEST(thread_locked_it_twice)
{
	owner = 102;
	expect(holder_for_102() == 102);
}

TEST(waiter_has_taken_it_since_the_look)
{
	owner = 102;
	awake = 102;
	expect(holder_for_102() == 0);
}
