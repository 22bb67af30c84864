/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching to tracepoints, and the prototypes of those that have changed. */
#ifndef SP_COMPAT_TRACEPOINT_H
#define SP_COMPAT_TRACEPOINT_H

struct sp_tracepoint {
	const char *name;
	void *probe;
};

/* All of a list that ends in a NULL name, or none. */
int sp_tracepoints_attach(const struct sp_tracepoint *list);
/* Probes can still be running afterwards. */
void sp_tracepoints_detach(const struct sp_tracepoint *list);

/*
 * SP_SWITCH_STATE is the state in which prev goes to sleep, or 0 if it can
 * still run. A pending signal keeps it running, which prev_state does not show.
 */
#ifdef HAVE_SWITCH_PREV_STATE
#define SP_SWITCH_PROTO	bool preempt, struct task_struct *prev, \
			struct task_struct *next, unsigned int prev_state
#define SP_SWITCH_STATE	(preempt || !sp_task_state(prev) ? 0 : prev_state)
#elif defined(HAVE_SWITCH_PREEMPT)
#define SP_SWITCH_PROTO	bool preempt, struct task_struct *prev, struct task_struct *next
#define SP_SWITCH_STATE	(preempt ? 0 : sp_task_state(prev))
#else
#define SP_SWITCH_PROTO	struct task_struct *prev, struct task_struct *next
#define SP_SWITCH_STATE	(preempt_count() & PREEMPT_ACTIVE ? 0 : sp_task_state(prev))
#endif

#ifdef HAVE_WAKEUP_SUCCESS
#define SP_WAKEUP_PROTO	struct task_struct *p, int success
#else
#define SP_WAKEUP_PROTO	struct task_struct *p
#endif

#ifdef HAVE_SCHED_WAKING
#define SP_HAVE_SCHED_WAKING		1
#define sp_check_waking_probe(probe)	check_trace_callback_type_sched_waking(probe)
#else
#define SP_HAVE_SCHED_WAKING		0
#define sp_check_waking_probe(probe)	((void)(probe))
#endif

#ifdef HAVE_CONTENTION
#include <trace/events/lock.h>

#define SP_HAVE_CONTENTION	1
#define sp_check_contention_probes(begin, end)			\
do {								\
	check_trace_callback_type_contention_begin(begin);	\
	check_trace_callback_type_contention_end(end);		\
} while (0)
#else
#define SP_HAVE_CONTENTION	0
#define sp_check_contention_probes(begin, end)	((void)(begin), (void)(end))
#define LCB_F_SPIN	0
#define LCB_F_READ	0
#define LCB_F_WRITE	0
#define LCB_F_PERCPU	0
#define LCB_F_RT	0
#define LCB_F_MUTEX	0
#endif

#endif /* SP_COMPAT_TRACEPOINT_H */
