/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a wait from task to task, up to what is behind it. */
#ifndef SP_CHAIN_H
#define SP_CHAIN_H

#include "analysis/tasks.h"

#define MAX_HOPS	64
#define MAX_SUSPECTS	3

/* What a hop's task is to the one before. */
enum link_kind {
	LINK_START,
	LINK_WAKER,
	LINK_LAST_WAKER,	/* it ended earlier waits there, but not this one */
	LINK_HOLDER,		/* of a kernel mutex */
	LINK_CONVOY,		/* threads that hand a futex around */
	LINK_CHILD,
	LINK_CPU,		/* it had the CPU */
	NR_LINKS
};

enum cause_kind {
	CAUSE_UNKNOWN,
	CAUSE_TIMER,
	CAUSE_DISK,
	CAUSE_NETWORK,
	CAUSE_INTERRUPT,
	CAUSE_BUSY,
	CAUSE_CPU,		/* waits for one, too short to say whose turn it was */
	CAUSE_THROTTLED,
	CAUSE_DEADLOCK,
	CAUSE_CYCLE,
	CAUSE_STUCK,
	CAUSE_STOPPED,
	CAUSE_UNTRACED,
	NR_CAUSES
};

/* One thread, or several in the same role, and what took most of their time. */
struct hop {
	enum link_kind link;
	struct party task;	/* the foremost, with a typical pair of stacks */
	u32 nr_threads;
	enum part part;
	bool ongoing;		/* most of @ns is a wait that has not ended */
	bool stopped;		/* by a signal or a debugger */
	u32 traits;		/* enum wait_traits */
	total_t ns;
	total_t life_ns;		/* of all these threads */
	struct place place;	/* that its waits are grouped by */
	struct evidence evidence;	/* for showing it */
	u32 lock;		/* a string: the kernel mutex that it waits for */
	struct place via;	/* where it took the mutex, or woke the task before */
};

struct chain {
	struct hop hops[MAX_HOPS];
	u32 nr;
	enum cause_kind cause;
	struct source source;	/* of an interrupt */
	struct party other;	/* who closes a cycle, or was not traced */
	u32 cgroup;		/* a string: the one that was throttled, if known */
	total_t throttled_ns;
	bool crowded;		/* with CAUSE_CPU: many tasks had it, and none for long */
	struct hop suspects[MAX_SUSPECTS];	/* stuck as well, with CAUSE_STUCK */
	u32 nr_suspects;
};

/* What following needs to know of a profile. It serves any number of chains. */
struct follower;

struct follower *follower_create(const struct tasks *tasks);
void follower_free(struct follower *f);

/* Whether the thread awaits a kernel mutex that will never be released. */
bool is_deadlocked(const struct follower *f, const struct task *task);
void chain_follow(struct follower *f, const struct task *task, struct wait_site site,
		  struct chain *chain);

#endif /* SP_CHAIN_H */
