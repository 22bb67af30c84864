/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes a file so that others see the old one or the whole new one. "-", a
 * pipe and a device are written in place. Errors end the program.
 */
#ifndef SP_REPLACE_H
#define SP_REPLACE_H

#include "lib/util.h"

struct replacement {
	const char *name;
	char *target;		/* behind any links; NULL to write in place */
	char *temporary;
	FILE *out;
};

/* Finds out early whether @name can be written. It leaves no file behind. */
void replace_prepare(struct replacement *file, const char *name);
FILE *replace_begin(struct replacement *file);
void replace_commit(struct replacement *file);

#endif /* SP_REPLACE_H */
