/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of the Perfetto format share. Numbers are those of its .proto files. */
#ifndef SP_PERFETTO_H
#define SP_PERFETTO_H

#include "analysis/timeline.h"
#include "lib/protobuf.h"

enum {
	PACKET_FTRACE = 1, PACKET_PROCESSES, PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT,
	PACKET_INTERNED, PACKET_FLAGS, PACKET_SYSTEM = 45, PACKET_TRACK = 60,
};

/* The lists of interned strings. */
enum interned { INTERNED_NAMES = 2, INTERNED_SYMBOLS = 26, INTERNED_VALUES = 29 };

struct perfetto {
	FILE *out;
	const struct profile *profile;
	struct timeline timeline;
	u64 from_ns, to_ns;
	/* By depth. Each is emptied as it is put into the one before. */
	struct message file, packet, body, part, leaf;
	struct message interned;	/* for the packet at hand */
	struct dict strings;
	bool has_begun;
};

/* Writes @p->body as the member @field of a packet, with a time unless @ns is 0. */
void perfetto_write_packet(struct perfetto *p, u32 field, u64 ns);
/* The id of @text in a list. The next packet defines it if it is new. */
u64 perfetto_intern(struct perfetto *p, enum interned list, const char *text);

/* The part of a thread's life that the trace shows. */
struct stretch perfetto_life(const struct perfetto *p, const struct track *track);

/* perfetto_sched.c. The switches and wakeups from which Perfetto makes CPUs and thread states. */
void perfetto_write_sched(struct perfetto *p);

#endif /* SP_PERFETTO_H */
