/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The protocol of /proc/schedprobe/instance, shared by the module and the tool.
 *
 * Opening the file makes a private instance, and closing it ends it. Each
 * write() is one command, in text:
 *
 *   hello N	 Must come first. EPROTONOSUPPORT unless N is SP_PROTOCOL.
 *   NAME=VALUE	 Change a setting, before "start".
 *   start	 Allocate, attach and open the window. If a tracer cannot
 *		 attach, the others run, and its SP_REC_TRACER says why.
 *   stop	 Close the window. Nothing changes after it.
 *   drain	 Take a snapshot of what has ended since the last drain, and
 *		 forget it. Successive drains lose and repeat nothing.
 *   drain ongoing
 *		 The same, plus everything that is still going on.
 *   look	 Take a snapshot of what blocked tasks wait for now, with the
 *		 holders of kernel locks. It changes nothing.
 *   look ongoing
 *		 The same with all holders, for which every open file is looked at.
 *   default	 Take a snapshot of the default instance, with what is still
 *		 going on, and change nothing. Needs no "start".
 *   past NS	 The same, but of its events, with a "look ongoing", and with
 *		 the single waits that ended in the last NS nanoseconds. EXDEV
 *		 outside the initial PID namespace, whose ids it has.
 *   shortest NS NS NS NS
 *		 From now on, leave shorter waits out of the timeline. There is
 *		 a length for each enum sp_wait_class.
 *   rules TGID EXEC_ID ADDRESS RULE [ADDRESS RULE]...
 *		 How to step past these user frames: see enum sp_user_rule. The
 *		 ids are those of a copy. All are in hexadecimal.
 *   rules	 Forget them all.
 *
 * read() returns the snapshot, then 0. A new one is refused with EBUSY until
 * the last was read to its end. poll() gives POLLIN when a drain is due: there
 * are events, or a table or a ring is filling up. An open file takes one read or
 * write at a time, and refuses a second with EBUSY.
 *
 * A snapshot is a series of records in the host's byte order: SP_REC_HEADER,
 * any others in any order but for SP_REC_PATTERN, and SP_REC_END. Readers skip
 * types that they do not know. Rows with equal keys can repeat, and are to be
 * added up.
 *
 * Times are nanoseconds of the kernel's local_clock(), which is also the
 * default clock of perf events. Task ids are those of the PID namespace of
 * whoever started the instance (the initial one for the default instance), and
 * 0 for a task outside it.
 */
#ifndef SP_UAPI_H
#define SP_UAPI_H

#include <linux/types.h>

#define SP_VERSION	"1.1"
#define SP_PROTOCOL	5

#define SP_COMM_LEN	16
#define SP_QUEUE_LEN	32

/* Limits of the settings. */
#define SP_MAX_INSTANCES	16		/* private ones */
#define SP_MAX_IDS		64		/* in "pid", and in "tid" */
#define SP_MAX_TASKS		(1 << 22)
#define SP_MAX_STACKS		(1 << 20)
#define SP_MAX_ROWS		(1 << 22)
#define SP_MAX_DEPTH		255
#define SP_MAX_COPY_BYTES	65536
#define SP_MAX_RUN_SAMPLES	512

/* Time summed over threads. In 64 bits, 100,000 of them would wrap it in two days. */
typedef unsigned __int128 __attribute__((aligned(8))) sp_total_t;

enum sp_tracer_id {
	SP_TRACER_OFFCPU,
	SP_TRACER_OFFWAKE,
	SP_TRACER_RUNQLAT,
	SP_TRACER_RUNQSLOWER,
	SP_TRACER_LONGRUN,
	SP_TRACER_MUTEX,
	SP_TRACER_THREADS,	/* private instances only */
	SP_TRACER_TIMELINE,
	SP_NR_TRACERS
};

/* How a task left the CPU. The "state" setting spells them R, S, D, I, T. */
enum sp_state {
	SP_STATE_PREEMPTED,
	SP_STATE_SLEEPING,
	SP_STATE_UNINTERRUPTIBLE,
	SP_STATE_IDLE,
	SP_STATE_STOPPED,
	SP_NR_STATES
};

enum sp_waker_kind {
	SP_WAKER_UNKNOWN,	/* woken before the window opened */
	SP_WAKER_TASK,
	SP_WAKER_HARDIRQ,
	SP_WAKER_SOFTIRQ,
	SP_WAKER_PREEMPTED,
	SP_WAKER_STILL_BLOCKED,
};

