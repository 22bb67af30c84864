// SPDX-License-Identifier: GPL-2.0
/* A round of look-ups: the sleeper's stack, the order of the questions, and the holders. */
#include <linux/vmalloc.h>

#include "../lib/memory.h"
#include "../lib/task.h"
#include "../lib/work.h"
#include "lookup.h"
#include "peek.h"

/* Registers that a function saves for its caller, beside the return address. */
#define SAVED_REGS	7

struct sp_lookup *sp_lookup_begin(struct pid_namespace *pid_ns)
{
	struct sp_lookup *lookup = sp_buffer_alloc(sizeof(*lookup));

	if (lookup)
		lookup->pid_ns = pid_ns;
	return lookup;
}

void sp_lookup_end(struct sp_lookup *lookup)
{
	sp_map_clear(&lookup->frames);
	sp_map_clear(&lookup->waiters);
	sp_map_clear(&lookup->lists);
	sp_map_clear(&lookup->blockers);
	sp_map_clear(&lookup->mms);
	sp_map_clear(&lookup->objects);
	sp_map_clear(&lookup->shared);
	sp_map_clear(&lookup->last_readers);
	sp_map_clear(&lookup->last_read);
	sp_map_clear(&lookup->open);
	sp_map_clear(&lookup->files);
	sp_map_clear(&lookup->requests);
	sp_map_clear(&lookup->listeners);
	sp_map_clear(&lookup->clients);
	vfree(lookup);
}

struct sp_map_slot *sp_lookup_note(struct sp_lookup *lookup, struct sp_map *map, u64 key)
{
	struct sp_map_slot *slot = sp_map_add(map, key);

	if (!slot)
		lookup->error = -ENOMEM;
	return slot;
}

bool sp_lookup_goes_on(struct sp_lookup *lookup)
{
	if (sp_should_stop())
		lookup->error = -EINTR;
	return !lookup->error;
}

void sp_lookup_each_task(struct sp_lookup *lookup,
			 void (*visit)(struct sp_lookup *lookup, struct task_struct *p))
{
	struct task_struct *p;
	struct pid *pid;
	int nr = 0;

	do {
		rcu_read_lock();
		pid = find_ge_pid(nr + 1, &init_pid_ns);
		nr = pid_nr(pid);
		p = get_pid_task(pid, PIDTYPE_PID);
		rcu_read_unlock();
		if (p) {
			visit(lookup, p);
			put_task_struct(p);
		}
	} while (nr && sp_lookup_goes_on(lookup));
}

u64 sp_lookup_kinds(struct sp_lookup *lookup, const u64 *frames, u32 nr)
{
	struct sp_map_slot *slot;
	u64 kinds = 0;

	for (; nr; nr--, frames++) {
		slot = *frames ? sp_lookup_note(lookup, &lookup->frames, *frames) : NULL;
		if (slot && !slot->extra) {
			/* A call can be the last thing in its function. */
			if (sp_symbol_find(&lookup->name, *frames - 1, SP_FN_ALL))
				slot->value = lookup->name.kinds;
			slot->extra = true;
		}
		kinds |= slot ? slot->value : 0;
	}
	return kinds;
}

bool sp_sleeper_is_still(const struct sp_sleeper *sleeper)
{
	smp_rmb();	/* after all that was read of it */
	if (sp_task_on_cpu(sleeper->p))
		return false;
	smp_rmb();	/* a switch is counted before the task leaves its CPU */
	return sp_task_switches(sleeper->p) == sleeper->switches;
}

/* The scheduler's own frame has what it knew of the next task, which would mislead. */
static void sp_sleeper_skip_scheduler(struct sp_sleeper *sleeper, const u64 *frames, u32 nr)
{
	const unsigned long *word;
	u32 i;

	sp_for_each_word(word, sleeper) {
		for (i = 1; i < min(nr, 4U); i++) {
			if (*word == frames[i]) {
				sleeper->first = word - min_t(size_t, word - sleeper->first,
							      SAVED_REGS - 1);
				return;
			}
		}
	}
}

