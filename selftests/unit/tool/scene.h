/* SPDX-License-Identifier: GPL-2.0 */
/* Makes up a profile of threads and their waits, for the tests of why and top. */
#ifndef SCENE_H
#define SCENE_H

#include "analysis/tasks.h"
#include "example.h"

#define MS		NSEC_PER_MSEC
#define WINDOW_MS	1000
#define PID		100

enum { TIMER = -1, DISK = -2, NOBODY = -3 };

#define S	SP_STATE_SLEEPING
#define D	SP_STATE_UNINTERRUPTIBLE

static struct profile profile;
static const char *names[300];

/* Frames are separated by spaces, innermost first. */
static inline u32 stack(const char *text, u32 flags)
{
	char *copy = xasprintf("%s", text), *rest = copy, *name;
	u32 frames[16], nr = 0;

	while ((name = strsep(&rest, " ")) && *name) {
		struct frame frame = { .name = profile_add_string(&profile, name), .flags = flags };

		if (*name == '[')
			frame.flags |= FRAME_MARK;
		if (flags && strncmp(name, "pthread_", 8) == 0)
			frame.module = profile_add_string(&profile, "/lib/libc.so.6");
		frames[nr++] = profile_add_frame(&profile, &frame);
	}
	free(copy);
	return profile_add_stack(&profile, frames, nr);
}

/* Threads below 200 are those of one process. @where is "KERNEL FRAMES/USER FRAMES". */
static inline struct party party(int tid, const char *where)
{
	char *kernel = xasprintf("%s", where), *user = strchrnul(kernel, '/');
	struct party task = { profile_add_string(&profile, names[tid]), tid, tid < 200 ? PID : tid };

	if (*user)
		*user++ = '\0';
	task.kstack = stack(kernel, 0);
	task.ustack = stack(user, FRAME_USER);
	free(kernel);
	return task;
}

void case_setup(void)
{
	profile_init(&profile);
}

static inline void begin(void)
{
	profile_free(&profile);
	profile_init(&profile);
	profile.end_ns = WINDOW_MS * MS;
	profile.tracers = BIT(SP_NR_TRACERS) - 1;
}

static inline struct thread_row *times(int tid)
{
	return table_add(&profile.tables[TABLE_THREADS],
			 &(struct thread_row){ party(tid, ""), .ongoing = true });
}

static inline void thread(int tid, const char *name, u64 running_ms)
{
	names[tid] = name;
	times(tid)->running_ns += running_ms * MS;
}

static inline void waits(int tid, u32 state, const char *where, int waker, u64 ms)
{
	struct offwake_row row = {
		party(tid, where), waker == NOBODY, state, SP_WAKER_HARDIRQ,
		.sum = { waker == NOBODY ? 1 : 10, ms * MS, ms * MS },
	};

	if (waker > 0) {
		row.waker_kind = SP_WAKER_TASK;
		row.waker = party(waker, "");
	} else if (waker == NOBODY) {
		row.waker_kind = SP_WAKER_STILL_BLOCKED;
	} else {
		row.waker.kstack = stack(waker == TIMER ? "hrtimer_wakeup __hrtimer_run_queues" :
					 "blk_mq_end_request disk_done __hrtimer_run_queues", 0);
	}
	table_add(&profile.tables[TABLE_OFFWAKE], &row);
	times(tid)->blocked_ns[state] += ms * MS;
}

static inline void lock_is_open(int tid, const char *where, const char *lock, u32 kind, u64 ms)
{
	table_add(&profile.tables[TABLE_OPEN_LOCKS],
		  &(struct open_lock){ party(tid, where), true, profile_add_string(&profile, lock),
				       kind, SP_BLOCKED, false, ms * MS });
}

static inline void queues_behind(int tid, int rival, u64 ms)
{
	struct table *occupants = &profile.tables[TABLE_OCCUPANTS];
	struct party other = party(rival, "");

	table_add(&profile.tables[TABLE_RUNQ_WAITS],
		  &(struct runq_wait){ { party(tid, ""), .length_ns = ms * MS },
				       .ran = { (u32)occupants->nr, 1 } });
	table_add(occupants, &(struct occupant){ other.comm, other.tid, other.tgid, ms * MS });
	times(tid)->runq_ns += ms * MS;
}

static inline void expect_cause(const char *wanted, const char *name)
{
	char *text = render(&profile, parse("why 100 --format json"));
	char *start = strstr(text, "\"text\":\"") + 8;

	expect_text(xasprintf("%.*s", (int)strcspn(start, "\""), start), wanted, name);
	free(text);
}

static inline bool says(const char *command, const char *words)
{
	char *text = render(&profile, parse(command));
	bool found = strstr(text, words);

	free(text);
	return found;
}

#endif /* SCENE_H */
