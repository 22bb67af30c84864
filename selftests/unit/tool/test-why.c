// SPDX-License-Identifier: GPL-2.0
/* why and top on made-up profiles: cases that mislead, and random ones. */
#include "scene.h"

TEST(layout)
{
	begin();
	thread(100, "sink", 20);
	thread(201, "filter", 30);
	thread(202, "source", 40);
	waits(100, S, "schedule pipe_read/consume main", 201, 980);
	waits(201, S, "schedule pipe_read/relay", 202, 970);
	waits(202, D, "io_schedule submit_bio_wait/produce", DISK, 960);
	expect_text(render(&profile, parse("why 100")),
		    "Cause: sink (100) waits in pipe_read < consume, until filter (201) wakes it.\n"
		    "       filter (201) waits in pipe_read < relay, until source (202) wakes it.\n"
		    "       source (202) is waiting for a disk in submit_bio_wait < produce. This\n"
		    "       goes by sums, not by a timeline.\n\n"
		    "  980ms   98% sink (100), asleep in pipe_read < consume\n"
		    "  970ms   97% woken by filter (201), asleep in pipe_read < relay; by sums\n"
		    "  960ms   96% woken by source (202), in uninterruptible sleep in\n"
		    "                submit_bio_wait < produce; by sums\n"
		    "              held up by a disk, woken in disk_done\n\n"
		    " RUNNING CPU WAIT SLEEPING       IO    MUTEX  THREAD, over 1.00s\n"
		    "  20.0ms        -    980ms        -        -  sink (100)\n", "why's layout");
	expect_text(render(&profile, parse("top --rows 2")),
		    "00:00:00  3 threads in 1.00s: 0.1 running, 0.0 runq, 1.0 io, 0.0 mutex\n"
		    "    TID     PID STALL   RUN  RUNQ SLEEP    IO MUTEX COMMAND         WAITS IN\n"
		    "    202     202  96.0   4.0   0.0   0.0  96.0   0.0 source          submit_bio_wait < produce\n"
		    "    201     201   0.0   3.0   0.0  97.0   0.0   0.0 filter          pipe_read < relay\n\n",
		    "top's layout");
}

TEST(idle_threads)
{
	begin();
	thread(100, "main", 200);
	waits(100, D, "submit_bio_wait", DISK, 300);
	for (int tid = 101; tid < 160; tid++) {
		static const int wakers[] = { NOBODY, TIMER, 100 };

		thread(tid, "pool", tid % 3 ? 1 : 0);
		waits(tid, S, "futex_wait/pthread_cond_wait next_job", wakers[tid % 3], 999);
	}
	expect_cause("main (100) is waiting for a disk in submit_bio_wait.",
		     "a pool does not drown a shorter wait");

	begin();
	thread(100, "main", 0);
	thread(101, "ticker", 1);
	waits(100, S, "unix_stream_read_generic/ask", NOBODY, 1000);
	waits(101, S, "do_nanosleep", TIMER, 999);
	expect_cause("main (100) is still asleep in unix_stream_read_generic < ask.",
		     "nor does a ticker drown a stuck thread");
}

TEST(overlap)
{
	begin();
	thread(100, "client", 100);
	thread(201, "server", 10);
	thread(202, "other", 1000);
	waits(100, S, "unix_stream_read_generic", 201, 200);
	waits(201, S, "ep_poll", 100, 100);
	waits(201, S, "ep_poll", 202, 700);
	waits(201, D, "submit_bio_wait", DISK, 190);
	expect_cause("server (201) is waiting for a disk in submit_bio_wait.",
		     "a server's wait for other clients is no cause");

	begin();
	thread(100, "asker", 10);
	thread(201, "helper", 200);
	waits(100, S, "pipe_read", 201, 200);
	waits(201, S, "pipe_read", NOBODY, 800);
	expect_cause("helper (201) is busy.", "nor is what a waker did afterwards");
}

