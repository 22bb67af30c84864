/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a live chunk's single waits within their room, and spares the module sending the rest. */
#ifndef SP_THINNING_H
#define SP_THINNING_H

#include "model/profile.h"

/* Starts as all zeros. */
struct thinning {
	u64 shortest_ns[SP_NR_WAIT_CLASSES];	/* of the chunk at hand */
	bool told;		/* the module leaves waits out */
	size_t left;		/* rows, after the last thinning */
	u64 spare_room;		/* that the host has the memory for */
};

/* Before the drain that ends a chunk, since the next one starts with every wait again. */
void thinning_relax(struct thinning *thinning);
/* After each drain. @ends says that the chunk is whole. */
void thinning_apply(struct thinning *thinning, struct profile *chunk, u64 room, bool ends);

#endif /* SP_THINNING_H */
