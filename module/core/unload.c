// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "capture.h"
#include "locals.h"
#include "unload.h"

static atomic_t unloads;

static bool sp_in_module(u64 address, const void *mod)
{
	return within_module(address, mod);
}

static bool sp_in_module_init(u64 address, const void *mod)
{
	return within_module_init(address, mod);
}

/* This runs in another program's modprobe or rmmod, so it waits for no reader. */
static void sp_forget_addresses(struct sp_instance *inst, sp_gone_fn *gone,
				const struct module *mod)
{
	const struct sp_tracer *tracer;
	struct sp_local *local;

	sp_stacks_forget(&inst->stacks, gone, mod);
	/* Init code that runs asynchronously can have left a trail to one of those since. */
	sp_capture_forget(inst);
	sp_rows_forget(inst, gone, mod);
	sp_for_each_tracer(tracer, inst) {
		sp_for_each_local(local, inst) {
			if (tracer->forget)
				tracer->forget(local, gone, mod);
		}
	}
}

static int sp_module_changed(struct notifier_block *nb, unsigned long state, void *mod)
{
	struct sp_instance *inst;
	struct klist_iter iter;

	sp_probes_clear_unwind_caches();
	sp_for_each_instance(inst, &iter)
		sp_capture_forget(inst);
	if (state == MODULE_STATE_COMING)
		return NOTIFY_OK;

	sp_for_each_instance(inst, &iter)
		sp_forget_addresses(inst, state == MODULE_STATE_LIVE ? sp_in_module_init :
								       sp_in_module, mod);
	/* Fully ordered: whoever sees the new count finds the addresses gone. */
	atomic_inc_return(&unloads);
	return NOTIFY_OK;
}

unsigned int sp_unload_count(void)
{
	unsigned int count;

	smp_rmb();	/* after the caller's look-up of a name */
	count = atomic_read(&unloads);
	smp_rmb();	/* pairs with sp_module_changed() */
	return count;
}

static struct notifier_block module_notifier = {
	.notifier_call = sp_module_changed,
};

int sp_unload_init(void)
{
	return register_module_notifier(&module_notifier);
}

void sp_unload_uninit(void)
{
	unregister_module_notifier(&module_notifier);
}