TEST(partial_stacks)
{
	begin();
	thread(100, "worker", 400);
	waits(100, S, "futex_wait/pthread_cond_wait poll_queue main", TIMER, 360);
	waits(100, S, "futex_wait/pthread_cond_wait [skipped] main", TIMER, 120);
	waits(100, S, "futex_wait/pthread_cond_wait [truncated]", TIMER, 120);
	expect_cause("worker (100) is waiting for a timer in futex_wait < poll_queue (seen in 60%).",
		     "stacks that were cut short do not split a wait, or pass for whole");
	expect(says("top", "futex_wait < poll_queue (seen in 60%)\n"), "top gives the share too");
	expect(says("why 100 --format json", "\"user_frame_ns\":360000000,"),
	       "JSON has the time that was observed");
}

TEST(borrowed_frames)
{
	begin();
	thread(100, "fast", 100);
	thread(101, "slow", 0);
	waits(100, S, "futex_wait/pthread_cond_wait [truncated]", TIMER, 900);
	waits(101, S, "futex_wait/pthread_cond_wait elsewhere main", TIMER, 1000);
	expect(!says("why -t 100", "elsewhere"), "why names no frame of another thread");
	expect(!says("why -t 100 --format json", "elsewhere"), "nor does its JSON");
	expect(!says("top -f fast", "elsewhere"), "nor does top");

	begin();
	thread(100, "worker", 10);
	waits(100, S, "futex_wait/pthread_cond_wait poll_queue main", TIMER, 980);
	waits(100, S, "futex_wait/pthread_cond_wait [truncated]", TIMER, 10);
	expect_cause("worker (100) is waiting for a timer in futex_wait < poll_queue.",
		     "a few short waits do not hide a frame that was observed");

	begin();
	thread(100, "poller", 0);
	waits(100, S, "futex_wait/pthread_cond_wait retry_backoff main", TIMER, 250);
	waits(100, S, "futex_wait/pthread_cond_wait poll_ring main", TIMER, 50);
	waits(100, S, "futex_wait/pthread_cond_wait [truncated]", TIMER, 700);
	expect_cause("poller (100) is waiting for a timer in futex_wait.",
		     "a few long waits do not name many short ones");

	begin();
	thread(100, "waiter", 0);
	thread(101, "other", 0);
	thread(102, "slow", 500);
	waits(100, D, "nfs_wait", NOBODY, 1000);
	waits(101, D, "disk_wait/pthread_io [truncated]", NOBODY, 1000);
	waits(102, D, "disk_wait/pthread_io elsewhere main", TIMER, 500);
	expect(!says("why -t 100", "elsewhere"), "nor does a task that is also stuck");
}

TEST(samples)
{
	begin();
	thread(100, "packer", 1000);
	waits(100, SP_STATE_PREEMPTED, "exit_to_user_mode_prepare do_syscall_64/flush", 100, 1);
	waits(100, SP_STATE_PREEMPTED, "exit_to_user_mode_prepare do_syscall_64/flush", TIMER, 1);
	waits(100, SP_STATE_PREEMPTED, "irqentry_exit_to_user_mode/deflate", 100, 1);
	expect_cause("packer (100) is busy in deflate.", "a task is not busy where it wakes others");
}

static void interrupted(int times, const char *user)
{
	char *where = xasprintf("irqentry_exit_to_user_mode/%s", user);

	while (times--)
		waits(100, SP_STATE_PREEMPTED, where, 100, 1);
	free(where);
}

TEST(samples_cut_short)
{
	begin();
	thread(100, "store", 1000);
	interrupted(1, "match scan_keys");
	interrupted(1, "next_entry scan_keys");
	interrupted(8, "match [truncated]");
	interrupted(3, "next_entry [truncated]");
	expect_cause("store (100) is busy in match < scan_keys.", "they take the callers of whole ones");

	begin();
	thread(100, "store", 1000);
	interrupted(2, "match scan_keys");
	interrupted(8, "deflate [truncated]");
	expect_cause("store (100) is busy in deflate.", "but not those of another function");

	begin();
	thread(100, "store", 1000);
	interrupted(1, "match scan_keys");
	interrupted(50, "match [truncated]");
	expect_cause("store (100) is busy in match.", "nor those of a rare sample");
}

