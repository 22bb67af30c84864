// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/path.h"
#include "store/folder.h"

#define NAME_PREFIX	"schedprobe-"
#define FOUR_DIGITS	"[0-9][0-9][0-9][0-9]"
#define NAME_PATTERN	NAME_PREFIX FOUR_DIGITS FOUR_DIGITS "-" FOUR_DIGITS FOUR_DIGITS \
			"T" FOUR_DIGITS "[0-9][0-9]Z.rec"

/* History is deleted by whole files, so each holds this share of it. */
#define NR_FILES	16
/* What is left free on the disk: this share of it, up to a limit. */
#define RESERVE_SHARE	20
#define MAX_RESERVE	(1024 * MIB)
#define BLOCK_BYTES	4096
#define LOCK_TRIES	100

struct file {
	char *name;
	u64 size;
	u64 expires_ns;		/* by CLOCK_BOOTTIME, which no step of the real time moves */
};

struct folder {
	const char *name;
	int dir;
	u64 max_bytes;
	u64 keep_ns;
	struct file *files;	/* oldest first */
	size_t nr, room;
	u64 sequence;		/* of the newest */
	int fd;			/* of that, while it is being written; else -1 */
	u64 opened_ns;
	u64 short_bytes;	/* what the files took when the disk ran short; else UINT64_MAX */
	const char *trouble;	/* why the last chunk was dropped */
};

static int is_recording(const struct dirent *entry)
{
	return !fnmatch(NAME_PATTERN, entry->d_name, 0) &&
	       (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN);
}

int folder_list(const char *name, struct dirent ***names)
{
	return scandir(name, names, is_recording, alphasort);
}

