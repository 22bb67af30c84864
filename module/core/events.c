// SPDX-License-Identifier: GPL-2.0
/* Hands each event of the hooks to the instances on this CPU that have enabled its hook. */
#include "../hooks/events.h"
#include "sched.h"

__always_inline void sp_event_switch(struct sp_cpu *cpu, struct task_struct *prev,
				     struct task_struct *next, unsigned int state)
{
	struct sp_local *local;

	hlist_for_each_entry(local, &cpu->locals, node) {
		if (sp_hook_enabled(local, SP_HOOK_SCHED))
			sp_sched_switch(local, prev, next, state);
	}
}

__always_inline void sp_event_wakeup(struct sp_cpu *cpu, struct task_struct *p)
{
	struct sp_local *local;
	struct sp_task *task;

	hlist_for_each_entry(local, &cpu->locals, node) {
		if (!sp_hook_enabled(local, SP_HOOK_SCHED))
			continue;
		task = sp_task_find(&local->inst->tasks, p);
		if (likely(task))
			sp_sched_enqueue(local, task, p);
	}
}

__always_inline void sp_event_wakeup_new(struct sp_cpu *cpu, struct task_struct *p)
{
	struct sp_local *local;

	hlist_for_each_entry(local, &cpu->locals, node) {
		if (sp_hook_enabled(local, SP_HOOK_SCHED))
			sp_sched_new(local, p);
	}
}

__always_inline void sp_event_waking(struct sp_cpu *cpu, const struct task_struct *p)
{
	struct sp_local *local;
	struct sp_task *task;

	hlist_for_each_entry(local, &cpu->locals, node) {
		if (!sp_hook_enabled(local, SP_HOOK_WAKING))
			continue;
		task = sp_task_find(&local->inst->tasks, p);
		if (task)
			sp_tracers_waking(local, task, p);
	}
}

__always_inline void sp_event_tick(struct sp_cpu *cpu, struct pt_regs *regs)
{
	struct sp_local *local;

	hlist_for_each_entry(local, &cpu->locals, node) {
		if (sp_hook_enabled(local, SP_HOOK_TICK))
			sp_tracers_tick(local, regs);
	}
}

__always_inline void sp_event_lock(struct sp_cpu *cpu, enum sp_hook_id hook,
				   enum sp_lock_event event, unsigned long lock)
{
	struct sp_local *local;

	hlist_for_each_entry(local, &cpu->locals, node) {
		if (sp_hook_enabled(local, hook))
			sp_tracers_lock(local, event, lock);
	}
}
