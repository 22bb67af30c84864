// SPDX-License-Identifier: GPL-2.0
#include "kprobe_set.h"

/* A handler's read that faults is fixed up, and loses no event. */
static int sp_kprobes_count_fault(struct kprobe *kp, struct pt_regs *regs, int trap)
{
	atomic_long_inc(&container_of(kp, struct sp_kprobe, rp.kp)->faults);
	return 0;
}

/* Some kernels give -EINVAL for a kretprobe on a symbol that they lack. */
static bool sp_kprobes_is_absent(const char *symbol)
{
	struct kprobe kp = { .symbol_name = symbol, .flags = KPROBE_FLAG_DISABLED };
	int err = register_kprobe(&kp);

	if (!err)
		unregister_kprobe(&kp);
	return err == -ENOENT;
}

static int sp_kprobes_attach_one(struct sp_kprobe *probe, const struct sp_target *target)
{
	struct kretprobe *rp = &probe->rp;
	int err;

	memset(probe, 0, sizeof(*probe));
	rp->kp.symbol_name = target->symbol;
	if (target->pre) {
		rp->kp.pre_handler = target->pre;
		sp_kprobe_on_fault(&rp->kp, sp_kprobes_count_fault);
		return register_kprobe(&rp->kp);
	}
	rp->entry_handler = target->entry;
	rp->handler = target->leave;
	rp->data_size = sizeof(unsigned long);
	rp->maxactive = target->maxactive;
	err = register_kretprobe(rp);
	return err == -EINVAL && sp_kprobes_is_absent(target->symbol) ? -ENOENT : err;
}

static int sp_kprobes_attach_all(struct sp_kprobe_set *set, const struct sp_target *targets)
{
	int err;

	for (; targets->symbol && set->nr < SP_MAX_TARGETS; targets++) {
		err = sp_kprobes_attach_one(&set->probes[set->nr], targets);
		if (!err)
			WRITE_ONCE(set->nr, set->nr + 1);
		else if (err != -ENOENT)
			return err;
	}
	return set->nr ? 0 : -ENOENT;
}

int sp_kprobe_set_attach(struct sp_kprobe_set *set,
			 const struct sp_target *targets)
{
	int err = sp_kprobe_watch_start(&set->watch);

	if (err)
		return err;
	err = sp_kprobes_attach_all(set, targets) ?: sp_kprobes_test(set->probes, set->nr);
	if (err)
		sp_kprobe_set_detach(set);
	return err;
}

void sp_kprobe_set_detach(struct sp_kprobe_set *set)
{
	struct kretprobe *returns[SP_MAX_TARGETS];
	struct kprobe *entries[SP_MAX_TARGETS + 1];
	int nr_returns = 0, nr_entries = 0;
	u64 missed = sp_kprobe_set_missed(set);
	unsigned int i;

	sp_kprobe_watch_stop(&set->watch);
	entries[nr_entries++] = &set->watch.kp;
	for (i = 0; i < set->nr; i++) {
		if (set->probes[i].rp.handler)
			returns[nr_returns++] = &set->probes[i].rp;
		else
			entries[nr_entries++] = &set->probes[i].rp.kp;
	}
	WRITE_ONCE(set->nr, 0);
	WRITE_ONCE(set->missed_before, missed);

	/* Each call waits for a grace period. */
	unregister_kprobes(entries, nr_entries);
	if (nr_returns)
		unregister_kretprobes(returns, nr_returns);
}

u64 sp_kprobe_set_missed(const struct sp_kprobe_set *set)
{
	u64 missed = READ_ONCE(set->missed_before);
	const struct sp_kprobe *probe;
	unsigned int i;
	long counted;

	for (i = 0; i < READ_ONCE(set->nr); i++) {
		probe = &set->probes[i];
		/* The kernel's count comes first, and can drop one in a race. */
		counted = READ_ONCE(probe->rp.kp.nmissed);
		smp_rmb();	/* pairs with sp_kprobes_count_fault() */
		missed += READ_ONCE(probe->rp.nmissed) +
			  max(counted - atomic_long_read(&probe->faults), 0L);
	}
	return missed;
}
