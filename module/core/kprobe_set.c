// SPDX-License-Identifier: GPL-2.0
#include "kprobe_set.h"

static int attach_one(struct kretprobe *probe, const struct sp_target *target)
{
	memset(probe, 0, sizeof(*probe));
	probe->kp.symbol_name = target->symbol;
	if (target->pre) {
		probe->kp.pre_handler = target->pre;
		return register_kprobe(&probe->kp);
	}
	probe->entry_handler = target->entry;
	probe->handler = target->leave;
	probe->data_size = sizeof(unsigned long);
	probe->maxactive = target->maxactive;
	return register_kretprobe(probe);
}

int sp_kprobe_set_attach(struct sp_kprobe_set *set,
			 const struct sp_target *targets)
{
	int err;

	for (; targets->symbol && set->nr < SP_MAX_TARGETS; targets++) {
		err = attach_one(&set->probes[set->nr], targets);
		if (!err) {
			WRITE_ONCE(set->nr, set->nr + 1);
		} else if (err != -ENOENT) {
			sp_kprobe_set_detach(set);
			return err;
		}
	}
	return set->nr ? 0 : -ENOENT;
}

void sp_kprobe_set_detach(struct sp_kprobe_set *set)
{
	struct kretprobe *returns[SP_MAX_TARGETS];
	struct kprobe *entries[SP_MAX_TARGETS];
	int nr_returns = 0, nr_entries = 0;
	u64 missed = sp_kprobe_set_missed(set);
	unsigned int i;

	for (i = 0; i < set->nr; i++) {
		if (set->probes[i].handler)
			returns[nr_returns++] = &set->probes[i];
		else
			entries[nr_entries++] = &set->probes[i].kp;
	}
	WRITE_ONCE(set->nr, 0);
	WRITE_ONCE(set->missed_before, missed);

	/* Each call waits for a grace period. */
	if (nr_entries)
		unregister_kprobes(entries, nr_entries);
	if (nr_returns)
		unregister_kretprobes(returns, nr_returns);
}

u64 sp_kprobe_set_missed(const struct sp_kprobe_set *set)
{
	u64 missed = READ_ONCE(set->missed_before);
	unsigned int i;

	for (i = 0; i < READ_ONCE(set->nr); i++)
		missed += READ_ONCE(set->probes[i].nmissed) +
			  READ_ONCE(set->probes[i].kp.nmissed);
	return missed;
}
