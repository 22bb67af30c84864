/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of what an instance has, as the records of uapi.h. */
#ifndef SP_SNAPSHOT_H
#define SP_SNAPSHOT_H

#include "../lib/map.h"
#include "instance.h"

struct sp_ring;

enum sp_snapshot_flags {
	SP_SNAP_ONGOING = 1,	/* add what is not over yet */
	SP_SNAP_DRAIN = 2,	/* forget the rest, if all went well */
	SP_SNAP_LOOK = 4,	/* in place of the tracers' data: see look.h */
	SP_SNAP_PAST = 8,	/* the tracers' data, and then a look */
	SP_SNAP_STALLS = 16,	/* of single waits, only the longest that were not idle */
};

struct sp_snapshot {
	void *data;
	size_t len;
	size_t room;
	struct sp_map names;		/* where the record of a stack or a symbol is */
	void *scratch[SP_NR_TRACERS];	/* for vfree(); kept from one taking to the next */

	struct sp_tracer_settings settings[SP_NR_TRACERS];	/* of the instance */
	bool unmatched;			/* the filters have selected no task */

	/* Optional, and set by whoever takes it. */
	u64 since_ns;			/* single waits that ended earlier are not wanted */
	const u32 *chosen;		/* the indices of the only records to look at */
	u32 nr_chosen;

	/* While it is being taken. */
	struct sp_instance *inst;
	unsigned int flags;
	unsigned int types;		/* a bit for each kind of row to keep */
	u64 now_ns;			/* for what is ongoing */
	sp_total_t sums[SP_NR_TRACERS][2];	/* zeroed, for a tracer to add up what is ongoing */
	struct sp_stack *stack;		/* a buffer for anybody */
	unsigned int unloads;		/* sp_unload_count() as it began */
	bool unnamed;			/* a name was not trusted because of that */
	int error;			/* sticks, so nobody else need check */
};

/**
 * sp_snapshot_take() - fill a snapshot
 * @snap: zeroed, or an earlier one to be replaced
 * @inst: the instance
 * @flags: of enum sp_snapshot_flags
 * @types: a bit for each enum sp_rec_type of rows and events that is wanted
 *
 * Context: May sleep. Tracing goes on meanwhile, and so do other readers, unless
 * this is a drain.
 * Return: 0, or -ENOMEM or -EINTR with the snapshot empty and nothing forgotten.
 */
int sp_snapshot_take(struct sp_snapshot *snap, struct sp_instance *inst,
		     unsigned int flags, unsigned int types);
void sp_snapshot_free(struct sp_snapshot *snap);

static inline void *sp_payload(const struct sp_rec *rec)
{
	return (void *)(rec + 1);
}

static inline struct sp_rec *sp_snapshot_at(const struct sp_snapshot *snap,
					    size_t at)
{
	return at < snap->len ? snap->data + at : NULL;
}

#define sp_for_each_rec(rec, snap)					\
	for ((rec) = sp_snapshot_at(snap, 0); (rec);			\
	     (rec) = sp_snapshot_at(snap, (void *)(rec) - (snap)->data + (rec)->size))

/* For each step of a long walk: lets others run, and is false after any failure. */
static inline bool sp_snapshot_goes_on(struct sp_snapshot *snap)
{
	if (sp_should_stop())
		snap->error = -EINTR;
	return !snap->error;
}

/* Room for a payload, or NULL. Earlier pointers into the snapshot go stale. */
void *sp_snapshot_reserve(struct sp_snapshot *snap, size_t bytes);
void sp_snapshot_commit(struct sp_snapshot *snap, enum sp_rec_type type,
			u16 flags, size_t bytes);
void sp_snapshot_add(struct sp_snapshot *snap, enum sp_rec_type type, u16 flags,
		     const void *payload, size_t bytes);

/* Add a payload that is @head, followed by two strings. */
void sp_snapshot_add_text(struct sp_snapshot *snap, enum sp_rec_type type,
			  const void *head, size_t head_bytes, const char *first,
			  const char *second);

/* Whether records of @type are kept. */
bool sp_snapshot_wants(const struct sp_snapshot *snap, enum sp_rec_type type);

/*
 * Add what @ring has, which is under the lock of @local's CPU. @finish, if any,
 * can change each payload up to the ring's largest, and returns its size.
 * Returns how many records the ring has refused, or had and no longer has.
 */
u64 sp_snapshot_ring(struct sp_snapshot *snap, const struct sp_local *local,
		     struct sp_ring *ring,
		     size_t (*finish)(struct sp_snapshot *snap, void *payload));

/* Add the counter GROUP.NAME. @setting is the one to raise, or "". */
void sp_snapshot_gauge(struct sp_snapshot *snap, const char *group,
		       const char *name, sp_total_t value);
void sp_snapshot_total(struct sp_snapshot *snap, const char *group,
		       const char *name, sp_total_t value);
void sp_snapshot_loss(struct sp_snapshot *snap, const char *group,
		      const char *name, sp_total_t value, const char *setting);

/*
 * Add the counters of what a tracer's first table has not kept. @untracked_ns is
 * time that was lost because tasks found no record.
 */
void sp_snapshot_lost(struct sp_snapshot *snap, enum sp_tracer_id id, sp_total_t untracked_ns);

/* Add the counter of rows that gave up their stacks in a tracer's tables. */
void sp_snapshot_dropped_stacks(struct sp_snapshot *snap, enum sp_tracer_id id);

/* Add the counter of events that did not stay in a tracer's rings. */
void sp_snapshot_overrun(struct sp_snapshot *snap, const char *group, u64 value);

/* The sum over all CPUs of the u64 at @offset in a tracer's local data. */
u64 sp_local_sum(const struct sp_instance *inst, enum sp_tracer_id id,
		 size_t offset);
/* The same for an sp_total_t. */
sp_total_t sp_local_total(const struct sp_instance *inst, enum sp_tracer_id id,
			  size_t offset);

#endif /* SP_SNAPSHOT_H */
