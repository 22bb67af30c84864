/* SPDX-License-Identifier: GPL-2.0 */
/* Making room in an instance, outside of probes. */
#ifndef SP_RECLAIM_H
#define SP_RECLAIM_H

struct sp_instance;
struct sp_local;

/* Set up, and wait for the end of, what sp_instance_kick() sets off. */
void sp_reclaim_setup(struct sp_instance *inst);
void sp_reclaim_setup_local(struct sp_local *local);
void sp_reclaim_cancel(struct sp_instance *inst);

/* Before reading: let a reclaim go first, or readers that overlap would starve it. */
void sp_reclaim_yield(struct sp_instance *inst);
/* After reading, which took @cpu_ns of CPU time. */
void sp_reclaim_note_reader(struct sp_instance *inst, u64 cpu_ns);

/* Free the stacks that nothing names. Under the instance's lock. */
void sp_reclaim_stacks(struct sp_instance *inst);

#endif /* SP_RECLAIM_H */
