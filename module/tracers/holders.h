/* SPDX-License-Identifier: GPL-2.0 */
/* The mutexes that have waiters, and what their holders do meanwhile. */
#ifndef SP_HOLDERS_H
#define SP_HOLDERS_H

#include "holds.h"

#define SP_QUEUE_BITS	8

struct sp_snapshot;

struct sp_queue_bucket {
	raw_spinlock_t lock;	/* its chain, and the queues in it */
	u32 first;
};

struct sp_holders {
	const struct sp_holds *holds;
	struct sp_pool queues;
	struct sp_queue_bucket buckets[1 << SP_QUEUE_BITS];
};

extern const struct sp_row_type sp_holder_rows;

size_t sp_holders_bytes(const struct sp_instance *inst);
void sp_holders_init(struct sp_holders *holders, const struct sp_instance *inst,
		     const struct sp_holds *holds, void *zeroed);

static inline struct sp_queue_bucket *sp_queue_bucket(struct sp_holders *holders,
						      u64 lock)
{
	return &holders->buckets[lock * SP_HASH_FACTOR >> (64 - SP_QUEUE_BITS)];
}

/* False if @lock has no waiters. It only reads, so it shares nothing. */
static inline bool sp_may_have_waiters(struct sp_holders *holders, u64 lock)
{
	return READ_ONCE(sp_queue_bucket(holders, lock)->first);
}

enum sp_queue_event {
	SP_QUEUE_JOIN,		/* the current task begins to wait */
	SP_QUEUE_QUIT,		/* it stops waiting, without the lock */
	SP_QUEUE_WIN,		/* it stops waiting, with the lock */
	SP_QUEUE_TAKE,		/* it gets the lock, and was not among the waiters */
	SP_QUEUE_TRY,		/* it may get the lock with no further word */
	SP_QUEUE_MISS,		/* it did not, and will not be among the waiters */
	SP_QUEUE_RELEASE,
};

/**
 * sp_holders_tell() - note what the current task does with a lock
 * @holders: the queues
 * @local: this CPU
 * @task: the current task's record
 * @event: what it does
 * @lock: the mutex
 *
 * Context: A probe. Takes the lock of the mutex's bucket.
 * Return: false if there was no room for a queue, or for a holder's row.
 */
bool sp_holders_tell(struct sp_holders *holders, struct sp_local *local,
		     struct sp_task *task, enum sp_queue_event event, u64 lock);

/* Whether @lock has waiters. Not for probes. */
bool sp_holders_is_awaited(struct sp_holders *holders, u64 lock);

/* Add those who have a lock that others wait for right now. */
void sp_holders_ongoing(struct sp_holders *holders, struct sp_snapshot *snap);

#endif /* SP_HOLDERS_H */
