/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a snapshot, as module/uapi.h lays them out. */
#ifndef SP_SNAPSHOT_H
#define SP_SNAPSHOT_H

#include "../../module/uapi.h"
#include "lib/util.h"

/* @data is aligned to 8 bytes. */
struct snapshot {
	void *data;
	size_t size;
};

/*
 * Returns NULL if it is a whole series of records from a header to an end, or else
 * the fault. Whatever else takes a snapshot relies on this, and checks the payloads.
 */
const char *snapshot_check(const struct snapshot *snapshot);

static inline const void *record_payload(const struct sp_rec *record)
{
	return record + 1;
}

static inline const struct sp_rec *record_next(const struct sp_rec *record)
{
	return (const void *)((const char *)record + record->size);
}

#define snapshot_for_each(record, snapshot) \
	for ((record) = (snapshot)->data; (record)->type != SP_REC_END; \
	     (record) = record_next(record))

#endif /* SP_SNAPSHOT_H */
