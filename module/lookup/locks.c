// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel lock that a sleeper waits for, and its owner.
 *
 * A waiter has its entry of the lock's wait list on its own stack, and the lock's
 * address too, for when it wakes. So each word of the stack is taken for a lock, and
 * the right one is that whose wait list has the sleeper in it.
 */
#include <linux/mutex.h>
#include <linux/rwsem.h>

#include "../compat/layouts.h"
#include "lookup.h"
#include "peek.h"

#define OWNER_FLAGS		7UL
/* The lock was handed to a waiter that has yet to wake. */
#define MUTEX_PICKUP		4UL
#define RWSEM_READER_OWNED	1UL

/* The furthest that the lock can be into a struct rt_mutex_waiter. */
#define RT_WAITER_LOCK_AT	(16 * sizeof(long))
/* How far from the front of its list a waiter looks for the head. */
#define MAX_STEPS_TO_HEAD	256

struct sp_wait_list {
	u64 kinds;		/* of the functions that wait in it */
	enum sp_lock_type type;
	size_t at;		/* in the lock */
	bool is_ring;		/* it has no head, and the lock points at its first entry */
	long task_at;		/* from an entry's struct list_head */
};

/* The kernel keeps these waiters' structs to itself. Each has its task after the list_head. */
#define WAIT_LIST(functions, lock_type, lock) {				\
	functions, lock_type, offsetof(struct lock, SP_WAITERS),	\
	sizeof(((struct lock *)0)->SP_WAITERS) == sizeof(long),		\
	sizeof(struct list_head)					\
}

static const struct sp_wait_list wait_lists[] = {
#ifndef CONFIG_PREEMPT_RT
	WAIT_LIST(SP_FN(MUTEX), SP_LOCK_MUTEX, mutex),
	WAIT_LIST(SP_FN_RWSEMS, SP_LOCK_RWSEM, rw_semaphore),
#endif
	WAIT_LIST(SP_FN(SEMAPHORE), SP_LOCK_SEMAPHORE, semaphore),
#ifdef HAVE_PERCPU_RWSEM_WAITERS
	{ SP_FN(PERCPU_RWSEM), SP_LOCK_PERCPU_RWSEM,
	  offsetof(struct percpu_rw_semaphore, waiters.head), false,
	  (long)offsetof(struct wait_queue_entry, private) -
	  (long)offsetof(struct wait_queue_entry, entry) },
#endif
};

struct sp_waiter {
	unsigned long task;
	unsigned long switches;
};

static unsigned long sp_waiter_switches(unsigned long task)
{
	return sp_peek_member(task, struct task_struct, nvcsw) +
	       sp_peek_member(task, struct task_struct, nivcsw);
}

/* As sp_sleeper_is_still(). */
static bool sp_waiter_is_still(const struct sp_waiter *waiter)
{
	smp_rmb();	/* after what was read of its entry */
#ifdef CONFIG_SMP
	if (sp_peek_member(waiter->task, struct task_struct, on_cpu))
		return false;
#endif
	smp_rmb();	/* a switch is counted before the task leaves its CPU */
	return sp_waiter_switches(waiter->task) == waiter->switches;
}

/* The task whose entry @entry is, which has it on its stack; or 0. */
static unsigned long sp_entry_task(const struct sp_wait_list *list, unsigned long entry)
{
	unsigned long task = sp_peek_word(entry + list->task_at);
	unsigned long stack = sp_peek_member(task, struct task_struct, stack);

	return stack && !offset_in_page(stack) && entry - stack < THREAD_SIZE ? task : 0;
}

/*
 * Note each task in the list at @head. The list changes meanwhile, and a task that
 * leaves it can join another with an entry at the same address. So an entry counts
 * only if the one before still links to it, and that one's task has not run since it
 * was found in the list. The walk goes backwards, since waiters leave at the front.
 */
