// SPDX-License-Identifier: GPL-2.0
#include "../hooks/kprobe_set.h"
#include "outage.h"

void sp_outage_start(struct sp_instance *inst)
{
	unsigned int id;

	for (id = 0; id < SP_NR_HOOKS; id++) {
		if (inst->hooks & BIT(id))
			sp_hook_works(id, &inst->outage_before[id]);
	}
}

const char *sp_outage_collect(struct sp_snapshot *snap, enum sp_tracer_id id)
{
	const struct sp_tracer *tracer = sp_tracers[id];
	const struct sp_instance *inst = snap->inst;
	u64 ns, most_ns = 0, window_ns;
	unsigned int hooks, hook;
	bool works = true;

	if (!(inst->tracers & BIT(id)) || (!tracer->needs && !tracer->wants))
		return NULL;

	hooks = (tracer->needs ? tracer->needs(inst) : 0) |
		(tracer->wants ? tracer->wants(inst) : 0);
	for (hook = 0; hook < SP_NR_HOOKS; hook++) {
		if (!(hooks & inst->hooks & BIT(hook)))
			continue;
		works &= sp_hook_works(hook, &ns);
		most_ns = max(most_ns, ns - inst->outage_before[hook]);
	}
	window_ns = sp_elapsed(inst->start_ns, READ_ONCE(inst->end_ns) ?: local_clock());
	sp_snapshot_loss(snap, sp_tracer_names[id], "blind_ns", min(most_ns, window_ns), "");
	return works ? NULL : SP_KPROBES_OFF_TEXT;
}