bool folder_has_recorder(const char *name)
{
	int dir = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool locked = dir >= 0 && flock(dir, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	close_fd(&dir);
	return locked;
}

static void add_file(struct folder *f, const char *name, u64 size, u64 age_ns)
{
	f->files = grow(f->files, &f->room, f->nr + 1, sizeof(*f->files));
	f->files[f->nr++] = (struct file){
		xasprintf("%s", name), size, clock_ns(CLOCK_BOOTTIME) + excess(f->keep_ns, age_ns)
	};
}

static void find_files(struct folder *f)
{
	struct dirent **names;
	int nr = scandirat(f->dir, ".", &names, is_recording, alphasort);
	struct stat status;

	if (nr < 0)
		die("cannot read %s: %s", f->name, strerror(errno));
	for (int i = 0; i < nr; i++) {
		const char *name = names[i]->d_name;

		f->sequence = strtoull(name + strlen(NAME_PREFIX), NULL, 10);
		if (!fstatat(f->dir, name, &status, AT_SYMLINK_NOFOLLOW) &&
		    S_ISREG(status.st_mode) && status.st_uid == geteuid())
			add_file(f, name, status.st_size,
				 excess(clock_ns(CLOCK_REALTIME), timespec_ns(status.st_mtim)));
		free(names[i]);
	}
	free(names);
}

static int open_directory(const char *name)
{
	char *plain = xasprintf("%s", name);
	const char *fault;
	struct path path;
	int dir;

	while (strlen(plain) > 1 && ends_with(plain, "/"))
		plain[strlen(plain) - 1] = '\0';
	fault = path_resolve(&path, plain);
	if (fault)
		die("cannot write to %s: %s", name, fault);
	dir = !path.exists && mkdirat(path.dir, path.name, 0700) ? -1 :
	      openat(path.dir, path.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (dir < 0 || faccessat(dir, ".", W_OK, 0))
		die("cannot write to %s: %s", name, strerror(errno));
	close(path.dir);
	free(plain);
	return dir;
}

struct folder *folder_open(const char *name, u64 max_bytes, u64 keep_ns)
{
	struct folder *f = xzalloc(sizeof(*f));

	*f = (struct folder){ name, open_directory(name), max_bytes, keep_ns, .fd = -1,
			      .short_bytes = UINT64_MAX };
	/* The writer of a recorder that was just killed can still be at its last chunk. */
	for (int tries = 0; flock(f->dir, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; tries++) {
		if (tries == LOCK_TRIES)
			die("another schedprobe is recording into %s", name);
		usleep(20000);
	}
	find_files(f);
	return f;
}

static void end_file(struct folder *f)
{
	if (f->fd >= 0)
		close(f->fd);
	f->fd = -1;
}

static bool begin_file(struct folder *f)
{
	time_t now = time(NULL);
	char name[64], date[32];
	struct tm tm;

	strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &tm));
	snprintf(name, sizeof(name), NAME_PREFIX "%08" PRIu64 "-%s.rec", ++f->sequence % 100000000,
		 date);
	f->fd = openat(f->dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (f->fd < 0)
		return false;
	add_file(f, name, 0, 0);
	f->opened_ns = clock_ns(CLOCK_BOOTTIME);
	fsync(f->dir);
	return true;
}

static bool delete_oldest(struct folder *f)
{
	if (unlinkat(f->dir, f->files->name, 0) && errno != ENOENT)
		return false;
	free(f->files->name);
	memmove(f->files, f->files + 1, --f->nr * sizeof(*f->files));
	if (!f->nr)
		end_file(f);
	return true;
}

/* On the disk, with @more bytes in the newest file or in a new one. */
static u64 bytes_with(const struct folder *f, u64 more)
{
	u64 bytes = 0;

	for (size_t i = 0; i <= f->nr; i++) {
		u64 size = i < f->nr ? f->files[i].size : 0;

		if (i + (f->fd >= 0) == f->nr)
			size += more;
		bytes += (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
	}
	return bytes;
}

/* What may still be taken of the disk. */
static u64 spare_bytes(const struct folder *f)
{
	struct statvfs disk;

	if (fstatvfs(f->dir, &disk) || !disk.f_blocks)
		return UINT64_MAX / 2;
	return excess((u64)disk.f_bavail * disk.f_frsize,
		      min_u64((u64)disk.f_blocks * disk.f_frsize / RESERVE_SHARE, MAX_RESERVE));
}

/*
 * While the disk is short of room, the history keeps the size that it has. It does
 * not shrink, since whatever is filling the disk would only take that room too.
 */
static u64 allowed_bytes(struct folder *f, bool is_short)
{
	if (!is_short)
		f->short_bytes = UINT64_MAX;
	else if (f->short_bytes == UINT64_MAX)
		f->short_bytes = bytes_with(f, 0);
	return min_u64(f->max_bytes, f->short_bytes);
}

static bool is_complete(const struct folder *f, u64 allowed)
{
	struct stat status;

	return f->files[f->nr - 1].size >= allowed / NR_FILES ||
	       clock_ns(CLOCK_BOOTTIME) - f->opened_ns >= f->keep_ns / NR_FILES ||
	       fstat(f->fd, &status) || !status.st_nlink;
}

/* Returns NULL, or what is wrong. */
static const char *append_chunk(struct folder *f, const char *member, size_t size)
{
	u64 spare = spare_bytes(f), allowed = allowed_bytes(f, spare < size + BLOCK_BYTES);
	struct file *file;
	ssize_t written;

	/* Files are small enough to give up one by one when the disk runs short. */
	if (f->fd >= 0 && is_complete(f, min_u64(allowed, spare + bytes_with(f, 0))))
		end_file(f);
	if (size + BLOCK_BYTES > allowed)
		return allowed < f->max_bytes ? "its disk is nearly full" :
						"a chunk is larger than --max-size";
	while (f->nr && (bytes_with(f, size) > allowed ||
			 f->files->expires_ns <= clock_ns(CLOCK_BOOTTIME))) {
		if (!delete_oldest(f))
			return strerror(errno);
	}
	if (f->fd < 0 && !begin_file(f))
		return strerror(errno);

	file = &f->files[f->nr - 1];
	written = pwrite(f->fd, member, size, (off_t)file->size);
	if ((size_t)written != size || fdatasync(f->fd)) {
		int error = written >= 0 && (size_t)written < size ? ENOSPC : errno;

		if (ftruncate(f->fd, (off_t)file->size))
			end_file(f);
		return strerror(error);
	}
	file->size += size;
	file->expires_ns = clock_ns(CLOCK_BOOTTIME) + f->keep_ns;
	return NULL;
}

bool folder_append(struct folder *f, const char *member, size_t size)
{
	const char *trouble = append_chunk(f, member, size);

	if (trouble && !f->trouble)
		notice("warning: chunks are dropped until %s can take them: %s", f->name, trouble);
	f->trouble = trouble;
	return !trouble;
}

void folder_close(struct folder *f)
{
	end_file(f);
	close(f->dir);
	while (f->nr)
		free(f->files[--f->nr].name);
	free(f->files);
	free(f);
}
