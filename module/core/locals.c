// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "copy.h"
#include "locals.h"
#include "memory.h"
#include "reclaim.h"
#include "sched.h"
#include "unwind.h"

/*
 * Changed under both the mutex and the CPU hotplug lock, so the hotplug
 * callbacks, which have the second for writing, do without the first.
 */
static DEFINE_MUTEX(instances_lock);
static LIST_HEAD(instances);

static size_t part_bytes(const struct sp_instance *inst,
			 const struct sp_tracer *tracer)
{
	return tracer->local_bytes ? L1_CACHE_ALIGN(tracer->local_bytes(inst)) : 0;
}

size_t sp_local_bytes(const struct sp_instance *inst)
{
	size_t bytes = L1_CACHE_ALIGN(sizeof(struct sp_local));
	const struct sp_tracer *tracer;

	sp_for_each_tracer(tracer, inst)
		bytes += part_bytes(inst, tracer);
	return bytes + sp_copier_bytes(inst);
}

static int add_local(struct sp_instance *inst, unsigned int id)
{
	const struct sp_cpu_filter *cpus = &inst->settings->cpu;
	const struct sp_tracer *tracer;
	struct sp_local *local;
	unsigned long flags;
	void *part;

	if (inst->locals[id])
		return 0;

	local = sp_cpu_alloc(sp_local_bytes(inst), id);
	if (!local)
		return -ENOMEM;
	atomic_long_add(PAGE_ALIGN(sp_local_bytes(inst)), &inst->bytes);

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
		part += part_bytes(inst, tracer);
		if (tracer->local_init)
			tracer->local_init(local);
	}
	if (sp_copier_bytes(inst)) {
		local->copier = part;
		sp_copier_init(local);
	}

	/* Pairs with sp_local_of(). */
	smp_store_release(&inst->locals[id], local);
	flags = sp_cpu_lock(id);
	hlist_add_head(&local->node, &local->cpu->locals);
	sp_cpu_unlock(id, flags);
	return 0;
}

static void stop_local(struct sp_local *local)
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

	cpus_read_lock();
	mutex_lock(&instances_lock);
	list_add(&inst->node, &instances);
	for_each_online_cpu(id)
		err = err ?: add_local(inst, id);
	mutex_unlock(&instances_lock);
	cpus_read_unlock();
	return err;
}

void sp_locals_stop(struct sp_instance *inst)
{
	struct sp_local *local;

	sp_for_each_local(local, inst)
		stop_local(local);
}

void sp_locals_detach(struct sp_instance *inst)
{
	struct sp_local *local;
	unsigned long flags;
	unsigned int id;

	if (!inst->locals)
		return;

	cpus_read_lock();
	mutex_lock(&instances_lock);
	list_del(&inst->node);
	mutex_unlock(&instances_lock);
	cpus_read_unlock();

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

/* Before the CPU runs anything. It keeps its memory when it goes offline. */
static int prepare_cpu(unsigned int id)
{
	struct sp_cpu *cpu = per_cpu_ptr(&sp_cpus, id);
	struct sp_scratch *scratch;
	struct sp_instance *inst;
	unsigned long flags;
	int err = 0;

	if (!cpu->scratch) {
		scratch = sp_cpu_alloc(sizeof(*scratch), id);
		if (!scratch)
			return -ENOMEM;
		sp_unwind_cache_clear(&scratch->cache);
		flags = sp_cpu_lock(id);
		cpu->scratch = scratch;
		sp_cpu_unlock(id, flags);
	}
	list_for_each_entry(inst, &instances, node)
		err = err ?: add_local(inst, id);
	return err;
}

static int cpu_is_dead(unsigned int id)
{
	struct sp_instance *inst;
	struct sp_local *local;
	unsigned long flags;

	list_for_each_entry(inst, &instances, node) {
		local = inst->locals[id];
		if (!local)
			continue;
		flags = sp_cpu_lock(id);
		if (sp_local_heeds(local, SP_HOOK_SCHED))
			sp_sched_offline(local);
		sp_cpu_unlock(id, flags);
		stop_local(local);
	}
	return 0;
}

static bool in_module(u64 address, const void *mod)
{
	return within_module(address, mod);
}

static bool in_module_init(u64 address, const void *mod)
{
	return within_module_init(address, mod);
}

static void forget_code(struct sp_instance *inst, sp_gone_fn *gone,
			const struct module *mod)
{
	const struct sp_tracer *tracer;
	struct sp_local *local;

	mutex_lock(&inst->lock);
	sp_stacks_forget(&inst->stacks, gone, mod);
	sp_for_each_tracer(tracer, inst) {
		sp_for_each_local(local, inst) {
			if (tracer->forget)
				tracer->forget(local, gone, mod);
		}
	}
	mutex_unlock(&inst->lock);
}

/* Other code can come to the same address, and would lend its name to a frame. */
static int module_changed(struct notifier_block *nb, unsigned long state,
			  void *mod)
{
	struct sp_instance *inst;

	sp_unwind_flush();
	if (state == MODULE_STATE_COMING)
		return NOTIFY_OK;

	mutex_lock(&instances_lock);
	list_for_each_entry(inst, &instances, node)
		forget_code(inst, state == MODULE_STATE_LIVE ? in_module_init :
							       in_module, mod);
	mutex_unlock(&instances_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_changed,
};

static void free_scratch(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		sp_cpu_free(per_cpu_ptr(&sp_cpus, id)->scratch, sizeof(struct sp_scratch));
}

int sp_locals_init(void)
{
	size_t bytes = num_online_cpus() * PAGE_ALIGN(sizeof(struct sp_scratch));
	int err;

	if (!sp_memory_claim(bytes)) {
		pr_info("not enough memory: the host cannot spare %zu KiB\n", bytes / SZ_1K);
		return -ENOMEM;
	}
	err = sp_hotplug_register(prepare_cpu, cpu_is_dead);
	sp_memory_unclaim(bytes);
	if (err)
		goto err_scratch;
	err = register_module_notifier(&module_notifier);
	if (err)
		goto err_hotplug;
	return 0;

err_hotplug:
	sp_hotplug_unregister();
err_scratch:
	free_scratch();
	return err;
}

void sp_locals_uninit(void)
{
	unregister_module_notifier(&module_notifier);
	sp_hotplug_unregister();
	free_scratch();
}
