// SPDX-License-Identifier: GPL-2.0
/* The critical path of random graphs of tasks, against a model that goes tick by tick. */
#include "analysis/path.h"
#include "model/waits.h"
#include "plot.h"

#define NR_TASKS	8
#define TICKS		600
#define FIRST_TID	200

enum doing { RUNS, QUEUES, SLEEPS, NR_DOINGS };

/* What each task does in each tick, and if it sleeps, the task that ends that or a timer. */
static struct {
	enum doing doing;
	int waker;
} ticks[NR_TASKS][TICKS];

static const char *const places[] = { "schedule pipe_read", "schedule do_nanosleep" };

struct actor {
	enum doing doing;
	u32 since, ready;
	int waker;
	u32 waker_switches;
	bool timed;
};

static void end_wait(int i, const struct actor *a, u32 now, bool ongoing)
{
	bool unwoken = a->doing == SLEEPS, preempted = !unwoken && a->ready == a->since;
	struct wait_row *row = sleeps(FIRST_TID + i, preempted ? SP_STATE_PREEMPTED : S,
				      places[a->timed], a->since * MS, now * MS,
				      unwoken ? NOBODY : preempted ? TIMER : a->waker);

	row->event.ongoing = ongoing;
	row->runq_ns = unwoken ? 0 : (now - a->ready) * MS;
	row->waker_switches = a->waker_switches;
	for (u32 t = a->since; !unwoken && t < a->ready; t++)
		ticks[i][t].waker = a->waker;
}

static void step(struct actor *actors, int i, u32 now)
{
	int other = (int)random_below(NR_TASKS);
	struct actor *a = &actors[i], *b = &actors[other];

	if (a->doing == SLEEPS && a->timed && now > a->since && !random_below(20)) {
		a->doing = QUEUES;
		a->ready = now;
		a->waker = TIMER;
	} else if (a->doing == QUEUES && now > a->since && !random_below(2)) {
		end_wait(i, a, now, false);
		*a = (struct actor){ RUNS, now };
	} else if (a->doing == RUNS && now > a->since) {
		if (b->doing == SLEEPS && !b->timed && now > b->since)
			*b = (struct actor){ QUEUES, b->since, now, .waker = FIRST_TID + i,
					     .waker_switches = switches[FIRST_TID + i] };
		if (!random_below(5))
			*a = (struct actor){ random_below(5) ? SLEEPS : QUEUES, now, now,
					     .timed = !i || !random_below(4) };
	}
}

static void simulate(void)
{
	struct actor actors[NR_TASKS] = {};

	begin_plot(TICKS);
	memset(ticks, 0, sizeof(ticks));
	for (int i = 0; i < NR_TASKS; i++)
		names[FIRST_TID + i] = "task";
	for (u32 now = 0; now < TICKS; now++) {
		for (int i = 0; i < NR_TASKS; i++)
			step(actors, i, now);
		for (int i = 0; i < NR_TASKS; i++)
			ticks[i][now].doing = actors[i].doing;
	}
	for (int i = 0; i < NR_TASKS; i++) {
		if (actors[i].doing == RUNS)
			runs_at_the_end(FIRST_TID + i);
		else
			end_wait(i, &actors[i], TICKS, true);
	}
	add_sums();
}

/* Compares the path of each task with the model's. Returns the time that was unknown. */
static u64 compare_paths(void)
{
	static const enum doing doings[] = { RUNS, QUEUES, SLEEPS };
	struct tasks tasks;
	u64 unknown_ns = 0;

	tasks_init(&tasks, &profile);
	for (int subject = 0; subject < NR_TASKS; subject++) {
		const struct track *track = timeline_find(&tasks.timeline, FIRST_TID + subject);
		u64 wanted[NR_TASKS][NR_DOINGS] = {}, all_ns = 0, wrong_ns = 0;
		struct path path;

		for (u32 t = 0; t < TICKS; t++) {
			int i = subject;

			while (ticks[i][t].doing == SLEEPS && ticks[i][t].waker > 0)
				i = ticks[i][t].waker - FIRST_TID;
			wanted[i][ticks[i][t].doing] += MS;
		}
		path_find(&path, &tasks, (struct stretch){ track, 0, TICKS * MS });
		for (const struct path_part *part = path.parts; part < path.parts + path.nr;
		     part++) {
			u64 *left =
				&wanted[part->task.tid - FIRST_TID][doings[part->kind % NR_DOINGS]];

			all_ns += part->ns;
			if (part->kind == PIECE_UNKNOWN) {
				unknown_ns += part->ns;
				continue;
			}
			wrong_ns += excess(part->ns, *left);
			*left = excess(*left, part->ns);
		}
		expect(all_ns == TICKS * MS, "the parts add up");
		expect(!wrong_ns, "no task has more than its time");
		free(path.parts);
	}
	tasks_free(&tasks);
	return unknown_ns;
}

TEST(path_is_that_of_the_model, 100)
{
	simulate();
	expect(!compare_paths());
}

static bool survives(const void *row, void *context)
{
	return ((const struct event *)row)->ongoing || random_below(10);
}

TEST(path_through_lost_waits_is_unknown, 100)
{
	simulate();
	table_filter(&profile.tables[TABLE_WAITS], survives, NULL);
	waits_add_gap(&profile, &(struct gap_row){ 0, TICKS * MS, UINT64_MAX, SP_ANY_WAIT_CLASS });
	expect(compare_paths());
}

TEST(thinned_path_is_right_or_unknown, 100)
{
	u64 shortest_ns[SP_NR_WAIT_CLASSES] = {};
	size_t room;

	simulate();
	room = profile.tables[TABLE_WAITS].nr / 2;
	waits_thin(&profile, room, shortest_ns);
	waits_note_shortest(&profile, shortest_ns);
	expect(profile.tables[TABLE_WAITS].nr <= room + NR_TASKS + 128);
	expect(compare_paths());
}

/* The waker's CPU is behind: by the clock, it is in its next wait well before the wakeup. */
TEST(clock_of_another_cpu_bends_no_path)
{
	begin_plot(100);
	names[PID] = "subject";
	names[200] = "waker";
	names[201] = "bystander";
	sleeps(PID, S, "schedule pipe_read", 10 * MS, 20 * MS, 200);
	sleeps(200, S, "schedule pipe_read", 12 * MS, 90 * MS, 201);
	runs_at_the_end(201);
	add_sums();
	expect(says("why 100", "waker (200) is busy"));
	expect(!says("why 100", "bystander"));
}

TEST(reused_id_bends_no_path)
{
	begin_plot(1000);
	names[PID] = "subject";
	names[200] = "earlier";
	switches[200] = 50;
	sleeps(200, D, "schedule io_schedule", 0, 700 * MS, TIMER);
	names[200] = "later";
	switches[200] = 0;
	sleeps(PID, D, "schedule wait_here", 0, 800 * MS, 200);
	runs_at_the_end(200);
	past_add_sums(&profile);
	expect(says("why 100", "meanwhile is unknown"));
	expect(!says("why 100", "io_schedule") && !says("why 100", "timer"));
}

void case_teardown(void)
{
	profile_free(&profile);
}
