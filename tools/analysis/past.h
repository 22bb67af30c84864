/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SP_PAST_H
#define SP_PAST_H

#include "model/profile.h"

/*
 * For a profile that has single waits but no sums, as the module's memory gives: adds the
 * rows of threads and of offwake that those waits amount to within the window.
 */
void past_add_sums(struct profile *profile);

/* Whether the sums of @profile were made that way, and so lack what its timeline lacks. */
bool has_only_timeline(const struct profile *profile);

#endif /* SP_PAST_H */
