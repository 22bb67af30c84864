// SPDX-License-Identifier: GPL-2.0
/* The hook at the start of a wakeup, where the waker is still the current context. */
#include <trace/events/sched.h>

#include "events.h"
#include "kprobe_set.h"
#include "loopback.h"

static noinline void sp_probe_waking(void *data, struct task_struct *p)
{
	struct sp_cpu *cpu;

	if (p == current)
		return;
	cpu = sp_probe_enter();
	if (!cpu)
		return;
	sp_origin_set_caller(&cpu->unwinder.origin);
	sp_event_waking(cpu, p);
	sp_probe_exit(cpu);
}

/*
 * try_to_wake_up(p, state, flags) is about to take the pi_lock and make this
 * same test. Doing so first leaves out the calls that wake nothing.
 */
static int sp_kprobe_waking(struct kprobe *kp, struct pt_regs *regs)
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
		sp_origin_set_entry(&cpu->unwinder.origin, regs, true);
		sp_event_waking(cpu, p);
		sp_probe_exit(cpu);
	}
	raw_spin_unlock_irqrestore(&p->pi_lock, flags);
	return 0;
}

static const struct sp_tracepoint waking_tracepoints[] = {
	{ "sched_waking", sp_probe_waking },
	{ }
};

static const struct sp_target waking_targets[] = {
	{ "try_to_wake_up", sp_kprobe_waking },
	{ }
};

static struct sp_kprobe_set waking_kprobes;

static int sp_attach_waking(void)
{
	int err = sp_loopback_attach();

	if (err)
		return err;
	sp_check_waking_probe(sp_probe_waking);
	if (SP_HAVE_SCHED_WAKING && !sp_legacy)
		err = sp_tracepoints_attach(waking_tracepoints);
	else
		err = sp_kprobe_set_attach(&waking_kprobes, waking_targets);
	if (err)
		sp_loopback_detach();
	return err;
}

static void sp_detach_waking(void)
{
	sp_loopback_detach();
	if (waking_kprobes.nr)
		sp_kprobe_set_detach(&waking_kprobes);
	else
		sp_tracepoints_detach(waking_tracepoints);
}

static u64 sp_missed_waking(void)
{
	return sp_kprobe_set_missed(&waking_kprobes);
}

const struct sp_hook sp_hook_waking = {
	.name = "waking",
	.why_not = "it needs the sched_waking tracepoint, or a kprobe on try_to_wake_up (CONFIG_KPROBES)",
	.attach = sp_attach_waking,
	.detach = sp_detach_waking,
	.missed = sp_missed_waking,
	.kprobes = &waking_kprobes,
};
