/* SPDX-License-Identifier: GPL-2.0 */
/* What modinfo says of a module's file. */
#ifndef SP_MODINFO_H
#define SP_MODINFO_H

#include "lib/util.h"

#define MODINFO_SIZE	256

/* Strings are "" for what it does not say. */
struct modinfo {
	char version[MODINFO_SIZE];
	char srcversion[MODINFO_SIZE];
	char release[MODINFO_SIZE];	/* of the kernel that it was built for */
	bool is_signed;
};

void modinfo_parse(struct modinfo *info, FILE *output);
/* @module is a path, or the name of an installed module. */
void modinfo_run(struct modinfo *info, const char *module);

static inline bool modinfo_is_for_other(const struct modinfo *info, const char *release)
{
	return *info->release && !streq(info->release, release);
}

#endif /* SP_MODINFO_H */
