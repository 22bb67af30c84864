// SPDX-License-Identifier: GPL-2.0
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/sched.h>
#include <linux/swab.h>

#include "store.h"

#define HEAD_FRAMES	4
#define TAIL_FRAMES	7
#define MEAN_FRAMES	24
/* Chance never makes a chain so long, but a user who chooses frames can. */
#define MAX_CHAIN	32

/* A stack is a head and a list of tails, all cells of one pool. */
struct head {
	u32 more;
	u32 next;		/* in the hash chain */
	u32 hash;
	u32 literal;
	u64 identity;
	u64 time_ns;
	u64 frames[HEAD_FRAMES];
};

struct tail {
	u32 more;
	u64 frames[TAIL_FRAMES];
};

static u64 sp_stacks_identity_of(const struct sp_trace *trace)
{
	u64 identity;

	/* From @nr to @tgid. The module is for little-endian machines only. */
	memcpy(&identity, (const void *)trace + offsetof(struct sp_trace, nr),
	       sizeof(identity));
	return identity;
}

static u8 sp_stacks_head_nr(const struct head *head)
{
	return head->identity;
}

static u8 sp_stacks_head_flags(const struct head *head)
{
	return head->identity >> 8;
}

static void *sp_stacks_cell_at(const struct sp_stacks *stacks, u32 index)
{
	return (struct head *)stacks->pool.cells + index;
}

static u32 sp_stacks_id_of(u32 index)
{
	return index + SP_STACK_FIRST - 1;
}

static u32 sp_stacks_index_of(u32 id)
{
	return id - SP_STACK_FIRST + 1;
}

/* Enough even if the last cell of every stack has one frame. */
static u32 sp_stacks_cells_for(u32 capacity)
{
	return capacity +
	       DIV_ROUND_UP(capacity * (MEAN_FRAMES - HEAD_FRAMES +
					TAIL_FRAMES - 1), TAIL_FRAMES);
}

static u32 sp_stacks_buckets_for(u32 capacity)
{
	return roundup_pow_of_two(capacity) * 2;
}

static size_t sp_stacks_bitmap_bytes(u32 cells)
{
	return BITS_TO_LONGS(cells + 1) * sizeof(long);
}

size_t sp_stacks_bytes(u32 capacity)
{
	u32 cells = sp_stacks_cells_for(capacity);

	return sp_pool_bytes(cells, sizeof(struct head)) +
	       3 * sp_stacks_bitmap_bytes(cells) + sp_stacks_buckets_for(capacity) * sizeof(u32);
}

void sp_stacks_init(struct sp_stacks *stacks, void *zeroed, u32 capacity)
{
	u32 cells = sp_stacks_cells_for(capacity);

	BUILD_BUG_ON(sizeof(struct head) != sizeof(struct tail));
	sp_pool_init(&stacks->pool, zeroed, cells, sizeof(struct head));
	zeroed += sp_pool_bytes(cells, sizeof(struct head));
	stacks->marked = zeroed;
	stacks->condemned = zeroed + sp_stacks_bitmap_bytes(cells);
	stacks->heads = zeroed + 2 * sp_stacks_bitmap_bytes(cells);
	stacks->buckets = zeroed + 3 * sp_stacks_bitmap_bytes(cells);
	stacks->mask = sp_stacks_buckets_for(capacity) - 1;
	stacks->nr = 0;
	raw_spin_lock_init(&stacks->lock);
}

__always_inline u64 sp_hash_frames(const struct sp_trace *trace)
{
	const u64 *frame = trace->frames, *end = frame + trace->nr;
	u64 hash = 0;

	while (frame < end)
		hash = sp_hash_frame(hash, *frame++);
	return hash;
}

static __always_inline u32 sp_stacks_hash_of(const struct sp_trace *trace, u64 frames_hash)
{
	/* Only the top of a product depends on all that went into it. */
	return swab64(sp_hash_frame(frames_hash, sp_stacks_identity_of(trace)));
}

