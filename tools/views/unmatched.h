/* SPDX-License-Identifier: GPL-2.0 */
/* Names the filters that selected nothing, so that an empty report is not taken for calm. */
#ifndef SP_UNMATCHED_H
#define SP_UNMATCHED_H

#include "model/profile.h"
#include "views/options.h"

/* The filters on tasks that were given, as " --comm x --cgroup y". To be freed. */
char *task_filters_text(const struct options *options);

/* Whether the profile has a wait, a run or a hold of any task. */
bool has_findings(const struct profile *profile);

/* Warns of the filters on tasks if none passed, or else of the others if nothing was found. */
void warn_unmatched(const struct options *options, bool any_task, bool any_finding);

#endif /* SP_UNMATCHED_H */
