// SPDX-License-Identifier: GPL-2.0
/* why on made-up profiles: objects, holders, limits, and what must not be claimed. */
#include "analysis/frames.h"
#include "scene.h"

#define LOCK_WAIT	"futex_wait/pthread_mutex_lock take"

static u32 text_id(const char *text)
{
	return profile_add_string(&profile, text);
}

static const char *numbered(int number)
{
	static char path[24];

	sprintf(path, "/data/%d", number);
	return path;
}

static struct awaited_row look(int tid, const char *where, u32 kind, const char *name, int holder)
{
	struct awaited_row row = {
		party(tid, where),
		true,
		{ kind, text_id(name) },
		.count = 1,
		.evidence = kind == SP_OBJECT_FILE_LOCK || kind == SP_OBJECT_PIPE ?
				    SP_EVIDENCE_OPEN :
				    SP_EVIDENCE_OWNER,
	};

	row.task.ustack = 0;
	if (holder)
		row.holder = party(holder, "");
	return row;
}

static void add_look(struct awaited_row row)
{
	table_add(&profile.tables[TABLE_AWAITED], &row);
}

/* It has waited all through. */
static void stands(int tid, u32 state, const char *where, u32 kind, const char *name, int holder)
{
	waits(tid, state, where, NOBODY, WINDOW_MS);
	add_look(look(tid, where, kind, name, holder));
}

static void expect_summary(const char *command, const char *wanted, const char *name)
{
	char *text = render(&profile, parse(command));
	char *start = strstr(text, "\"summary\":\"") + 11;

	expect_text(xasprintf("%.*s", (int)strcspn(start, "\""), start), wanted, name);
	free(text);
}

TEST(deadlock_is_never_a_guess)
{
	struct awaited_row row;

	begin();
	thread(100, "left", 0);
	thread(101, "right", 0);
	waits(100, S, LOCK_WAIT, NOBODY, 1000);
	waits(101, S, LOCK_WAIT, NOBODY, 1000);
	expect(!says("why 100", "deadlock"), "threads that all wait for locks");
	add_look(look(100, LOCK_WAIT, SP_OBJECT_FUTEX, "pthread mutex b", 101));
	expect(!says("why 100", "deadlock"), "one owner is no cycle");

	row = look(101, LOCK_WAIT, SP_OBJECT_FUTEX, "pthread mutex a", 100);
	add_look(row);
	expect(says("why 100", "Cause: a deadlock."), "two are");

	begin();
	thread(100, "writer", 0);
	thread(201, "reader", 0);
	stands(201, D, "__mutex_lock take", SP_OBJECT_KERNEL_LOCK, "m", 100);
	waits(100, D, "down_write grow", NOBODY, 1000);
	row = look(100, "down_write grow", SP_OBJECT_KERNEL_LOCK, "sem", 201);
	row.evidence = SP_EVIDENCE_STACK;
	add_look(row);
	expect(says("why 100", "Cause: a cycle.") && says("why 100", "(inferred)"),
	       "a reader that is inferred makes none");

	begin();
	thread(100, "left", 0);
	thread(101, "right", 0);
	stands(100, S, LOCK_WAIT, SP_OBJECT_FUTEX, "pthread mutex b", 101);
	waits(101, S, LOCK_WAIT, NOBODY, 1);
	row = look(101, LOCK_WAIT, SP_OBJECT_FUTEX, "pthread mutex a", 100);
	row.length_ns = 500 * MS;
	times(101)->running_ns += 999 * MS;
	add_look(row);
	expect(!says("why 100", "deadlock"), "nor does a wait that began after the look");
}

static void worker(int tid, const char *name)
{
	thread(tid, name, 0);
	times(tid)->kthread = true;
}

TEST(flush_is_left_to_a_worker)
{
	begin();
	thread(100, "tuner", 0);
	worker(201, "kworker/1:0-mm_percpu_wq");
	worker(202, "kworker/0:0-events");
	thread(203, "poller", 1000);
	waits(100, D, "__flush_work", NOBODY, 1000);
	queues_behind(201, 203, 1000);
	waits(202, SP_STATE_IDLE, "worker_thread", NOBODY, 1000);
	expect(says("why 100 --format json", "left to kworker/1:0-mm_percpu_wq (201) (inferred)") &&
	       says("why 100 --format json", "poller (203) is taking the CPU"),
	       "the only one that is not idle");

	worker(204, "kworker/u4:0-flush-8:0");
	waits(204, D, "io_schedule", NOBODY, 1000);
	expect(!says("why 100", "left to"), "but not one of two");
}

