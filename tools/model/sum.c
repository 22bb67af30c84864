// SPDX-License-Identifier: GPL-2.0
#include "model/sum.h"
#include "model/waits.h"

/* The real time may drift or step by this much before times of day are told apart. */
#define MAX_DRIFT_NS	(100 * NSEC_PER_MSEC)

void sum_init(struct sum *sum)
{
	*sum = (struct sum){};
	profile_init(&sum->total);
	profile_init(&sum->last);
}

static void add_gap(struct profile *total, u64 start_ns, u64 end_ns)
{
	waits_add_gap(total, &(struct gap_row){ start_ns, end_ns, UINT64_MAX, SP_ANY_WAIT_CLASS });
}

/* Another trace can be of another boot, so the real time says how much later it began. */
static void follow_on(struct sum *sum, const struct profile *chunk)
{
	struct profile *total = &sum->total;
	bool same_trace = chunk->trace_id == total->trace_id &&
			  chunk->start_ns + sum->shift_ns >= total->end_ns;
	u64 gap_ns, offset_ns;

	if (!same_trace)
		sum->shift_ns = total->end_ns - chunk->start_ns +
				excess(profile_realtime_ns(chunk, chunk->start_ns),
				       total->realtime_ns);
	gap_ns = chunk->start_ns + sum->shift_ns - total->end_ns;
	total->missing_ns += gap_ns;
	if (gap_ns || !same_trace) {
		carry_flush(&sum->carry, total, false);
		add_gap(total, total->end_ns, total->end_ns + gap_ns + 1);
	}

	offset_ns = chunk->realtime_ns - chunk->end_ns - sum->shift_ns;
	if (offset_ns - sum->offset_ns + MAX_DRIFT_NS > 2 * MAX_DRIFT_NS) {
		table_add(&total->tables[TABLE_CLOCKS],
			  &(struct clock_row){ total->end_ns, total->realtime_ns });
		sum->offset_ns = offset_ns;
	}
}

static void add_header(struct sum *sum, struct import *import, bool first)
{
	struct profile *total = &sum->total, before;

	if (first)
		sum->offset_ns = import->from->realtime_ns - import->from->end_ns;
	else
		follow_on(sum, import->from);
	before = *total;
	import->shift_ns = sum->shift_ns;
	import_header(import);
	if (!first)
		total->start_ns = before.start_ns;
	total->missing_ns += before.missing_ns;
	total->tracers |= before.tracers;
}

static void add_counters(struct import *import)
{
	const struct counter *from;

	table_for_each(from, &import->from->tables[TABLE_COUNTERS]) {
		struct counter *counter =
			import_row(import, &import->to->tables[TABLE_COUNTERS], from);

		if (counter->kind == SP_COUNTER_GAUGE)
			counter->value = from->value;
	}
}

/* An ongoing event is in a later chunk again, unless its trace has ended. */
static void add_events(struct import *import, enum table_id id, bool trace_ends)
{
	const struct task_row *row;

	table_for_each(row, &import->from->tables[id]) {
		if (!row->ongoing || trace_ends)
			import_row(import, &import->to->tables[id], row);
	}
}

static void add_waits(struct sum *sum, struct import *import, bool trace_ends)
{
	const struct profile *chunk = import->from;
	struct profile *total = &sum->total;
	const struct gap_row *from;

	add_events(import, TABLE_WAITS, trace_ends);
	table_for_each(from, &chunk->tables[TABLE_GAPS]) {
		struct gap_row gap = *from;

		gap.start_ns += sum->shift_ns;
		gap.end_ns += sum->shift_ns;
		waits_add_gap(total, &gap);
	}
	if (!(chunk->tracers & BIT(SP_TRACER_TIMELINE)))
		add_gap(total, chunk->start_ns + sum->shift_ns, chunk->end_ns + sum->shift_ns);
	if (sum->max_waits &&
	    total->tables[TABLE_WAITS].nr > max_u64(sum->max_waits, sum->thin_at)) {
		waits_thin(total, sum->max_waits, sum->shortest_ns);
		waits_note_shortest(total, sum->shortest_ns);
		sum->thin_at = total->tables[TABLE_WAITS].nr + sum->max_waits / 2;
	}
}

/* What was so at the end of a chunk need not be at the end of the sum. */
static void forget_present(struct profile *chunk)
{
	struct device_row *device;
	struct awaited_row *row;

	table_for_each(row, &chunk->tables[TABLE_AWAITED])
		row->ongoing = false;
	table_for_each(device, &chunk->tables[TABLE_DEVICES])
		device->in_flight = 0;
}

/* @next is NULL at the end. */
static void add_last(struct sum *sum, const struct profile *next)
{
	bool trace_ends = !next || next->trace_id != sum->last.trace_id;
	struct import import;

	if (next)
		forget_present(&sum->last);
	import_begin(&import, &sum->total, &sum->last);
	add_header(sum, &import, next && sum->nr_chunks == 1);
	carry_join(&sum->carry, &import);
	add_events(&import, TABLE_RUNQ_WAITS, trace_ends);
	add_events(&import, TABLE_RUNS, trace_ends);
	/* No later chunk has the end of a wait that goes on into a gap. */
	add_waits(sum, &import, trace_ends || next->start_ns != sum->last.end_ns);
	add_counters(&import);
	for (enum table_id id = 0; id < NR_TABLES; id++) {
		if (id == TABLE_OPEN_LOCKS || id == TABLE_SETTINGS ? !next :
		    schemas[id].key_size && !carry_has_table(id) && id != TABLE_COUNTERS)
			import_table(&import, id);
	}
	import_end(&import);
}

void sum_add(struct sum *sum, struct profile *chunk)
{
	if (sum->nr_chunks)
		add_last(sum, chunk);
	sum->nr_chunks++;
	profile_free(&sum->last);
	sum->last = *chunk;
	profile_init(chunk);
}

void sum_finish(struct sum *sum)
{
	struct profile *total = &sum->total;

	if (sum->nr_chunks > 1) {
		add_last(sum, NULL);
		carry_flush(&sum->carry, total, true);
		profile_free(&sum->last);
	} else {
		profile_free(total);
		*total = sum->last;
	}
	total->partial = false;
	if (total->missing_ns)
		profile_set_counter(total, "recording.missing_ns", SP_COUNTER_LOSS,
				    "are missing: chunks were dropped or damaged, or nothing was recording",
				    total->missing_ns);
}