static void sp_wait_list_walk(struct sp_lookup *lookup, const struct sp_wait_list *list,
			      unsigned long head)
{
	const size_t prev_at = offsetof(struct list_head, prev);
	unsigned long link = list->is_ring ? head : head + prev_at, entry;
	struct sp_waiter before = { 0 }, waiter;
	struct sp_map_slot *slot;

	for (;; link = entry + prev_at, before = waiter) {
		entry = sp_peek_word(link);
		waiter.task = sp_entry_task(list, entry);
		if (!waiter.task)
			return;
		/* An entry is no head, and nor is what only lies beside one. */
		if (!before.task && (sp_entry_task(list, head) ||
				     (!list->is_ring && sp_peek_word(entry) != head) ||
				     !sp_lookup_note(lookup, &lookup->lists, head)))
			return;
		waiter.switches = sp_waiter_switches(waiter.task);
		if (!sp_waiter_is_still(&waiter))
			return;
		smp_rmb();	/* the count must be from before the link is confirmed */
		if (sp_peek_word(link) != entry || sp_entry_task(list, entry) != waiter.task ||
		    (before.task && !sp_waiter_is_still(&before)))
			return;

		slot = sp_lookup_note(lookup, &lookup->waiters, waiter.task);
		if (!slot || slot->value == head || !sp_lookup_goes_on(lookup))
			return;
		slot->value = head;
		slot->extra = waiter.switches;
	}
}

/* Whether the sleeper is in the list at @head. */
static bool sp_is_queued_at(struct sp_lookup *lookup, const struct sp_wait_list *list,
			    unsigned long head)
{
	const struct sp_map_slot *slot;

	if (head - lookup->sleeper.stack < THREAD_SIZE)
		return false;
	if (!sp_map_find(&lookup->lists, head))
		sp_wait_list_walk(lookup, list, head);
	slot = sp_map_find(&lookup->waiters, (unsigned long)lookup->sleeper.p);
	return slot && slot->value == head && slot->extra == lookup->sleeper.switches;
}

/* The compiler need not keep the lock's address on the stack. The entry there leads to it. */
static unsigned long sp_find_head(struct sp_lookup *lookup, const struct sp_wait_list *list)
{
	const struct sp_sleeper *sleeper = &lookup->sleeper;
	const struct sp_map_slot *slot = sp_map_find(&lookup->waiters, (unsigned long)sleeper->p);
	const unsigned long *word;
	unsigned long at;
	unsigned int i;

	if (slot)
		return slot->extra == sleeper->switches ? slot->value : 0;
	sp_for_each_word(word, sleeper) {
		if (*word != (unsigned long)sleeper->p)
			continue;
		at = sleeper->sp + (word - sleeper->words) * sizeof(long) - list->task_at;
		for (i = 0; i < MAX_STEPS_TO_HEAD && sp_entry_task(list, at); i++)
			at = sp_peek_member(at, struct list_head, prev);
		if ((long)at < 0 && sp_is_queued_at(lookup, list, at))
			return at;
	}
	return 0;
}

static unsigned long sp_find_in_list(struct sp_lookup *lookup, const struct sp_wait_list *list)
{
	const unsigned long *word;
	unsigned long head;

	sp_for_each_word(word, &lookup->sleeper) {
		if ((long)*word < 0 && !(*word % sizeof(long)) &&
		    sp_is_queued_at(lookup, list, *word + list->at))
			return *word;
	}
	/* The entry of a percpu_rw_semaphore is like that of any wait queue. */
	head = list->is_ring || list->type == SP_LOCK_PERCPU_RWSEM ? 0 : sp_find_head(lookup, list);
	return head ? head - list->at : 0;
}

/* The rt_mutex that the sleeper waits for, or 0. Its waiter has that after the task. */
static unsigned long sp_find_rt_mutex(const struct sp_sleeper *sleeper)
{
#ifdef CONFIG_RT_MUTEXES
	unsigned long waiter = (unsigned long)READ_ONCE(sleeper->p->pi_blocked_on), at, lock, root;

	for (at = sizeof(long); waiter && at <= RT_WAITER_LOCK_AT; at += sizeof(long)) {
		if (sp_peek_word(waiter + at - sizeof(long)) != (unsigned long)sleeper->p)
			continue;
		/* A waiter can have stale words. All in the lock's tree point back at it. */
		lock = sp_peek_word(waiter + at);
		root = sp_peek_word(lock + offsetof(SP_RT_MUTEX, waiters));
		if (lock && sp_peek_word(root + at) == lock)
			return lock;
	}
#endif
	return 0;
}