TEST(stuck)
{
	begin();
	thread(100, "sink", 1);
	thread(201, "source", 1);
	waits(100, S, "pipe_read", 201, 100);
	waits(100, S, "pipe_read", NOBODY, 899);
	waits(201, D, "nfs_wait", NOBODY, 899);
	expect_cause("source (201) is still in uninterruptible sleep in nfs_wait.",
		     "a wait that goes on leads to the earlier waker");

	begin();
	thread(100, "ping", 1);
	thread(201, "pong", 1);
	waits(100, S, "pipe_read", 201, 100);
	waits(100, S, "pipe_read", NOBODY, 899);
	waits(201, S, "pipe_read", 100, 100);
	waits(201, S, "pipe_read", NOBODY, 899);
	expect_cause("a cycle: pong (201) waits for ping (100), which waits for it.", "a cycle");

	begin();
	thread(100, "one", 50);
	thread(201, "two", 50);
	waits(100, S, "pipe_read", TIMER, 900);
	waits(100, D, "__mutex_lock take_b", NOBODY, 50);
	waits(201, S, "do_nanosleep", TIMER, 900);
	waits(201, D, "__mutex_lock take_a", NOBODY, 50);
	lock_is_open(100, "take_a", "a", SP_OPEN_HELD, 900);
	lock_is_open(201, "take_b", "b", SP_OPEN_HELD, 900);
	lock_is_open(100, "take_b", "b", SP_OPEN_AWAITED, 50);
	lock_is_open(201, "take_a", "a", SP_OPEN_AWAITED, 50);
	expect_cause("a deadlock: two (201) waits for one (100), which waits for it.",
		     "a deadlock comes first, however late it began");
}

/* The cgroup /pod has 300 ms in the window, and has reached that in every period. */
static void in_pod(int tid, u64 throttled_ms)
{
	table_add(&profile.tables[TABLE_THROTTLES],
		  &(struct throttle){ tid, profile_add_string(&profile, "/pod"),
				      .throttled_ns = throttled_ms * MS,
				      .periods_ns = WINDOW_MS * MS, .quota_ns = 300 * MS });
}

static void waits_for_an_idle_cpu(int times_over, u64 ms)
{
	for (int i = 0; i < times_over; i++)
		table_add(&profile.tables[TABLE_RUNQ_WAITS],
			  &(struct runq_wait){ { party(100, ""), .length_ns = ms * MS },
					       .idle_ns = ms * MS });
	times(100)->runq_ns += times_over * ms * MS;
}

TEST(spender_of_a_quota)
{
	const char *nobody = "app (100) is throttled by the CPU limit of the cgroup /pod.";

	begin();
	thread(100, "app", 50);
	waits_for_an_idle_cpu(10, 70);
	in_pod(100, 700);
	in_pod(201, 700);
	expect_cause(nobody, "the task that spends it was not traced");
	thread(201, "shipper", 250);
	expect(says("why 100 --format json", "most of which shipper (201) spends"), "now it was");
	thread(202, "indexer", 240);
	in_pod(202, 700);
	expect_cause(nobody, "the largest part is not most");
}

TEST(quota_and_rival)
{
	begin();
	thread(100, "api", 20);
	thread(201, "indexer", 280);
	thread(202, "cruncher", 980);
	in_pod(100, 1000);
	in_pod(201, 1000);
	queues_behind(100, 202, 700);
	expect(says("why 100", "throttled by"), "it waits no longer than the others are throttled");
	queues_behind(100, 202, 280);
	expect_cause("cruncher (202) is taking the CPU.", "it also waits while they run");

	begin();
	thread(100, "api", 20);
	thread(201, "indexer", 280);
	thread(202, "filler", 700);
	in_pod(100, 700);
	in_pod(201, 700);
	queues_behind(100, 202, 700);
	queues_behind(100, 201, 280);
	expect(says("why 100", "throttled by"), "but then behind them");
}

TEST(quota_with_a_short_period)
{
	begin();
	thread(100, "render", 300);
	waits_for_an_idle_cpu(100, 7);
	in_pod(100, 30);
	expect(says("why 100 --format json", "the CPU limit of the cgroup /pod (inferred)"),
	       "the periods show what a slow counter does not");
}