enum sp_rec_type {
	SP_REC_HEADER = 1,	/* struct sp_header */
	SP_REC_END,		/* nothing */
	SP_REC_TRACER,		/* struct sp_tracer_status */
	SP_REC_COUNTER,		/* struct sp_counter */
	SP_REC_SYMBOL,		/* struct sp_symbol */
	SP_REC_STACK,		/* struct sp_stack */
	SP_REC_USER_COPY,	/* struct sp_user_copy */
	SP_REC_OFFCPU,		/* struct sp_offcpu_row */
	SP_REC_OFFWAKE,		/* struct sp_offwake_row */
	SP_REC_RUNQ_CPU,	/* struct sp_runq_cpu */
	SP_REC_RUNQ_GROUP,	/* struct sp_runq_row */
	SP_REC_RUNQ_WAIT,	/* struct sp_runq_wait */
	SP_REC_RUN,		/* struct sp_run */
	SP_REC_MUTEX,		/* struct sp_mutex_row */
	SP_REC_MUTEX_HOLDER,	/* struct sp_holder_row */
	SP_REC_MUTEX_OPEN,	/* struct sp_mutex_open */
	SP_REC_THREAD,		/* struct sp_thread_row */
	SP_REC_AWAITED,		/* struct sp_awaited */
	SP_REC_OWNER,		/* struct sp_owner */
	SP_REC_WAIT,		/* struct sp_wait_event */
	SP_REC_GAP,		/* struct sp_gap */
	SP_REC_WAS_AWAITED,	/* struct sp_awaited, from an earlier look; no stack */
	SP_REC_PACKED_WAITS,	/* struct sp_packed_waits */
	SP_REC_WORKQUEUE,	/* struct sp_workqueue */
	SP_NR_REC_TYPES
};

enum sp_rec_flags {
	/*
	 * Not over yet, and measured up to the snapshot. It is not forgotten:
	 * a later snapshot has it again, from its start.
	 */
	SP_REC_ONGOING = 1,
	/*
	 * An SP_REC_WAIT that is none itself. It has the task and the waker of the
	 * packed waits after it whose "pattern" is its "switches".
	 */
	SP_REC_PATTERN = 2,
};

/* Precedes each payload. @size includes it, and is a multiple of 8. */
struct sp_rec {
	__u16 type;
	__u16 flags;
	__u32 size;
};

struct sp_header {
	__u32 protocol;
	__u32 tracers;		/* a bit for each enum sp_tracer_id that runs */
	__u64 start_ns;		/* the window */
	__u64 end_ns;
	__u64 realtime_ns;	/* CLOCK_REALTIME at @end_ns */
};

/* One for each tracer that was asked for. */
struct sp_tracer_status {
	__u32 id;
	__u32 error;		/* 0, or the errno that kept it from attaching */
	char reason[];		/* its cause, or why it gets no events now, or "" */
};

enum sp_counter_kind {
	SP_COUNTER_GAUGE,
	SP_COUNTER_TOTAL,	/* since the start; a drain does not reset it */
	SP_COUNTER_LOSS,	/* a total of something that went missing */
};

/*
 * A line of the "stats" file. @text is two strings: the name, and for a loss
 * the setting to raise, or "" if none would help. The time of a tracer's
 * [lost] row is its counter TRACER.lost_ns.
 */
struct sp_counter {
	sp_total_t value;
	__u32 kind;
	char text[];
};

/*
 * Names a kernel frame or a lock of this snapshot. @text is two strings: the
 * name and the module, which is "" for the kernel proper. Frames without a
 * symbol are "[unknown]" or "[unloaded]", and locks without one "TYPE#ID".
 */
struct sp_symbol {
	__u64 address;
	__u64 kinds;		/* of a function, for the module's own use */
	__u32 offset;
	char text[];
};

/*
 * In place of a comm, for a kworker: SP_WORKER_PREFIX and @rest are its comm. The
 * whole name goes on with "-" and that of the workqueue, unless @queue is 0.
 */
#define SP_WORKER_PREFIX	"kworker/"

struct sp_worker_comm {
	__u32 zero;
	__u32 queue;		/* the id of an SP_REC_WORKQUEUE */
	char rest[8];		/* not empty */
};

