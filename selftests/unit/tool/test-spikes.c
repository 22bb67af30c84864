// SPDX-License-Identifier: GPL-2.0
/* What why and timeline say of made-up timelines. */
#include "model/waits.h"
#include "plot.h"

#define LOCK	"schedule futex_wait/pthread_mutex_lock look_up"
#define QUEUE	"schedule pipe_read/serve"
#define NAP	"schedule do_nanosleep/"

static void expect_summary(const char *command, const char *wanted)
{
	char *line = xasprintf("%s --format json", command), *text = render(&profile, parse(line));
	char *start = strstr(text, "\"summary\":\"") + 11;

	expect_text(xasprintf("%.*s", (int)strcspn(start, "\""), start), wanted, command);
	free(text);
	free(line);
}

/* A client sends a request every 100 ms, but for @pause_ms after the tenth. */
static void serve(u64 end_ms, u64 pause_ms, void (*tenth)(void))
{
	begin_plot(end_ms);
	names[PID] = "server";
	names[200] = "client";
	for (u64 ms = 0, nr = 1; ms + 100 < end_ms; nr++) {
		u64 next_ms = ms + (nr == 11 && !tenth ? pause_ms : 100);

		sleeps(200, S, NAP "think", ms * MS + 1000, next_ms * MS - 1000, TIMER);
		sleeps(PID, S, QUEUE, ms * MS + 2000, next_ms * MS, 200);
		ms = next_ms;
		if (nr == 10 && tenth) {
			tenth();
			ms += pause_ms;
		}
	}
}

/* The lock goes from its holder to another waiter, and only then to the server. */
static void hold_lock(void)
{
	names[101] = "holder";
	names[102] = "other";
	sleeps(101, S, NAP "idle", 0, 990 * MS, TIMER);
	sleeps(101, S, NAP "rebuild", 991 * MS, 1298 * MS, TIMER);
	sleeps(102, S, LOCK, 995 * MS, 1299 * MS, 101);
	sleeps(PID, S, LOCK, 1000 * MS, 1300 * MS, 102);
	sleeps(101, S, NAP "idle", 1300 * MS, 20000 * MS, NOBODY);
}

#define HELD	"Cause: server (100) waits for a lock in futex_wait < look_up, which holder (101) " \
		"holds. holder (101) is waiting for a timer in do_nanosleep < rebuild. This was " \
		"one wait of 300ms, from 00:00:01.000."

TEST(spike_comes_before_the_clients_sleep)
{
	serve(20000, 300, hold_lock);
	add_sums();
	expect_summary("why -t 100", HELD);
	expect_summary("why --worst -t 100", HELD);
}

/* As in the module's memory, where a lock and a condition variable have the same stack. */
TEST(lock_is_known_without_user_stacks)
{
	const char *futex = "schedule futex_wait";

	begin_plot(5000);
	names[PID] = "server";
	names[101] = "holder";
	names[102] = "feeder";
	sleeps(102, S, "schedule do_nanosleep", 0, 999 * MS, TIMER);
	sleeps(PID, S, futex, 0, 1000 * MS, 102);
	sleeps(101, S, "schedule do_nanosleep", 991 * MS, 1299 * MS, TIMER);
	sleeps(PID, S, futex, 1001 * MS, 1300 * MS, 101)->class = SP_WAIT_STALL;
	sleeps(102, S, "schedule do_nanosleep", 1001 * MS, 4998 * MS, TIMER);
	sleeps(PID, S, futex, 1301 * MS, 4999 * MS, 102);
	add_sums();
	expect(says("why -t 100 --format json", "which holder (101) holds"));
	expect(says("why --worst -t 100 --format json", "one wait of 299ms"));
}

