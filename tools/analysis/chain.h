/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a wait from task to task, up to what is behind it. */
#ifndef SP_CHAIN_H
#define SP_CHAIN_H

#include "analysis/tasks.h"

#define MAX_HOPS	64
#define MAX_SUSPECTS	3
#define MAX_CODE	4
#define MAX_NAMED	3
/* One wait of this length is a stall, however long the trace. */
#define LONG_WAIT_NS	(100 * NSEC_PER_MSEC)

/* What a hop's task is to the one before. */
enum link_kind {
	LINK_START,
	LINK_WAKER,
	LINK_LAST_WAKER,	/* it ended earlier waits there, but not this one */
	LINK_HOLDER,		/* of a lock */
	LINK_PEER,		/* it has the other end, or serves the file system */
	LINK_CONVOY,		/* threads that hand a futex around */
	LINK_CHILD,
	LINK_CPU,		/* it had the CPU */
	LINK_WORKER,		/* a kernel thread that has the work, or the device's requests */
	NR_LINKS
};

enum cause_kind {
	CAUSE_UNKNOWN,
	CAUSE_TIMER,
	CAUSE_DISK,
	CAUSE_NETWORK,
	CAUSE_INTERRUPT,
	CAUSE_BUSY,
	CAUSE_CPU,		/* waits for one, and no rival stands out or is known */
	CAUSE_THROTTLED,
	CAUSE_DEADLOCK,
	CAUSE_CYCLE,
	CAUSE_STUCK,
	CAUSE_STOPPED,
	CAUSE_UNTRACED,
	CAUSE_LOCK,		/* in timed waits, and its owner is not known */
	/* From here on the kernel imposes the wait, at any number of places. */
	CAUSE_FROZEN,
	CAUSE_MEMORY_HIGH,
	CAUSE_MEMORY,
	CAUSE_DIRTY,
	CAUSE_JOURNAL,
	CAUSE_IO_LIMIT,
	CAUSE_SERVER,		/* of a file system */
	CAUSE_INTERRUPT_LOAD,
	CAUSE_STEAL,
	NR_CAUSES
};

enum shortage { SHORT_RECLAIM, SHORT_IN_CGROUP, SHORT_COMPACTION, SHORT_SWAP, SHORT_REFAULT };

/* Why a step is taken for true that was not seen. */
enum inference {
	OBSERVED,
	INFERRED_EARLIER_WAKER,
	INFERRED_CONVOY,
	INFERRED_CHILD,
	INFERRED_WORKER,
	INFERRED_LAST_READER,
	INFERRED_FROM_STACK,
	INFERRED_GUESS,
	INFERRED_LISTENER,
	INFERRED_LAST_TAKER,
	INFERRED_REQUEST,
	INFERRED_THREAD,
	INFERRED_OBJECT,
	INFERRED_LOCK,
	INFERRED_SOLE_DEVICE,
	INFERRED_FROM_COUNTERS,
	INFERRED_IDLE_CPU,
	INFERRED_FROM_PART,
	INFERRED_FROM_SAMPLE,
	NR_INFERENCES
};

/* One thread, or several in the same role, and what took most of their time. */
struct hop {
	enum link_kind link;
	struct party task;	/* the foremost, with a typical pair of stacks */
	u32 nr_threads;
	enum part part;
	bool ongoing;		/* most of @ns is a wait that has not ended */
	bool stopped;		/* by a signal or a debugger */
	bool by_sums;		/* of the whole window, not of the time that it was awaited */
	bool unknown;		/* the timeline lacks most of that time, and there are no sums */
	u32 traits;		/* enum wait_traits */
	total_t ns;
	struct place place;	/* that its waits are grouped by */
	struct evidence evidence;	/* for showing it */
	u32 lock;		/* a string: the kernel mutex that it waits for */
	struct place via;	/* where it took the mutex, or woke the task before */
	enum inference inference;	/* of the link */

	/* If it waits. */
	struct object object;
	const char *syscall;
	u64 kinds;		/* of its kernel stack; if it runs, of a good part of the samples */

	/* If it runs. */
	u32 code[MAX_CODE];	/* strings: functions that most samples share, innermost first */
	struct source interrupt;	/* that many samples were in */

	/* If it was found holding something when the trace ended. */
	u32 nr_holders;
	total_t held_ns;	/* at least; or 0 */
	struct party process;	/* which is all that is known of the holder; or all zeros */
};

/* The threads that one root holds up. */
struct held_up {
	size_t nr_threads;
	total_t ns;
	const struct task *named[MAX_NAMED];
};

/* One wait. Of repeated timed ones, all together. */
struct spike {
	u64 start_ns;
	u64 length_ns;
	u64 others;		/* the thread's other waits at that place, and their mean */
	u64 usual_ns;
};

static inline struct stretch spike_stretch(const struct spike *spike, const struct track *track)
{
	return (struct stretch){ track, spike->start_ns, spike->start_ns + spike->length_ns };
}

struct chain {
	struct spike spike;	/* the only wait that the first hop is about, if it has a length */
	struct hop hops[MAX_HOPS];
	u32 nr;
	enum cause_kind cause;
	enum inference inference;	/* of the cause */
	struct source source;	/* of an interrupt */
	struct party other;	/* who closes a cycle, was not traced, or thawed */
	struct hop suspects[MAX_SUSPECTS];	/* stuck as well, with CAUSE_STUCK */
	u32 nr_suspects;
	struct held_up held;	/* of the whole host; else only the threads like the first */

	u32 cgroup;		/* strings: the one whose limit it is, if known, and that limit */
	u32 limit;
	enum limit_kind limit_kind;
	total_t throttled_ns;
	enum shortage shortage;
	struct device_row device;
	struct party culprit;	/* who, with its namesakes, spends the limit or loads the disk */
	total_t culprit_amount;	/* in nanoseconds or bytes */

	bool crowded;		/* with CAUSE_CPU: many tasks had it, and none for long */
	bool lacks_waits;	/* with CAUSE_CPU: the waits were long, but were not kept */
	struct cpu_row cpu;	/* that interrupts or the hypervisor took */
	const struct task *pinned;	/* it waits for a CPU, and may not use @idle_cpu */
	struct cpu_row idle_cpu;
	const struct task *outranked;	/* it waits for a CPU, with a lower priority than... */
	const struct task *outranking;	/* ...the task that has it */
};

static inline const struct hop *last_hop(const struct chain *chain)
{
	return &chain->hops[chain->nr - 1];
}

void hop_take_wait(const struct profile *profile, struct hop *hop, const struct wait_kind *wait);
/* Whether the tasks behind the first only run, or sleep by their own choice. */
bool is_at_ease(const struct chain *chain);
/* Whether @client has waited at its end of a socket until a thread of @server woke it. */
bool is_client(const struct tasks *tasks, const struct hop *client, const struct hop *server);
/* Whether that is the name of this tool or of its workers, whose waits are no news. */
bool is_ours(const struct tasks *tasks, u32 comm);
bool is_hung(const struct device_row *device);

/* What following needs to know of a profile. It serves any number of chains. */
struct follower;

struct follower *follower_create(const struct tasks *tasks);
void follower_free(struct follower *f);

/* Whether the thread awaits a lock that will never be released. */
bool is_deadlocked(const struct follower *f, const struct task *task);
void chain_follow(struct follower *f, const struct task *task, struct wait_site site,
		  struct chain *chain);
void chain_follow_spike(struct follower *f, const struct task *task, struct wait_site site,
			const struct spike *spike, struct chain *chain);

#endif /* SP_CHAIN_H */
