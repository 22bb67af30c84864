// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/slab.h>

#include "../core/settings.h"
#include "../lib/memory.h"
#include "params.h"

/* They stay out of sysfs, where they would go stale: the controls show them. */
#define PARAM(name, text)						\
	static char *name##_text;					\
	module_param_named(name, name##_text, charp, 0);		\
	MODULE_PARM_DESC(name, text)

PARAM(tracers, "none, all, or some of offcpu,offwake,runqlat,runqslower,longrun,mutex");
PARAM(max_tasks, "Threads tracked at once, or auto");
PARAM(max_stacks, "Distinct stacks, or auto");
PARAM(max_rows, "Rows of each table, or 0 for what fits");
PARAM(stack_depth, "Frames of a stack");
PARAM(events_kb, "KiB on each CPU for each tracer's latest events, or auto");
PARAM(pid, "Only these processes");
PARAM(tid, "Only these threads");
PARAM(follow, "Also the tasks that those start");
PARAM(comm, "Only tasks of this name");
PARAM(cgroup, "Only tasks in or below this cgroup directory");
PARAM(cpu, "Only these CPUs");
PARAM(kind, "all, user or kernel threads");
PARAM(state, "Only waits in these of the states R,S,D,I,T");
PARAM(min_us, "Only waits of at least this length");
PARAM(max_us, "Only waits of at most this length");
PARAM(runqlat_by, "A histogram for each cpu, pid, tid, pidns, cgroup or cgroup1");
PARAM(runqlat_unit, "ns, us or ms");
PARAM(runqslower_us, "The shortest wait for a CPU that is an event");
PARAM(longrun_us, "The shortest run that is an event");
PARAM(longrun_samples, "Backtraces kept of a run");
PARAM(longrun_interval_us, "Time between backtraces");
PARAM(longrun_percpu, "Only runs of tasks that are bound to one CPU");
PARAM(longrun_timer, "Sample by timer even where the tick would do");
PARAM(mutex_depth, "Frames that tell callers apart");
PARAM(mutex_contended, "Mutex waits alone");
PARAM(mutex_by_lock, "Keep every lock apart");

static int apply(struct sp_settings *settings, const struct sp_setting *setting,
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
			err = apply(settings, setting, *(char **)kp->arg);
	}
	return err;
}
