/* SPDX-License-Identifier: GPL-2.0 */
/* Profiles of a single snapshot. Each initializes @profile, and errors end the program. */
#ifndef SP_ONCE_H
#define SP_ONCE_H

#include "lib/times.h"
#include "model/profile.h"

/* What the default instance has now. Loads no module. */
void capture_default(struct profile *profile);
/* The single waits and runs that it remembers between these times, with no sums. */
void capture_past(struct profile *profile, const struct moment *since, const struct moment *until);
/* Starts every tracer for a moment, to see which can attach. */
void capture_trial(struct profile *profile);

#endif /* SP_ONCE_H */
