// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "../hooks/kprobe_check.h"
#include "../lib/memory.h"
#include "filter.h"
#include "layout.h"
#include "locals.h"
#include "outage.h"
#include "reclaim.h"
#include "sched.h"

/* All of @hooks, or none and the one that failed in *@failed. */
static int sp_instance_get_hooks(struct sp_instance *inst, unsigned int hooks,
				 enum sp_hook_id *failed)
{
	unsigned int got = 0, id;
	u64 outage_ns;
	int err;

	for (id = 0; id < SP_NR_HOOKS; id++) {
		if (!(hooks & ~inst->hooks & BIT(id)))
			continue;
		err = sp_hook_get(id);
		if (!err) {
			got |= BIT(id);
			err = sp_hook_works(id, &outage_ns) ? 0 : -SP_KPROBES_OFF;
		}
		if (err) {
			sp_hooks_put(got);
			*failed = id;
			return err;
		}
	}
	inst->hooks |= got;
	return 0;
}

/* A tracer that the kernel cannot serve is left out, and the others run. */
static int sp_instance_attach_tracer(struct sp_instance *inst,
				     const struct sp_tracer *tracer)
{
	unsigned int needs = tracer->needs ? tracer->needs(inst) : 0;
	enum sp_hook_id failed;
	int err;

	err = sp_instance_get_hooks(inst, needs | BIT(SP_HOOK_SCHED), &failed);
	if (err == -ENOMEM || err == -EINTR)
		return err;
	if (!err && (tracer->options.requires & ~inst->tracers)) {
		inst->status[tracer->id].error = ENODEV;
		inst->status[tracer->id].reason = "a tracer that it builds on does not run";
		return 0;
	}
	if (err) {
		inst->status[tracer->id].error = -err;
		inst->status[tracer->id].reason = sp_hook_why_not(failed, err);
		return 0;
	}
	if (tracer->wants)
		sp_instance_get_hooks(inst, tracer->wants(inst), &failed);
	if (!sp_rows_declare(inst, tracer))
		return -E2BIG;
	inst->profiling |= tracer->wait_stacks;
	inst->all_tasks |= tracer->all_tasks;
	inst->tracers |= BIT(tracer->id);
	return 0;
}

static void sp_instance_start_cpu(void *data)
{
	struct sp_instance *inst = data;
	const struct sp_tracer *tracer;
	struct sp_local *local;
	struct sp_cpu *cpu;

	cpu = sp_probe_enter();
	if (!cpu)
		return;
	local = inst->locals[smp_processor_id()];
	local->curr = current;
	sp_for_each_tracer(tracer, inst) {
		if (tracer->local_start)
			tracer->local_start(local);
	}
	sp_probe_exit(cpu);
}

/* Tell the tracers on each CPU that the window is about to open, or to close. */
static void sp_announce_window(struct sp_instance *inst, bool opens)
{
	void (*announce)(struct sp_local *local);
	const struct sp_tracer *tracer;
	struct sp_local *local;
	unsigned long flags;

	sp_for_each_local(local, inst) {
		flags = sp_cpu_lock(local->id);
		sp_for_each_tracer(tracer, inst) {
			announce = opens ? tracer->local_open : tracer->local_last;
			if (announce)
				announce(local);
		}
		sp_cpu_unlock(local->id, flags);
	}
}

/*
 * The window opens only when every task has its record. Until then probes keep
 * the records up to date, and count nothing.
 */
static int sp_instance_open_window(struct sp_instance *inst)
{
	const unsigned int early = BIT(SP_HOOK_SCHED) | BIT(SP_HOOK_WAKING);
	const struct sp_tracer *tracer;
	unsigned int id;

	/* Pairs with sp_hook_enabled(). */
	smp_store_release(&inst->enabled_hooks, inst->hooks & early);
	if (inst->tracers) {
		on_each_cpu(sp_instance_start_cpu, inst, 1);
		if (!sp_sched_scan(inst))
			return -EINTR;
	}

	sp_outage_start(inst);
	inst->nested_before = sp_probes_nested();
	for (id = 0; id < SP_NR_HOOKS; id++)
		inst->missed_before[id] = sp_hook_missed(id);

	/* Events would go unseen inside the window if this task were kept waiting. */
	preempt_disable();
	sp_announce_window(inst, true);
	WRITE_ONCE(inst->start_ns, local_clock());
	/* Pairs with sp_counting(). */
	smp_store_release(&inst->counting, inst->tracers);
	/* Pairs with sp_hook_enabled(). */
	smp_store_release(&inst->enabled_hooks, inst->hooks);
	preempt_enable();

	sp_for_each_tracer(tracer, inst) {
		if (tracer->opened)
			tracer->opened(inst);
	}
	return 0;
}

static int sp_instance_build(struct sp_instance *inst)
{
	unsigned int id;
	int err = 0;

	sp_filter_setup(inst);
	for (id = 0; id < SP_NR_TRACERS && !err; id++) {
		if (inst->settings->tracers & BIT(id))
			err = sp_instance_attach_tracer(inst, sp_tracers[id]);
	}
	return err ?: sp_layout_alloc(inst) ?: sp_instance_open_window(inst);
}

struct sp_instance *sp_instance_start(const struct sp_settings *settings)
{
	struct sp_instance *inst;
	int err;

	err = sp_settings_check(settings);
	if (err)
		return ERR_PTR(err);
	inst = kzalloc(sizeof(*inst), SP_GFP);
	if (!inst)
		return ERR_PTR(-ENOMEM);

	init_rwsem(&inst->lock);
	spin_lock_init(&inst->untracked_lock);
	kref_init(&inst->refs);
	sp_reclaim_setup(inst);
	inst->start_ns = SP_NOT_STARTED;
	inst->pid_ns = get_pid_ns(settings->private ? task_active_pid_ns(current) :
						      &init_pid_ns);
	inst->reader_tgid = current->tgid;
	inst->reader_exec_id = sp_task_exec_id(current);
	inst->settings = sp_settings_copy(settings);

	err = inst->settings ? sp_instance_build(inst) : -ENOMEM;
	if (err) {
		sp_instance_destroy(inst);
		return ERR_PTR(err);
	}
	return inst;
}

/* Readers of the default instance go on meanwhile. */
void sp_instance_stop(struct sp_instance *inst)
{
	const struct sp_tracer *tracer;

	if (inst->end_ns)
		return;

	/* As at the start, the window has no part in which events go unseen. */
	preempt_disable();
	if (inst->enabled_hooks)
		sp_announce_window(inst, false);
	WRITE_ONCE(inst->enabled_hooks, 0);
	sp_probes_sync();
	WRITE_ONCE(inst->end_ns, local_clock());
	preempt_enable();
	sp_locals_stop(inst);

	sp_for_each_tracer(tracer, inst) {
		if (tracer->closed && sp_started(inst))
			tracer->closed(inst);
	}
}

static void sp_instance_free(struct kref *refs)
{
	struct sp_instance *inst = container_of(refs, struct sp_instance, refs);

	sp_layout_free(inst);
	sp_hooks_put(inst->hooks);
	sp_settings_free(inst->settings);
	put_pid_ns(inst->pid_ns);
	kfree(inst);
}

void sp_instance_put(struct sp_instance *inst)
{
	kref_put(&inst->refs, sp_instance_free);
}

void sp_instance_destroy(struct sp_instance *inst)
{
	sp_instance_stop(inst);
	sp_reclaim_cancel(inst);
	sp_instance_put(inst);
}
