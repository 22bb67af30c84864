// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/tracepoint.h>

#ifdef EXPORTED_FOR_EACH_KERNEL_TRACEPOINT

struct search {
	const char *name;
	struct tracepoint *found;
};

static void sp_tracepoint_compare(struct tracepoint *tp, void *arg)
{
	struct search *search = arg;

	if (!strcmp(tp->name, search->name))
		search->found = tp;
}

static struct tracepoint *sp_tracepoint_find(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(sp_tracepoint_compare, &search);
	return search.found;
}

static int sp_tracepoint_attach(const struct sp_tracepoint *point)
{
	struct tracepoint *tp = sp_tracepoint_find(point->name);

	return tp ? tracepoint_probe_register(tp, point->probe, NULL) : -ENOENT;
}

static int sp_tracepoint_try_detach(const struct sp_tracepoint *point)
{
	return tracepoint_probe_unregister(sp_tracepoint_find(point->name), point->probe, NULL);
}

#else

/* Any name is accepted here: the prototype checks show that ours exist. */
static int sp_tracepoint_attach(const struct sp_tracepoint *point)
{
	return tracepoint_probe_register(point->name, point->probe, NULL);
}

static int sp_tracepoint_try_detach(const struct sp_tracepoint *point)
{
	return tracepoint_probe_unregister(point->name, point->probe, NULL);
}

#endif

/* Before 5.12, a probe stays if there is no memory for a list of the others. */
static void sp_tracepoint_detach(const struct sp_tracepoint *point)
{
	while (sp_tracepoint_try_detach(point) == -ENOMEM)
		msleep(20);
}

int sp_tracepoints_attach(const struct sp_tracepoint *list)
{
	const struct sp_tracepoint *point;
	int err;

	for (point = list; point->name; point++) {
		err = sp_tracepoint_attach(point);
		if (err) {
			while (point != list)
				sp_tracepoint_detach(--point);
			return err;
		}
	}
	return 0;
}

void sp_tracepoints_detach(const struct sp_tracepoint *list)
{
	for (; list->name; list++)
		sp_tracepoint_detach(list);
}
