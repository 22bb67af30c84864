/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks an instance is about. All of this is for probes. */
#ifndef SP_FILTER_H
#define SP_FILTER_H

#include "instance.h"

static inline bool sp_ids_have(const struct sp_ids *ids, const struct pid *pid)
{
	u32 i;

	for (i = 0; i < ids->nr; i++) {
		if (ids->pids[i] == pid)
			return true;
	}
	return false;
}

/* Some task has passed all filters. Only the first one writes. */
static __always_inline void sp_filter_passed(struct sp_instance *inst)
{
	if (unlikely(!READ_ONCE(inst->matched)))
		WRITE_ONCE(inst->matched, true);
}

/* The filters on ids. A task's record remembers the answer. */
static __always_inline bool sp_filter_chooses(struct sp_instance *inst,
					      struct task_struct *p)
{
	const struct sp_settings *settings = inst->settings;

	if (!(inst->filters & SP_FILTER_IDS))
		return true;
	if (!pid_alive(p) || (!sp_ids_have(&settings->pid, task_tgid(p)) &&
			      !sp_ids_have(&settings->tid, task_pid(p))))
		return false;
	if (inst->filters == SP_FILTER_IDS)
		sp_filter_passed(inst);
	return true;
}

/* The filters on what a task can change: its kind, name and cgroup. */
bool sp_filter_test(const struct sp_instance *inst, struct task_struct *p);

/* The same, for a task that the filters on ids have chosen. */
static __always_inline bool sp_filter_matches(struct sp_instance *inst,
					      struct task_struct *p)
{
	if (likely(!(inst->filters & ~SP_FILTER_IDS)))
		return true;
	if (!sp_filter_test(inst, p))
		return false;
	sp_filter_passed(inst);
	return true;
}

/* All filters on tasks, for @p as it is now. */
static inline bool sp_filter_selects(struct sp_instance *inst,
				     const struct sp_task *task,
				     struct task_struct *p)
{
	return (task->flags & SP_TASK_CHOSEN) && sp_filter_matches(inst, p);
}

static inline bool sp_filter_length(const struct sp_instance *inst, u64 ns)
{
	return ns >= inst->min_ns && ns <= inst->max_ns;
}

/* Derive what probes read from the settings. */
void sp_filter_setup(struct sp_instance *inst);

/* Add the counter that says whether the filters have selected any task. */
void sp_filter_collect(struct sp_snapshot *snap);

#endif /* SP_FILTER_H */