TEST(holder_of_an_open_file)
{
	struct awaited_row row;

	begin();
	thread(100, "deploy", 0);
	thread(201, "sleep", 0);
	thread(202, "flock", 0);
	times(201)->parent_tgid = 202;
	waits(201, S, "do_nanosleep", NOBODY, 1000);
	waits(202, S, "do_wait", NOBODY, 1000);
	stands(100, S, "locks_lock_inode_wait", SP_OBJECT_FILE_LOCK, "lock on /a", 201);
	row = look(100, "locks_lock_inode_wait", SP_OBJECT_FILE_LOCK, "lock on /a", 202);
	row.rank = 1;
	add_look(row);
	expect_summary("why 100 --format json",
		       "Cause: deploy (100) waits for the lock on /a, which flock (202) and 1 more have held for at least 1.00s. flock (202) waits for its child sleep (201). sleep (201) is still asleep in do_nanosleep.",
		       "the parent took the lock");

	begin();
	thread(100, "db", 0);
	thread(101, "checkpoint", 0);
	thread(201, "client", 0);
	waits(100, S, "ep_poll", NOBODY, 1000);
	waits(101, D, "nfs_commit", NOBODY, 900);
	stands(201, S, "fcntl_setlk", SP_OBJECT_FILE_LOCK, "lock on /a", 100);
	expect_summary("why 201 --format json",
		       "Cause: client (201) waits for the lock on /a, which db (100) holds. Its likeliest thread (inferred): checkpoint (101) is still in uninterruptible sleep in nfs_commit.",
		       "which thread of a process holds it is a guess");
}

TEST(samples_of_objects)
{
	struct awaited_row row = {};

	begin();
	thread(100, "scan", 100);
	waits(100, D, "io_schedule read_page", DISK, 900);
	for (int i = 0; i < 10; i++) {
		row = look(100, "io_schedule read_page", SP_OBJECT_FILE, numbered(i), 0);
		row.ongoing = false;
		row.object.mount = text_id("/data");
		row.object.device = text_id("sdb");
		add_look(row);
	}
	expect_cause("scan (100) is waiting for files of /data, on the disk sdb.",
		     "one of many files is not named");
	row.count = 30;
	add_look(row);
	expect_cause("scan (100) is waiting for /data/9, on the disk sdb.", "the usual one is");

	begin();
	thread(100, "pool", 0);
	stands(100, S, "futex_wait/pthread_cond_wait next_job", SP_OBJECT_FUTEX, "lock #1", 0);
	expect(says("why 100", "No stall:"), "a condition variable can have a lock's value");
}

TEST(releaser_of_a_lock)
{
	begin();
	thread(100, "backend", 0);
	thread(201, "walwriter", 1);
	waits(100, S, LOCK_WAIT, 201, 1000);
	waits(201, S, "ep_poll", TIMER, 950);
	waits(201, D, "io_schedule sync_log", DISK, 49);
	expect_cause("walwriter (201) is waiting for a disk in sync_log.",
		     "it had the lock for its I/O, and not while it was idle");
}

TEST(refaults)
{
	begin();
	thread(100, "search", 100);
	waits(100, D, "io_schedule filemap_fault", DISK, 900);
	times(100)->read_bytes = 40 * MIB;
	profile_set_counter(&profile, "host.refaults", SP_COUNTER_TOTAL, "", 10000);
	expect(says("why 100 --format json", "\"cause\":\"disk\""),
	       "pages that went long ago are no shortage");
	profile_set_counter(&profile, "host.reclaimed", SP_COUNTER_TOTAL, "", 10000);
	expect(says("why 100 --format json", "\"cause\":\"memory\""), "those that go now are");
	times(100)->read_bytes = 400 * MIB;
	expect(says("why 100 --format json", "\"cause\":\"disk\""), "unless it reads far more");
}

TEST(lost_cpu)
{
	begin();
	thread(100, "api", 1000);
	times(100)->cpu = 3;
	table_add(&profile.tables[TABLE_CPUS],
		  &(struct cpu_row){ 1, .all_ns = 1000 * MS, .softirq_ns = 900 * MS });
	expect(says("why 100", "No stall:"), "another CPU's interrupts");
	table_add(&profile.tables[TABLE_CPUS],
		  &(struct cpu_row){ 2, .all_ns = 1000 * MS, .steal_ns = 400 * MS });
	expect_cause("api (100) is losing time to the hypervisor, which takes 40% of CPU 2.", "steal");
}