TEST(throttle)
{
	char *text;

	begin();
	thread(100, "limited", 200);
	thread(201, "neighbour", 800);
	queues_behind(100, 201, 800);
	expect_cause("neighbour (201) is taking the CPU.", "a hog");
	table_add(&profile.tables[TABLE_THROTTLES],
		  &(struct throttle){ 100, profile_add_string(&profile, "/pod"),
				      .throttled_ns = 700 * MS });
	expect_cause("limited (100) is throttled by the CPU limit of the cgroup /pod, most of which it spends itself.",
		     "who fills a throttled task's CPU is not to blame");
	table_add(&profile.tables[TABLE_THROTTLES],
		  &(struct throttle){ 100, profile_add_string(&profile, "/wide"),
				      .throttled_ns = 3000 * MS });
	text = render(&profile, parse("why 100 --format json"));
	expect(strstr(text, "\"throttled_ns\":800000000"), "it is throttled no longer than it waits");
	free(text);

	begin();
	thread(100, "limited", 100);
	thread(201, "one", 250);
	thread(202, "other", 250);
	queues_behind(100, 201, 250);
	queues_behind(100, 202, 250);
	table_add(&profile.tables[TABLE_RUNQ_WAITS],
		  &(struct runq_wait){ { party(100, ""), .length_ns = 400 * MS }, .idle_ns = 400 * MS });
	times(100)->runq_ns += 400 * MS;
	expect_cause("limited (100) is throttled by a CPU limit (inferred): its CPU was idle meanwhile.",
		     "nor is who fills part of it, where no cgroup tells");
	table_add(&profile.tables[TABLE_THROTTLES],
		  &(struct throttle){ 100, profile_add_string(&profile, "/old"),
				      .throttled_ns = 30 * MS });
	expect(says("why 100 --format json", "the CPU limit of the cgroup /old (inferred)"),
	       "a counter that runs slow still names the cgroup");
	table_add(&profile.tables[TABLE_THROTTLES],
		  &(struct throttle){ 100, profile_add_string(&profile, "/pod"),
				      .throttled_ns = 200 * MS });
	expect(says("why 100 --format json", "the CPU limit of the cgroup /pod"),
	       "a counter that was read early confirms it");

	begin();
	thread(100, "woken", 100);
	waits_for_an_idle_cpu(400, 2);
	expect(!says("why 100", "throttled"), "a CPU that is slow to wake up is no limit");

	begin();
	thread(100, "reader", 10);
	thread(201, "packer", 490);
	thread(202, "one", 260);
	thread(203, "other", 240);
	waits(100, S, "pipe_read", 201, 990);
	queues_behind(201, 202, 260);
	queues_behind(201, 203, 240);
	expect_cause("packer (201) is busy.", "nor is a rival that ran far less");
}

/* 20 tasks of different names have 40 ms each, and one other has 100. */
static void queue_behind_crowd(u32 parent)
{
	static char crowd[20][8];

	begin();
	thread(100, "api", 100);
	thread(201, "logship", 100);
	queues_behind(100, 201, 100);
	for (int i = 0; i < 20; i++) {
		sprintf(crowd[i], "job_%c", 'a' + i);
		thread(210 + i, crowd[i], 40);
		times(210 + i)->parent_tgid = parent;
		queues_behind(100, 210 + i, 40);
	}
}

TEST(lost_waits_for_a_cpu)
{
	begin();
	profile_set_setting(&profile, "runqslower_us", "500");
	thread(100, "starved", 10);
	thread(201, "hog", 990);
	times(100)->switches = 50;
	times(100)->runq_ns += 890 * MS;
	expect(says("why 100", "the trace lost who had the CPU"), "long waits are not called short");
	queues_behind(100, 201, 100);
	expect(says("why 100", "hog (201)") && says("why 100", "inferred: only some"),
	       "the waits that were kept stand for the others");
	times(100)->switches = 50000;
	expect(says("why 100", "too short") && !says("why 100", "hog (201)"),
	       "one long wait does not stand for many short ones");
}

