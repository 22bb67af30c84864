// SPDX-License-Identifier: GPL-2.0
#include "capture/instance.h"
#include "capture/thinning.h"
#include "lib/memory.h"
#include "model/waits.h"

/* Until its end a chunk can have so many, among which are the waits that explain a stall. */
#define MIN_OPEN_ROOM	4096
/* For that reason too the module sends all waits from this length on. */
#define MAX_TOLD_NS	(10 * NSEC_PER_MSEC)
/* A row is copied a few times on its way to a report, and most memory is for other things. */
#define WAIT_COST	(16 * sizeof(struct wait_row))

static void tell_module(struct thinning *t, u64 most_ns)
{
	char *command = xasprintf("shortest");

	for (u32 class = 0; class < SP_NR_WAIT_CLASSES; class++)
		append(&command, " %" PRIu64, min_u64(t->shortest_ns[class], most_ns));
	instance_command(command);
	free(command);
	t->told = most_ns;
}

void thinning_relax(struct thinning *t)
{
	if (t->told)
		tell_module(t, 0);
}

void thinning_apply(struct thinning *t, struct profile *chunk, u64 room, bool ends)
{
	const struct table *waits = &chunk->tables[TABLE_WAITS];

	if (!waits->nr)
		return;
	t->spare_room = t->spare_room ?: memory_spare() / WAIT_COST + MIN_OPEN_ROOM;
	room = min_u64(room, t->spare_room);
	if (ends) {
		waits_thin(chunk, room, t->shortest_ns);
		waits_note_shortest(chunk, t->shortest_ns);
		*t = (struct thinning){ .spare_room = t->spare_room };
		return;
	}
	room = max_u64(room, MIN_OPEN_ROOM);
	if (waits->nr > max_u64(room, t->left + room / 4)) {
		waits_thin(chunk, room / 4 * 3, t->shortest_ns);
		t->left = waits->nr;
		tell_module(t, MAX_TOLD_NS);
	}
}
