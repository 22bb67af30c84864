/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Look-ups: what a sleeping task waits for, and who holds that.
 *
 * No probe has to have seen the wait begin. The evidence is the task's stack, its
 * registers and the objects that those lead to. All of it is read with sp_peek(),
 * and no lock of the task or of an object is taken, so any of it can change or be
 * freed meanwhile. What makes a result true is that the task has not run from before
 * the first read until after the last: then it has waited for the same object all
 * through, and that object has stayed alive.
 *
 * A round of look-ups remembers what it has walked, so its cost is linear in the
 * number of tasks. Everything here may sleep.
 */
#ifndef SP_LOOKUP_H
#define SP_LOOKUP_H

#include <linux/futex.h>
#include <linux/ptrace.h>
#include <linux/sched.h>

#include "../functions.h"
#include "../lib/map.h"
#include "../lib/symbol.h"
#include "../uapi.h"

/* A task that is off the CPU, and a copy of its stack. */
struct sp_sleeper {
	struct task_struct *p;
	unsigned long switches;
	u64 kinds;			/* of the functions on its stack */
	unsigned long stack;
	unsigned long sp;		/* where @words are from */
	const unsigned long *first;	/* the words that its callers of the scheduler have there */
	const unsigned long *end;
	struct pt_regs regs;		/* of user space */
	unsigned long words[THREAD_SIZE / sizeof(long)];
};

#define sp_for_each_word(word, sleeper)					\
	for ((word) = (sleeper)->first; (word) < (sleeper)->end; (word)++)

/* Addresses. A file that is known only by its inode has no @file, and perhaps no @dentry. */
struct sp_file {
	unsigned long file;
	unsigned long dentry;
	unsigned long inode;
	unsigned long sb;
};

/* What a look-up has found. */
struct sp_found {
	struct sp_awaited row;
	char path[SP_PATH_LEN];		/* row.path */
	unsigned long object;		/* tells it from others that can have holders, or 0 */
	struct task_struct *owner;	/* with a reference, or NULL */
	struct task_struct *last_reader;	/* the same */
	bool shared;			/* a lock whose holders only their stacks can show */
	unsigned long container;	/* which that lock is a member of, or 0 */
	u64 open_as[2];			/* its holders have one of these open: see peers.c */
	u64 listener;			/* or else this */
};

struct sp_lookup {
	/* Is told of each holder of the object with that @key. */
	void (*holder)(struct sp_lookup *lookup, u32 key, struct task_struct *p,
		       enum sp_evidence evidence);
	void *context;
	struct pid_namespace *pid_ns;	/* for the ids in names */
	int error;			/* sticks */

	struct sp_map frames;		/* value: its SP_FN() */
	struct sp_map waiters;		/* by task. value: its wait list; extra: its switches */
	struct sp_map lists;		/* the wait lists that have been walked */
	struct sp_map blockers;		/* by request for a file lock. value: the granted one */
	struct sp_map mms;		/* value: the id of its process */
	struct sp_map objects;		/* value: its key; extra: its holders so far */
	struct sp_map shared;		/* by lock or container. value: the lock */
	struct sp_map last_readers;	/* by lock. value: the task */
	struct sp_map last_read;	/* by task. value: a lock that it was the last to read */
	struct sp_map open;		/* by open_as. value: the object */
	struct sp_map files;		/* the tables of open files that have been searched */
	struct sp_map requests;		/* by such a table. value: a file that awaits a reply */
	struct sp_map listeners;	/* by sp_found.listener. value: the id of a task with it */
	struct sp_map clients;		/* by object. value: its listener; extra: the one before */
	u64 last_client;
	bool thorough;			/* open files may be searched */
	bool has_mms;
	bool wants_sockets;
	u32 nr_keys;
	struct sp_sleeper sleeper;
	struct sp_found found;
	struct sp_name name;
	u64 frames_kept[SP_MAX_DEPTH];	/* for the caller */
};

/*
 * Most futexes are condition variables. The word of a lock that has waiters is 2 or 3 in the
 * C libraries, or has the kernel's bit for waiters and an owner. Rust parks a thread on all ones.
 */
static inline bool sp_futex_word_is_contended(u32 value)
{
	return value == 2 || value == 3 ||
	       ((value & FUTEX_WAITERS) && (value & FUTEX_TID_MASK) <= PID_MAX_LIMIT);
}

