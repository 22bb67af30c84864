// SPDX-License-Identifier: GPL-2.0
#include <linux/kprobes.h>
#include <linux/vmalloc.h>

#include "../lib/memory.h"
#include "kretprobe.h"

#define BUCKET_BITS	8
#define SAVED_FRAMES	46

struct sp_saved_stack {
	u32 next;
	u32 nr;
	const struct task_struct *task;
	u64 frames[SAVED_FRAMES];
};

/* Only the slow path of a lock gets here, where old kretprobes share one too. */
static DEFINE_RAW_SPINLOCK(saved_stacks_lock);
static u32 buckets[1 << BUCKET_BITS];
static struct sp_pool pool;
static struct kretprobe own_probe;	/* its address is NULL unless it is attached */
static unsigned long trampoline;	/* 0 while nothing is to be spliced */

static u32 *sp_kretprobe_find_link(const struct task_struct *p)
{
	/* Before 4.7, hash_long() sends aligned addresses to a few buckets. */
	u32 *link = &buckets[(unsigned long)p * SP_HASH_FACTOR >> (64 - BUCKET_BITS)];
	struct sp_saved_stack *saved;

	lockdep_assert_held(&saved_stacks_lock);
	for (; *link; link = &saved->next) {
		saved = sp_pool_cell(&pool, *link);
		if (saved->task == p)
			break;
	}
	return link;
}

void sp_kretprobe_save_stack(const struct sp_trace *trace)
{
	struct sp_saved_stack *saved;
	u32 *link;

	raw_spin_lock(&saved_stacks_lock);
	link = sp_kretprobe_find_link(current);
	if (!*link) {
		*link = sp_pool_alloc(&pool);
		((struct sp_saved_stack *)sp_pool_cell(&pool, *link))->next = 0;
	}
	if (*link) {
		saved = sp_pool_cell(&pool, *link);
		saved->task = current;
		saved->nr = min_t(u32, trace->nr, SAVED_FRAMES);
		memcpy(saved->frames, trace->frames, saved->nr * sizeof(u64));
	}
	raw_spin_unlock(&saved_stacks_lock);
}

void sp_kretprobe_drop_stack(void)
{
	u32 *link, index;

	raw_spin_lock(&saved_stacks_lock);
	link = sp_kretprobe_find_link(current);
	index = *link;
	if (index) {
		*link = ((struct sp_saved_stack *)sp_pool_cell(&pool, index))->next;
		sp_pool_free(&pool, index);
	}
	raw_spin_unlock(&saved_stacks_lock);
}

__always_inline u32 sp_kretprobe_find(const u64 *frames, u32 nr)
{
	/* Pairs with sp_kretprobe_stacks_init(). */
	unsigned long address = smp_load_acquire(&trampoline);
	u32 at;

	if (likely(!address))
		return nr;
	for (at = 0; at < nr && frames[at] != address; at++)
		;
	return at;
}

u32 sp_kretprobe_splice(const struct task_struct *p, u64 *frames, u32 nr, u32 room)
{
	u32 at = sp_kretprobe_find(frames, nr), index;
	const struct sp_saved_stack *saved;

	if (at == nr)
		return nr;

	raw_spin_lock(&saved_stacks_lock);
	index = *sp_kretprobe_find_link(p);
	if (index) {
		saved = sp_pool_cell(&pool, index);
		nr = min(at + saved->nr, room);
		memcpy(frames + at, saved->frames, (nr - at) * sizeof(u64));
	}
	raw_spin_unlock(&saved_stacks_lock);
	return nr;
}

static noinline unsigned long sp_kretprobe_own_return_address(void)
{
	return _RET_IP_;
}

/*
 * The trampoline is not exported, but a probed function can see it. Removing a
 * probe waits for RCU, so this one stays as long as the others.
 */
static unsigned long sp_kretprobe_find_trampoline(void)
{
	unsigned long (*probed)(void) = sp_kretprobe_own_return_address;
	unsigned long address;

	memset(&own_probe, 0, sizeof(own_probe));
	own_probe.kp.addr = (void *)probed;
	own_probe.maxactive = 1;
	if (register_kretprobe(&own_probe)) {
		own_probe.kp.addr = NULL;
		return 0;
	}
	OPTIMIZER_HIDE_VAR(probed);
	address = probed();
	/* RHEL 8 takes a breakpoint for an NMI, where it skips return probes. */
	return own_probe.nmissed ? sp_trampoline_by_name() : address;
}

int sp_kretprobe_stacks_init(void)
{
	void *cells = sp_buffer_alloc(sp_pool_bytes(SP_MAX_SAVED_STACKS,
						    sizeof(struct sp_saved_stack)));

	if (!cells)
		return -ENOMEM;
	memset(buckets, 0, sizeof(buckets));
	sp_pool_init(&pool, cells, SP_MAX_SAVED_STACKS, sizeof(struct sp_saved_stack));
	/* Pairs with sp_kretprobe_find(). */
	smp_store_release(&trampoline, sp_kretprobe_find_trampoline());
	return 0;
}

void sp_kretprobe_stacks_stop(void)
{
	if (own_probe.kp.addr)
		unregister_kretprobe(&own_probe);
	WRITE_ONCE(trampoline, 0);
}

void sp_kretprobe_stacks_free(void)
{
	vfree(pool.cells);
}
