// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the chunks between two times. The real time can step either way, so times
 * are first turned into positions on an axis that only goes forward: by the
 * kernel's clock within a trace, and by the real time from one trace to the next.
 */
#include "store/recording.h"

struct axis {
	const struct index_entry *entries;
	size_t nr;
	u64 *ends;		/* where each chunk ends; the first starts at 0 */
	u64 earliest_ns;	/* the real times that any chunk has */
	u64 latest_ns;
};

static u64 length_of(const struct label *label)
{
	return excess(label->end_ns, label->start_ns);
}

static u64 real_start_ns(const struct label *label)
{
	return excess(label->realtime_ns, length_of(label));
}

static struct axis make_axis(const struct recording *r)
{
	struct axis axis = { r->entries, r->nr, xzalloc(r->nr * sizeof(u64)), UINT64_MAX };
	u64 end = 0;

	for (size_t i = 0; i < r->nr; i++) {
		const struct label *label = &r->entries[i].label;
		const struct label *last = i ? &r->entries[i - 1].label : label;

		end += label->trace_id == last->trace_id ?
		       excess(label->start_ns, last->end_ns) :
		       excess(real_start_ns(label), last->realtime_ns);
		end += length_of(label);
		axis.ends[i] = end;
		axis.earliest_ns = min_u64(axis.earliest_ns, real_start_ns(label));
		axis.latest_ns = max_u64(axis.latest_ns, label->realtime_ns);
	}
	return axis;
}

/* If the clock showed this time twice, the slice takes in both. */
static u64 position_of(const struct axis *axis, u64 real_ns, bool is_end)
{
	u64 position = real_ns <= axis->earliest_ns ? 0 : axis->ends[axis->nr - 1];
	bool found = false;

	for (size_t i = 0; i < axis->nr && (is_end || !found); i++) {
		const struct label *label = &axis->entries[i].label;
		u64 from_ns = real_start_ns(label), start = 0;

		/* With the gap before it, and any times that the clock stepped over. */
		if (i) {
			from_ns = min_u64(from_ns, axis->entries[i - 1].label.realtime_ns);
			start = axis->ends[i - 1];
		}
		if (real_ns >= from_ns && real_ns <= label->realtime_ns) {
			position = max_u64(excess(axis->ends[i], label->realtime_ns - real_ns),
					   start);
			found = true;
		}
	}
	return position;
}

static bool is_within(const struct axis *axis, u64 real_ns)
{
	return real_ns >= axis->earliest_ns && real_ns <= axis->latest_ns;
}

/* Where summer time ends, a local time comes twice. If both were recorded, the slice has both. */
static u64 real_time_on(const struct axis *axis, const struct moment *moment, u64 day_ns,
			bool is_end)
{
	u64 outer_ns = moment_realtime_ns(moment, day_ns, is_end);
	u64 inner_ns = moment_realtime_ns(moment, day_ns, !is_end);

	return is_within(axis, inner_ns) && !is_within(axis, outer_ns) ? inner_ns : outer_ns;
}

/*
 * A time of day is that of the latest day on which it was recorded, or else the
 * nearest. The end of a slice is the first such time after its start, @after_ns.
 */
static u64 real_time_of(const struct axis *axis, const struct moment *moment, bool is_end,
			u64 after_ns)
{
	u64 best_ns = 0, best_distance = UINT64_MAX;

	if (moment->kind != MOMENT_TIME_OF_DAY)
		return real_time_on(axis, moment, 0, is_end);
	/* The end of a day, or of the day before the start, is at most this far from any time. */
	for (int step = -4; step <= 4; step++) {
		u64 day_ns = (after_ns ?: axis->latest_ns) + step * (NSEC_PER_DAY / 2);
		u64 ns = real_time_on(axis, moment, day_ns, is_end);
		u64 distance = after_ns ? ns - after_ns - 1 :
			       excess(axis->earliest_ns, ns) + excess(ns, axis->latest_ns);

		if (distance <= best_distance) {
			best_distance = distance;
			best_ns = ns;
		}
	}
	return best_ns;
}

struct bound {
	u64 position;
	u64 real_ns;		/* 0 unless it was given by the clock */
	bool outside;
};

static struct bound find_bound(const struct axis *axis, const struct moment *moment, bool is_end,
			       u64 after_ns)
{
	u64 length = axis->ends[axis->nr - 1], real_ns;

	if (moment->kind == MOMENT_NONE)
		return (struct bound){ is_end ? UINT64_MAX : 0 };
	if (moment->kind == MOMENT_AGO)
		return (struct bound){ excess(length, moment->ns), 0, moment->ns > length };
	real_ns = real_time_of(axis, moment, is_end, after_ns);
	/* The range is shown in whole seconds, and those are within it. */
	return (struct bound){ position_of(axis, real_ns, is_end), real_ns,
			       real_ns + NSEC_PER_SEC <= axis->earliest_ns ||
			       real_ns > axis->latest_ns };
}

char *recording_range(const struct recording *r)
{
	return xasprintf("from %s to %s", date_text(real_start_ns(&r->entries[0].label)).text,
			 date_text(r->entries[r->nr - 1].label.realtime_ns).text);
}

/* A chunk that is far shorter than the one before, as a trace's last can be, goes with that. */
static u64 middle_of(const struct axis *axis, size_t i)
{
	const struct label *label = &axis->entries[i].label;

	if (i && label->trace_id == axis->entries[i - 1].label.trace_id &&
	    length_of(label) < length_of(&axis->entries[i - 1].label) / 10)
		label = &axis->entries[--i].label;
	return axis->ends[i] - length_of(label) / 2;
}

/* Takes in the chunks that overlap the slice. */
static void widen(struct recording *r, const struct axis *axis, u64 from, u64 to)
{
	while (r->next && axis->ends[r->next - 1] > from)
		r->next--;
	while (r->end < r->nr && axis->ends[r->end] - length_of(&r->entries[r->end].label) < to)
		r->end++;
}

void recording_slice(struct recording *r, const struct moment *since, const struct moment *until,
		     bool exact)
{
	struct axis axis = make_axis(r);
	struct bound start = find_bound(&axis, since, false, 0);
	struct bound end = find_bound(&axis, until, true, start.real_ns);
	char *range = recording_range(r);
	bool is_short;

	r->next = 0;
	r->end = 0;
	for (size_t i = 0; i < r->nr; i++) {
		r->next += middle_of(&axis, i) < start.position;
		r->end += middle_of(&axis, i) < end.position;
	}
	if (r->next >= r->end && (start.outside || end.outside))
		die("that time is outside %s, which runs %s", r->name, range);
	if (start.position > end.position)
		die_usage("--since is later than --until; %s runs %s", r->name, range);
	is_short = r->next >= r->end;
	if (is_short || exact)
		widen(r, &axis, start.position, end.position);
	if (r->next >= r->end)
		die("nothing was recorded at that time; %s runs %s, with gaps", r->name, range);
	if (exact) {
		r->before_ns = excess(start.position + length_of(&r->entries[r->next].label),
				      axis.ends[r->next]);
		r->after_ns = excess(axis.ends[r->end - 1], end.position);
	} else if (is_short) {
		notice("warning: that time is shorter than a chunk, so the report covers more");
	}
	if (start.outside || end.outside)
		notice("warning: part of that time is outside %s, which runs %s", r->name, range);
	free(range);
	free(axis.ends);
}
