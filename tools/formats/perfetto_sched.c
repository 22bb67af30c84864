// SPDX-License-Identifier: GPL-2.0
/*
 * Perfetto learns a thread's state only from a switch away from it. So a wait whose run
 * before is not known gets a run of no length. Those, and runs on an unknown CPU, go on
 * spare CPUs after the real ones. A time that lacks waits has the state "parked".
 */
#include "analysis/place.h"
#include "formats/perfetto.h"

#define MAX_CPUS	4096
#define ANY_CPU		UINT32_MAX
#define PRIORITY	120
#define IDLE_NAME	"swapper"

enum { BUNDLE_CPU = 1, BUNDLE_EVENT, BUNDLE_COMPACT = 4 };
enum { FTRACE_TIME = 1, FTRACE_PID, FTRACE_SWITCH = 4, FTRACE_REASON = 18, FTRACE_WAKING = 20 };
enum {
	SWITCH_PREV_COMM = 1, SWITCH_PREV_PID, SWITCH_PREV_PRIO, SWITCH_PREV_STATE,
	SWITCH_NEXT_COMM, SWITCH_NEXT_PID, SWITCH_NEXT_PRIO,
};
enum { WAKING_COMM = 1, WAKING_PID, WAKING_PRIO, WAKING_SUCCESS, WAKING_CPU };
enum { REASON_PID = 1, REASON_CALLER };
enum {
	COMPACT_NAMES = 5, COMPACT_TIME = 7, COMPACT_PID, COMPACT_CPU, COMPACT_PRIO, COMPACT_NAME,
	COMPACT_FLAGS,
};
enum { FLAG_HARDIRQ = 0x08, FLAG_SOFTIRQ = 0x10 };

/* As in Linux 4.14. */
enum task_state {
	TASK_RUNNABLE, TASK_SLEEPING, TASK_UNINTERRUPTIBLE, TASK_STOPPED = 4, TASK_DEAD = 0x10,
	TASK_PARKED = 0x40, TASK_IDLE = 0x80,
};

struct turn {
	const struct track *track;
	u64 from_ns, to_ns;
	u32 cpu;
	enum task_state state;	/* that it leaves in */
};

struct turns {
	struct turn *at;
	size_t nr, room;
};

static enum task_state state_of(const struct piece *piece)
{
	static const enum task_state states[SP_NR_STATES + 1] = {
		TASK_RUNNABLE, TASK_SLEEPING, TASK_UNINTERRUPTIBLE, TASK_IDLE, TASK_STOPPED,
		TASK_PARKED,
	};

	if (piece->kind == PIECE_BLOCKED)
		return states[piece->wait->row->state];
	return piece->kind == PIECE_UNKNOWN ? TASK_PARKED : TASK_RUNNABLE;
}

static struct turn *add_turn(struct turns *turns, const struct piece *piece, u64 to_ns)
{
	bool known = piece->kind == PIECE_RUNNING && piece->wait;

	turns->at = grow(turns->at, &turns->room, turns->nr + 1, sizeof(*turns->at));
	turns->at[turns->nr] = (struct turn){ piece->track, piece->from_ns, to_ns,
					      known ? piece->wait->row->event.cpu : ANY_CPU };
	return &turns->at[turns->nr++];
}

/* Writes @p->leaf as an event of the kind @field. */
static void write_ftrace(struct perfetto *p, u32 cpu, u64 ns, u32 tid, u32 field)
{
	put_number(&p->part, FTRACE_TIME, ns);
	put_number(&p->part, FTRACE_PID, tid);
	put_message(&p->part, field, &p->leaf);
	put_number(&p->body, BUNDLE_CPU, cpu);
	put_message(&p->body, BUNDLE_EVENT, &p->part);
	perfetto_write_packet(p, PACKET_FTRACE, 0);
}

static void put_packed(struct perfetto *p, u32 field, u64 value)
{
	put_varint(&p->leaf, value);
	put_message(&p->part, field, &p->leaf);
}

/* Only the compact form can say that an interrupt was the waker, and only the other who was. */
static void write_wakeup(struct perfetto *p, const struct piece *piece)
{
	const struct wait_row *row = piece->wait->row;
	const char *comm = profile_string(p->profile, piece->track->task.comm);
	u32 cpu = row->event.cpu < p->profile->host.cpus ? row->event.cpu % MAX_CPUS : 0;

	if (row->waker_kind != SP_WAKER_HARDIRQ && row->waker_kind != SP_WAKER_SOFTIRQ) {
		put_text(&p->leaf, WAKING_COMM, comm);
		put_number(&p->leaf, WAKING_PID, piece->track->task.tid);
		put_number(&p->leaf, WAKING_PRIO, PRIORITY);
		put_number(&p->leaf, WAKING_CPU, cpu);
		write_ftrace(p, cpu, piece->from_ns, row->waker.tid, FTRACE_WAKING);
		return;
	}
	put_text(&p->part, COMPACT_NAMES, comm);
	put_packed(p, COMPACT_TIME, piece->from_ns);
	put_packed(p, COMPACT_PID, piece->track->task.tid);
	put_packed(p, COMPACT_CPU, cpu);
	put_packed(p, COMPACT_PRIO, PRIORITY);
	put_packed(p, COMPACT_NAME, 0);
	put_packed(p, COMPACT_FLAGS, row->waker_kind == SP_WAKER_HARDIRQ ? FLAG_HARDIRQ :
									   FLAG_SOFTIRQ);
	put_number(&p->body, BUNDLE_CPU, cpu);
	put_message(&p->body, BUNDLE_COMPACT, &p->part);
	perfetto_write_packet(p, PACKET_FTRACE, 0);
}

