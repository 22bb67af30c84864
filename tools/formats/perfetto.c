// SPDX-License-Identifier: GPL-2.0
/* A Perfetto trace: threads, a slice for each wait with its stacks and object, and arrows. */
#include "analysis/place.h"
#include "formats/format.h"
#include "formats/perfetto.h"

/* Shorter waits have no arrow of their own, but Perfetto shows one for a selected run. */
#define MIN_ARROW_NS	NSEC_PER_MSEC

enum { TRACE_PACKET = 1 };
enum { STATE_CLEARED = 1, NEEDS_STATE };
enum { ENTRY_ID = 1, ENTRY_TEXT };
enum { SYSTEM_UNAME = 1 };
enum { UNAME_SYSTEM = 1, UNAME_VERSION, UNAME_RELEASE, UNAME_MACHINE };
enum { TREE_PROCESS = 1, TREE_THREAD };
enum { PROCESS_PID = 1, PROCESS_COMMAND = 3 };
enum { THREAD_TID = 1, THREAD_NAME, THREAD_TGID };
enum { TRACK_UUID = 1, TRACK_THREAD = 4 };
enum { OWNER_PID = 1, OWNER_TID };
enum {
	EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_NAME_ID, EVENT_TRACK, EVENT_FLOW = 47,
	EVENT_FLOW_END,
};
enum event_type { SLICE_BEGIN = 1, SLICE_END, INSTANT };
enum { ANNOTATION_NAME = 10, ANNOTATION_VALUE_ID = 17 };

void perfetto_write_packet(struct perfetto *p, u32 field, u64 ns)
{
	if (ns)
		put_number(&p->packet, PACKET_TIME, ns);
	put_number(&p->packet, PACKET_SEQUENCE, 1);
	put_number(&p->packet, PACKET_FLAGS, p->has_begun ? NEEDS_STATE : STATE_CLEARED);
	p->has_begun = true;
	if (p->interned.size)
		put_message(&p->packet, PACKET_INTERNED, &p->interned);
	put_message(&p->packet, field, &p->body);
	put_message(&p->file, TRACE_PACKET, &p->packet);
	message_write(&p->file, p->out);
}

u64 perfetto_intern(struct perfetto *p, enum interned list, const char *text)
{
	struct dict_entry *entry = dict_add(&p->strings, text, strlen(text));
	struct message definition = {};

	if (!(entry->value & BIT(list))) {
		entry->value |= BIT(list);
		put_number(&definition, ENTRY_ID, entry->id + 1);
		put_text(&definition, ENTRY_TEXT, text);
		put_message(&p->interned, list, &definition);
		free(definition.bytes);
	}
	return entry->id + 1;
}

struct stretch perfetto_life(const struct perfetto *p, const struct track *track)
{
	u64 from_ns = max_u64(track->first_ns, p->from_ns);

	return (struct stretch){ track, from_ns,
				 max_u64(min_u64(track->last_ns, p->to_ns), from_ns) };
}

/* Perfetto decodes the states of switches by the release, and RHEL 7's fit none of its tables. */
static void write_system(struct perfetto *p)
{
	const struct host *host = &p->profile->host;

	put_text(&p->part, UNAME_SYSTEM, "Linux");
	put_text(&p->part, UNAME_VERSION, profile_string(p->profile, host->release));
	put_text(&p->part, UNAME_RELEASE, "4.14.0");
	put_text(&p->part, UNAME_MACHINE, profile_string(p->profile, host->machine));
	put_message(&p->body, SYSTEM_UNAME, &p->part);
	perfetto_write_packet(p, PACKET_SYSTEM, 0);
}

static void write_thread(struct perfetto *p, const struct party *task)
{
	const char *comm = profile_string(p->profile, task->comm);

	if (task->tid == task->tgid) {
		put_number(&p->part, PROCESS_PID, task->tgid);
		put_text(&p->part, PROCESS_COMMAND, comm);
		put_message(&p->body, TREE_PROCESS, &p->part);
	}
	put_number(&p->part, THREAD_TID, task->tid);
	put_text(&p->part, THREAD_NAME, comm);
	put_number(&p->part, THREAD_TGID, task->tgid);
	put_message(&p->body, TREE_THREAD, &p->part);
	perfetto_write_packet(p, PACKET_PROCESSES, p->from_ns);

	put_number(&p->body, TRACK_UUID, task->tid);
	put_number(&p->part, OWNER_PID, task->tgid);
	put_number(&p->part, OWNER_TID, task->tid);
	put_message(&p->body, TRACK_THREAD, &p->part);
	perfetto_write_packet(p, PACKET_TRACK, 0);
}

static void annotate(struct perfetto *p, const char *name, const char *value)
{
	if (!*value)
		return;
	put_text(&p->part, ANNOTATION_NAME, name);
	put_number(&p->part, ANNOTATION_VALUE_ID, perfetto_intern(p, INTERNED_VALUES, value));
	put_message(&p->body, EVENT_ANNOTATION, &p->part);
}

static void annotate_stack(struct perfetto *p, const char *name, u32 id)
{
	struct stack stack = profile_stack(p->profile, id);
	char *text = xzalloc(1);

	for (u32 i = 0; i < stack.nr; i++)
		append(&text, "%s%s", i ? " < " : "",
		       profile_string(p->profile, frame_at(p->profile, stack, i)->name));
	annotate(p, name, text);
	free(text);
}

