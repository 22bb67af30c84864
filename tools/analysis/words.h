/* SPDX-License-Identifier: GPL-2.0 */
/* An answer in words. */
#ifndef SP_WORDS_H
#define SP_WORDS_H

#include "analysis/answer.h"

/* One sentence, to be freed. */
char *cause_text(const struct profile *profile, const struct chain *chain);
/* On one screen of 80 by 24, unless it is to have @all threads, chains and hops. */
void answer_print(FILE *out, const struct answer *answer, bool all);

#endif /* SP_WORDS_H */
