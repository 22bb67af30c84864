// SPDX-License-Identifier: GPL-2.0
#include "analysis/past.h"
#include "analysis/timeline.h"

#define SUMS_SETTING	"sums"

static void add_wait(struct profile *profile, struct thread_row *thread, const struct piece *piece,
		     bool is_new)
{
	const struct wait_row *row = piece->wait->row;
	bool runq = piece->kind == PIECE_RUNQ;

	table_add(&profile->tables[TABLE_OFFWAKE], &(struct offwake_row){
		row->event.task, row->event.ongoing, row->state, row->waker_kind, row->waker,
		{ is_new, piece_ns(piece), row->event.length_ns }, runq ? piece_ns(piece) : 0
	});
	*(runq ? &thread->runq_ns : &thread->blocked_ns[row->state % SP_NR_STATES]) +=
		piece_ns(piece);
	thread->switches += is_new;
}

static void add_track(struct profile *profile, const struct timeline *timeline,
		      const struct track *track, struct pieces *pieces)
{
	struct thread_row thread = {
		track->task, track->alive, track->kthread,
		.parent_tgid = track->parent ? track->parent->task.tgid : 0,
		.exited = !track->alive,
		.first_ns = track->first_ns,
		.last_ns = track->last_ns,
	};
	const struct timed_wait *counted = NULL;
	const struct piece *piece;

	pieces->nr = 0;
	timeline_split(timeline, track_life(track), pieces);
	pieces_for_each(piece, pieces) {
		if (piece->kind == PIECE_RUNNING) {
			thread.running_ns += piece_ns(piece);
		} else if (piece->wait && piece->kind != PIECE_UNKNOWN) {
			add_wait(profile, &thread, piece, piece->wait != counted);
			counted = piece->wait;
		}
	}
	if (pieces->nr || (!track->nr_waits && track->first_ns < profile->end_ns))
		table_add(&profile->tables[TABLE_THREADS], &thread);
}

void past_add_sums(struct profile *profile)
{
	struct pieces pieces = {};
	struct timeline timeline;

	timeline_init(&timeline, profile);
	for (size_t i = 0; i < timeline.nr; i++)
		add_track(profile, &timeline, &timeline.tracks[i], &pieces);
	profile->tracers |= BIT(SP_TRACER_THREADS);
	profile_set_setting(profile, SUMS_SETTING, "timeline");
	timeline_free(&timeline);
	free(pieces.at);
}

bool has_only_timeline(const struct profile *profile)
{
	return profile_setting(profile, SUMS_SETTING);
}
