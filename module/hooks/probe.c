// SPDX-License-Identifier: GPL-2.0
#include <linux/cpumask.h>

#include "../lib/memory.h"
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

int sp_probes_alloc_buffers(unsigned int id)
{
	struct sp_unwinder *unwinder = &per_cpu_ptr(&sp_cpus, id)->unwinder;
	struct sp_scratch *scratch;
	unsigned long flags;

	if (unwinder->scratch)
		return 0;
	scratch = sp_cpu_alloc(sizeof(*scratch), id);
	if (!scratch)
		return -ENOMEM;
	sp_unwind_cache_clear(&scratch->cache);
	flags = sp_cpu_lock(id);
	unwinder->scratch = scratch;
	sp_cpu_unlock(id, flags);
	return 0;
}

void sp_probes_free_buffers(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		sp_cpu_free(per_cpu_ptr(&sp_cpus, id)->unwinder.scratch, sizeof(struct sp_scratch));
}

void sp_probes_clear_unwind_caches(void)
{
	struct sp_scratch *scratch;
	unsigned long flags;
	unsigned int id;

	for_each_possible_cpu(id) {
		flags = sp_cpu_lock(id);
		scratch = per_cpu_ptr(&sp_cpus, id)->unwinder.scratch;
		if (scratch)
			sp_unwind_cache_clear(&scratch->cache);
		sp_cpu_unlock(id, flags);
		cond_resched();
	}
}

void sp_probes_unwind_counts(struct sp_unwind_counts *sum)
{
	const struct sp_scratch *scratch;
	unsigned long flags;
	unsigned int id;

	memset(sum, 0, sizeof(*sum));
	for_each_possible_cpu(id) {
		flags = sp_cpu_lock(id);
		scratch = per_cpu_ptr(&sp_cpus, id)->unwinder.scratch;
		if (scratch) {
			sum->uncached += scratch->counts.uncached;
			sum->cached += scratch->counts.cached;
			sum->checked += scratch->counts.checked;
			sum->mismatched += scratch->counts.mismatched;
		}
		sp_cpu_unlock(id, flags);
	}
}

void sp_probes_init(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		raw_spin_lock_init(&per_cpu_ptr(&sp_cpus, id)->lock);
}