TEST(stopped_source_is_a_spike)
{
	begin_plot(3000);
	names[PID] = "sink";
	names[200] = "source";
	for (u64 ms = 0, length = 10; ms + length < 3000; ms += length) {
		length = ms == 1000 ? 800 : 10;
		if (ms == 1000)
			sleeps(200, SP_STATE_STOPPED, "schedule do_signal_stop/main",
			       ms * MS + 1000, (ms + length) * MS - 1000, TIMER);
		else
			sleeps(200, S, NAP, ms * MS + 1000, (ms + length) * MS - 1000, TIMER);
		sleeps(PID, S, QUEUE, ms * MS + 2000, (ms + length) * MS, 200);
	}
	add_sums();
	expect(says("why -t 100 --format json", "source (200) is stopped"));
	expect(says("why --worst -t 100 --format json", "one wait of 800ms"));
}

TEST(thinning_keeps_those_behind_a_stall)
{
	u64 shortest_ns[SP_NR_WAIT_CLASSES] = {};
	const struct wait_row *wait;
	int kept = 0;

	begin_plot(20000);
	names[PID] = "client";
	names[101] = "server";
	names[102] = "holder";
	names[210] = "idler";
	sleeps(101, D, "schedule wait_for_it", 1001 * MS, 1499 * MS, 102);
	sleeps(PID, S, QUEUE, 1000 * MS, 1500 * MS, 101);
	for (u64 ms = 0; ms < 20000; ms += 1000)
		sleeps(210, S, QUEUE, ms * MS, (ms + 999) * MS, 102);
	waits_thin(&profile, 4, shortest_ns);
	table_for_each(wait, &profile.tables[TABLE_WAITS])
		kept += wait->event.task.tid == PID;
	expect(kept == 1);
}

TEST(waiting_for_work_is_no_spike)
{
	serve(20000, 3000, NULL);
	add_sums();
	expect(!says("why -t 100", "spike"));
	expect_summary("why --worst -t 100",
		       "No stall: nothing held server (100) up for a millisecond at a time.");
}

TEST(worst_says_that_longer_waits_can_be_missing)
{
	const struct gap_row gap = { 0, 2000 * MS, 512 * MS, SP_WAIT_SLEEP };

	serve(20000, 3000, NULL);
	add_sums();
	waits_add_gap(&profile, &gap);
	expect_summary("why --worst -t 100",
		       "No stall: none is among the waits that were kept of server (100). Waits of up to 512ms can be missing.");
	serve(20000, 300, hold_lock);
	add_sums();
	waits_add_gap(&profile, &gap);
	expect_summary("why --worst -t 100", HELD " Waits of up to 512ms can be missing.");
}

static void read_disk(void)
{
	sleeps(PID, D, "schedule wait_for_it/load", 1000 * MS, 1000 * MS + 1000, TIMER);
	sleeps(PID, D, "schedule wait_for_it/load", 1000 * MS + 2000, 1050 * MS, TIMER);
}

TEST(small_spike_is_mentioned)
{
	serve(20000, 50, read_disk);
	add_sums();
	expect(says("why -t 100 --format json",
		    "A spike: from 00:00:01.000, server (100) waited 50.0ms in wait_for_it < load; its other waits there average 1us."));
}

static bool is_not_of_holder(const void *row, void *context)
{
	return ((const struct party *)row)->tid != 101;
}

TEST(gap_is_unknown_for_one_wait)
{
	serve(20000, 300, hold_lock);
	add_sums();
	table_filter(&profile.tables[TABLE_WAITS], is_not_of_holder, NULL);
	waits_add_gap(&profile, &(struct gap_row){ 0, 2000 * MS, UINT64_MAX, SP_ANY_WAIT_CLASS });
	expect(says("why --worst -t 100 --format json",
		    "What holder (101) did meanwhile is unknown"));
}

TEST(sums_are_marked)
{
	serve(20000, 100, NULL);
	add_sums();
	expect(!says("why -t 100", "sums"));
	table_clear(&profile.tables[TABLE_WAITS]);
	expect(says("why -t 100 --format json", "This goes by sums, not by a timeline."));
}

