// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/sem.h>
#include <sys/stat.h>

#include "capture/futex.h"
#include "symbols/symbols.h"

/* For the questions of one chunk. Those that come later stay open. */
#define BUDGET_NS	(500 * NSEC_PER_MSEC)
/* The bits of a mutex's kind that glibc uses: type, protocol, sharing, elision and ceiling. */
#define MUTEX_KINDS	0x3f3U
#define MUTEX_SHARED	0x80U
#define RWLOCK_WRITTEN	3U

/* The starts of glibc's two, which are part of its ABI. */
struct glibc_mutex {
	u32 word, count, owner, users, kind;
};

struct glibc_rwlock {
	u32 readers, writers, phase_word, writers_word, unused[2], writer, shared;
};

struct futex {
	char *name;		/* NULL if it has no symbol */
	bool was_read;
	const char *type;	/* NULL unless it was found to be a lock with an owner */
	struct party owner;
};

/* Stand for every process of our PID namespace, and for every one below it. */
#define ANY_OF_OURS	UINT32_MAX
#define ANY_OTHER	0

static struct dict_entry *thread_entry(struct futexes *f, u32 tgid, u32 inner_tid)
{
	return dict_add(&f->threads, (u32[]){ tgid, inner_tid }, 2 * sizeof(u32));
}

static void list_threads(struct futexes *f, const struct table *rows)
{
	for (size_t i = 0; i < rows->nr; i++) {
		const struct thread_row *row = table_row(rows, i);
		struct dict_entry *entry;

		if (!row->ongoing || !row->inner_tid)
			continue;
		thread_entry(f, row->task.tgid, row->inner_tid)->value = i + 1;
		entry = thread_entry(f, row->inner_tid == row->task.tid ? ANY_OF_OURS : ANY_OTHER,
				     row->inner_tid);
		/* Two containers can each have a thread of that id. */
		entry->value = entry->value ? UINT64_MAX : i + 1;
	}
}

/* The thread that the process of @waiter knows as @id. */
static bool find_thread(struct futexes *f, const struct profile *profile,
			const struct party *waiter, u32 id, bool shared, struct party *thread)
{
	const struct table *rows = &profile->tables[TABLE_THREADS];
	u64 index;

	if (!f->threads.nr)
		list_threads(f, rows);
	index = thread_entry(f, waiter->tgid, id)->value;
	if (!index && shared)
		index = thread_entry(f, thread_entry(f, waiter->tgid, waiter->tid)->value ?
					ANY_OF_OURS : ANY_OTHER, id)->value;
	if (!index || index > rows->nr)
		return false;
	*thread = *(const struct party *)table_row(rows, index - 1);
	return true;
}

static struct sp_sleeper_id sleeper_of(const struct sp_awaited *from)
{
	return (struct sp_sleeper_id){ (pid_t)from->task.tgid, (pid_t)from->task.tid,
				       from->switches };
}

static void read_owner(struct futexes *f, const struct profile *profile,
		       const struct sp_awaited *from, const struct party *waiter,
		       struct futex *futex)
{
	const struct sp_sleeper_id sleeper = sleeper_of(from);
	struct glibc_rwlock rwlock;
	struct glibc_mutex mutex;
	/* Readers and writers wait on neighbouring words. */
	u64 rwlock_at = (from->address & ~UINT64_C(7)) - offsetof(struct glibc_rwlock, phase_word);

	if (!sp_symbols_read(f->symbols, &sleeper, from->address, &mutex, sizeof(mutex)))
		return;
	futex->was_read = true;
	if ((mutex.word == 2 || (mutex.word & FUTEX_TID_MASK) == mutex.owner) && mutex.users &&
	    !(mutex.kind & ~MUTEX_KINDS) &&
	    find_thread(f, profile, waiter, mutex.owner, mutex.kind & MUTEX_SHARED, &futex->owner))
		futex->type = "pthread mutex";
	else if (sp_symbols_read(f->symbols, &sleeper, rwlock_at, &rwlock, sizeof(rwlock)) &&
		 (rwlock.readers & RWLOCK_WRITTEN) == RWLOCK_WRITTEN && !rwlock.unused[0] &&
		 !rwlock.unused[1] && rwlock.shared <= 1 &&
		 find_thread(f, profile, waiter, rwlock.writer, rwlock.shared, &futex->owner))
		futex->type = "pthread rwlock";
	if (futex->type)
		dict_add(&f->owners, &futex->owner.tid, sizeof(futex->owner.tid));
}

/*
 * A lock is read once for all its waiters, and after the look. One of them may have
 * taken it in between, and would seem to be in a deadlock.
 */
