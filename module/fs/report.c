// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "../core/names.h"
#include "../lib/memory.h"
#include "default.h"
#include "files.h"
#include "print.h"

#define COMPARE(a, b)	({ typeof(a) a__ = (a), b__ = (b); (a__ > b__) - (a__ < b__); })

#define for_each_section(section, report)				\
	for ((section) = (report)->type->sections; (section)->type; (section)++)

/* Two ids can name the same frames, so a stored stack's id is no key. */
static void sp_report_find_stacks(const struct sp_report *report, struct sp_item *item)
{
	struct sp_party *party = item->key.parties;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(item->stacks); i++, party++) {
		item->stacks[i] = sp_names_stack(&report->snap, party->kstack);
		if (item->stacks[i])
			party->kstack = SP_STACK_FIRST;
	}
}

/* Counts the items, and if there is room for them, lists them. */
static size_t sp_report_gather(struct sp_report *report)
{
	const struct sp_section *section;
	const struct sp_rec *rec;
	struct sp_item item;
	size_t nr = 0;

	sp_for_each_rec(rec, &report->snap) {
		for_each_section(section, report) {
			if (section->type != rec->type)
				continue;
			memset(&item, 0, sizeof(item));
			item.section = section;
			item.row = sp_payload(rec);
			item.ongoing = rec->flags & SP_REC_ONGOING;
			if (section->fill && !section->fill(report, &item))
				continue;
			if (report->items) {
				sp_report_find_stacks(report, &item);
				report->items[nr] = item;
				report->order[nr] = &report->items[nr];
			}
			nr++;
		}
		if (!sp_snapshot_goes_on(&report->snap))
			break;
	}
	return nr;
}

static int sp_report_compare_stacks(const struct sp_stack *a, const struct sp_stack *b)
{
	if (a == b || !a || !b)
		return COMPARE(a, b);
	return COMPARE(a->nr, b->nr) ?: COMPARE(a->flags, b->flags) ?:
	       memcmp(a->frames, b->frames, a->nr * sizeof(*a->frames));
}

static int sp_report_by_key(const struct sp_item *a, const struct sp_item *b)
{
	if (a->section != b->section)
		return COMPARE(a->section, b->section);
	if (a->section->apart)
		return COMPARE(a, b);
	return memcmp(&a->key, &b->key, sizeof(a->key)) ?:
	       sp_report_compare_stacks(a->stacks[0], b->stacks[0]) ?:
	       sp_report_compare_stacks(a->stacks[1], b->stacks[1]);
}

static int sp_report_by_weight(const struct sp_item *a, const struct sp_item *b)
{
	return COMPARE(a->section, b->section) ?: COMPARE(b->first, a->first) ?:
	       COMPARE(b->weight, a->weight) ?: COMPARE(a, b);
}

/* A merge sort, since the kernel's sort() can be neither paused nor given up. */
static void sp_sort_items(struct sp_report *report, size_t nr,
			  int (*compare)(const struct sp_item *a, const struct sp_item *b))
{
	size_t width, at, left, middle, right, end;
	struct sp_item **from;

	for (width = 1; width < nr; width *= 2) {
		swap(report->order, report->spare);
		from = report->spare;
		for (at = 0; at < nr;) {
			left = at;
			middle = min(at + width, nr);
			end = min(middle + width, nr);
			for (right = middle; at < end; at++) {
				if (!sp_snapshot_goes_on(&report->snap))
					return;
				if (right == end ||
				    (left < middle && compare(from[left], from[right]) <= 0))
					report->order[at] = from[left++];
				else
					report->order[at] = from[right++];
			}
		}
	}
}

/* Drops the items for which their sections have no room. */
static void sp_report_shorten(struct sp_report *report)
{
	const struct sp_section *section = NULL;
	size_t i, nr = 0, rank = 0;

	for (i = 0; i < report->nr && sp_snapshot_goes_on(&report->snap); i++) {
		rank = report->order[i]->section == section ? rank + 1 : 0;
		section = report->order[i]->section;
		if (!section->most || rank < section->most)
			report->order[nr++] = report->order[i];
	}
	report->nr = nr;
}

static void sp_report_sort(struct sp_report *report, size_t nr)
{
	struct sp_item **order, *first;
	size_t i;

	sp_sort_items(report, nr, sp_report_by_key);
	order = report->order;
	for (i = 0; i < nr && sp_snapshot_goes_on(&report->snap); i++) {
		if (!i || sp_report_by_key(order[report->nr - 1], order[i])) {
			order[report->nr++] = order[i];
			continue;
		}
		first = order[report->nr - 1];
		first->weight += order[i]->weight;
		order[i]->twin = first->twin;
		first->twin = order[i];
	}
	for (i = 0; i < report->nr && sp_snapshot_goes_on(&report->snap); i++) {
		if (order[i]->section->comes_first)
			order[i]->first = order[i]->section->comes_first(report, order[i]);
	}
	sp_sort_items(report, report->nr, sp_report_by_weight);
	sp_report_shorten(report);
}

