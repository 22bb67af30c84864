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
 * Returns NULL if each record has the size and the values that its type allows
 * and names only stacks and symbols that the snapshot has, or else the fault.
 * Whatever else takes a snapshot relies on this.
 */
const char *snapshot_check(const struct snapshot *snapshot);

typedef void (*stack_id_fn)(u32 id, bool user, void *context);

/* Calls @fn with each stack id that a record names. */
void record_stacks(const struct sp_rec *record, stack_id_fn fn, void *context);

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

static inline const struct sp_run_sample *first_sample(const struct sp_run *run)
{
	return (const void *)(run + 1);
}

static inline const struct sp_run_sample *next_sample(const struct sp_run_sample *sample)
{
	return (const void *)&sample->frames[sample->nr];
}

/* The second of a record's two strings. */
static inline const char *next_string(const char *text)
{
	return text + strlen(text) + 1;
}

#endif /* SP_SNAPSHOT_H */
