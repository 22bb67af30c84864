/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps TABLE_WAITS within its room, and TABLE_GAPS true to what that leaves out. */
#ifndef SP_WAITS_H
#define SP_WAITS_H

#include "model/profile.h"

/* Adds @gap, or widens one of its like that it touches. */
void waits_add_gap(struct profile *profile, const struct gap_row *gap);

/*
 * Drops the shortest waits of the most numerous classes until about @room ended ones are
 * left, and raises @shortest_ns, which has a length for each class, to match. Waits that
 * explain the longest stalls stay.
 */
void waits_thin(struct profile *profile, size_t room, u64 *shortest_ns);
/* Notes that the window so far may lack waits under @shortest_ns. */
void waits_note_shortest(struct profile *profile, const u64 *shortest_ns);

/* The length from which on every wait of @class between these times is there. */
u64 waits_complete_from_ns(const struct profile *profile, u32 class, u64 from_ns, u64 to_ns);

#endif /* SP_WAITS_H */
