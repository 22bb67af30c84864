/* SPDX-License-Identifier: GPL-2.0 */
/* Writes protocol buffers. A message is built whole, and then put into its parent. */
#ifndef SP_PROTOBUF_H
#define SP_PROTOBUF_H

#include "lib/util.h"

/* All zeros is an empty one. @bytes is to be freed. */
struct message {
	unsigned char *bytes;
	size_t size, room;
};

/* Without a field, for packed lists. */
void put_varint(struct message *m, u64 value);
void put_number(struct message *m, u32 field, u64 value);
void put_fixed64(struct message *m, u32 field, u64 value);
void put_bytes(struct message *m, u32 field, const void *bytes, size_t size);
/* These two empty @inner and @m, which can then be used again. */
void put_message(struct message *m, u32 field, struct message *inner);
void message_write(struct message *m, FILE *out);

static inline void put_text(struct message *m, u32 field, const char *text)
{
	put_bytes(m, field, text, strlen(text));
}

#endif /* SP_PROTOBUF_H */