static void write_reason(struct perfetto *p, const struct piece *piece)
{
	u32 function = place_of(p->profile, &piece->wait->row->event.task).kernel;

	if (piece->wait->row->state != SP_STATE_UNINTERRUPTIBLE || !function || piece_ns(piece) < 2)
		return;
	put_number(&p->leaf, REASON_PID, piece->track->task.tid);
	put_number(&p->leaf, REASON_CALLER,
		   perfetto_intern(p, INTERNED_SYMBOLS, profile_string(p->profile, function)));
	write_ftrace(p, 0, piece->from_ns + 1, 0, FTRACE_REASON);
}

/* Writes a thread's wakeups, and adds its turns on the CPUs. */
static void add_thread(struct perfetto *p, const struct track *track, struct pieces *pieces,
		       struct turns *turns)
{
	const struct piece *before = NULL, *piece;
	struct turn *turn = NULL;

	pieces->nr = 0;
	timeline_split(&p->timeline, perfetto_life(p, track), pieces);
	for (; pieces->nr--; before = piece) {
		piece = &pieces->at[pieces->nr];
		if (piece->kind == PIECE_RUNNING) {
			turn = add_turn(turns, piece, piece->to_ns);
		} else if (piece->kind == PIECE_RUNQ && before && before->kind == PIECE_BLOCKED) {
			write_wakeup(p, piece);
		} else {
			if (!before || before->kind != PIECE_RUNNING)
				turn = add_turn(turns, piece, piece->from_ns);
			turn->state = state_of(piece);
		}
		if (piece->kind == PIECE_BLOCKED)
			write_reason(p, piece);
	}
	if (!before)
		return;
	if (before->kind != PIECE_RUNNING)
		turn = add_turn(turns, &(struct piece){ track, .from_ns = before->to_ns },
				before->to_ns);
	/* This ends its last state, which would else have no length. */
	turn->state = track->alive || track->last_ns > before->to_ns ? TASK_PARKED : TASK_DEAD;
}

static int compare_turns(const void *left, const void *right)
{
	const struct turn *a = left, *b = right;

	return compare_u64(a->from_ns, b->from_ns) ?: compare_u64(a->to_ns, b->to_ns);
}

/* Either turn can be NULL, for the idle task. */
static void write_switch(struct perfetto *p, u32 cpu, u64 ns, const struct turn *prev,
			 const struct turn *next)
{
	const struct profile *profile = p->profile;
	u32 tid = prev ? prev->track->task.tid : 0;

	put_text(&p->leaf, SWITCH_PREV_COMM,
		 prev ? profile_string(profile, prev->track->task.comm) : IDLE_NAME);
	put_number(&p->leaf, SWITCH_PREV_PID, tid);
	put_number(&p->leaf, SWITCH_PREV_PRIO, PRIORITY);
	put_number(&p->leaf, SWITCH_PREV_STATE, prev ? prev->state : TASK_RUNNABLE);
	put_text(&p->leaf, SWITCH_NEXT_COMM,
		 next ? profile_string(profile, next->track->task.comm) : IDLE_NAME);
	put_number(&p->leaf, SWITCH_NEXT_PID, next ? next->track->task.tid : 0);
	put_number(&p->leaf, SWITCH_NEXT_PRIO, PRIORITY);
	write_ftrace(p, cpu, ns, tid, FTRACE_SWITCH);
}

static bool is_free(const struct turn *latest, const struct turn *turn)
{
	return !latest || latest->to_ns <= turn->from_ns;
}

static void write_turns(struct perfetto *p, const struct turns *turns)
{
	const struct turn **latest = xzalloc(MAX_CPUS * sizeof(void *)), *prev;
	u32 nr_cpus = (u32)min_u64(max_u64(p->profile->host.cpus, 1), MAX_CPUS / 2), cpu;

	/* A wakeup counts only after a CPU's first switch. */
	for (cpu = 0; cpu < nr_cpus; cpu++)
		write_switch(p, cpu, p->from_ns, NULL, NULL);
	for (const struct turn *turn = turns->at; turn && turn < turns->at + turns->nr; turn++) {
		cpu = turn->cpu;
		if (cpu >= nr_cpus || !is_free(latest[cpu], turn)) {
			for (cpu = nr_cpus; cpu + 1 < MAX_CPUS && !is_free(latest[cpu], turn);
			     cpu++)
				;
		}
		prev = latest[cpu];
		if (prev && prev->to_ns < turn->from_ns) {
			write_switch(p, cpu, prev->to_ns, prev, NULL);
			prev = NULL;
		}
		write_switch(p, cpu, turn->from_ns, prev, turn);
		latest[cpu] = turn;
	}
	for (cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (latest[cpu])
			write_switch(p, cpu, latest[cpu]->to_ns, latest[cpu], NULL);
	}
	free(latest);
}

void perfetto_write_sched(struct perfetto *p)
{
	struct pieces pieces = {};
	struct turns turns = {};

	/* A thread without waits of its own is known only as a waker. */
	for (size_t i = 0; i < p->timeline.nr; i++) {
		if (p->timeline.tracks[i].nr_waits)
			add_thread(p, &p->timeline.tracks[i], &pieces, &turns);
	}
	if (turns.nr)
		qsort(turns.at, turns.nr, sizeof(*turns.at), compare_turns);
	write_turns(p, &turns);
	free(turns.at);
	free(pieces.at);
}
