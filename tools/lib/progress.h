/* SPDX-License-Identifier: GPL-2.0 */
/* One line on stderr that tells how long work is going, if that is a terminal. */
#ifndef SP_PROGRESS_H
#define SP_PROGRESS_H

#include "lib/util.h"

/* Call it as often as is convenient. Work that ends soon shows nothing. */
__printf(1, 2) void progress(const char *fmt, ...);
/* Erases the line. It comes before any other output. */
void progress_end(void);

#endif /* SP_PROGRESS_H */
