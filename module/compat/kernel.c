// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/sched/isolation.h>
#include <linux/tick.h>

bool sp_cpu_is_nohz_full(unsigned int cpu)
{
#if defined(CONFIG_NO_HZ_FULL) && !defined(EXPORTED_TICK_NOHZ_FULL_MASK)
	return !housekeeping_cpu(cpu, HK_FLAG_TICK);
#else
	return tick_nohz_full_cpu(cpu);
#endif
}

static enum cpuhp_state hotplug_state;

int sp_hotplug_register(int (*prepare)(unsigned int cpu),
			int (*dead)(unsigned int cpu))
{
	int state = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "schedprobe:prepare",
				      prepare, dead);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void sp_hotplug_unregister(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