/* The workqueue's name, or what its work has called itself. An id keeps its meaning. */
struct sp_workqueue {
	__u64 id;
	char name[SP_QUEUE_LEN];
};

/*
 * A stack id is one of these, the id of an SP_REC_STACK of the same snapshot,
 * or, for a user stack, the id of an SP_REC_USER_COPY.
 */
enum sp_stack_id {
	SP_STACK_NONE,		/* there is none, or none was asked for */
	SP_STACK_LOST,		/* "[lost]": the stack store was full */
	SP_STACK_NEW,		/* "[new task]": it has not run yet */
	SP_STACK_UNKNOWN,	/* "[unknown]": it could not be taken */
	SP_STACK_FIRST
};

#define SP_STACK_COPY	0x80000000U	/* set in the id of a copy */

enum sp_stack_flags {
	SP_STACK_USER = 1,
	SP_STACK_TRUNCATED = 2,	/* there were more frames */
	/*
	 * A user stack that rules have led through to its end. Its last word is no
	 * frame: the low half is the sum of those rules, for the reader to check.
	 */
	SP_STACK_WHOLE = 4,
};

/*
 * Frames are innermost first. A user stack starts at the program counter and
 * goes on by frame pointer or by rule, unchecked; it is to be read against the
 * mappings that process @tgid had at @time_ns.
 */
struct sp_stack {
	__u32 id;
	__u32 tgid;
	__u32 flags;
	__u32 nr;
	__u64 time_ns;
	__u64 frames[];
};

/*
 * A step from a user frame to its caller on x86-64, in words. The CFA, which is the
 * caller's stack pointer, is so far above the stack or frame pointer. The return address
 * is just below it, and the caller's frame pointer so far below, or with 0 unchanged.
 */
enum sp_user_rule {
	SP_RULE_CFA_MASK = 0xffff,
	SP_RULE_FROM_FP = 0x10000,
	SP_RULE_FP_SHIFT = 17,
	SP_RULE_OUTERMOST = SP_RULE_CFA_MASK,	/* the whole rule */
};

#define SP_NR_USER_REGS	32

enum sp_copy_flags {
	/*
	 * The task is still off the CPU and no memory follows. The reader can
	 * fetch it: it is valid while the task's voluntary and involuntary
	 * context switches add up to @switches, and it is not running.
	 */
	SP_COPY_REMOTE = 1,
	SP_COPY_TRUNCATED = 2,	/* as SP_STACK_TRUNCATED, for @frames */
	SP_COPY_WANTS_RULES = 4,	/* with them, the same stack would need no copy */
};

#define SP_MAX_PIECES	2

struct sp_user_piece {
	__u64 start;
	__u64 bytes;
};

/*
 * User registers and stack memory, to be unwound by CFI. A copy is sent once,
 * and its id stays valid. It can come any number of drains before the rows that
 * name it, or one after. Memory from @sp upwards follows the frames, and then that
 * of @pieces, which lead to a stack that the task has left. @bytes is all of it.
 */
struct sp_user_copy {
	__u32 id;
	__u16 flags;
	__u16 exec_id;			/* tells the programs of one process apart */
	__u32 tid;
	__u32 tgid;
	__u64 time_ns;
	__u64 switches;
	__u64 ip;
	__u64 sp;
	__u64 regs[SP_NR_USER_REGS];	/* by DWARF number */
	__u32 valid_regs;		/* a bit for each of @regs */
	__u32 nr;			/* @frames, as in struct sp_stack */
	__u64 bytes;
	struct sp_user_piece pieces[SP_MAX_PIECES];
	__u64 frames[];
};

/*
 * A task at some place in its code. @comm is padded with zeros. The default
 * instance merges the rows of threads that have exited, under ids of 0, and
 * for want of room rows of any threads, under SP_ID_MERGED.
 */
#define SP_ID_MERGED	0xffffffffU

struct sp_party {
	char comm[SP_COMM_LEN];
	__u32 kstack:24;
	__u32 tag:8;		/* its meaning is the row's */
	__u32 ustack;
	__u32 tid;
	__u32 tgid;
};

/* Blocked time is @total_ns - @runq_ns. */
struct sp_wait_sum {
	__u64 count;
	sp_total_t total_ns;
	__u64 max_ns;
	sp_total_t runq_ns;
};

struct sp_offcpu_row {
	struct sp_party task;	/* tag: enum sp_state */
	struct sp_wait_sum sum;
};

