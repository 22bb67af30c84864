// SPDX-License-Identifier: GPL-2.0
/* Probes in the scheduler. All but the kprobes find interrupts off. */
#include <asm/irq_regs.h>
#include <trace/events/sched.h>

#include "../core/sched.h"
#include "kprobe_set.h"

static noinline void probe_switch(void *data, SP_SWITCH_PROTO)
{
	struct sp_cpu *cpu = sp_probe_enter();
	struct sp_local *local;
	unsigned int state;

	if (!cpu)
		return;
	state = SP_SWITCH_STATE;
	sp_probe_set_origin(cpu);
	hlist_for_each_entry(local, &cpu->locals, node) {
		if (sp_local_heeds(local, SP_HOOK_SCHED))
			sp_sched_switch(local, prev, next, state);
	}
	sp_probe_exit(cpu);
}

static void probe_wakeup(void *data, SP_WAKEUP_PROTO)
{
	struct sp_local *local;
	struct sp_task *task;
	struct sp_cpu *cpu;

	/* It has not left the CPU, and this alone comes with interrupts on. */
	if (p == current)
		return;
	cpu = sp_probe_enter();
	if (!cpu)
		return;
	hlist_for_each_entry(local, &cpu->locals, node) {
		if (!sp_local_heeds(local, SP_HOOK_SCHED))
			continue;
		task = sp_task_find(&local->inst->tasks, p);
		if (likely(task))
			sp_sched_enqueue(local, task, p);
	}
	sp_probe_exit(cpu);
}

static noinline void probe_wakeup_new(void *data, SP_WAKEUP_PROTO)
{
	struct sp_cpu *cpu = sp_probe_enter();
	struct sp_local *local;

	if (!cpu)
		return;
	sp_probe_set_origin(cpu);
	hlist_for_each_entry(local, &cpu->locals, node) {
		if (sp_local_heeds(local, SP_HOOK_SCHED))
			sp_sched_new(local, p);
	}
	sp_probe_exit(cpu);
}

static const struct sp_tracepoint sched_tracepoints[] = {
	{ "sched_switch", probe_switch },
	{ "sched_wakeup", probe_wakeup },
	{ "sched_wakeup_new", probe_wakeup_new },
	{ }
};

static int attach_sched(void)
{
	check_trace_callback_type_sched_switch(probe_switch);
	check_trace_callback_type_sched_wakeup(probe_wakeup);
	check_trace_callback_type_sched_wakeup_new(probe_wakeup_new);
	return sp_tracepoints_attach(sched_tracepoints);
}

static void detach_sched(void)
{
	sp_tracepoints_detach(sched_tracepoints);
}

const struct sp_hook sp_hook_sched = {
	.name = "sched",
	.why_not = "the scheduler's tracepoints cannot be attached",
	.attach = attach_sched,
	.detach = detach_sched,
};

static __always_inline void tell_waking(struct sp_cpu *cpu,
					const struct task_struct *p)
{
	struct sp_local *local;
	struct sp_task *task;

	hlist_for_each_entry(local, &cpu->locals, node) {
		if (!sp_local_heeds(local, SP_HOOK_WAKING))
			continue;
		task = sp_task_find(&local->inst->tasks, p);
		if (task)
			sp_tracers_waking(local, task, p);
	}
}

static noinline void probe_waking(void *data, struct task_struct *p)
{
	struct sp_cpu *cpu;

	if (p == current)
		return;
	cpu = sp_probe_enter();
	if (!cpu)
		return;
	sp_probe_set_origin(cpu);
	tell_waking(cpu, p);
	sp_probe_exit(cpu);
}

/*
 * try_to_wake_up(p, state, flags) is about to take the pi_lock and make this
 * same test. Doing so first leaves out the calls that wake nothing.
 */
static int kprobe_waking(struct kprobe *kp, struct pt_regs *regs)
{
	struct task_struct *p = (void *)regs_get_kernel_argument(regs, 0);
	unsigned int wakes = regs_get_kernel_argument(regs, 1);
	unsigned long flags;
	struct sp_cpu *cpu;

	if (p == current)
		return 0;

	raw_spin_lock_irqsave(&p->pi_lock, flags);
	cpu = sp_task_state(p) & wakes ? sp_probe_enter() : NULL;
	if (cpu) {
		sp_probe_set_entry(cpu, regs, true);
		tell_waking(cpu, p);
		sp_probe_exit(cpu);
	}
	raw_spin_unlock_irqrestore(&p->pi_lock, flags);
	return 0;
}

static const struct sp_tracepoint waking_tracepoints[] = {
	{ "sched_waking", probe_waking },
	{ }
};

static const struct sp_target waking_targets[] = {
	{ "try_to_wake_up", kprobe_waking },
	{ }
};

static struct sp_kprobe_set waking_kprobes;

static int attach_waking(void)
{
	sp_check_waking_probe(probe_waking);
	if (SP_HAVE_SCHED_WAKING && !sp_legacy)
		return sp_tracepoints_attach(waking_tracepoints);
	return sp_kprobe_set_attach(&waking_kprobes, waking_targets);
}

static void detach_waking(void)
{
	if (waking_kprobes.nr)
		sp_kprobe_set_detach(&waking_kprobes);
	else
		sp_tracepoints_detach(waking_tracepoints);
}

static u64 missed_waking(void)
{
	return sp_kprobe_set_missed(&waking_kprobes);
}

const struct sp_hook sp_hook_waking = {
	.name = "waking",
	.why_not = "it needs the sched_waking tracepoint, or a kprobe on try_to_wake_up (CONFIG_KPROBES)",
	.attach = attach_waking,
	.detach = detach_waking,
	.missed = missed_waking,
	.kprobes = &waking_kprobes,
};

static int kprobe_tick(struct kprobe *kp, struct pt_regs *unused)
{
	struct pt_regs *regs = get_irq_regs();
	struct sp_local *local;
	struct sp_cpu *cpu;

	cpu = regs && !sp_is_idle(current) ? sp_probe_enter() : NULL;
	if (!cpu)
		return 0;
	hlist_for_each_entry(local, &cpu->locals, node) {
		if (sp_local_heeds(local, SP_HOOK_TICK))
			sp_tracers_tick(local, regs);
	}
	sp_probe_exit(cpu);
	return 0;
}

static const struct sp_target tick_targets[] = {
	{ "sched_tick", kprobe_tick },
	{ "scheduler_tick", kprobe_tick },
	{ }
};

static struct sp_kprobe_set tick_kprobes;

static int attach_tick(void)
{
	return sp_kprobe_set_attach(&tick_kprobes, tick_targets);
}

static void detach_tick(void)
{
	sp_kprobe_set_detach(&tick_kprobes);
}

static u64 missed_tick(void)
{
	return sp_kprobe_set_missed(&tick_kprobes);
}

const struct sp_hook sp_hook_tick = {
	.name = "tick",
	.why_not = "the scheduler's tick cannot be probed",
	.attach = attach_tick,
	.detach = detach_tick,
	.missed = missed_tick,
	.kprobes = &tick_kprobes,
};
