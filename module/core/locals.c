// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "../lib/memory.h"
#include "../stacks/shortcut.h"
#include "copier.h"
#include "locals.h"
#include "reclaim.h"
#include "sched.h"

#define PREPARE_TRIES	5

/* klist_remove() can return while the last walker still writes to the node. */
static void sp_instance_unlisted(struct klist_node *node)
{
	complete(&container_of(node, struct sp_instance, node)->unlisted);
}

/*
 * No sleeping lock guards these, for a reader that is kept from running would
 * hold up CPU hotplug and modprobe with it. A new instance joins the list and
 * then looks at the CPUs, and a CPU does the reverse, so at least one of the two
 * makes the instance's part of that CPU.
 */
DEFINE_KLIST(sp_instances, NULL, sp_instance_unlisted);
static struct cpumask prepared_cpus;

static size_t sp_locals_part_bytes(const struct sp_instance *inst,
				   const struct sp_tracer *tracer)
{
	return tracer->local_bytes ? L1_CACHE_ALIGN(tracer->local_bytes(inst)) : 0;
}

static size_t sp_locals_shortcuts_bytes(const struct sp_instance *inst)
{
	return inst->profiling ? L1_CACHE_ALIGN(sp_shortcuts_bytes()) : 0;
}

size_t sp_local_bytes(const struct sp_instance *inst)
{
	size_t bytes = L1_CACHE_ALIGN(sizeof(struct sp_local));
	const struct sp_tracer *tracer;

	sp_for_each_tracer(tracer, inst)
		bytes += sp_locals_part_bytes(inst, tracer);
	return bytes + sp_locals_shortcuts_bytes(inst) + sp_copier_bytes(inst);
}

static int sp_locals_add_local(struct sp_instance *inst, unsigned int id)
{
	const struct sp_cpu_filter *cpus = &inst->settings->cpu;
	const struct sp_tracer *tracer;
	struct sp_local *local;
	unsigned long flags;
	void *part;

	if (sp_local_of(inst, id))
		return 0;

	local = sp_cpu_alloc(sp_local_bytes(inst), id);
	if (!local)
		return -ENOMEM;

	local->inst = inst;
	local->cpu = per_cpu_ptr(&sp_cpus, id);
	local->id = id;
	local->selected = !cpus->set || cpumask_test_cpu(id, &cpus->mask);
	if (local->selected && inst->profiling)
		local->profiled_states = inst->settings->state;
	local->task = sp_task_at(&inst->tasks, 0);
	sp_reclaim_setup_local(local);
	part = (void *)local + L1_CACHE_ALIGN(sizeof(*local));
	sp_for_each_tracer(tracer, inst) {
		local->data[tracer->id] = part;
		part += sp_locals_part_bytes(inst, tracer);
		if (tracer->local_init)
			tracer->local_init(local);
	}
	if (inst->profiling)
		local->shortcuts = part;
	part += sp_locals_shortcuts_bytes(inst);
	if (sp_copier_bytes(inst)) {
		local->copier = part;
		sp_copier_init(local);
	}

	flags = sp_cpu_lock(id);
	if (!inst->locals[id]) {
		/* Pairs with sp_local_of(). */
		smp_store_release(&inst->locals[id], local);
		hlist_add_head(&local->node, &local->cpu->locals);
		atomic_long_add(PAGE_ALIGN(sp_local_bytes(inst)), &inst->bytes);
		local = NULL;
	}
	sp_cpu_unlock(id, flags);
	sp_cpu_free(local, sp_local_bytes(inst));
	return 0;
}

static void sp_locals_stop_local(struct sp_local *local)
{
	const struct sp_tracer *tracer;

	sp_for_each_tracer(tracer, local->inst) {
		if (tracer->local_stop)
			tracer->local_stop(local);
	}
	sp_copier_stop(local);
}

int sp_locals_attach(struct sp_instance *inst)
{
	unsigned int id;
	int err = 0;

	inst->locals = kcalloc(nr_cpu_ids, sizeof(*inst->locals), SP_GFP);
	if (!inst->locals)
		return -ENOMEM;

	init_completion(&inst->unlisted);
	klist_add_tail(&inst->node, &sp_instances);
	smp_mb();	/* pairs with sp_alloc_for_cpu() */
	for_each_cpu(id, &prepared_cpus)
		err = err ?: sp_locals_add_local(inst, id);
	return err;
}

void sp_locals_stop(struct sp_instance *inst)
{
	struct sp_local *local;

	sp_for_each_local(local, inst)
		sp_locals_stop_local(local);
}

void sp_locals_detach(struct sp_instance *inst)
{
	struct sp_local *local;
	unsigned long flags;
	unsigned int id;

	if (!inst->locals)
		return;

	klist_del(&inst->node);
	wait_for_completion(&inst->unlisted);

	/*
	 * There the kernel reads an irq_work once more after it counts as done.
	 * A grace period would never end beside a real-time hog.
	 */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		kick_all_cpus_sync();

	for (id = 0; id < nr_cpu_ids; id++) {
		local = inst->locals[id];
		if (!local)
			continue;
		flags = sp_cpu_lock(id);
		hlist_del(&local->node);
		sp_cpu_unlock(id, flags);
		sp_cpu_free(local, sp_local_bytes(inst));
	}
	kfree(inst->locals);
}

static int sp_alloc_for_cpu(unsigned int id)
{
	int err = sp_probes_alloc_buffers(id);
	struct sp_instance *inst;
	struct klist_iter iter;

	if (err)
		return err;
	cpumask_set_cpu(id, &prepared_cpus);
	smp_mb();	/* pairs with sp_locals_attach() */
	sp_for_each_instance(inst, &iter)
		err = err ?: sp_locals_add_local(inst, id);
	return err;
}

/* Before the CPU runs anything. It keeps its memory when it goes offline. */
static int sp_locals_prepare_cpu(unsigned int id)
{
	unsigned int tries;

	for (tries = 0; tries < PREPARE_TRIES; tries++) {
		if (!sp_alloc_for_cpu(id))
			return 0;
		msleep(20);
	}
	pr_notice("there is no memory to trace CPU %u; free some, or unload this module\n", id);
	return -ENOMEM;
}

static int sp_locals_cpu_is_dead(unsigned int id)
{
	struct sp_instance *inst;
	struct sp_local *local;
	struct klist_iter iter;
	unsigned long flags;

	cpumask_clear_cpu(id, &prepared_cpus);
	sp_for_each_instance(inst, &iter) {
		local = sp_local_of(inst, id);
		if (!local)
			continue;
		flags = sp_cpu_lock(id);
		if (sp_hook_enabled(local, SP_HOOK_SCHED))
			sp_sched_offline(local);
		sp_cpu_unlock(id, flags);
		sp_locals_stop_local(local);
	}
	return 0;
}

int sp_locals_init(void)
{
	size_t bytes = num_online_cpus() * PAGE_ALIGN(sizeof(struct sp_scratch));
	int err;

	if (!sp_memory_claim(bytes)) {
		pr_info("not enough memory: the host cannot spare %zu KiB\n", bytes / SZ_1K);
		return -ENOMEM;
	}
	err = sp_hotplug_register(sp_locals_prepare_cpu, sp_locals_cpu_is_dead);
	sp_memory_unclaim(bytes);
	if (err)
		sp_probes_free_buffers();
	return err;
}

void sp_locals_uninit(void)
{
	sp_hotplug_unregister();
	sp_probes_free_buffers();
}
