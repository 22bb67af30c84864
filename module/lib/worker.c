// SPDX-License-Identifier: GPL-2.0
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/slab.h>

#include "work.h"
#include "worker.h"

#define QUEUE_WORDS	(SP_QUEUE_LEN / sizeof(u64))
#define QUEUE_PROBES	16
#define OWN_DESC	"schedprobe-init"

enum sp_queue_state { SP_QUEUE_FREE, SP_QUEUE_TAKEN, SP_QUEUE_NAMED };

/* An open hash table that only grows. Past its room, a kworker keeps its short name. */
static struct sp_queue_name {
	u64 name[QUEUE_WORDS];
	enum sp_queue_state state;
} sp_queue_names[SP_MAX_QUEUES];

/* Of the description in a struct worker, which no header declares; 0 if unknown. */
static size_t sp_desc_offset;

/* Two CPUs can give a new name an id each, which does no harm. */
static u32 sp_worker_queue_id(const u64 *name)
{
	u32 at = sp_hash_words(name, QUEUE_WORDS) >> 32, i;
	struct sp_queue_name *queue;

	for (i = 0; i < QUEUE_PROBES; i++) {
		queue = &sp_queue_names[(at + i) % SP_MAX_QUEUES];
		if (READ_ONCE(queue->state) == SP_QUEUE_FREE &&
		    cmpxchg(&queue->state, SP_QUEUE_FREE, SP_QUEUE_TAKEN) == SP_QUEUE_FREE) {
			memcpy(queue->name, name, sizeof(queue->name));
			/* Pairs with the acquire below, and with sp_worker_queue(). */
			smp_store_release(&queue->state, SP_QUEUE_NAMED);
		}
		/* The name comes before its state. */
		if (smp_load_acquire(&queue->state) == SP_QUEUE_NAMED &&
		    sp_same_words(queue->name, name, QUEUE_WORDS))
			return queue - sp_queue_names + 1;
	}
	return 0;
}

const char *sp_worker_queue(u32 id)
{
	/* Pairs with sp_worker_queue_id(). */
	if (id - 1 >= SP_MAX_QUEUES || smp_load_acquire(&sp_queue_names[id - 1].state) !=
				       SP_QUEUE_NAMED)
		return NULL;
	return (const char *)sp_queue_names[id - 1].name;
}

/* Only the worker itself changes its description, and frees it. */
static u32 sp_worker_queue_of(const struct task_struct *p)
{
	size_t offset = READ_ONCE(sp_desc_offset), len;
	u64 name[QUEUE_WORDS];

	BUILD_BUG_ON(sizeof(name) < SP_WORKER_DESC_LEN);
	if (!offset || !(p->flags & PF_WQ_WORKER) || (p != current && sp_task_on_cpu(p)) ||
	    copy_from_kernel_nofault(name, sp_kthread_data(p) + offset, SP_WORKER_DESC_LEN))
		return 0;
	len = strnlen((const char *)name, SP_WORKER_DESC_LEN - 1);
	memset((char *)name + len, 0, sizeof(name) - len);
	return len ? sp_worker_queue_id(name) : 0;
}

/*
 * Even without a workqueue the result differs from @p's comm, so a record's name is
 * renewed at each switch. A rescuer, "kworker/R-NAME", has one workqueue for good.
 */
noinline void sp_worker_add_queue(char *comm, const struct task_struct *p)
{
	struct sp_worker_comm *name = (void *)comm;

	if (!SP_HAS_WORKER_DESC || memcmp(comm, SP_WORKER_PREFIX, strlen(SP_WORKER_PREFIX)) ||
	    !name->rest[0] || name->rest[0] == 'R')
		return;
	name->zero = 0;
	name->queue = sp_worker_queue_of(p);
}

static DECLARE_COMPLETION(sp_desc_sought);

/* A work item that describes itself can see where that goes. */
static void sp_worker_seek_desc(struct work_struct *work)
{
	const char *worker = sp_kthread_data(current), *desc;

	set_worker_desc(OWN_DESC);
	for (desc = worker; desc + SP_WORKER_DESC_LEN <= worker + ksize(worker); desc++) {
		if (!memcmp(desc, OWN_DESC, sizeof(OWN_DESC))) {
			WRITE_ONCE(sp_desc_offset, desc - worker);
			break;
		}
	}
	set_worker_desc(KBUILD_MODNAME);
	complete(&sp_desc_sought);
}

static DECLARE_DELAYED_WORK(sp_desc_work, sp_worker_seek_desc);

/* Tasks that wait already are named as soon as this returns, but workers may be stuck. */
void sp_worker_init(void)
{
	if (!SP_HAS_WORKER_DESC)
		return;
	sp_work_queue(&sp_desc_work, 0);
	wait_for_completion_timeout(&sp_desc_sought, HZ / 10);
}
