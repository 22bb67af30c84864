/* SPDX-License-Identifier: GPL-2.0 */
/* The views of diff, whose profile is that of the comparison. */
#ifndef SP_DIFF_H
#define SP_DIFF_H

#include "analysis/compare.h"
#include "formats/options.h"

struct diff_options {
	struct options common;
	u64 rows;		/* 0 for the usual number */
	const char *names[NR_COMPARED];
	struct profile profiles[NR_COMPARED];
	struct comparison comparison;
};

void diff_text(FILE *out, const struct profile *profile, const struct options *options);
void diff_json(struct json *json, const struct profile *profile, const struct options *options);
void diff_stacks(struct samples *samples, const struct profile *profile,
		 const struct options *options);

#endif /* SP_DIFF_H */
