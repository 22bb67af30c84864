// SPDX-License-Identifier: GPL-2.0
/* The file "blocked": waiters as trees, under the task or the thing at the root. */
#include <linux/vmalloc.h>

#include "../core/names.h"
#include "../functions.h"
#include "../lib/map.h"
#include "../lib/memory.h"
#include "print.h"

#define MAX_INDENT	16

/* A task, or a thing that no task holds. Links are indices, and 0 is none. */
struct sp_branch {
	const struct sp_awaited *wait;	/* the task's; or one for the thing */
	const struct sp_owner *holder;	/* of what it waits for; or this task, without a wait */
	bool is_thing;
	bool in_cycle;
	u32 parent, child, sibling;
	u32 depth;
	u32 size;			/* the waiters in its tree */
	u32 seen;			/* by the walk from this branch */
	u32 line;			/* the branch to be shown at this index */
	u32 roots;			/* the first root of a tree of this size */
};

struct sp_forest {
	struct sp_report *report;
	struct sp_branch *branches;
	u32 nr;
	struct sp_map holders;		/* by key: the best struct sp_owner, and their number */
	struct sp_map waits;		/* by thread: its struct sp_awaited */
	struct sp_map indices;		/* by thread or thing: its branch */
};

static struct sp_map_slot *sp_forest_note(struct sp_forest *forest, struct sp_map *map, u64 key)
{
	struct sp_map_slot *slot = sp_map_add(map, key);

	if (!slot)
		forest->report->snap.error = -ENOMEM;
	return slot;
}

/* Counts the records that can become a branch. */
static size_t sp_forest_gather(struct sp_forest *forest)
{
	struct sp_snapshot *snap = &forest->report->snap;
	const struct sp_awaited *wait;
	const struct sp_owner *owner;
	struct sp_map_slot *slot;
	const struct sp_rec *rec;
	size_t nr = 0;

	sp_for_each_rec(rec, snap) {
		if (!sp_snapshot_goes_on(snap))
			break;
		if (rec->type == SP_REC_OWNER) {
			owner = sp_payload(rec);
			slot = sp_forest_note(forest, &forest->holders, owner->key);
			if (slot && (!slot->extra++ ||
				     owner->task.tag < ((struct sp_owner *)slot->value)->task.tag))
				slot->value = (unsigned long)owner;
		} else if (rec->type == SP_REC_AWAITED) {
			wait = sp_payload(rec);
			slot = wait->task.tid ?
				       sp_forest_note(forest, &forest->waits, wait->task.tid) :
				       NULL;
			if (slot)
				slot->value = (unsigned long)wait;
			nr += 2;
		}
	}
	return nr;
}

/* Other waits are shown only if somebody is behind them. */
static bool sp_is_blocked(const struct sp_awaited *wait)
{
	if (wait->kind == SP_OBJECT_FILE)
		return wait->key || wait->task.tag == SP_STATE_UNINTERRUPTIBLE;
	return wait->task.tag == SP_STATE_UNINTERRUPTIBLE || wait->kind == SP_OBJECT_KERNEL_LOCK ||
	       wait->kind == SP_OBJECT_FILE_LOCK || wait->kind == SP_OBJECT_FREEZER;
}

/* What waiters without a holder are gathered under; or 0. Thread ids are smaller. */
static u64 sp_thing_of(const struct sp_awaited *wait)
{
	u64 kind = (u64)wait->kind << 32;

	switch (wait->kind) {
	case SP_OBJECT_KERNEL_LOCK:
	case SP_OBJECT_FILE_LOCK:
		return kind | wait->key;
	case SP_OBJECT_FILE:
		return wait->flags & SP_AWAITED_STORED ?
		       kind | (wait->block_device ?: wait->fs_device) : 0;
	case SP_OBJECT_FROZEN_FS:
		return kind | wait->fs_device;
	case SP_OBJECT_FREEZER:
		return kind;
	default:
		return 0;
	}
}

/* The branch for @key, or 0 without memory. It is new if it has no wait and no holder. */
static u32 sp_forest_branch(struct sp_forest *forest, u64 key)
{
	struct sp_map_slot *slot = sp_forest_note(forest, &forest->indices, key);

	if (slot && !slot->value)
		slot->value = ++forest->nr;
	return slot ? slot->value : 0;
}