bool sp_lookup_sleeper(struct sp_lookup *lookup, struct task_struct *p, u32 switches,
		       const u64 *frames, u32 nr)
{
	struct sp_sleeper *sleeper = &lookup->sleeper;
	unsigned long sp, regs;

	sleeper->p = p;
	sleeper->switches = sp_task_switches(p);
	sleeper->kinds = sp_lookup_kinds(lookup, frames, nr);
	if ((u32)sleeper->switches != switches || !sp_sleeper_is_still(sleeper))
		return false;

	smp_rmb();	/* its stack pointer is saved before it leaves its CPU */
	sleeper->stack = (unsigned long)task_stack_page(p);
	sp = sp_saved_sp(p);
	regs = (unsigned long)task_pt_regs(p);
	if (sp - sleeper->stack >= THREAD_SIZE || regs - sp > THREAD_SIZE ||
	    !sp_peek(sleeper->words, sp, regs - sp) ||
	    !sp_peek(&sleeper->regs, regs, sizeof(sleeper->regs)))
		return false;
	sleeper->sp = sp;
	sleeper->first = sleeper->words;
	sleeper->end = sleeper->words + (regs - sp) / sizeof(long);
	sp_sleeper_skip_scheduler(sleeper, frames, nr);
	return sp_sleeper_is_still(sleeper);
}

void sp_lookup_report(struct sp_lookup *lookup, unsigned long object, struct task_struct *p,
		      enum sp_evidence evidence)
{
	struct sp_map_slot *slot = sp_map_find(&lookup->objects, object);

	/* The best witness of a shared lock must not be crowded out. */
	if (slot && (slot->extra++ < SP_MAX_HOLDERS || evidence == SP_EVIDENCE_LAST_READER))
		lookup->holder(lookup, slot->value, p, evidence);
}

static void sp_lookup_link(struct sp_lookup *lookup, struct sp_map *map, u64 key, u64 value)
{
	struct sp_map_slot *slot = key ? sp_lookup_note(lookup, map, key) : NULL;

	if (slot)
		slot->value = value;
}

/* Give the object its key. The first of its waiters starts the search for holders. */
static void sp_lookup_add_object(struct sp_lookup *lookup, struct sp_found *found)
{
	struct sp_map_slot *slot = sp_lookup_note(lookup, &lookup->objects, found->object);
	struct task_struct *reader = found->last_reader;

	if (!slot)
		return;
	if (slot->value) {
		found->row.key = slot->value;
		return;
	}
	slot->value = ++lookup->nr_keys;
	found->row.key = slot->value;

	if (found->owner)
		sp_lookup_report(lookup, found->object, found->owner, SP_EVIDENCE_OWNER);
	/* There is no stack to ask of one that is running. */
	if (reader && sp_task_on_cpu(reader) && reader != current)
		sp_lookup_report(lookup, found->object, reader, SP_EVIDENCE_GUESS);
	if (found->shared) {
		sp_lookup_link(lookup, &lookup->shared, found->object, found->object);
		sp_lookup_link(lookup, &lookup->shared, found->container, found->object);
		sp_lookup_link(lookup, &lookup->last_readers, found->object, (unsigned long)reader);
		sp_lookup_link(lookup, &lookup->last_read, (unsigned long)reader, found->object);
	}
	sp_lookup_link(lookup, &lookup->open, found->open_as[0], found->object);
	sp_lookup_link(lookup, &lookup->open, found->open_as[1], found->object);

	slot = found->listener ? sp_lookup_note(lookup, &lookup->clients, found->object) : NULL;
	if (slot) {
		slot->value = found->listener;
		slot->extra = lookup->last_client;
		lookup->last_client = found->object;
	}
}

