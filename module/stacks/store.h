/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stack store: each distinct stack once, at its real length, under a small
 * id. Probes look up without a lock, and take one only to add.
 *
 * Stacks that nothing names any more are collected in two rounds, so that
 * probes need no reference counts:
 *
 *	sp_stacks_unmark(), sp_stacks_mark() for each id in use
 *	sp_stacks_condemn()	the others can no longer be looked up
 *	wait for running probes, which may just have found one
 *	sp_stacks_mark() for each id in use
 *	sp_stacks_sweep()	frees the rest, and restores those
 *
 * One caller at a time does that, and nobody reads stacks meanwhile.
 */
#ifndef SP_STORE_H
#define SP_STORE_H

#include "../lib/table.h"
#include "../uapi.h"

/* Beside enum sp_stack_flags: it starts inside the locking functions. */
#define SP_STACK_IN_LOCK	0x80

/* Stands for an address in a module that is gone. */
#define SP_FRAME_UNLOADED	1

/* All that tells one stack from another. */
struct sp_trace {
	const u64 *frames;
	u8 nr;
	u8 flags;
	u16 exec_id;
	u32 tgid;		/* for a user stack, with @exec_id */
};

struct sp_stacks {
	u32 *buckets;
	u32 mask;
	unsigned long *marked;
	unsigned long *condemned;
	unsigned long *heads;	/* the first cell of each stack, also if condemned */
	struct sp_pool pool;
	raw_spinlock_t lock;	/* the hash chains, @condemned, @heads and @nr */
	u32 nr;
};

/* Memory for @capacity stacks that average 24 frames. */
size_t sp_stacks_bytes(u32 capacity);
void sp_stacks_init(struct sp_stacks *stacks, void *zeroed, u32 capacity);

/* The hash of a stack's frames starts at 0, and takes them in turn. */
static __always_inline u64 sp_hash_frame(u64 hash, u64 frame)
{
	return (hash + frame) * SP_HASH_FACTOR;
}

u64 sp_hash_frames(const struct sp_trace *trace);

/**
 * sp_stacks_find() - look a stack up
 * @stacks: the store
 * @trace: the stack
 *
 * Context: A probe, or the caller that collects. Takes no lock.
 * Return: its id, or SP_STACK_NONE.
 */
u32 sp_stacks_find(const struct sp_stacks *stacks,
		   const struct sp_trace *trace);

/* The same, for a caller that has sp_hash_frames() already. */
u32 sp_stacks_find_hashed(const struct sp_stacks *stacks,
			  const struct sp_trace *trace, u64 frames_hash);

/* Whether the stored stack @id is @trace, also if it is condemned. */
bool sp_stacks_has(const struct sp_stacks *stacks, u32 id, const struct sp_trace *trace);

/*
 * A stack is literal once it was seen to lie on a task's stack just as it is stored.
 * These are for the probe that has found or added @id.
 */
bool sp_stacks_is_literal(const struct sp_stacks *stacks, u32 id);
void sp_stacks_set_literal(struct sp_stacks *stacks, u32 id);

/**
 * sp_stacks_add() - store a stack that sp_stacks_find() did not find
 * @stacks: the store
 * @trace: the stack
 * @now_ns: kept with it
 *
 * Context: As sp_stacks_find(), but takes the store's lock.
 * Return: its id, or SP_STACK_LOST if there is no room.
 */
u32 sp_stacks_add(struct sp_stacks *stacks, const struct sp_trace *trace,
		  u64 now_ns);

static inline bool sp_stack_is_stored(u32 id)
{
	return id >= SP_STACK_FIRST && !(id & SP_STACK_COPY);
}

/* What takes the place of @id when its holder gives up a stored stack. */
static inline u32 sp_stack_dropped(u32 id)
{
	return sp_stack_is_stored(id) ? SP_STACK_LOST : id;
}

/* @out has room for SP_MAX_DEPTH frames. */
void sp_stacks_read(const struct sp_stacks *stacks, u32 id,
		    struct sp_stack *out);

void sp_stacks_unmark(struct sp_stacks *stacks);
/* Any number will do: what is no stored stack's id has no effect. */
void sp_stacks_mark(struct sp_stacks *stacks, u32 id);
u32 sp_stacks_nr_marked(const struct sp_stacks *stacks);
void sp_stacks_condemn(struct sp_stacks *stacks);
void sp_stacks_sweep(struct sp_stacks *stacks);

typedef bool sp_gone_fn(u64 address, const void *arg);

/* Replace the kernel frames for which @gone is true by SP_FRAME_UNLOADED, at any time. */
void sp_stacks_forget(struct sp_stacks *stacks, sp_gone_fn *gone, const void *arg);

#endif /* SP_STORE_H */
