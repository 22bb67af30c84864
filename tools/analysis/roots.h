/* SPDX-License-Identifier: GPL-2.0 */
/* The whole host: what is held up, under which root. */
#ifndef SP_ROOTS_H
#define SP_ROOTS_H

#include "analysis/answer.h"

/* Gives @answer a chain for each root, largest first; none if nothing is held up. */
void roots_find(struct answer *answer, struct follower *follower);

#endif /* SP_ROOTS_H */
