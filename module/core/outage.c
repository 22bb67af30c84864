// SPDX-License-Identifier: GPL-2.0
#include "../hooks/kprobe_set.h"
#include "outage.h"

static bool hook_sees(enum sp_hook_id id, u64 *blind_ns)
{
	struct sp_kprobe_set *set = sp_hooks[id]->kprobes;

	*blind_ns = 0;
	return !set || !READ_ONCE(set->nr) || sp_kprobe_watch_try(&set->watch, blind_ns);
}

int sp_blind_check(enum sp_hook_id id)
{
	u64 blind_ns;

	return hook_sees(id, &blind_ns) ? 0 : -SP_KPROBES_OFF;
}

const char *sp_blind_why_not(enum sp_hook_id id, int err)
{
	if (sp_hooks[id]->kprobes && err == -SP_KPROBES_OFF)
		return SP_KPROBES_OFF_TEXT;
	if (sp_hooks[id]->kprobes && err == -SP_KPROBE_TAKEN)
		return SP_KPROBE_TAKEN_TEXT;
	return sp_hooks[id]->why_not;
}

void sp_blind_start(struct sp_instance *inst)
{
	unsigned int id;

	for (id = 0; id < SP_NR_HOOKS; id++) {
		if (inst->hooks & BIT(id))
			hook_sees(id, &inst->blind_before[id]);
	}
}

const char *sp_blind_collect(struct sp_snapshot *snap, enum sp_tracer_id id)
{
	const struct sp_tracer *tracer = sp_tracers[id];
	const struct sp_instance *inst = snap->inst;
	u64 ns, most_ns = 0, window_ns;
	unsigned int hooks, hook;
	bool sees = true;

	if (!(inst->tracers & BIT(id)) || (!tracer->needs && !tracer->wants))
		return NULL;

	hooks = (tracer->needs ? tracer->needs(inst) : 0) |
		(tracer->wants ? tracer->wants(inst) : 0);
	for (hook = 0; hook < SP_NR_HOOKS; hook++) {
		if (!(hooks & inst->hooks & BIT(hook)))
			continue;
		sees &= hook_sees(hook, &ns);
		most_ns = max(most_ns, ns - inst->blind_before[hook]);
	}
	window_ns = sp_elapsed(inst->start_ns, READ_ONCE(inst->end_ns) ?: local_clock());
	sp_snapshot_loss(snap, sp_tracer_names[id], "blind_ns", min(most_ns, window_ns), "");
	return sees ? NULL : SP_KPROBES_OFF_TEXT;
}
