// SPDX-License-Identifier: GPL-2.0
/* The buffer of a snapshot, and the ways to add to it. */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "../lib/memory.h"
#include "../lib/ring.h"
#include "snapshot.h"

/* These describe the others, and are in every snapshot. */
#define ALWAYS	(BIT(SP_REC_USER_COPY + 1) - 1)

static int sp_snapshot_grow(struct sp_snapshot *snap, size_t needed)
{
	size_t room = max3(needed, 2 * snap->room, (size_t)SZ_64K), at;
	void *data = sp_buffer_alloc(room);

	if (!data)
		return -ENOMEM;

	for (at = 0; at < snap->len && sp_snapshot_goes_on(snap); at += SZ_64K)
		memcpy(data + at, snap->data + at,
		       min_t(size_t, snap->len - at, SZ_64K));
	vfree(snap->data);
	snap->data = data;
	snap->room = room;
	return snap->error;
}

void *sp_snapshot_reserve(struct sp_snapshot *snap, size_t bytes)
{
	size_t needed = snap->len + sizeof(struct sp_rec) + round_up(bytes, 8);

	if (sp_snapshot_goes_on(snap) && needed > snap->room)
		snap->error = sp_snapshot_grow(snap, needed);
	return snap->error ? NULL : sp_payload(snap->data + snap->len);
}

bool sp_snapshot_wants(const struct sp_snapshot *snap, enum sp_rec_type type)
{
	return (snap->types | ALWAYS) & BIT(type);
}

void sp_snapshot_commit(struct sp_snapshot *snap, enum sp_rec_type type,
			u16 flags, size_t bytes)
{
	struct sp_rec *rec = snap->data + snap->len;

	if (!sp_snapshot_wants(snap, type))
		return;
	memset(sp_payload(rec) + bytes, 0, -bytes % 8);
	rec->type = type;
	rec->flags = flags;
	rec->size = sizeof(*rec) + round_up(bytes, 8);
	snap->len += rec->size;
}

void sp_snapshot_add(struct sp_snapshot *snap, enum sp_rec_type type, u16 flags,
		     const void *payload, size_t bytes)
{
	void *to = sp_snapshot_reserve(snap, bytes);

	if (to) {
		memcpy(to, payload, bytes);
		sp_snapshot_commit(snap, type, flags, bytes);
	}
}

void sp_snapshot_add_text(struct sp_snapshot *snap, enum sp_rec_type type,
			  const void *head, size_t head_bytes, const char *first,
			  const char *second)
{
	size_t first_bytes = strlen(first) + 1, second_bytes = strlen(second) + 1;
	size_t bytes = head_bytes + first_bytes + second_bytes;
	void *to = sp_snapshot_reserve(snap, bytes);

	if (!to)
		return;
	memcpy(to, head, head_bytes);
	memcpy(to + head_bytes, first, first_bytes);
	memcpy(to + head_bytes + first_bytes, second, second_bytes);
	sp_snapshot_commit(snap, type, 0, bytes);
}

/* One record at a time, and none that came after the first. */
u64 sp_snapshot_ring(struct sp_snapshot *snap, const struct sp_local *local,
		     struct sp_ring *ring,
		     size_t (*finish)(struct sp_snapshot *snap, void *payload))
{
	u64 pos = 0, end, not_copied;
	const struct sp_rec *rec;
	unsigned long flags;
	struct sp_rec head;
	void *to;

	flags = sp_cpu_lock(local->id);
	end = ring->head;
	not_copied = ring->added;
	sp_cpu_unlock(local->id, flags);

	while (pos < end && (to = sp_snapshot_reserve(snap, ring->max_record))) {
		head = (struct sp_rec){ 0 };
		flags = sp_cpu_lock(local->id);
		rec = sp_ring_next(ring, &pos);
		if (rec && pos <= end) {
			head = *rec;
			memcpy(to, sp_payload(rec), head.size - sizeof(head));
			ring->read = pos;
		}
		sp_cpu_unlock(local->id, flags);
		if (!head.size)
			break;

		sp_snapshot_commit(snap, head.type, 0,
				   finish ? finish(snap, to) : head.size - sizeof(head));
		not_copied--;
	}
	/* So the records and this number together never fall. */
	return ring->overwrite ? not_copied : READ_ONCE(ring->dropped);
}