/* In the default instance the waker's ids are no key: they are the latest. */
struct sp_offwake_row {
	struct sp_party task;	/* tag: enum sp_state */
	struct sp_party waker;	/* tag: enum sp_waker_kind */
	struct sp_wait_sum sum;
};

/*
 * Histograms of nanoseconds. Bucket i is the value i below 8, and from there
 * [8 + i % 8, 9 + i % 8) << (i / 8 - 1). The last has all above it too.
 *
 * Powers of two of a microsecond or millisecond are no bucket edges, so values
 * are divided by the setting "runqlat_unit" for the buckets as follows: a value
 * v counts as v * 1024 / 1000 with "us", and as v * 1048576 / 1000000 with
 * "ms", rounded down. Then 1024 is exactly 1 us, or 1048576 exactly 1 ms.
 */
#define SP_HIST_STEPS	8
#define SP_HIST_BUCKETS	(42 * SP_HIST_STEPS)

struct sp_hist {
	sp_total_t total_ns;
	__u64 max_ns;
	__u64 buckets[SP_HIST_BUCKETS];
};

/* Every wait of the selected tasks for one CPU. These are never lost. */
struct sp_runq_cpu {
	__u32 cpu;
	__u32 reserved;
	struct sp_hist hist;
};

/*
 * Buckets @octave * 8 and up of one group's histogram, under "runqlat_by".
 * @group is a thread id, a process id, or the inode number of a PID namespace
 * or of a cgroup's directory. @comm is set for threads and processes.
 */
struct sp_runq_row {
	__u64 group;
	__u64 octave;
	char comm[SP_COMM_LEN];
	sp_total_t total_ns;
	__u64 max_ns;
	__u64 buckets[SP_HIST_STEPS];
};

struct sp_occupant {
	char comm[SP_COMM_LEN];
	__u32 tid;
	__u32 tgid;
	__u64 ran_ns;
};

enum sp_event_flags {
	SP_EVENT_CLIPPED = 1,	/* it began before the window */
	SP_EVENT_MIGRATED = 2,	/* it got another CPU than it was queued on */
	SP_EVENT_KTHREAD = 4,
	SP_EVENT_UNSAMPLED = 8,	/* a run that no tick or timer looked at */
};

/* Waits of one class make room only for each other. */
enum sp_wait_class {
	SP_WAIT_STALL,		/* uninterruptible, stopped, for a lock, or for room to write */
	SP_WAIT_RUNQ,		/* mostly for a CPU */
	SP_WAIT_SLEEP,		/* until a task or the network has something for it */
	SP_WAIT_IDLE,		/* until a timer or a device does; a kernel thread's; or unknown */
	SP_NR_WAIT_CLASSES,
	SP_ANY_WAIT_CLASS = SP_NR_WAIT_CLASSES
};

/*
 * One time off the CPU. A task's waits are numbered by its count of context switches,
 * so a reader can tell where one is missing, and after which of them it woke another.
 * A task that is running has its next wait as an ongoing one, of no length.
 */
struct sp_wait_event {
	struct sp_party task;	/* tag: enum sp_state */
	struct sp_party waker;	/* tag: enum sp_waker_kind */
	__u64 start_ns;
	__u64 end_ns;
	__u64 runq_ns;		/* the last part of it */
	__u32 switches;
	__u32 waker_switches;	/* the waker's latest wait, if it is a task */
	__u32 cpu;		/* that it got; if it is ongoing, its latest */
	__u16 class;
	__u16 flags;		/* enum sp_event_flags */
};

#define SP_RUNQ_BITS	41
#define SP_COARSE_SHIFT	16

/* A wait that has ended, in a private instance. The rest of it is in its pattern. */
struct sp_packed_wait {
	__u64 start_ns;
	__u64 length_ns:57;
	__u64 class:2;
	__u64 flags:4;		/* enum sp_event_flags */
	__u64 coarse:1;		/* @runq is in units of 2^SP_COARSE_SHIFT ns */
	__u64 runq:SP_RUNQ_BITS;
	__u64 pattern:64 - SP_RUNQ_BITS;
	__u32 switches;
	__u32 waker_switches;
};

struct sp_packed_waits {
	__u32 cpu;
	__u32 nr;
	struct sp_packed_wait waits[];
};

