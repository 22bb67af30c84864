// SPDX-License-Identifier: GPL-2.0
#include <linux/cpumask.h>

#include "probe.h"

DEFINE_PER_CPU_ALIGNED(struct sp_cpu, sp_cpus);

unsigned long sp_cpu_lock(unsigned int id)
{
	unsigned long flags;

	local_irq_save(flags);
	this_cpu_ptr(&sp_cpus)->busy = true;
	barrier();
	sp_probe_lock(&per_cpu_ptr(&sp_cpus, id)->lock);
	return flags;
}

void sp_cpu_unlock(unsigned int id, unsigned long flags)
{
	sp_probe_unlock(&per_cpu_ptr(&sp_cpus, id)->lock);
	barrier();
	this_cpu_ptr(&sp_cpus)->busy = false;
	local_irq_restore(flags);
}

void sp_probes_sync(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		sp_cpu_unlock(id, sp_cpu_lock(id));
}

u64 sp_probes_nested(void)
{
	unsigned int id;
	u64 sum = 0;

	for_each_possible_cpu(id)
		sum += READ_ONCE(per_cpu_ptr(&sp_cpus, id)->nested);
	return sum;
}

void sp_probes_init(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		raw_spin_lock_init(&per_cpu_ptr(&sp_cpus, id)->lock);
}
