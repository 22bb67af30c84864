// SPDX-License-Identifier: GPL-2.0
/*
 * The list of tracers, and the events that each wants. A call through a pointer
 * would cost a retpoline for each tracer at each switch.
 */
#include "../core/copier.h"
#include "../core/sched.h"

const struct sp_tracer *const sp_tracers[SP_NR_TRACERS] = {
	[SP_TRACER_OFFCPU] = &sp_tracer_offcpu,
	[SP_TRACER_OFFWAKE] = &sp_tracer_offwake,
	[SP_TRACER_RUNQLAT] = &sp_tracer_runqlat,
	[SP_TRACER_RUNQSLOWER] = &sp_tracer_runqslower,
	[SP_TRACER_LONGRUN] = &sp_tracer_longrun,
	[SP_TRACER_MUTEX] = &sp_tracer_mutex,
	[SP_TRACER_THREADS] = &sp_tracer_threads,
};

#define ON(name)	BIT(SP_TRACER_##name)

void sp_tracers_added(struct sp_local *local, struct sp_task *task, struct task_struct *p)
{
	if (local->inst->tracers & ON(THREADS))
		threads_added(local->inst, task, p);
	runqlat_added(local, task, p);
}

__always_inline void sp_tracers_switched(struct sp_local *local,
					 struct task_struct *prev,
					 struct task_struct *next)
{
	unsigned int on = local->inst->tracers;

	if (!(on & (ON(RUNQSLOWER) | ON(LONGRUN))))
		return;
	if (on & ON(RUNQSLOWER))
		runqslower_switched(local, prev, next);
	if (on & ON(LONGRUN))
		longrun_switched(local, prev, next);
}

__always_inline void sp_tracers_ran(struct sp_local *local, struct sp_task *task,
				    struct task_struct *p, bool last)
{
	unsigned int on = sp_counting(local->inst);

	if (last && (on & ON(MUTEX)))
		mutex_exited(local, task);
	if (unlikely(on & ON(THREADS)))
		threads_ran(local, task, p, last);
}

static noinline void profile_wait(struct sp_local *local, struct sp_task *task,
				  struct task_struct *p, unsigned int on)
{
	const struct sp_wait *wait = &local->wait;

	if (on & ON(RUNQSLOWER))
		runqslower_waited(local, task, p, wait);
	if (on & ON(OFFCPU))
		offcpu_waited(local, task, p, wait);
	if (on & ON(OFFWAKE))
		offwake_waited(local, task, p, wait);
	if (unlikely(on & ON(MUTEX)))
		mutex_waited(local, task, p, wait);
	if (unlikely(on & ON(THREADS)))
		threads_waited(local, task, p, wait);
}

__always_inline void sp_tracers_waited(struct sp_local *local, struct sp_task *task,
				       struct task_struct *p, u64 now_ns)
{
	struct sp_instance *inst = local->inst;
	unsigned int on = sp_counting(inst);

	if (on & ON(RUNQLAT))
		runqlat_waited(local, task, p, now_ns);
	if (!(on & ~ON(RUNQLAT)))
		return;

	sp_wait_until(inst, task, now_ns, &local->wait);
	if (unlikely(local->copier) && sp_copy_is_due(inst, task, &local->wait))
		sp_copy_next(local, p, &task->self);
	profile_wait(local, task, p, on);
}

/* An instance heeds each of these hooks only for the tracer that asks for it. */

__always_inline void sp_tracers_waking(struct sp_local *local, struct sp_task *task,
				       const struct task_struct *p)
{
	offwake_waking(local, task, p);
}

void sp_tracers_tick(struct sp_local *local, struct pt_regs *regs)
{
	longrun_tick(local, regs);
}

__always_inline void sp_tracers_lock(struct sp_local *local,
				     enum sp_lock_event event, unsigned long lock)
{
	mutex_event(local, event, lock);
}
