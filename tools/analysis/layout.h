/* SPDX-License-Identifier: GPL-2.0 */
/* An answer on the screen: its summary, its chains, and the table of threads. */
#ifndef SP_LAYOUT_H
#define SP_LAYOUT_H

#include "analysis/answer.h"

/* On one screen of 80 by 24, unless it is to have @all threads, chains and hops. */
void answer_print(FILE *out, const struct answer *answer, bool all);

#endif /* SP_LAYOUT_H */