static bool has_moved_on(const struct futexes *f, const struct sp_awaited *from)
{
	const struct sp_sleeper_id sleeper = sleeper_of(from);
	u32 word;

	return dict_find(&f->owners, &from->task.tid, sizeof(from->task.tid)) &&
	       !sp_symbols_read(f->symbols, &sleeper, from->address, &word, sizeof(word));
}

/* Says nothing of the address, which a recording must not give away. */
static u32 id_of(const struct sp_awaited *from)
{
	u64 secret[2], hash;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	memcpy(secret, (const void *)getauxval(AT_RANDOM), sizeof(secret));
	hash = from->address ^ secret[0];
	for (int round = 0; round < 3; round++)
		hash = ((hash ^ hash >> 31) + from->task.tgid + secret[1]) * 0x9e3779b97f4a7c15;
	return (u32)(hash >> 40);
}

static struct futex *find_futex(struct futexes *f, const struct profile *profile,
				const struct sp_awaited *from, const struct awaited_row *row)
{
	struct dict_entry *entry = dict_add(&f->known, (u64[]){ from->task.tgid, from->address },
					    2 * sizeof(u64));
	bool may_ask = f->symbols && f->spent_ns < BUDGET_NS;
	struct futex *futex = entry->pointer;
	u64 began_ns = monotonic_ns();

	if (!futex) {
		futex = xzalloc(sizeof(*futex));
		entry->pointer = futex;
		if (may_ask)
			futex->name = sp_symbols_variable(f->symbols, (pid_t)from->task.tgid,
							  from->address);
	}
	if (f->symbols && row->ongoing && !futex->was_read && !from->key &&
	    f->spent_ns < 2 * BUDGET_NS)
		read_owner(f, profile, from, &row->task, futex);
	f->spent_ns += monotonic_ns() - began_ns;
	return futex;
}

void futex_describe(struct futexes *f, struct profile *profile, const struct sp_awaited *from,
		    struct awaited_row *row)
{
	const struct futex *futex = find_futex(f, profile, from, row);
	const char *type = from->key ? "PI mutex" : futex->type ?: "lock";
	char *id = xasprintf("#%06x", id_of(from)), *name;

	/* The words of an rwlock are not at its start. */
	if (futex->name && streq(type, "pthread rwlock") &&
	    (ends_with(futex->name, "+0x8") || ends_with(futex->name, "+0xc")))
		*strrchr(futex->name, '+') = '\0';
	name = xasprintf("%s %s", type, futex->name ?: id);
	row->object.id = profile_add_string(profile, id);
	row->object.name = profile_add_name(profile, name, strlen(name));
	if (row->ongoing && futex->type && !has_moved_on(f, from))
		row->holder = futex->owner;
	free(id);
	free(name);
}

/* Ids of semaphores mean something else in another IPC namespace. */
static bool shares_ipc(u32 tid)
{
	struct stat ours, its;
	char path[48];

	snprintf(path, sizeof(path), "/proc/%u/ns/ipc", tid);
	return !stat("/proc/self/ns/ipc", &ours) && !stat(path, &its) && ours.st_ino == its.st_ino;
}

bool semaphore_describe(struct futexes *f, struct profile *profile, const struct sp_awaited *from,
			struct awaited_row *row)
{
	const struct sp_sleeper_id sleeper = sleeper_of(from);
	u64 began_ns = monotonic_ns();
	int id = (int)from->value, pid = 0;
	struct sembuf operation;
	char name[64];

	if (!f->symbols || !row->ongoing || f->spent_ns >= 2 * BUDGET_NS)
		return false;
	if (shares_ipc(row->task.tid) &&
	    sp_symbols_read(f->symbols, &sleeper, from->address, &operation, sizeof(operation)))
		pid = semctl(id, operation.sem_num, GETPID);
	f->spent_ns += monotonic_ns() - began_ns;
	/* One that it took last itself is how others give it work. */
	if (pid <= 0 || (u32)pid == row->task.tgid ||
	    !find_thread(f, profile, &row->task, (u32)pid, true, &row->holder))
		return false;
	snprintf(name, sizeof(name), "System V semaphore %d:%u", id, operation.sem_num);
	row->object.name = profile_add_string(profile, name);
	row->evidence = SP_EVIDENCE_LAST_TAKER;
	return true;
}

void futexes_forget(struct futexes *f)
{
	struct futex *futex;

	dict_for_each_pointer(futex, &f->known) {
		free(futex->name);
		free(futex);
	}
	dict_clear(&f->known);
	dict_clear(&f->threads);
	dict_clear(&f->owners);
	f->spent_ns = 0;
}