/* Between these times, waits of @class that are under @shortest_ns may be missing. */
struct sp_gap {
	__u64 start_ns;
	__u64 end_ns;
	__u64 shortest_ns;
	__u32 class;
	__u32 filtered;		/* they were not wanted */
};

#define SP_MAX_OCCUPANTS	8

/* A long wait for a CPU. Time that is not accounted for went to other tasks. */
struct sp_runq_wait {
	struct sp_party task;	/* tag: enum sp_state; no stacks */
	__u64 end_ns;
	__u64 wait_ns;
	__u64 idle_ns;		/* @cpu ran nothing */
	struct sp_occupant prev; /* ran last; comm is "" for an idle CPU */
	__u32 cpu;		/* where it was queued */
	__u16 flags;
	__u16 nr;
	struct sp_occupant ran[]; /* longest first */
};

enum sp_sample_flags {
	SP_SAMPLE_USER = 1,	/* the CPU was in user mode */
	SP_SAMPLE_TRUNCATED = 2,
};

struct sp_run_sample {
	__u64 offset_ns;	/* from the start of the run */
	__u64 gap_ns;		/* interrupts off since the sample before */
	__u32 ustack;		/* SP_STACK_NONE or a copy */
	__u16 flags;
	__u16 nr;
	__u64 frames[];		/* kernel */
};

/* A long run. @nr_kept struct sp_run_sample follow, oldest first. */
struct sp_run {
	struct sp_party task;	/* no tag, no stacks */
	__u64 start_ns;
	__u64 length_ns;
	__u64 user_ns;		/* sampled; the rest was in the kernel */
	__u64 starved_ns;	/* sampled: another task waited for this CPU */
	__u64 gap_ns;		/* all gaps, with one after the last sample */
	__u32 cpu;
	__u32 flags;
	__u32 nr_taken;
	__u32 nr_kept;
};

struct sp_span_sum {
	__u64 count;
	sp_total_t total_ns;
	__u64 max_ns;
};

/* A lock is its address, with one of these in the low bits. */
enum sp_lock_type {
	SP_LOCK_MUTEX,
	SP_LOCK_RWSEM,
	SP_LOCK_PERCPU_RWSEM,
	SP_LOCK_SEMAPHORE,
	SP_LOCK_RT_MUTEX,
	SP_LOCK_TYPE_MASK = 7
};

enum sp_access {
	SP_ACCESS_MUTEX,
	SP_ACCESS_READ,		/* of an rwsem; only its waits are counted */
	SP_ACCESS_WRITE,
};

/*
 * The kernel stack starts at the caller of mutex_lock(), and has at most
 * "mutex_depth" frames. An acquisition that did not wait counts as a wait of
 * 0 ns, when it is unlocked. @lock is set for waits that were contended, and
 * with "mutex_by_lock" for everything.
 */
struct sp_mutex_row {
	struct sp_party task;	/* tag: enum sp_access */
	__u64 lock;
	struct sp_span_sum wait;
	struct sp_span_sum hold;
	__u64 interrupted;	/* waits that ended without the lock */
};

/*
 * Who held @lock while others waited. The stack is where it took the lock, or
 * SP_STACK_UNKNOWN. The last three add up to the time for which it had waiters.
 */
struct sp_holder_row {
	struct sp_party holder;
	__u64 lock;
	__u64 count;
	sp_total_t waited_ns;	/* summed over the waiters */
	sp_total_t running_ns;
	sp_total_t runnable_ns;
	sp_total_t blocked_ns;
};

enum sp_activity {
	SP_RUNNING,
	SP_RUNNABLE,
	SP_BLOCKED,
};

enum sp_open_kind {
	SP_OPEN_HELD,
	SP_OPEN_AWAITED,
};

/*
 * A lock that is held or awaited now. Always SP_REC_ONGOING. The owner of an
 * awaited lock is always listed, with SP_EVENT_CLIPPED if it was not seen to
 * take it: then @length_ns is how long it has been known to have it. A wait that
 * began before the window has that flag too.
 */
struct sp_mutex_open {
	struct sp_party task;	/* tag: enum sp_activity */
	__u64 lock;
	__u64 length_ns;
	__u16 kind;
	__u16 access;
	__u32 flags;
};

