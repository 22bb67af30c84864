/* SPDX-License-Identifier: GPL-2.0 */
/* top on a terminal. A process has one screen. */
#ifndef SP_SCREEN_H
#define SP_SCREEN_H

#include "views/top_listing.h"

/* Takes over the terminal. Messages on stderr wait until it is given back. */
void screen_open(const struct selection *selection);
void screen_close(void);

/* Shows a new interval, unless the user has paused. */
void screen_update(const struct profile *profile);
/* Handles the keys that have come, or a new size. Returns false if that ends top. */
bool screen_input(bool readable);

#endif /* SP_SCREEN_H */