static void sp_snapshot_add_counter(struct sp_snapshot *snap, enum sp_counter_kind kind,
				    const char *group, const char *name, sp_total_t value,
				    const char *setting)
{
	struct sp_counter counter = { .value = value, .kind = kind };
	char full[64];

	snprintf(full, sizeof(full), "%s.%s", group, name);
	sp_snapshot_add_text(snap, SP_REC_COUNTER, &counter,
			     offsetof(struct sp_counter, text), full, setting);
}

void sp_snapshot_gauge(struct sp_snapshot *snap, const char *group,
		       const char *name, sp_total_t value)
{
	sp_snapshot_add_counter(snap, SP_COUNTER_GAUGE, group, name, value, "");
}

void sp_snapshot_total(struct sp_snapshot *snap, const char *group,
		       const char *name, sp_total_t value)
{
	sp_snapshot_add_counter(snap, SP_COUNTER_TOTAL, group, name, value, "");
}

void sp_snapshot_loss(struct sp_snapshot *snap, const char *group,
		      const char *name, sp_total_t value, const char *setting)
{
	sp_snapshot_add_counter(snap, SP_COUNTER_LOSS, group, name, value, setting);
}

void sp_snapshot_lost(struct sp_snapshot *snap, enum sp_tracer_id id, sp_total_t untracked_ns)
{
	const struct sp_rows *rows = sp_rows_of(snap->inst, id, 0);
	sp_total_t ns = 0;
	u64 count = 0;

	if (rows)
		ns = sp_rows_lost(snap->inst, rows, &count);
	sp_snapshot_loss(snap, sp_tracer_names[id], "lost_ns", ns + untracked_ns,
			 untracked_ns > ns ? "max_tasks" : "max_rows");
	sp_snapshot_loss(snap, sp_tracer_names[id], "lost_events", count, "max_rows");
}

void sp_snapshot_dropped_stacks(struct sp_snapshot *snap, enum sp_tracer_id id)
{
	const struct sp_rows *rows;
	unsigned int nr;
	u64 count = 0;

	for (nr = 0; nr < SP_TRACER_TABLES; nr++) {
		rows = sp_rows_of(snap->inst, id, nr);
		if (rows)
			count += rows->dropped_stacks;
	}
	sp_snapshot_loss(snap, sp_tracer_names[id], "dropped_stacks", count, "max_rows");
}

void sp_snapshot_overrun(struct sp_snapshot *snap, const char *group, u64 value)
{
	/* The default instance is meant to keep only the latest. */
	if (snap->inst->settings->private)
		sp_snapshot_loss(snap, group, "lost_events", value, "events_kb");
	else
		sp_snapshot_total(snap, group, "overwritten", value);
}

u64 sp_local_sum(const struct sp_instance *inst, enum sp_tracer_id id,
		 size_t offset)
{
	const struct sp_local *local;
	u64 sum = 0;

	sp_for_each_local(local, inst)
		sum += READ_ONCE(*(const u64 *)(local->data[id] + offset));
	return sum;
}

sp_total_t sp_local_total(const struct sp_instance *inst, enum sp_tracer_id id,
			  size_t offset)
{
	const struct sp_local *local;
	unsigned long flags;
	sp_total_t sum = 0;

	sp_for_each_local(local, inst) {
		flags = sp_cpu_lock(local->id);
		sum += *(const sp_total_t *)(local->data[id] + offset);
		sp_cpu_unlock(local->id, flags);
	}
	return sum;
}

void sp_snapshot_free(struct sp_snapshot *snap)
{
	unsigned int id;

	for (id = 0; id < SP_NR_TRACERS; id++)
		vfree(snap->scratch[id]);
	vfree(snap->data);
	sp_map_clear(&snap->names);
	memset(snap, 0, sizeof(*snap));
}
