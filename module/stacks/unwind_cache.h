/* SPDX-License-Identifier: GPL-2.0 */
/* A cache of what x86's ORC unwinder knows. Frame pointers need none. */
#ifndef SP_UNWIND_CACHE_H
#define SP_UNWIND_CACHE_H

#include <linux/mm.h>
#include <linux/string.h>

#include "origin.h"

#ifdef CONFIG_UNWINDER_ORC

#define SP_UNWIND_CACHE_BITS	12
#define SP_UNWIND_CACHE_ROOM	(THREAD_SIZE / sizeof(long))

/* How to get from a return address to the next. */
struct sp_unwind_rule {
	s32 ip;			/* all kernel code is in the top 2 GiB */
	u16 size;		/* of a frame that has a fixed one */
	u8 kind;
	union {
		s8 bp_slot;
		u8 regs_at;
	};
};

struct sp_unwind_cache {
	struct sp_unwind_rule rules[1 << SP_UNWIND_CACHE_BITS][2];
	unsigned long irq_top;	/* the end of this CPU's interrupt stack, once it is known */
	u32 doubts;
};

/**
 * sp_unwind_cached() - walk this event's stack by the cache alone
 * @cache: this CPU's, which learns from a miss
 * @origin: where to start
 * @interrupt: only a handler's part of the stack is wanted
 * @frames: room for SP_UNWIND_CACHE_ROOM
 *
 * Context: A probe.
 * Return: the number of frames, up to SP_MAX_DEPTH, or 0 if there is any doubt.
 */
u32 sp_unwind_cached(struct sp_unwind_cache *cache, const struct sp_origin *origin,
		     bool interrupt, u64 *frames);

static inline bool sp_unwind_cache_knows_more(const struct sp_unwind_cache *cache,
					      const u64 *real, u32 nr)
{
	return false;
}

#else

#define SP_UNWIND_CACHE_ROOM	SP_UNWIND_ROOM

struct sp_unwind_cache {
	u32 nr;			/* of @frames, in the latest walk */
	/* For frames.c: a frame takes two words at least. */
	u64 frames[2 + IRQ_STACK_SIZE / 16];
};

static inline u32 sp_unwind_cached(struct sp_unwind_cache *cache,
				   const struct sp_origin *origin,
				   bool interrupt, u64 *frames)
{
	return 0;
}

/*
 * Whether the latest walk has the kernel's @nr @real frames, and goes on into generated
 * code. ftrace disowns a trampoline while preempted tasks are still in it, and the
 * kernel's unwinder then stops there. The walk is the true stack.
 */
static inline bool sp_unwind_cache_knows_more(const struct sp_unwind_cache *cache,
					      const u64 *real, u32 nr)
{
	return nr < cache->nr &&
	       cache->frames[nr] >= MODULES_VADDR && cache->frames[nr] < MODULES_END &&
	       !memcmp(cache->frames, real, nr * sizeof(*real));
}

#endif

/* An empty slot must be a rule that ends a walk: a damaged stack can match it. */
static inline void sp_unwind_cache_clear(struct sp_unwind_cache *cache)
{
	memset(cache, 0xff, sizeof(*cache));
}

#endif /* SP_UNWIND_CACHE_H */
