// SPDX-License-Identifier: GPL-2.0
/*
 * The sum of many waits is the sum of their ends less the sum of their starts.
 * So it takes no memory of when each began, only a bit to say that it did.
 */
#include "sched.h"
#include "untracked.h"

static u64 sp_untracked_into_window(struct sp_local *local)
{
	u64 start = READ_ONCE(local->inst->start_ns);

	if (start == SP_NOT_STARTED)
		return 0;
	return sp_elapsed(start, sp_probe_now(local->cpu));
}

void sp_untracked_out(struct sp_local *local, const struct task_struct *p,
		      bool waiting)
{
	struct sp_instance *inst = local->inst;

	local->untracked_events++;
	if (!READ_ONCE(inst->overflowed))
		WRITE_ONCE(inst->overflowed, true);
	if (READ_ONCE(inst->tasks.nr_dead))
		sp_instance_kick(inst);

	if (waiting && !test_and_set_bit(p->pid, inst->untracked)) {
		local->untracked_ns -= sp_untracked_into_window(local);
		local->untracked_waiting++;
	}
}

void sp_untracked_in(struct sp_local *local, const struct task_struct *p)
{
	unsigned long *bits = local->inst->untracked;

	if (bits && test_bit(p->pid, bits) && test_and_clear_bit(p->pid, bits)) {
		local->untracked_ns += sp_untracked_into_window(local);
		local->untracked_waiting--;
	}
}

/* One CPU's part can be negative, so these sums are modulo 2^128. */
sp_total_t sp_untracked_ns(struct sp_instance *inst, u64 end_ns)
{
	u64 window = sp_elapsed(inst->start_ns, end_ns);
	const struct sp_local *local;
	unsigned long flags;
	sp_total_t sum = 0;

	sp_for_each_local(local, inst) {
		flags = sp_cpu_lock(local->id);
		sum += local->untracked_ns + (sp_total_t)local->untracked_waiting * window;
		sp_cpu_unlock(local->id, flags);
	}

	/* The CPUs were read one by one, which can be a little off. A counter must not fall. */
	spin_lock(&inst->untracked_lock);
	if (sum >> 127 || sum < inst->untracked_ns)
		sum = inst->untracked_ns;
	inst->untracked_ns = sum;
	spin_unlock(&inst->untracked_lock);
	return sum;
}