static void sp_lookup_find(struct sp_lookup *lookup)
{
	const struct sp_sleeper *sleeper = &lookup->sleeper;
	struct sp_awaited *row = &lookup->found.row;
	unsigned long given = sp_syscall_describe(sleeper, row);

	if (sp_task_cgroup_frozen(sleeper->p))
		row->kind = SP_OBJECT_FREEZER;
	else if (sp_syscall_find_futex(sleeper, row))
		sp_find_pi_owner(lookup);
	else if (!sp_syscall_find_semaphore(sleeper, row) && !sp_find_frozen_fs(lookup, given) &&
		 !sp_find_kernel_lock(lookup) && !sp_find_file_lock(lookup) &&
		 !sp_find_channel(lookup, given) && !sp_find_request(lookup))
		sp_find_storage(lookup, given);
}

struct sp_found *sp_lookup_object(struct sp_lookup *lookup)
{
	struct sp_found *found = &lookup->found;
	unsigned int state;
	bool valid;

	memset(found, 0, sizeof(*found));
	sp_lookup_find(lookup);

	smp_rmb();	/* a waker takes it off a wait list, and then changes its state */
	state = sp_task_state(lookup->sleeper.p);
	valid = state && state != TASK_WAKING && sp_sleeper_is_still(&lookup->sleeper);
	if (valid && found->object)
		sp_lookup_add_object(lookup, found);
	if (found->owner)
		put_task_struct(found->owner);
	if (found->last_reader)
		put_task_struct(found->last_reader);
	return valid ? found : NULL;
}

/*
 * A process's threads have its mm on their stacks for many reasons. Only in a page
 * fault, or in another process, does that suggest that they have its lock.
 */
static bool sp_lookup_word_tells(const struct sp_sleeper *sleeper, unsigned long word)
{
	return word != (unsigned long)READ_ONCE(sleeper->p->mm) || (sleeper->kinds & SP_FN(FAULT));
}

/* The lock records its last reader, but not whether that has left. */
static void sp_lookup_guess_reader(struct sp_lookup *lookup, u64 own)
{
	const struct sp_sleeper *sleeper = &lookup->sleeper;
	unsigned long p = (unsigned long)sleeper->p, given;
	struct sp_map_slot *slot = sp_map_find(&lookup->last_read, p);
	u64 lock = slot ? slot->value : own;

	slot = lock != own ? sp_map_find(&lookup->last_readers, lock) : NULL;
	if (!slot || slot->extra == p)
		return;
	/* Nobody keeps a kernel lock while it waits for a pipe or a socket. */
	memset(&lookup->found, 0, sizeof(lookup->found));
	given = sp_syscall_describe(sleeper, &lookup->found.row);
	if (!sp_find_channel(lookup, given) && sp_sleeper_is_still(sleeper))
		sp_lookup_report(lookup, lock, sleeper->p, SP_EVIDENCE_GUESS);
}

void sp_lookup_shared(struct sp_lookup *lookup)
{
	const struct sp_sleeper *sleeper = &lookup->sleeper;
	u64 own = sp_lookup_lock(lookup) & ~(u64)SP_LOCK_TYPE_MASK, lock;
	unsigned long p = (unsigned long)sleeper->p;
	const unsigned long *word;
	struct sp_map_slot *slot;
	bool last;

	/* It may be queued on any of them. */
	if (!own && (sleeper->kinds & SP_FN_KERNEL_LOCKS))
		return;
	sp_for_each_word(word, sleeper) {
		slot = *word ? sp_map_find(&lookup->shared, *word) : NULL;
		if (!slot || slot->value == own)
			continue;
		lock = slot->value;
		slot = sp_map_find(&lookup->last_readers, lock);
		/* Its @extra is the task that was last reported for that lock. */
		if (!slot || slot->extra == p)
			continue;
		last = slot->value == p;
		if ((last || sp_lookup_word_tells(sleeper, *word)) &&
		    sp_sleeper_is_still(sleeper)) {
			slot->extra = p;
			sp_lookup_report(lookup, lock, sleeper->p,
					 last ? SP_EVIDENCE_LAST_READER : SP_EVIDENCE_STACK);
		}
	}
	sp_lookup_guess_reader(lookup, own);
}
