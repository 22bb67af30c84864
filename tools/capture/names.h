/* SPDX-License-Identifier: GPL-2.0 */
/* The whole names of kernel threads, of which the module sees 15 bytes. */
#ifndef SP_NAMES_H
#define SP_NAMES_H

#include "lib/dict.h"

/*
 * The whole name of the process @pid, whose @comm has 15 bytes. It lasts until
 * the next call with this @cache, which starts as all zeros.
 */
const char *names_find(struct dict *cache, const char *comm, u32 pid);
void names_forget(struct dict *cache);

#endif /* SP_NAMES_H */
