// SPDX-License-Identifier: GPL-2.0
#include "lib/protobuf.h"

enum wire_type { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES };

static void put_raw(struct message *m, const void *bytes, size_t size)
{
	m->bytes = grow(m->bytes, &m->room, m->size + size, 1);
	if (size)
		memcpy(m->bytes + m->size, bytes, size);
	m->size += size;
}

void put_varint(struct message *m, u64 value)
{
	m->bytes = grow(m->bytes, &m->room, m->size + 10, 1);
	for (; value >= 0x80; value >>= 7)
		m->bytes[m->size++] = (unsigned char)(value | 0x80);
	m->bytes[m->size++] = (unsigned char)value;
}

void put_number(struct message *m, u32 field, u64 value)
{
	put_varint(m, field << 3 | WIRE_VARINT);
	put_varint(m, value);
}

void put_fixed64(struct message *m, u32 field, u64 value)
{
	put_varint(m, field << 3 | WIRE_FIXED64);
	put_raw(m, &value, sizeof(value));
}

void put_bytes(struct message *m, u32 field, const void *bytes, size_t size)
{
	put_varint(m, field << 3 | WIRE_BYTES);
	put_varint(m, size);
	put_raw(m, bytes, size);
}

void put_message(struct message *m, u32 field, struct message *inner)
{
	put_bytes(m, field, inner->bytes, inner->size);
	inner->size = 0;
}

void message_write(struct message *m, FILE *out)
{
	fwrite(m->bytes, 1, m->size, out);
	m->size = 0;
}