/* Add a waiter, and those that it is behind. */
static void sp_forest_add(struct sp_forest *forest, const struct sp_awaited *wait)
{
	u32 index = sp_forest_branch(forest, wait->task.tid), first = index;
	struct sp_branch *branch, *parent;
	const struct sp_map_slot *slot;

	for (; index && !forest->branches[index].seen; index = branch->parent) {
		branch = &forest->branches[index];
		branch->seen = first;
		branch->wait = wait;
		slot = wait->key ? sp_map_find(&forest->holders, wait->key) : NULL;
		branch->holder = slot ? (const struct sp_owner *)slot->value : NULL;
		if (branch->holder && !branch->holder->task.tid)
			branch->holder = NULL;
		if (!branch->holder && !sp_thing_of(wait))
			return;

		branch->parent = sp_forest_branch(
			forest, branch->holder ? branch->holder->task.tid : sp_thing_of(wait));
		parent = &forest->branches[branch->parent];
		if (parent->seen == first) {
			branch->in_cycle = true;
			branch->parent = 0;
			return;
		}
		slot = branch->holder ? sp_map_find(&forest->waits, branch->holder->task.tid) :
					NULL;
		if (slot) {
			wait = (const struct sp_awaited *)slot->value;
		} else if (branch->parent && !parent->seen) {
			parent->seen = first;
			parent->is_thing = !branch->holder;
			parent->wait = parent->is_thing ? wait : NULL;
			parent->holder = branch->holder;
		}
		if (!sp_snapshot_goes_on(&forest->report->snap))
			return;
	}
}

/* Visit a tree, parents first. With @lines, list it from there on. Returns its waiters. */
static u32 sp_forest_walk(struct sp_forest *forest, u32 root, size_t *lines)
{
	struct sp_branch *branches = forest->branches;
	u32 at = root, size = 0;

	for (;;) {
		size += branches[at].wait && !branches[at].is_thing;
		branches[at].depth = at == root ? 0 : branches[branches[at].parent].depth + 1;
		if (lines)
			branches[(*lines)++].line = at;
		cond_resched();
		if (branches[at].child) {
			at = branches[at].child;
			continue;
		}
		while (at != root && !branches[at].sibling)
			at = branches[at].parent;
		if (at == root)
			return size;
		at = branches[at].sibling;
	}
}

/* Link children to parents, and list the trees, largest first. */
static void sp_forest_order(struct sp_forest *forest)
{
	struct sp_branch *branches = forest->branches;
	u32 i, root;

	for (i = forest->nr; i; i--) {
		if (branches[i].parent) {
			branches[i].sibling = branches[branches[i].parent].child;
			branches[branches[i].parent].child = i;
		}
	}
	for (i = forest->nr; i; i--) {
		if (branches[i].parent)
			continue;
		branches[i].size = sp_forest_walk(forest, i, NULL);
		branches[i].sibling = branches[branches[i].size].roots;
		branches[branches[i].size].roots = i;
	}
	for (i = forest->nr; i; i--) {
		for (root = branches[i].roots; root; root = branches[root].sibling)
			sp_forest_walk(forest, root, &forest->report->nr);
	}
}

static void sp_blocked_arrange(struct sp_report *report)
{
	struct sp_forest forest = { report };
	size_t most = sp_forest_gather(&forest);
	const struct sp_awaited *wait;
	const struct sp_rec *rec;

	forest.branches = sp_buffer_alloc((most + 1) * sizeof(*forest.branches));
	report->own = forest.branches;
	if (!forest.branches)
		report->snap.error = -ENOMEM;
	sp_for_each_rec(rec, &report->snap) {
		if (!sp_snapshot_goes_on(&report->snap))
			break;
		wait = sp_payload(rec);
		if (rec->type == SP_REC_AWAITED && wait->task.tid && sp_is_blocked(wait))
			sp_forest_add(&forest, wait);
	}
	if (!report->snap.error)
		sp_forest_order(&forest);
	sp_map_clear(&forest.holders);
	sp_map_clear(&forest.waits);
	sp_map_clear(&forest.indices);
}