TEST(pool_at_a_pipe)
{
	begin();
	thread(201, "client", 10);
	waits(201, S, "do_nanosleep", TIMER, 990);
	for (int tid = 100; tid < 103; tid++) {
		thread(tid, "worker", 10);
		waits(tid, S, "pipe_read", 201, 990);
		add_look(look(tid, "pipe_read", SP_OBJECT_PIPE, "pipe:[7]", 201));
		expect(says("why 100", tid < 102 ? "Cause:" : "No stall:"),
		       "only a pool waits for work there");
	}
}

TEST(no_stall)
{
	begin();
	thread(100, "api", 280);
	waits(100, S, "do_nanosleep/main", TIMER, 720);
	expect_summary("why 100 --format json",
		       "No stall: nothing holds api (100) up. It runs 28% of the time, and sleeps on its own timer in do_nanosleep < main.",
		       "its own timer");

	begin();
	thread(100, "api", 50);
	waits(100, S, "do_nanosleep/main", TIMER, 800);
	waits(100, D, "io_schedule write_log", DISK, 150);
	expect(says("why 100", "Cause: api (100) is waiting for a disk"),
	       "a longer sleep does not hide a stall");

	begin();
	thread(100, "api", 0);
	waits(100, D, "schedule_timeout balance_dirty_pages", TIMER, 1000);
	expect(says("why 100", "dirty pages") && !says("why 100", "timer"),
	       "a throttle is no timer");
}

static bool is_lock_frame(const char *kernel, const char *user)
{
	return find_lock_frame(&profile, stack(user, FRAME_USER),
			       stack_kinds(&profile, stack(kernel, 0)));
}

TEST(lock_frames)
{
	static const char *const locks[] = {
		"ObjectMonitor::EnterI(JavaThread*)",
		"LWLockAcquireOrWait",
		"absl::Mutex::LockSlow",
		"std::sys::sync::mutex::futex::Mutex::lock_contended",
		"runtime.lock2",
		"PyThread_acquire_lock_timed",
		"my_lock.isra.0",
		"take_gil",
		"sync.(*Mutex).Lock",
	};
	static const char *const others[] = {
		"ObjectMonitor::wait(long)",
		"std::condition_variable::wait(std::unique_lock<mutex>&)",
		"lock_wait_timeout_thread",
		"clock_nanosleep",
		"block_until_work",
		"wait_with_lock",
		"LockSupport.park",
		"lock_test",
		"Queue<Lock>::pop",
	};

	begin();
	for (size_t i = 0; i < ARRAY_SIZE(locks); i++)
		expect(is_lock_frame("futex_wait", locks[i]), locks[i]);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		expect(!is_lock_frame("futex_wait", others[i]), others[i]);
	expect(is_lock_frame("ep_poll", "WaitLatch ProcSleep"), "a lock that waits in epoll");
	expect(!is_lock_frame("do_nanosleep", "take_lock"), "a holder that sleeps");
}

TEST(cgroup_without_the_tool)
{
	begin();
	thread(201, "schedprobe", 0);
	waits(201, D, "io_schedule", DISK, 1000);
	thread(202, "api", 1000);
	expect(!says("why --cgroup /sys/fs/cgroup", "schedprobe"), "its own waits are no news");
	expect(says("why schedprobe", "Cause: schedprobe"), "unless it is named");
}

TEST(whole_host)
{
	begin();
	thread(201, "idle", 0);
	waits(201, S, "ep_poll", NOBODY, 1000);
	expect(says("why", "No stall:"), "an idle host");

	thread(202, "keeper", 0);
	waits(202, S, "do_nanosleep", NOBODY, 1000);
	for (int tid = 203; tid < 205; tid++) {
		thread(tid, "few", 0);
		stands(tid, S, "fcntl_setlk", SP_OBJECT_FILE_LOCK, "lock on /a", 202);
	}
	for (int tid = 210; tid < 290; tid++) {
		struct awaited_row row;

		thread(tid, "many", 0);
		waits(tid, D, "percpu_rwsem_wait write", NOBODY, 1000);
		row = look(tid, "percpu_rwsem_wait write", SP_OBJECT_FROZEN_FS, numbered(tid), 0);
		row.object.mount = text_id("/data");
		add_look(row);
	}
	expect(says("why", "80 of the host's 82"), "waits for different files have one root");
	expect(says("why", "      2   2.00s  the lock on /a: keeper (202)"),
	       "and a smaller one follows");
}
