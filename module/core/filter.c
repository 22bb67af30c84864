// SPDX-License-Identifier: GPL-2.0
#include "filter.h"
#include "snapshot.h"

static bool sp_filter_has_name(const struct task_struct *p, const char *name, bool prefix)
{
	char comm[SP_COMM_LEN];

	if (p->comm[0] != name[0])
		return false;
	sp_task_comm(comm, p);
	return !memcmp(comm, name, prefix ? strlen(name) : sizeof(comm));
}

bool sp_filter_test(const struct sp_instance *inst, struct task_struct *p)
{
	const struct sp_settings *settings = inst->settings;

	if ((inst->filters & SP_FILTER_KIND) &&
	    !!(p->flags & PF_KTHREAD) != (settings->kind == SP_KIND_KERNEL))
		return false;
	if ((inst->filters & SP_FILTER_COMM) &&
	    !sp_filter_has_name(p, settings->comm, settings->comm_prefix))
		return false;
	return !(inst->filters & SP_FILTER_CGROUP) ||
	       sp_task_in_cgroup(p, &settings->cgroup.path);
}

void sp_filter_setup(struct sp_instance *inst)
{
	const struct sp_settings *settings = inst->settings;

	if (settings->pid.nr || settings->tid.nr)
		inst->filters |= SP_FILTER_IDS;
	if (settings->kind != SP_KIND_ALL)
		inst->filters |= SP_FILTER_KIND;
	if (settings->comm[0])
		inst->filters |= SP_FILTER_COMM;
	if (settings->cgroup.text[0])
		inst->filters |= SP_FILTER_CGROUP;

	inst->min_ns = settings->min_us * NSEC_PER_USEC;
	inst->max_ns = settings->max_us ? settings->max_us * NSEC_PER_USEC : U64_MAX;
	inst->copy_ns = settings->user_copy_us * NSEC_PER_USEC;
}

void sp_filter_collect(struct sp_snapshot *snap)
{
	const struct sp_instance *inst = snap->inst;

	snap->unmatched = inst->tracers && inst->filters && !READ_ONCE(inst->matched);
	sp_snapshot_gauge(snap, "filters", "unmatched", snap->unmatched);
}