static __always_inline bool sp_stacks_same_prefix(const u64 *a, const u64 *b, size_t nr)
{
	while (nr--) {
		if (a[nr] != b[nr])
			return false;
	}
	return true;
}

static __always_inline bool sp_stacks_same_frames(const struct sp_stacks *stacks,
						  const struct head *head,
						  const struct sp_trace *trace)
{
	const struct tail *tail = (const void *)head;
	const u64 *frames = trace->frames;
	u32 left = trace->nr;

	if (left <= HEAD_FRAMES)
		return sp_stacks_same_prefix(head->frames, frames, left);
	if (!sp_same_words(head->frames, frames, HEAD_FRAMES))
		return false;

	frames += HEAD_FRAMES;
	for (left -= HEAD_FRAMES; left >= TAIL_FRAMES; left -= TAIL_FRAMES) {
		tail = sp_stacks_cell_at(stacks, tail->more);
		if (!sp_same_words(tail->frames, frames, TAIL_FRAMES))
			return false;
		frames += TAIL_FRAMES;
	}
	tail = sp_stacks_cell_at(stacks, tail->more);
	return sp_stacks_same_prefix(tail->frames, frames, left);
}

__always_inline u32 sp_stacks_find_hashed(const struct sp_stacks *stacks,
					  const struct sp_trace *trace, u64 frames_hash)
{
	u32 hash = sp_stacks_hash_of(trace, frames_hash), index;
	u32 *link = &stacks->buckets[hash & stacks->mask];
	struct head *head;

	/* Pairs with sp_stacks_link_head(). */
	while ((index = smp_load_acquire(link))) {
		head = sp_stacks_cell_at(stacks, index);
		if (likely(head->identity == sp_stacks_identity_of(trace) &&
			   sp_stacks_same_frames(stacks, head, trace)))
			return sp_stacks_id_of(index);
		link = &head->next;
	}
	return SP_STACK_NONE;
}

u32 sp_stacks_find(const struct sp_stacks *stacks, const struct sp_trace *trace)
{
	return sp_stacks_find_hashed(stacks, trace, sp_hash_frames(trace));
}

bool sp_stacks_has(const struct sp_stacks *stacks, u32 id, const struct sp_trace *trace)
{
	const struct head *head = sp_stacks_cell_at(stacks, sp_stacks_index_of(id));

	return head->identity == sp_stacks_identity_of(trace) &&
	       sp_stacks_same_frames(stacks, head, trace);
}

__always_inline bool sp_stacks_is_literal(const struct sp_stacks *stacks, u32 id)
{
	const struct head *head = sp_stacks_cell_at(stacks, sp_stacks_index_of(id));

	return READ_ONCE(head->literal);
}

void sp_stacks_set_literal(struct sp_stacks *stacks, u32 id)
{
	struct head *head = sp_stacks_cell_at(stacks, sp_stacks_index_of(id));

	WRITE_ONCE(head->literal, true);
}

static void sp_stacks_link_head(struct sp_stacks *stacks, u32 index)
{
	struct head *head = sp_stacks_cell_at(stacks, index);
	u32 *bucket = &stacks->buckets[head->hash & stacks->mask];

	lockdep_assert_held(&stacks->lock);
	WRITE_ONCE(head->next, *bucket);
	/* Pairs with sp_stacks_find(). */
	smp_store_release(bucket, index);
}

static bool sp_stacks_chain_is_full(const struct sp_stacks *stacks, u32 hash)
{
	u32 index = stacks->buckets[hash & stacks->mask], nr;

	for (nr = 0; index && nr < MAX_CHAIN; nr++)
		index = ((const struct head *)sp_stacks_cell_at(stacks, index))->next;
	return nr == MAX_CHAIN;
}

static void sp_stacks_free_cells(struct sp_stacks *stacks, u32 index)
{
	u32 more;

	for (; index; index = more) {
		more = ((struct tail *)sp_stacks_cell_at(stacks, index))->more;
		sp_pool_free(&stacks->pool, index);
	}
}