TEST(priorities)
{
	begin();
	thread(100, "api", 100);
	thread(201, "poller", 900);
	queues_behind(100, 201, 900);
	times(100)->rank = SP_RANK_NICE_0;
	times(201)->rank = SP_RANK_REALTIME;
	expect(says("why 100 --format json", "taking the CPU. poller (201) is real-time.\""),
	       "renice would not help");
	times(100)->rank = SP_RANK_NICE_0 + 19;
	times(201)->rank = SP_RANK_NICE_0 - 5;
	expect(says("why 100 --format json", "poller (201) has nice -5, and api (100) has nice 19."),
	       "both nice values");
	times(201)->rank = SP_RANK_IDLE;
	expect(!says("why 100 --format json", "nice"), "a weaker rival's explains nothing");

	thread(202, "scrubber", 0);
	queues_behind(202, 201, 1000);
	times(202)->rank = SP_RANK_IDLE;
	times(100)->rank = SP_RANK_NICE_0;
	expect(says("why", "Cause: api (100)"), "a background task is no headline");
}

TEST(build_of_many_names)
{
	static const char *const steps[] = { "cc1", "cc1", "rustc", "javac", "ld", "gzip" };

	begin();
	thread(100, "db", 40);
	for (int i = 0; i < 6; i++) {
		thread(210 + i, steps[i], 160);
		times(210 + i)->parent_tgid = 205;
		queues_behind(100, 210 + i, 160);
	}
	expect_cause("cc1 (210) and 5 more are taking the CPU.", "a third of them is not the cause");
}

TEST(crowd_of_rivals)
{
	queue_behind_crowd(205);
	expect_cause("job_a (210) and 19 more are taking the CPU.",
		     "one parent's children are one cause");
	queue_behind_crowd(1);
	expect_cause("api (100) is waiting for a CPU, which many tasks share.",
		     "the largest of many small rivals is no cause");
}

/* A wait of 2.99 intervals, and then a run. The third snapshot misses the wait's end. */
static void waited_for_lock(int tid, int holder, const char *lock, int waker, bool interrupted)
{
	u32 name = profile_add_string(&profile, lock);

	waits(tid, D, "__mutex_lock take_second", waker, 900);
	table_add(&profile.tables[TABLE_MUTEX], &(struct mutex_row){
		party(tid, "take_second"), .lock = name, .wait = { 1, 900 * MS },
		.interrupted = interrupted,
	});
	table_add(&profile.tables[TABLE_HOLDERS], &(struct holder_row){
		party(holder, "take_first"), .lock = name, .count = 1, .waited_ns = 900 * MS,
		.blocked_ns = 900 * MS,
	});
}

TEST(who_ended_a_hang_is_not_its_cause)
{
	begin();
	thread(100, "app", 0);
	thread(201, "left", 0);
	thread(202, "right", 0);
	thread(203, "operator", 0);
	waits(203, S, "do_nanosleep", TIMER, 900);
	waited_for_lock(100, 201, "a", 203, true);
	waited_for_lock(201, 202, "b", 202, false);
	waited_for_lock(202, 201, "a", 203, true);
	expect_cause("a cycle: right (202) waits for left (201), which waits for it.", "killed");

	begin();
	thread(100, "app", 0);
	thread(203, "operator", 0);
	waits(203, S, "do_nanosleep", TIMER, 900);
	waits(100, SP_STATE_STOPPED, "do_signal_stop get_signal", 203, 900);
	expect(says("why 100 --format json", "\"cause\":\"stopped\""), "continued");
}

TEST(intervals)
{
	static const struct {
		u64 wait_ms, run_ms, own_wait_ms, own_run_ms;
	} reports[] = { { 1000, 0, 1000, 0 }, { 2000, 0, 1000, 0 }, { 0, 10, 0, 10 },
			{ 2990, 1010, 990, 1000 } };
	struct carry carry = {};
	struct tasks tasks;
	bool right = true;

	begin();
	names[100] = "waiter";
	for (u64 i = 0; i < ARRAY_SIZE(reports); i++) {
		struct thread_row run = {
			party(100, ""), true, .first_ns = 2990 * MS, .last_ns = (i + 1) * 1000 * MS,
			.running_ns = reports[i].run_ms * MS,
		};

		profile_next_window(&profile);
		if (reports[i].wait_ms) {
			waits(100, D, "__mutex_lock take", i < 2 ? NOBODY : TIMER, reports[i].wait_ms);
			times(100)->last_ns = reports[i].wait_ms * MS;
			times(100)->ongoing = i < 2;
			dict_clear(&profile.tables[TABLE_THREADS].keys);
		}
		if (run.running_ns)
			table_add(&profile.tables[TABLE_THREADS], &run);
		carry_clip(&carry, &profile);
		tasks_init(&tasks, &profile);
		right &= tasks.tasks->ns[PART_MUTEX] == reports[i].own_wait_ms * MS &&
			 tasks.tasks->life_ns == (reports[i].own_wait_ms + reports[i].own_run_ms) * MS;
		tasks_free(&tasks);
	}
	carry_free(&carry);
	expect(right, "intervals lose and repeat nothing");
}

