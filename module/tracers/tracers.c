// SPDX-License-Identifier: GPL-2.0
/*
 * The list of tracers, and the calls from the core to their probes.
 *
 * A call through a pointer would cost a retpoline for each tracer at each switch.
 * So this file comes last in the unit, and expands the list once for each event.
 * The structs are constant, and the compiler keeps only direct calls of the
 * members that are set.
 */
#include "../core/copier.h"
#include "../core/sched.h"
#include "tracers.h"

/* A tracer NAME defines sp_tracer_NAME and sp_NAME_probes. */
#define FOR_ALL_TRACERS(each, ...)					\
do {									\
	each(offcpu, __VA_ARGS__);					\
	each(offwake, __VA_ARGS__);					\
	each(timeline, __VA_ARGS__);					\
	each(runqlat, __VA_ARGS__);					\
	each(runqslower, __VA_ARGS__);					\
	each(longrun, __VA_ARGS__);					\
	each(mutex, __VA_ARGS__);					\
	each(threads, __VA_ARGS__);					\
} while (0)

/* The tracer's bit, if it has a probe for @event. */
#define BIT_IF_SET(name, event)	(sp_##name##_probes.event ? BIT(sp_tracer_##name.id) : 0)

#define ADD_BIT(name, mask, event)	((mask) |= BIT_IF_SET(name, event))

/* A constant, with a bit for each tracer that has a probe for @event. */
#define TRACERS_WITH(event)						\
({									\
	unsigned int mask__ = 0;					\
									\
	FOR_ALL_TRACERS(ADD_BIT, mask__, event);			\
	mask__;								\
})

#define CALL(name, running, event, ...)					\
do {									\
	if ((running) & BIT_IF_SET(name, event))			\
		sp_##name##_probes.event(__VA_ARGS__);			\
} while (0)

#define REGISTER(name, ...)	sp_tracer_register(&sp_tracer_##name)

void sp_tracers_init(void)
{
	FOR_ALL_TRACERS(REGISTER, 0);
}

void sp_tracers_added(struct sp_local *local, struct sp_task *task, struct task_struct *p)
{
	FOR_ALL_TRACERS(CALL, local->inst->tracers, added, local, task, p);
}

__always_inline void sp_tracers_switched(struct sp_local *local, struct task_struct *prev,
					 struct task_struct *next)
{
	unsigned int running = local->inst->tracers;

	if (running & TRACERS_WITH(switched))
		FOR_ALL_TRACERS(CALL, running, switched, local, prev, next);
}

__always_inline void sp_tracers_waking(struct sp_local *local, struct sp_task *task,
				       const struct task_struct *p)
{
	FOR_ALL_TRACERS(CALL, local->inst->tracers, waking, local, task, p);
}

__always_inline void sp_tracers_ran(struct sp_local *local, struct sp_task *task,
				    struct task_struct *p, bool last)
{
	unsigned int running = sp_counting(local->inst);

	if (last)
		FOR_ALL_TRACERS(CALL, running, exited, local, task);
	if (unlikely(running & TRACERS_WITH(ran)))
		FOR_ALL_TRACERS(CALL, running, ran, local, task, p, last);
}

/* Out of line, so that an instance without these probes saves no registers for them. */
static noinline void sp_call_waited(struct sp_local *local, struct sp_task *task,
				    struct task_struct *p, unsigned int running)
{
	FOR_ALL_TRACERS(CALL, running, waited, local, task, p, &local->wait);
	/* One that was preempted on its way to sleep can be woken right now. */
	if ((running & TRACERS_WITH(waking)) && sp_task_has_slept(task))
		memset(&task->waker, 0, sizeof(task->waker));
}

__always_inline void sp_tracers_waited(struct sp_local *local, struct sp_task *task,
				       struct task_struct *p, u64 now_ns)
{
	struct sp_instance *inst = local->inst;
	unsigned int running = sp_counting(inst);

	FOR_ALL_TRACERS(CALL, running, scheduled, local, task, p, now_ns);
	if (!(running & TRACERS_WITH(waited)))
		return;

	sp_wait_until(inst, task, now_ns, &local->wait);
	if (unlikely(local->copier) && sp_copy_would_help(inst, task, &local->wait))
		sp_copy_waited(local, task, p);
	sp_call_waited(local, task, p, running);
}

void sp_tracers_tick(struct sp_local *local, struct pt_regs *regs)
{
	FOR_ALL_TRACERS(CALL, local->inst->tracers, tick, local, regs);
}

__always_inline void sp_tracers_lock(struct sp_local *local, enum sp_lock_event event, u64 lock)
{
	FOR_ALL_TRACERS(CALL, local->inst->tracers, lock, local, event, lock);
}