#ifdef CONFIG_PREEMPT_RT
#define RWSEM_RT_MUTEX_AT	offsetof(struct rw_semaphore, rwbase.rtmutex)

/* A writer takes the rt_mutex, and then waits for the readers to leave. */
static unsigned long sp_find_drained_rwsem(const struct sp_sleeper *sleeper)
{
	const unsigned long *word;
	unsigned int readers;

	sp_for_each_word(word, sleeper) {
		readers = sp_peek_member(*word, struct rw_semaphore, rwbase.readers);
		if (readers && readers < WRITER_BIAS && sp_rwsem_writer(*word) == sleeper->p)
			return *word;
	}
	return 0;
}

static u64 sp_find_rt_lock(const struct sp_sleeper *sleeper)
{
	unsigned long lock = sp_find_rt_mutex(sleeper);

	if (sleeper->kinds & SP_FN(FUTEX) && !(sleeper->kinds & (SP_FN(MUTEX) | SP_FN_RWSEMS)))
		return lock ? lock | SP_LOCK_RT_MUTEX : 0;
	if (!(sleeper->kinds & (SP_FN(RWSEM_READ) | SP_FN(RWSEM_WRITE))))
		return lock;
	lock = lock ? lock - RWSEM_RT_MUTEX_AT : sp_find_drained_rwsem(sleeper);
	return lock ? lock | SP_LOCK_RWSEM : 0;
}
#else
static u64 sp_find_rt_lock(const struct sp_sleeper *sleeper)
{
	unsigned long lock = sp_find_rt_mutex(sleeper);

	return lock ? lock | SP_LOCK_RT_MUTEX : 0;
}
#endif

u64 sp_lookup_lock(struct sp_lookup *lookup)
{
	const struct sp_wait_list *list;
	unsigned long lock;

	if (!(lookup->sleeper.kinds & SP_FN_KERNEL_LOCKS))
		return 0;
	for (list = wait_lists; list < wait_lists + ARRAY_SIZE(wait_lists); list++) {
		lock = lookup->sleeper.kinds & list->kinds ? sp_find_in_list(lookup, list) : 0;
		if (lock)
			return lock | list->type;
	}
	return sp_find_rt_lock(&lookup->sleeper);
}

/*
 * A reference to the task in the owner field at @field, if that is a live one and none
 * of the flags @unless is set. RCU keeps its address from going to another task meanwhile.
 */
static struct task_struct *sp_get_owner(unsigned long field, unsigned long unless)
{
	struct task_struct *p;
	unsigned long owner;
	pid_t nr;

	rcu_read_lock();
	owner = sp_peek_word(field);
	owner = owner & unless ? 0 : owner & ~OWNER_FLAGS;
	nr = sp_peek_member(owner, struct task_struct, pid);
	p = nr > 0 ? pid_task(find_pid_ns(nr, &init_pid_ns), PIDTYPE_PID) : NULL;
	if (p && (unsigned long)p == owner)
		get_task_struct(p);
	else
		p = NULL;
	rcu_read_unlock();
	return p;
}

static void sp_find_rwsem_holders(struct sp_lookup *lookup, unsigned long lock)
{
	struct sp_found *found = &lookup->found;

#ifdef CONFIG_PREEMPT_RT
	if (sp_rwsem_writer(lock) != lookup->sleeper.p)
		found->owner = sp_get_owner(lock + SP_RWSEM_OWNER_AT, 0);
#elif defined(SP_RWSEM_OWNER_AT)
	found->owner = sp_get_owner(lock + SP_RWSEM_OWNER_AT, RWSEM_READER_OWNED);
	if (!found->owner)
		found->last_reader = sp_get_owner(lock + SP_RWSEM_OWNER_AT, 0);
#endif
	found->shared = !found->owner;
}