TEST(thinning_keeps_what_explains_a_stall)
{
	u64 shortest_ns[SP_NR_WAIT_CLASSES] = {};

	serve(20000, 300, hold_lock);
	for (u64 ms = 0; ms < 20000; ms += 1000) {
		for (int tid = 210; tid < 220; tid++) {
			names[tid] = "ticker";
			sleeps(tid, S, NAP, ms * MS, (ms + 999) * MS, TIMER);
		}
	}
	add_sums();
	waits_thin(&profile, 20, shortest_ns);
	waits_note_shortest(&profile, shortest_ns);
	expect(profile.tables[TABLE_WAITS].nr < 20 && shortest_ns[SP_WAIT_IDLE] > 307 * MS);
	expect_summary("why --worst -t 100", HELD);
}

static void step(int tid, u64 from_ms, u64 to_ms)
{
	sleeps(tid, S, NAP "work", from_ms * MS + 10, to_ms * MS - 10, TIMER);
}

TEST(build_goes_through_the_steps_that_it_needed)
{
	begin_plot(6000);
	names[PID] = "make";
	is_born(201, "compile", 0, PID);
	is_born(204, "docs", 0, PID);
	step(201, 0, 3000);
	sleeps(PID, S, "schedule do_wait", 5, 3000 * MS, 201);
	is_born(202, "archive", 3000 * MS, PID);
	step(204, 0, 4500);
	sleeps(PID, S, "schedule do_wait", 3000 * MS + 5, 4500 * MS, 204);
	step(202, 3000, 5000);
	sleeps(PID, S, "schedule do_wait", 4500 * MS + 5, 5000 * MS, 202);
	is_born(203, "link", 5000 * MS, PID);
	step(203, 5000, 6000);
	sleeps(PID, S, "schedule do_wait", 5000 * MS + 5, 6000 * MS, 203);
	add_sums();
	expect_summary("why 100 --follow",
		       "Cause: make (100) waits in do_wait, until compile (201) wakes it. compile (201) is waiting for a timer in do_nanosleep < work.");
	expect(says("why 100", "  2.00s   33% archive (202)"));
	expect(!says("why 100", "docs"));
}

TEST(repeated_timed_waits_are_one)
{
	begin_plot(1000);
	names[PID] = "waiter";
	names[101] = "busy";
	for (u64 ms = 0; ms < 990; ms += 11) {
		const char *where = "schedule futex_wait/pthread_cond_timedwait eval";

		sleeps(PID, S, where, ms * MS, (ms + 5) * MS, TIMER);
		sleeps(PID, S, where, (ms + 5) * MS + 1000, (ms + 10) * MS, TIMER);
		sleeps(PID, S, where, (ms + 10) * MS + 1000, (ms + 10) * MS + 9000, 101);
	}
	runs_at_the_end(101);
	add_sums();
	expect_summary("why -t 100", "Cause: waiter (100) waits in futex_wait < eval, until busy (101) wakes it. busy (101) is busy.");
	expect(says("why --worst -t 100 --format json", "one wait of 10.0ms"));
}

TEST(timeline_lists_in_order)
{
	serve(1400, 300, hold_lock);
	expect_text(render(&profile, parse("timeline -m 300ms")),
		    "START             LENGTH(ms)   RUNQ(ms) COMM                TID S WHERE\n"
		    "00:00:00.000000      990.000      0.000 holder              101 S do_nanosleep < idle; woken by [hardirq] hrtimer_wakeup\n"
		    "00:00:00.991000      307.000      0.000 holder              101 S do_nanosleep < rebuild; woken by [hardirq] hrtimer_wakeup\n"
		    "00:00:00.995000      304.000      0.000 other               102 S futex_wait < look_up; woken by holder (101)\n"
		    "00:00:01.000000      300.000      0.000 server              100 S futex_wait < look_up; woken by other (102)\n"
		    "00:00:01.300000    18700.000      0.000 holder              101 S do_nanosleep < idle [still waiting]\n", "timeline");
}

void case_teardown(void)
{
	profile_free(&profile);
}
