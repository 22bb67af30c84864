// SPDX-License-Identifier: GPL-2.0
#include "capture/snapshot.h"

const char *snapshot_check(const struct snapshot *snapshot)
{
	const struct sp_rec *record = snapshot->data;

	for (size_t left = snapshot->size;; record = record_next(record)) {
		if (left < sizeof(*record) || record->size > left)
			return "it is cut short";
		if (record->size < sizeof(*record) || record->size % 8)
			return "a record has an impossible size";
		if ((record->type == SP_REC_HEADER) != (record == snapshot->data))
			return "it does not start with its one header";
		left -= record->size;
		if (record->type == SP_REC_END)
			return left ? "it goes on after its end" : NULL;
	}
}
