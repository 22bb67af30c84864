// SPDX-License-Identifier: GPL-2.0
#include <zlib.h>

#include "lib/gzip.h"
#include "store/member.h"
#include "store/text.h"

/* What zlib writes, without an extra field. */
#define PLAIN_HEADER_SIZE	10
#define CHECKSUM_AT		(MEMBER_MAGIC_SIZE + sizeof(struct label))
/* A chunk with more comes from a busy host, where time is dearer than bytes. */
#define MANY_EVENTS		4096

_Static_assert(CHECKSUM_AT + sizeof(u32) == MEMBER_HEADER_SIZE, "a label has no padding");

struct label label_of(const struct profile *chunk)
{
	return (struct label){ 0, chunk->partial, chunk->trace_id, chunk->start_ns, chunk->end_ns,
			       chunk->realtime_ns };
}

static u32 checksum(const char *header)
{
	return (u32)crc32(0, (const unsigned char *)header, CHECKSUM_AT);
}

bool label_parse(struct label *label, const char header[MEMBER_HEADER_SIZE])
{
	u32 stored;

	memcpy(label, header + MEMBER_MAGIC_SIZE, sizeof(*label));
	memcpy(&stored, header + CHECKSUM_AT, sizeof(stored));
	return memcmp(header, MEMBER_MAGIC, MEMBER_MAGIC_SIZE) == 0 && stored == checksum(header) &&
	       label->size > MEMBER_HEADER_SIZE;
}

char *member_pack(const struct profile *chunk, size_t *size)
{
	struct label label = label_of(chunk);
	size_t events = chunk->tables[TABLE_WAITS].nr + chunk->tables[TABLE_RUNQ_WAITS].nr;
	char *member;
	FILE *out = xmemstream(&member, size), *text = gzip_writer(out, events > MANY_EVENTS);
	u32 sum;

	/* Our header will take the place of this room and of zlib's header. */
	fprintf(out, "%*s", MEMBER_HEADER_SIZE - PLAIN_HEADER_SIZE, "");
	text_save(chunk, text);
	fclose(text);
	if (fclose(out) || *size > UINT32_MAX)
		die("out of memory");

	label.size = (u32)*size;
	memcpy(mempcpy(member, MEMBER_MAGIC, MEMBER_MAGIC_SIZE), &label, sizeof(label));
	sum = checksum(member);
	memcpy(member + CHECKSUM_AT, &sum, sizeof(sum));
	return member;
}
