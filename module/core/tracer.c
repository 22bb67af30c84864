// SPDX-License-Identifier: GPL-2.0
#include "look.h"
#include "tracer.h"

const struct sp_tracer *sp_tracers[SP_NR_TRACERS];
static const struct sp_record_type *record_types[SP_NR_REC_TYPES] = {
	[SP_REC_AWAITED] = &sp_awaited_record,
	[SP_REC_OWNER] = &sp_owner_record,
};

void sp_tracer_register(const struct sp_tracer *tracer)
{
	unsigned int i;

	sp_tracers[tracer->id] = tracer;
	for (i = 0; i < SP_TRACER_TABLES && tracer->rows[i]; i++)
		record_types[tracer->rows[i]->record.id] = &tracer->rows[i]->record;
	if (tracer->event)
		record_types[tracer->event->id] = tracer->event;
	sp_settings_add_tracer(tracer->id, &tracer->options);
}

const struct sp_record_type *sp_record_type_of(enum sp_rec_type id)
{
	return record_types[id];
}
