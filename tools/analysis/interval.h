/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A wait that goes on is reported again and again from its start. To show one
 * interval, what the last report had of it must be taken off.
 */
#ifndef SP_INTERVAL_H
#define SP_INTERVAL_H

#include "model/profile.h"

/* The ongoing rows of the last report, by thread. All zeros before the first. */
struct carry {
	struct dict by_tid;
	struct carried *threads;
	size_t room;
};

/* Cuts the rows of threads and of their waits down to the profile's window. */
void interval_clip(struct carry *carry, struct profile *profile);
void carry_free(struct carry *carry);

#endif /* SP_INTERVAL_H */
