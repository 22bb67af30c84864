/* SPDX-License-Identifier: GPL-2.0 */
/* The first paragraph of an answer: who waits, for what, and who is behind it. */
#ifndef SP_SUMMARY_H
#define SP_SUMMARY_H

#include "analysis/answer.h"
#include "analysis/text.h"

/* As one line, with up to @max_steps of the hops before the last. */
void say_summary(struct text *text, const struct answer *answer, u32 max_steps);

#endif /* SP_SUMMARY_H */
