// SPDX-License-Identifier: GPL-2.0
/* The hook on the scheduler's tick. */
#include <asm/irq_regs.h>

#include "../lib/task.h"
#include "events.h"
#include "kprobe_set.h"

static int sp_kprobe_tick(struct kprobe *kp, struct pt_regs *unused)
{
	struct pt_regs *regs = get_irq_regs();
	struct sp_cpu *cpu;

	cpu = regs && !sp_is_idle(current) ? sp_probe_enter() : NULL;
	if (!cpu)
		return 0;
	sp_event_tick(cpu, regs);
	sp_probe_exit(cpu);
	return 0;
}

static const struct sp_target tick_targets[] = {
	{ "sched_tick", sp_kprobe_tick },
	{ "scheduler_tick", sp_kprobe_tick },
	{ }
};

static struct sp_kprobe_set tick_kprobes;

static int sp_attach_tick(void)
{
	return sp_kprobe_set_attach(&tick_kprobes, tick_targets);
}

static void sp_detach_tick(void)
{
	sp_kprobe_set_detach(&tick_kprobes);
}

static u64 sp_missed_tick(void)
{
	return sp_kprobe_set_missed(&tick_kprobes);
}

const struct sp_hook sp_hook_tick = {
	.name = "tick",
	.why_not = "the scheduler's tick cannot be probed",
	.attach = sp_attach_tick,
	.detach = sp_detach_tick,
	.missed = sp_missed_tick,
	.kprobes = &tick_kprobes,
};