static void sp_blocked_show_thing(struct seq_file *m, const struct sp_report *report,
				  const struct sp_awaited *wait)
{
	if (wait->kind == SP_OBJECT_FREEZER) {
		seq_puts(m, "a frozen cgroup");
	} else if (wait->kind == SP_OBJECT_FILE || wait->kind == SP_OBJECT_FROZEN_FS) {
		sp_print_storage(m, wait);
		seq_puts(m, wait->kind == SP_OBJECT_FROZEN_FS ? ", which is frozen" : "");
	} else {
		sp_print_object(m, report, wait);
		seq_puts(m, ", whose holder is not known");
	}
}

/* The innermost function that says where a task is. */
static void sp_blocked_show_place(struct seq_file *m, const struct sp_report *report,
				  const struct sp_party *task)
{
	const struct sp_stack *stack = sp_names_stack(&report->snap, task->kstack);
	const struct sp_symbol *symbol;
	u32 i;

	for (i = 0; stack && i < stack->nr; i++) {
		symbol = sp_names_symbol(&report->snap, stack->frames[i]);
		if (symbol && !(symbol->kinds & SP_FN(PLUMBING))) {
			seq_printf(m, " in %s", symbol->text);
			return;
		}
	}
}

static void sp_blocked_show_waiter(struct seq_file *m, const struct sp_report *report,
				   const struct sp_branch *branch)
{
	const struct sp_awaited *wait = branch->wait;

	sp_print_task(m, wait->task.comm, wait->task.tid);
	seq_printf(m, "  %s", wait->flags & SP_AWAITED_CLIPPED ? ">" : "");
	sp_print_fixed(m, wait->length_ns, NSEC_PER_SEC);
	seq_printf(m, "s  %s", *wait->syscall ? wait->syscall : sp_state_names[wait->task.tag]);
	sp_blocked_show_place(m, report, &wait->task);
	if (wait->kind) {
		seq_puts(m, ", for ");
		sp_print_object(m, report, wait);
	}
	if (branch->in_cycle) {
		seq_puts(m, ", held by ");
		sp_print_task(m, branch->holder->task.comm, branch->holder->task.tid);
		seq_puts(m, " [cycle]");
	}
	if (branch->holder && branch->holder->task.tag >= SP_EVIDENCE_LAST_READER)
		seq_puts(m, " [holder inferred]");
}

static void sp_blocked_show_line(struct seq_file *m, struct sp_report *report, size_t line)
{
	static const char *const activities[] = { "running", "waiting for a CPU", "asleep" };
	const struct sp_branch *branches = report->own, *branch = &branches[branches[line].line];

	if (branch->depth)
		seq_printf(m, "%*s", 2 * min_t(int, branch->depth, MAX_INDENT), "");
	else
		seq_printf(m, "\n%u waiting: ", branch->size);

	if (branch->is_thing) {
		sp_blocked_show_thing(m, report, branch->wait);
	} else if (branch->wait) {
		sp_blocked_show_waiter(m, report, branch);
	} else {
		sp_print_task(m, branch->holder->task.comm, branch->holder->task.tid);
		seq_printf(m, "  %s", activities[branch->holder->activity]);
		sp_blocked_show_place(m, report, &branch->holder->task);
	}
	seq_putc(m, '\n');
}

static void sp_blocked_show_foot(struct seq_file *m, struct sp_report *report)
{
	if (!report->nr)
		seq_puts(m, "\nNo task waits for a kernel lock, or uninterruptibly.\n");
}

static const struct sp_section blocked_sections[] = {
	{ .type = SP_REC_AWAITED },
	{ .type = SP_REC_OWNER },
	{ }
};

const struct sp_report_type sp_report_blocked = {
	.name = "blocked",
	.title = "Tasks that are blocked now, each under what it waits for, as seen",
	.tracer = SP_TRACER_OFFCPU,
	.sections = blocked_sections,
	.snapshot = SP_SNAP_LOOK,
	.arrange = sp_blocked_arrange,
	.show = sp_blocked_show_line,
	.foot = sp_blocked_show_foot,
};