/* @p->body may have more members already. */
static void write_event(struct perfetto *p, const struct track *track, enum event_type type,
			const char *name, u64 ns)
{
	put_number(&p->body, EVENT_TYPE, type);
	put_number(&p->body, EVENT_TRACK, track->task.tid);
	if (name)
		put_number(&p->body, EVENT_NAME_ID, perfetto_intern(p, INTERNED_NAMES, name));
	perfetto_write_packet(p, PACKET_EVENT, ns);
}

static void write_arrow(struct perfetto *p, const struct piece *piece)
{
	const struct track *waker = piece->wait->waker;
	u64 id = piece->wait - p->timeline.waits + 1;

	if (!waker || piece_ns(piece) < MIN_ARROW_NS || piece->to_ns != piece->wait->ready_ns)
		return;
	put_fixed64(&p->body, EVENT_FLOW, id);
	write_event(p, waker, INSTANT, "wakes", piece->to_ns - 1);
	put_fixed64(&p->body, EVENT_FLOW_END, id);
	write_event(p, piece->track, INSTANT, "woken", piece->to_ns);
}

static void write_blocked(struct perfetto *p, const struct piece *piece)
{
	const struct wait_row *row = piece->wait->row;
	const struct profile *profile = p->profile;
	char *place = place_text(profile, place_of(profile, &row->event.task));
	char *waker = xasprintf("%s", profile_string(profile, row->waker.comm));

	if (row->waker_kind == SP_WAKER_TASK)
		append(&waker, " (%u)", row->waker.tid);
	annotate(p, row->inferred ? "inferred object" : "object",
		 profile_string(profile, row->object.name));
	annotate_stack(p, "kernel stack", row->event.task.kstack);
	annotate_stack(p, "user stack", row->event.task.ustack);
	annotate(p, "waker", waker);
	annotate_stack(p, "waker kernel stack", row->waker.kstack);
	annotate_stack(p, "waker user stack", row->waker.ustack);
	write_event(p, piece->track, SLICE_BEGIN, *place ? place : state_names[row->state],
		    piece->from_ns);
	write_event(p, piece->track, SLICE_END, NULL, piece->to_ns);
	write_arrow(p, piece);
	free(waker);
	free(place);
}

static void write_slices(struct perfetto *p, const struct track *track, struct pieces *pieces)
{
	pieces->nr = 0;
	timeline_split(&p->timeline, perfetto_life(p, track), pieces);
	while (pieces->nr--) {
		const struct piece *piece = &pieces->at[pieces->nr];

		if (piece->kind == PIECE_BLOCKED) {
			write_blocked(p, piece);
		} else if (piece->kind == PIECE_UNKNOWN && track->nr_waits) {
			write_event(p, track, SLICE_BEGIN, UNKNOWN_NAME, piece->from_ns);
			write_event(p, track, SLICE_END, NULL, piece->to_ns);
		}
	}
}

/* The profile with only the waits that the command shows. It has the names of @from. */
static struct profile choose_waits(const struct profile *from, const struct options *options)
{
	struct profile profile = *from;
	struct table *waits = &profile.tables[TABLE_WAITS], *gaps = &profile.tables[TABLE_GAPS];
	const struct gap_row *gap;
	struct wait_row *wait;

	*waits = (struct table){ .schema = waits->schema };
	*gaps = (struct table){ .schema = gaps->schema };
	options->views->waits(waits, gaps, from, options);
	table_for_each(gap, &from->tables[TABLE_GAPS])
		table_add(gaps, gap);
	table_for_each(wait, waits) {
		wait->event.task.ustack = shown_stack(from, options, wait->event.task.ustack);
		wait->waker.ustack = shown_stack(from, options, wait->waker.ustack);
	}
	return profile;
}

static void write_perfetto(FILE *out, const struct profile *all, const struct options *options)
{
	struct profile profile = choose_waits(all, options);
	struct perfetto p = {
		out, &profile,
		.from_ns = max_u64(profile.start_ns, options->from_ns),
		.to_ns = min_u64(profile.end_ns, options->to_ns),
	};
	struct message *messages[] = { &p.file, &p.packet, &p.body, &p.part, &p.leaf, &p.interned };
	struct pieces pieces = {};

	timeline_init(&p.timeline, &profile);
	write_system(&p);
	for (size_t i = 0; i < p.timeline.nr; i++)
		write_thread(&p, &p.timeline.tracks[i].task);
	perfetto_write_sched(&p);
	for (size_t i = 0; i < p.timeline.nr; i++)
		write_slices(&p, &p.timeline.tracks[i], &pieces);

	for (size_t i = 0; i < ARRAY_SIZE(messages); i++)
		free(messages[i]->bytes);
	free(pieces.at);
	dict_clear(&p.strings);
	timeline_free(&p.timeline);
	table_clear(&profile.tables[TABLE_WAITS]);
	table_clear(&profile.tables[TABLE_GAPS]);
}

const struct format perfetto_format = {
	.name = "perfetto",
	.view = VIEW_WAITS,
	.traits = FORMAT_BINARY,
	.write = write_perfetto,
};
