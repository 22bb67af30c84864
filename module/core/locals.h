/* SPDX-License-Identifier: GPL-2.0 */
/* Instances' parts of each CPU, as CPUs and modules come and go. */
#ifndef SP_LOCALS_H
#define SP_LOCALS_H

struct sp_instance;

/* The size of one CPU's part. */
size_t sp_local_bytes(const struct sp_instance *inst);

/* Give @inst a part of every CPU that is or comes online, for probes to find. */
int sp_locals_attach(struct sp_instance *inst);

/*
 * End the timers and irq_works, once probes pass the instance by. They can
 * queue the kick, so sp_reclaim_cancel() comes after.
 */
void sp_locals_stop(struct sp_instance *inst);

/* Also after a failed sp_locals_attach(). */
void sp_locals_detach(struct sp_instance *inst);

int sp_locals_init(void);
void sp_locals_uninit(void);

#endif /* SP_LOCALS_H */