static bool fits(char *text)
{
	size_t lines = 0;
	bool narrow = true;

	for (const char *line = text; *line; line = strchr(line, '\n') + 1, lines++)
		narrow &= strcspn(line, "\n") < 80;
	if (!narrow || lines > 24)
		fputs(text, stdout);
	free(text);
	return narrow && lines <= 24;
}

#define PICK(array)	((array)[random_word() % ARRAY_SIZE(array)])
#define LONG		"a_very_long_name_of_a_function_that_goes_on_and_on_and_on(int,char)"

static void make_random(void)
{
	static const char *const comms[] = {
		"a", "b1", "b2", "\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9",
		"\\x01\\x01\\x01\\x01\\x01\\x01\\x01\\x01\\x01\\x01\\x01\\x01\\x01\\x01\\x01",
	};
	static const char *const places[] = {
		"", "pipe_read", "futex_wait/pthread_mutex_lock f", "futex_wait", "do_wait",
		("__mutex_lock " LONG "/" LONG), "__mutex_lock take", (LONG "/" LONG),
	};
	static const char *const locks[] = { "a", "b", LONG };
	int nr = 1 + (int)(random_word() % (random_word() % 2 ? 5 : 120)), first = 200 - nr / 2 - 1;

	begin();
	for (int i = 0; i < nr; i++)
		thread(first + i, PICK(comms), random_word() % 20);
	for (int i = 0; i < 3 * nr; i++) {
		int tid = first + i % nr, other = first + (int)(random_word() % nr);
		int wakers[] = { other, other, first + (i + 1) % nr, TIMER, DISK, NOBODY };
		u32 lock = profile_add_string(&profile, PICK(locks));
		u32 path =
			profile_add_string(&profile, random_word() % 2 ? "/a" : LONG " " LONG LONG);
		u64 ms = random_word() % 300;

		waits(tid, 1 + random_word() % 4, PICK(places), PICK(wakers), ms);
		times(tid)->parent_tgid = other;
		table_add(&profile.tables[TABLE_AWAITED], &(struct awaited_row){
			party(tid, PICK(places)), random_word() % 2,
			{ random_word() % (SP_OBJECT_FREEZER + 1), path, 0, path, path, 0, lock },
			.holder = party(other, ""), .evidence = random_word() % 5, .count = 1,
		});
		if (random_word() % 4)
			continue;
		queues_behind(tid, other, ms);
		lock_is_open(tid, PICK(places), PICK(locks), random_word() % 2, ms);
		table_add(&profile.tables[TABLE_MUTEX],
			  &(struct mutex_row){
				  party(tid, PICK(places)), .lock = lock, { 1, ms * MS } });
		table_add(&profile.tables[TABLE_HOLDERS],
			  &(struct holder_row){ party(other, PICK(places)), 0, lock, 1, ms * MS,
						.blocked_ns = ms * MS });
	}
}

TEST(size_of_the_answer, 1)
{
	const struct options *options = parse("why 100 --follow"), *host = parse("why");
	bool all_fit = true;

	begin();
	for (int tid = 199; tid < 250; tid++)
		thread(tid, "stage", 1);
	for (int tid = 199; tid < 250; tid++)
		waits(tid, S, LONG "/" LONG, tid < 249 ? tid + 1 : TIMER, 999);
	expect(fits(render(&profile, options)), "a chain of 51 fits");

	for (int round = 0; round < 500 && all_fit; round++) {
		make_random();
		all_fit = fits(render(&profile, options)) && fits(render(&profile, host));
	}
	expect(all_fit, "any answer fits 80 by 24");
}