static void sp_report_clear(struct sp_report *report)
{
	vfree(report->items);
	report->items = NULL;
	vfree(report->own);
	report->own = NULL;
	report->header = NULL;
	report->nr = 0;
}

static void sp_report_arrange_items(struct sp_report *report)
{
	size_t nr = sp_report_gather(report);

	if (!nr || report->snap.error)
		return;
	report->items = sp_buffer_alloc(nr * (sizeof(*report->items) + 2 * sizeof(*report->order)));
	if (!report->items) {
		report->snap.error = -ENOMEM;
		return;
	}
	report->order = (void *)(report->items + nr);
	report->spare = report->order + nr;
	sp_report_sort(report, sp_report_gather(report));
}

static int sp_report_refresh(struct sp_report *report)
{
	const struct sp_section *section;
	unsigned int types = report->type->types;
	int err;

	sp_report_clear(report);
	for_each_section(section, report)
		types |= BIT(section->type);
	err = sp_default_snapshot(&report->snap, report->type->snapshot, types);
	if (err)
		return err;

	(report->type->arrange ?: sp_report_arrange_items)(report);
	if (report->snap.error)
		return report->snap.error;
	report->header = sp_payload(report->snap.data);
	return 0;
}

static bool sp_report_is_on(const struct sp_report *report)
{
	return !report->type->title ||
	       (report->header->tracers & BIT(report->type->tracer));
}

/* The head is at position 0, then come the items and the foot. */
static void *sp_report_line_at(struct sp_report *report, loff_t *pos)
{
	return *pos <= (sp_report_is_on(report) ? report->nr + 1 : 0) ? pos : NULL;
}

static void *sp_report_start(struct seq_file *m, loff_t *pos)
{
	struct sp_report *report = m->private;
	int err = *pos && report->header ? 0 : sp_report_refresh(report);

	return err ? ERR_PTR(err) : sp_report_line_at(report, pos);
}

static void *sp_report_next(struct seq_file *m, void *line, loff_t *pos)
{
	++*pos;
	cond_resched();
	return sp_report_line_at(m->private, pos);
}

static void sp_report_stop(struct seq_file *m, void *line)
{
}

static void sp_report_show_item(struct seq_file *m, struct sp_report *report, size_t i)
{
	const struct sp_item *item = report->order[i];
	const struct sp_section *section = item->section;

	if (section->title && (!i || report->order[i - 1]->section != section))
		seq_printf(m, "\n%s\n", section->title);
	section->show(m, report, item);
}

static int sp_report_show(struct seq_file *m, void *line)
{
	struct sp_report *report = m->private;
	const struct sp_report_type *type = report->type;
	loff_t pos = *(loff_t *)line;

	if (!sp_report_is_on(report)) {
		sp_print_off(m, report);
	} else if (!pos) {
		if (type->title)
			sp_print_title(m, report);
		if (type->head)
			type->head(m, report);
	} else if (pos <= report->nr) {
		(type->show ?: sp_report_show_item)(m, report, pos - 1);
	} else if (type->foot) {
		type->foot(m, report);
	}
	return 0;
}

static const struct seq_operations report_ops = {
	.start = sp_report_start,
	.next = sp_report_next,
	.stop = sp_report_stop,
	.show = sp_report_show,
};

static int sp_report_open(struct file *file, const struct sp_report_type *type)
{
	struct sp_report *report;

	if (!sp_may_open())
		return -EPERM;
	report = __seq_open_private(file, &report_ops, sizeof(*report));
	if (!report)
		return -ENOMEM;
	report->type = type;
	return 0;
}

static int sp_report_release(struct inode *inode, struct file *file)
{
	struct sp_report *report = ((struct seq_file *)file->private_data)->private;

	sp_report_clear(report);
	sp_snapshot_free(&report->snap);
	return seq_release_private(inode, file);
}

static int sp_report_open_in_proc(struct inode *inode, struct file *file)
{
	return sp_report_open(file, pde_data(inode));
}

const struct proc_ops sp_report_proc_ops = {
	.proc_open = sp_report_open_in_proc,
	.proc_read = seq_read,
	.proc_lseek = seq_lseek,
	.proc_release = sp_report_release,
};

static int sp_report_open_in_debugfs(struct inode *inode, struct file *file)
{
	return sp_report_open(file, inode->i_private);
}

const struct file_operations sp_report_debugfs_ops = {
	.owner = THIS_MODULE,
	.open = sp_report_open_in_debugfs,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = sp_report_release,
};