/* A list of cells for @nr frames, or 0. */
static u32 sp_stacks_alloc_cells(struct sp_stacks *stacks, u32 nr)
{
	u32 cells = 1, first = 0, index;

	if (nr > HEAD_FRAMES)
		cells += DIV_ROUND_UP(nr - HEAD_FRAMES, TAIL_FRAMES);
	if (stacks->pool.capacity - READ_ONCE(stacks->pool.used) < cells)
		return 0;

	while (cells--) {
		index = sp_pool_alloc(&stacks->pool);
		if (!index) {
			sp_stacks_free_cells(stacks, first);
			return 0;
		}
		((struct tail *)sp_stacks_cell_at(stacks, index))->more = first;
		first = index;
	}
	return first;
}

/* Steps through the places of a stored stack's frames. */
struct cursor {
	struct tail *cell;
	u64 *frame;
};

static void sp_stacks_cursor_start(struct cursor *cursor, struct head *head)
{
	cursor->cell = (void *)head;
	cursor->frame = head->frames;
}

static u64 *sp_stacks_cursor_next(const struct sp_stacks *stacks, struct cursor *cursor)
{
	if (cursor->frame == (u64 *)(cursor->cell + 1)) {
		cursor->cell = sp_stacks_cell_at(stacks, cursor->cell->more);
		cursor->frame = cursor->cell->frames;
	}
	return cursor->frame++;
}

u32 sp_stacks_add(struct sp_stacks *stacks, const struct sp_trace *trace,
		  u64 now_ns)
{
	u32 index = sp_stacks_alloc_cells(stacks, trace->nr), id, i;
	struct cursor cursor;
	unsigned long flags;
	struct head *head;

	if (!index)
		return SP_STACK_LOST;

	head = sp_stacks_cell_at(stacks, index);
	head->hash = sp_stacks_hash_of(trace, sp_hash_frames(trace));
	head->identity = sp_stacks_identity_of(trace);
	head->time_ns = now_ns;
	head->literal = false;
	sp_stacks_cursor_start(&cursor, head);
	for (i = 0; i < trace->nr; i++)
		*sp_stacks_cursor_next(stacks, &cursor) = trace->frames[i];

	raw_spin_lock_irqsave(&stacks->lock, flags);
	id = sp_stacks_find(stacks, trace);
	if (!id && sp_stacks_chain_is_full(stacks, head->hash))
		id = SP_STACK_LOST;
	if (!id) {
		sp_stacks_link_head(stacks, index);
		__set_bit(index, stacks->heads);
		stacks->nr++;
	}
	raw_spin_unlock_irqrestore(&stacks->lock, flags);

	if (!id)
		return sp_stacks_id_of(index);
	/* Mostly, another CPU was quicker. */
	sp_stacks_free_cells(stacks, index);
	return id;
}

void sp_stacks_read(const struct sp_stacks *stacks, u32 id,
		    struct sp_stack *out)
{
	struct head *head = sp_stacks_cell_at(stacks, sp_stacks_index_of(id));
	struct cursor cursor;
	u32 i;

	out->id = id;
	out->tgid = head->identity >> 32;
	out->flags = sp_stacks_head_flags(head);
	out->nr = sp_stacks_head_nr(head);
	out->time_ns = head->time_ns;
	sp_stacks_cursor_start(&cursor, head);
	for (i = 0; i < out->nr; i++)
		out->frames[i] = READ_ONCE(*sp_stacks_cursor_next(stacks, &cursor));
}

void sp_stacks_unmark(struct sp_stacks *stacks)
{
	bitmap_zero(stacks->marked, stacks->pool.capacity + 1);
}

void sp_stacks_mark(struct sp_stacks *stacks, u32 id)
{
	if (sp_stack_is_stored(id) && sp_stacks_index_of(id) <= stacks->pool.capacity)
		__set_bit(sp_stacks_index_of(id), stacks->marked);
}