/* A thread's claim to a CPU, the strongest first. */
enum sp_rank {
	SP_RANK_UNKNOWN,
	SP_RANK_REALTIME,	/* SCHED_FIFO, SCHED_RR or SCHED_DEADLINE */
	SP_RANK_NICE_0 = 22,	/* plus its nice value */
	SP_RANK_IDLE = 42,	/* SCHED_IDLE */
};

/*
 * Where a thread's time went, whatever the state and length filters say. With
 * the ongoing row, the parts add up to the thread's life within the window.
 */
struct sp_thread_row {
	struct sp_party task;	/* tag: 1 for a kernel thread; no stacks */
	__u64 first_ns;		/* what these times span */
	__u64 last_ns;
	__u64 running_ns;
	__u64 runq_ns;
	__u64 blocked_ns[SP_NR_STATES];
	__u64 switches;
	__u64 read_bytes;	/* from storage */
	__u64 written_bytes;	/* to it, or to pages that it will get */
	__u32 parent_tgid;	/* when it was first seen */
	__u16 exited;
	/* Only an ongoing row has these. */
	__u16 rank;
	__u32 inner_tid;	/* in the thread's own PID namespace */
	__u16 cpu;		/* the latest, plus 1 */
	__u16 cpus_allowed;
};

enum sp_object_kind {
	SP_OBJECT_NONE,
	SP_OBJECT_KERNEL_LOCK,
	SP_OBJECT_FILE_LOCK,
	SP_OBJECT_FUTEX,
	SP_OBJECT_SEMAPHORE,	/* of System V */
	SP_OBJECT_PIPE,
	SP_OBJECT_SOCKET,
	SP_OBJECT_FILE,		/* its data, or whatever else its file system or driver needs */
	SP_OBJECT_FROZEN_FS,
	SP_OBJECT_FREEZER,	/* of the task's cgroup */
};

enum sp_awaited_flags {
	SP_AWAITED_CLIPPED = 1,		/* the wait began before the window */
	SP_AWAITED_INFERRED = 2,	/* a file that the call was not given, but may be for */
	SP_AWAITED_FULL = 4,		/* it waits to write to a pipe or a socket */
	SP_AWAITED_SERVES = 8,		/* a socket that is a server's end, or has no other */
	SP_AWAITED_STORED = 16,		/* a file whose data a disk or a server has */
};

#define SP_PATH_LEN	512
#define SP_MAX_HOLDERS	8

/*
 * What a task waits for. It is SP_REC_ONGOING if the task has waited since before
 * a "look ongoing" began. Devices are the kernel's numbers, with 20 bits of minor.
 */
struct sp_awaited {
	struct sp_party task;	/* tag: enum sp_state; no user stack */
	__u64 start_ns;
	__u64 length_ns;
	__u64 switches;		/* as in struct sp_user_copy */
	__u64 lock;		/* a kernel lock, or 0 */
	__u64 address;		/* of a futex, or of the operations on a set of semaphores */
	__u32 value;		/* what the task found in that futex, or the id of that set */
	__u32 key;		/* of its holders in this snapshot, or 0 */
	__u64 inode;
	__u32 fs_device;
	__u32 block_device;	/* that of the file system, or the file itself; or 0 */
	__u32 kind;
	__u32 flags;
	char syscall[24];	/* "" outside of one, and for a rare one */
	char name[96];		/* of a lock that is a member of something, a pipe or a socket */
	char fs_type[16];	/* "" if there is no file or file system to the object */
	char fs_id[32];
	char path[];		/* within that; it starts with "..." if it was cut */
};

/* Why a task is taken for a holder, the surest first. */
enum sp_evidence {
	SP_EVIDENCE_OWNER,	/* the lock says so */
	SP_EVIDENCE_OPEN,	/* its process has the locked file open, or the other end */
	SP_EVIDENCE_LAST_READER, /* it took the lock last, and its stack refers to that */
	SP_EVIDENCE_STACK,	/* only the latter */
	SP_EVIDENCE_GUESS,	/* only the former */
	SP_EVIDENCE_LISTENS,	/* its process has yet to accept the connection */
	SP_EVIDENCE_LAST_TAKER,	/* its process was the last to change the semaphore */
	SP_NR_EVIDENCES
};

/* An object has up to SP_MAX_HOLDERS of these, and one more for its last reader. */
struct sp_owner {
	struct sp_party task;	/* tag: enum sp_evidence; no user stack */
	__u32 key;
	__u32 activity;
};

#endif /* SP_UAPI_H */
