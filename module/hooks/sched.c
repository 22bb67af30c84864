// SPDX-License-Identifier: GPL-2.0
/* The hook on switches, and on tasks that become runnable. Its probes find interrupts off. */
#include <trace/events/sched.h>

#include "events.h"

static noinline void sp_probe_switch(void *data, SP_SWITCH_PROTO)
{
	struct sp_cpu *cpu = sp_probe_enter();
	unsigned int state;

	if (!cpu)
		return;
	state = SP_SWITCH_STATE;
	sp_origin_set_caller(&cpu->unwinder.origin);
	sp_event_switch(cpu, prev, next, state);
	sp_probe_exit(cpu);
}

static void sp_probe_wakeup(void *data, SP_WAKEUP_PROTO)
{
	struct sp_cpu *cpu;

	/* It has not left the CPU, and this alone comes with interrupts on. */
	if (p == current)
		return;
	cpu = sp_probe_enter();
	if (!cpu)
		return;
	sp_event_wakeup(cpu, p);
	sp_probe_exit(cpu);
}

static noinline void sp_probe_wakeup_new(void *data, SP_WAKEUP_PROTO)
{
	struct sp_cpu *cpu = sp_probe_enter();

	if (!cpu)
		return;
	sp_origin_set_caller(&cpu->unwinder.origin);
	sp_event_wakeup_new(cpu, p);
	sp_probe_exit(cpu);
}

static const struct sp_tracepoint sched_tracepoints[] = {
	{ "sched_switch", sp_probe_switch },
	{ "sched_wakeup", sp_probe_wakeup },
	{ "sched_wakeup_new", sp_probe_wakeup_new },
	{ }
};

static int sp_attach_sched(void)
{
	check_trace_callback_type_sched_switch(sp_probe_switch);
	check_trace_callback_type_sched_wakeup(sp_probe_wakeup);
	check_trace_callback_type_sched_wakeup_new(sp_probe_wakeup_new);
	return sp_tracepoints_attach(sched_tracepoints);
}

static void sp_detach_sched(void)
{
	sp_tracepoints_detach(sched_tracepoints);
}

const struct sp_hook sp_hook_sched = {
	.name = "sched",
	.why_not = "the scheduler's tracepoints cannot be attached",
	.attach = sp_attach_sched,
	.detach = sp_detach_sched,
};
