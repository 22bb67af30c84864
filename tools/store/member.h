/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A chunk in a file is a gzip member. Its header has an extra field with the
 * member's size and times, so that a reader can skip it without unpacking it, and
 * can find the next one after damage.
 */
#ifndef SP_MEMBER_H
#define SP_MEMBER_H

#include "model/profile.h"

#define MEMBER_HEADER_SIZE	60
/* What every header starts with. */
#define MEMBER_MAGIC		"\x1f\x8b\x08\x04\0\0\0\0\0\x03\x30\0SP\x2c\0"
#define MEMBER_MAGIC_SIZE	(sizeof(MEMBER_MAGIC) - 1)

/* The fields are those of the chunk, and are stored like this, little-endian. */
struct label {
	u32 size;		/* of the whole member */
	u32 partial;
	u64 trace_id;
	u64 start_ns;
	u64 end_ns;
	u64 realtime_ns;
};

/* All but the size. */
struct label label_of(const struct profile *chunk);
/* Returns false unless these bytes are a header. */
bool label_parse(struct label *label, const char header[MEMBER_HEADER_SIZE]);

/* Returns the member, to be freed. */
char *member_pack(const struct profile *chunk, size_t *size);

#endif /* SP_MEMBER_H */