/* NULL without memory. */
struct sp_lookup *sp_lookup_begin(struct pid_namespace *pid_ns);
void sp_lookup_end(struct sp_lookup *lookup);

/* The SP_FN() of a kernel stack. */
u64 sp_lookup_kinds(struct sp_lookup *lookup, const u64 *frames, u32 nr);

/**
 * sp_lookup_sleeper() - choose the task that the next calls are about
 * @lookup: the round
 * @p: the task, to which the caller holds a reference until it is done with those
 * @switches: the low bits of sp_task_switches() as @p left the CPU
 * @frames: its kernel stack then
 * @nr: the number of @frames
 *
 * Return: false if it has run since.
 */
bool sp_lookup_sleeper(struct sp_lookup *lookup, struct task_struct *p, u32 switches,
		       const u64 *frames, u32 nr);

/*
 * What the sleeper waits for, up to the next call; NULL if it has been woken. The
 * caller fills in the task and the length. Owners are reported at once.
 */
struct sp_found *sp_lookup_object(struct sp_lookup *lookup);

/* Only the kernel lock that it waits for, with an enum sp_lock_type in the low bits; or 0. */
u64 sp_lookup_lock(struct sp_lookup *lookup);

/* After all objects: whether any is a lock whose holders are still to be searched for. */
static inline bool sp_lookup_has_shared(const struct sp_lookup *lookup)
{
	return lookup->shared.nr;
}

/* Report the sleeper for those of them that its stack refers to. */
void sp_lookup_shared(struct sp_lookup *lookup);

/* Last: report the processes that hold a file lock or have the other end of something. */
void sp_lookup_peers(struct sp_lookup *lookup);

/* The rest is for the files of this folder. */

/* As sp_map_add(), which sets the round's error if it fails. */
struct sp_map_slot *sp_lookup_note(struct sp_lookup *lookup, struct sp_map *map, u64 key);
/* For each step of a long walk: lets others run, and is false after any failure. */
bool sp_lookup_goes_on(struct sp_lookup *lookup);
/* Calls @visit with a reference to each task of the host. */
void sp_lookup_each_task(struct sp_lookup *lookup,
			 void (*visit)(struct sp_lookup *lookup, struct task_struct *p));
void sp_lookup_report(struct sp_lookup *lookup, unsigned long object, struct task_struct *p,
		      enum sp_evidence evidence);
/* Whether the task has not run since it was chosen. */
bool sp_sleeper_is_still(const struct sp_sleeper *sleeper);

/* syscalls.c. Sets the name of the sleeper's call, and returns the file that it was given, or 0. */
unsigned long sp_syscall_describe(const struct sp_sleeper *sleeper, struct sp_awaited *row);
bool sp_syscall_find_futex(const struct sp_sleeper *sleeper, struct sp_awaited *row);
bool sp_syscall_find_semaphore(const struct sp_sleeper *sleeper, struct sp_awaited *row);

/* files.c. Each of these returns whether @address is such an object, and sets @file if so. */
bool sp_file_of_file(unsigned long address, struct sp_file *file);
bool sp_file_of_inode(unsigned long address, struct sp_file *file);
bool sp_file_of_sb(unsigned long address, struct sp_file *file);
/* The first file that the sleeper's stack refers to in any way, and that @fits. */
bool sp_file_on_stack(const struct sp_sleeper *sleeper, struct sp_file *file,
		      bool (*fits)(const struct sp_file *file));
umode_t sp_file_type(const struct sp_file *file);
void sp_file_describe(const struct sp_file *file, struct sp_found *found);

/* The rest return whether the sleeper waits for such a thing, and fill in lookup->found if so. */

/* locks.c */
bool sp_find_kernel_lock(struct sp_lookup *lookup);
/* Only the owner. */
void sp_find_pi_owner(struct sp_lookup *lookup);

/* storage.c. @given is the file of the system call, or 0. */
bool sp_find_frozen_fs(struct sp_lookup *lookup, unsigned long given);
bool sp_find_file_lock(struct sp_lookup *lookup);
bool sp_find_storage(struct sp_lookup *lookup, unsigned long given);

/* channels.c */
bool sp_find_channel(struct sp_lookup *lookup, unsigned long given);

/* peers.c */
bool sp_find_request(struct sp_lookup *lookup);

#endif /* SP_LOOKUP_H */
