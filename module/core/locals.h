/* SPDX-License-Identifier: GPL-2.0 */
/* Instances' parts of each CPU, as CPUs come and go. */
#ifndef SP_LOCALS_H
#define SP_LOCALS_H

#include "instance.h"

/* The instances that have a part of each CPU. */
extern struct klist sp_instances;

static inline struct sp_instance *sp_next_instance(struct klist_iter *iter)
{
	struct klist_node *node = klist_next(iter);

	return node ? container_of(node, struct sp_instance, node) : NULL;
}

/* The body may sleep, and @inst stays meanwhile. It must not leave the loop. */
#define sp_for_each_instance(inst, iter)				\
	for (klist_iter_init(&sp_instances, iter); ((inst) = sp_next_instance(iter));)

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