u32 sp_stacks_nr_marked(const struct sp_stacks *stacks)
{
	return bitmap_weight(stacks->marked, stacks->pool.capacity + 1);
}

static void sp_stacks_unlink_unmarked(struct sp_stacks *stacks, u32 *link)
{
	unsigned long flags;
	struct head *head;

	raw_spin_lock_irqsave(&stacks->lock, flags);
	while (*link) {
		head = sp_stacks_cell_at(stacks, *link);
		if (test_bit(*link, stacks->marked)) {
			link = &head->next;
		} else {
			__set_bit(*link, stacks->condemned);
			/* head->next stays, for a probe that stands on it. */
			smp_store_release(link, head->next);
		}
	}
	raw_spin_unlock_irqrestore(&stacks->lock, flags);
}

void sp_stacks_condemn(struct sp_stacks *stacks)
{
	u32 i;

	for (i = 0; i <= stacks->mask; i++) {
		if (READ_ONCE(stacks->buckets[i]))
			sp_stacks_unlink_unmarked(stacks, &stacks->buckets[i]);
		cond_resched();
	}
}

void sp_stacks_sweep(struct sp_stacks *stacks)
{
	unsigned long index, flags;
	bool used;

	for_each_set_bit(index, stacks->condemned, stacks->pool.capacity + 1) {
		used = test_bit(index, stacks->marked);

		raw_spin_lock_irqsave(&stacks->lock, flags);
		__clear_bit(index, stacks->condemned);
		if (used) {
			sp_stacks_link_head(stacks, index);
		} else {
			__clear_bit(index, stacks->heads);
			stacks->nr--;
		}
		raw_spin_unlock_irqrestore(&stacks->lock, flags);

		if (!used)
			sp_stacks_free_cells(stacks, index);
		cond_resched();
	}
}

static bool sp_stacks_forget_frames_of(struct sp_stacks *stacks, struct head *head,
				       sp_gone_fn *gone, const void *arg)
{
	struct cursor cursor;
	bool changed = false;
	u64 *frame;
	u32 i;

	sp_stacks_cursor_start(&cursor, head);
	for (i = 0; i < sp_stacks_head_nr(head); i++) {
		frame = sp_stacks_cursor_next(stacks, &cursor);
		if (gone(*frame, arg)) {
			WRITE_ONCE(*frame, SP_FRAME_UNLOADED);
			changed = true;
		}
	}
	return changed;
}

/*
 * Move a stack that nobody will look up again, lest a module that keeps coming
 * back fill a chain. A probe that is led astray misses, which does no harm.
 */
static void sp_stacks_scatter(struct sp_stacks *stacks, u32 index)
{
	struct head *head = sp_stacks_cell_at(stacks, index);
	u32 *link = &stacks->buckets[head->hash & stacks->mask];

	head->hash = index * SP_HASH_FACTOR >> 32;
	if (test_bit(index, stacks->condemned))
		return;
	while (*link != index)
		link = &((struct head *)sp_stacks_cell_at(stacks, *link))->next;
	/* Pairs with sp_stacks_find(). */
	smp_store_release(link, head->next);
	sp_stacks_link_head(stacks, index);
}

void sp_stacks_forget(struct sp_stacks *stacks, sp_gone_fn *gone, const void *arg)
{
	unsigned long index, flags;
	struct head *head;

	for_each_set_bit(index, stacks->heads, stacks->pool.capacity + 1) {
		head = sp_stacks_cell_at(stacks, index);
		raw_spin_lock_irqsave(&stacks->lock, flags);
		if (test_bit(index, stacks->heads) &&
		    !(sp_stacks_head_flags(head) & SP_STACK_USER) &&
		    sp_stacks_forget_frames_of(stacks, head, gone, arg))
			sp_stacks_scatter(stacks, index);
		raw_spin_unlock_irqrestore(&stacks->lock, flags);
		cond_resched();
	}
}
