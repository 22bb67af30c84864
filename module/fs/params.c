// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/slab.h>

#include "../core/settings.h"
#include "../lib/memory.h"
#include "params.h"

/* Each tracer declares the parameters for its own settings. */
SP_PARAM(tracers, "none, all, or some of offcpu,offwake,runqlat,runqslower,longrun,mutex,timeline");
SP_PARAM(max_tasks, "Threads tracked at once, or auto");
SP_PARAM(max_stacks, "Distinct stacks, or auto");
SP_PARAM(max_rows, "Rows of each table, or 0 for what fits");
SP_PARAM(stack_depth, "Frames of a stack");
SP_PARAM(events_kb, "KiB on each CPU for each tracer's latest events, or auto");
SP_PARAM(waits_kb, "KiB in all for the timeline's latest waits, or auto");
SP_PARAM(pid, "Only these processes");
SP_PARAM(tid, "Only these threads");
SP_PARAM(follow, "Also the tasks that those start");
SP_PARAM(comm, "Only tasks of this name");
SP_PARAM(cgroup, "Only tasks in or below this cgroup directory");
SP_PARAM(cpu, "Only these CPUs");
SP_PARAM(kind, "all, user or kernel threads");
SP_PARAM(state, "Only waits in these of the states R,S,D,I,T");
SP_PARAM(min_us, "Only waits of at least this length");
SP_PARAM(max_us, "Only waits of at most this length");

static int sp_params_set(struct sp_settings *settings, const struct sp_setting *setting,
			 const char *value)
{
	char *text = kstrdup(value, SP_GFP);
	int err = text ? sp_settings_set(settings, setting, text) : -ENOMEM;

	kfree(text);
	return err;
}

int sp_params_apply(struct sp_settings *settings)
{
	const struct sp_setting *setting;
	const struct kernel_param *kp;
	unsigned int i;
	int err = 0;

	for (i = 0; i < THIS_MODULE->num_kp && !err; i++) {
		kp = &THIS_MODULE->kp[i];
		setting = sp_setting_find(kp->name);
		if (setting && *(char **)kp->arg)
			err = sp_params_set(settings, setting, *(char **)kp->arg);
	}
	return err;
}
