/* SPDX-License-Identifier: GPL-2.0 */
/* Makes today's chunk of what an earlier release saved. Nothing else knows of versions. */
#ifndef SP_MIGRATE_H
#define SP_MIGRATE_H

#include "model/profile.h"

void migrate_version_1(struct profile *chunk);

#endif /* SP_MIGRATE_H */