static void sp_note_mm(struct sp_lookup *lookup, struct task_struct *p)
{
	unsigned long mm = p->flags & PF_KTHREAD ? 0 : (unsigned long)READ_ONCE(p->mm);
	struct sp_map_slot *slot = mm ? sp_lookup_note(lookup, &lookup->mms, mm) : NULL;

	if (slot && !slot->value)
		slot->value = p->tgid;
}

static bool sp_name_mmap_lock(struct sp_lookup *lookup, unsigned long mm)
{
	struct sp_awaited *row = &lookup->found.row;
	const struct sp_map_slot *slot;
	struct task_struct *p;

	if (!lookup->has_mms)
		sp_lookup_each_task(lookup, sp_note_mm);
	lookup->has_mms = true;
	slot = sp_map_find(&lookup->mms, mm);
	if (!slot)
		return false;

	rcu_read_lock();
	p = pid_task(find_pid_ns(slot->value, &init_pid_ns), PIDTYPE_PID);
	if (p)
		snprintf(row->name, sizeof(row->name), "mmap_lock of %.*s (%d)", SP_COMM_LEN - 1,
			 p->comm, task_tgid_nr_ns(p, lookup->pid_ns));
	rcu_read_unlock();
	return p;
}

/* Locks that are members of an inode or a superblock. */
static const struct sp_lock_member {
	const char *name;
	size_t at;
	bool (*recognize)(unsigned long address, struct sp_file *file);
} lock_members[] = {
	{ "inode lock", offsetof(struct inode, SP_INODE_LOCK), sp_file_of_inode },
#ifdef HAVE_INVALIDATE_LOCK
	{ "invalidate_lock", offsetof(struct inode, i_data.invalidate_lock), sp_file_of_inode },
#endif
	{ "s_umount lock", offsetof(struct super_block, s_umount), sp_file_of_sb },
	{ "rename lock", offsetof(struct super_block, s_vfs_rename_mutex), sp_file_of_sb },
};

static void sp_name_lock(struct sp_lookup *lookup, unsigned long lock, enum sp_lock_type type)
{
	unsigned long mm = lock - offsetof(struct mm_struct, SP_MMAP_LOCK);
	struct sp_found *found = &lookup->found;
	const struct sp_lock_member *member;
	struct sp_file file;

	for (member = lock_members; member < lock_members + ARRAY_SIZE(lock_members); member++) {
		if (member->recognize(lock - member->at, &file)) {
			strscpy(found->row.name, member->name, sizeof(found->row.name));
			sp_file_describe(&file, found);
			found->container = lock - member->at;
			return;
		}
	}
	if (type == SP_LOCK_RWSEM && sp_name_mmap_lock(lookup, mm))
		found->container = mm;
}

bool sp_find_kernel_lock(struct sp_lookup *lookup)
{
	struct sp_found *found = &lookup->found;
	enum sp_lock_type type;
	unsigned long lock;

	found->row.lock = sp_lookup_lock(lookup);
	if (!found->row.lock)
		return false;
	lock = found->row.lock & ~(u64)SP_LOCK_TYPE_MASK;
	type = found->row.lock & SP_LOCK_TYPE_MASK;
	found->row.kind = SP_OBJECT_KERNEL_LOCK;
	found->object = lock;
	sp_name_lock(lookup, lock, type);

	if (type == SP_LOCK_MUTEX)
		found->owner = sp_get_owner(lock + SP_MUTEX_OWNER_AT, MUTEX_PICKUP);
	else if (type == SP_LOCK_RT_MUTEX)
		found->owner = sp_get_owner(lock + offsetof(SP_RT_MUTEX, owner), 0);
	else if (type == SP_LOCK_RWSEM)
		sp_find_rwsem_holders(lookup, lock);
	else
		found->shared = true;
	return true;
}

void sp_find_pi_owner(struct sp_lookup *lookup)
{
	struct sp_found *found = &lookup->found;

	if (!(lookup->sleeper.kinds & SP_FN(FUTEX)))
		return;
	found->object = sp_find_rt_mutex(&lookup->sleeper);
	if (found->object)
		found->owner = sp_get_owner(found->object + offsetof(SP_RT_MUTEX, owner), 0);
}
