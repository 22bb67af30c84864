// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "lib/replace.h"

/* glibc 2.17 lacks it. */
#ifndef O_TMPFILE
#define O_TMPFILE	(020000000 | O_DIRECTORY)
#endif

#define TEMPORARY_SIZE	48

static __noreturn void refuse(const struct replacement *file, const char *why)
{
	die("cannot write to %s: %s", file->out == stdout ? "standard output" : file->name, why);
}

static __noreturn void give_up(const struct replacement *file)
{
	refuse(file, strerror(errno));
}

static void name_temporary(char name[TEMPORARY_SIZE])
{
	snprintf(name, TEMPORARY_SIZE, ".schedprobe-%d-%" PRIx64, getpid(), monotonic_ns());
}

static int create(int dir, const char *name)
{
	return openat(dir, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static int create_nameless(int dir)
{
	int fd = openat(dir, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	char name[TEMPORARY_SIZE];

	if (fd >= 0)
		return fd;
	/* Linux 3.10 and NFS have no O_TMPFILE. */
	name_temporary(name);
	fd = create(dir, name);
	if (fd >= 0)
		unlinkat(dir, name, 0);
	return fd;
}

static int open_in_place(const struct replacement *file)
{
	const struct path *path = &file->path;
	int flags = O_WRONLY | O_NOCTTY | O_CLOEXEC, fd;
	struct stat opened;

	/* The shell has opened this file, and has emptied it if the user wanted that. */
	if (S_ISLNK(path->status.st_mode))
		return openat(path->dir, path->name, flags | O_APPEND);
	if (S_ISFIFO(path->status.st_mode) && !path->trusted)
		refuse(file, "another user could have planted that FIFO; redirect standard output to it");
	fd = openat(path->dir, path->name, flags | O_NOFOLLOW);
	if (fd >= 0 && (fstat(fd, &opened) || opened.st_dev != path->status.st_dev ||
			opened.st_ino != path->status.st_ino))
		refuse(file, "it was replaced while it was being opened");
	return fd;
}

FILE *replace_open(struct replacement *file, const char *name, enum file_access access)
{
	const struct path *path = &file->path;
	const char *fault;
	int fd;

	*file = (struct replacement){ .name = name, .access = access };
	if (streq(name, "-")) {
		file->out = stdout;
		return stdout;
	}
	fault = path_resolve(&file->path, name);
	if (fault)
		refuse(file, fault);
	file->pending = !path->exists || S_ISREG(path->status.st_mode);
	/* A rename would replace a file that its owner has made read-only. */
	if (file->pending && path->exists && geteuid() && faccessat(path->dir, path->name, W_OK, 0))
		give_up(file);
	fd = file->pending ? create_nameless(path->dir) : open_in_place(file);
	file->out = fd < 0 ? NULL : fdopen(fd, "w");
	if (!file->out)
		give_up(file);
	return file->out;
}

/* Some file systems have no owners or modes, so this cannot fail. */
static void set_rights(const struct replacement *file, int fd)
{
	const struct path *old = &file->path;
	mode_t mode = file->access == FILE_PUBLIC ? 0644 : 0600;
	uid_t uid = old->status.st_uid;
	gid_t gid = old->status.st_gid;

	if (old->exists && old->trusted) {
		/* The old group's rights must not pass to another group. */
		mode = old->status.st_mode & (fchown(fd, uid, gid) ? 0707 : 0777);
	} else if (file->access == FILE_PRIVATE && sudo_caller(&uid, &gid) && fchown(fd, uid, gid)) {
		notice("warning: cannot give %s to the user who called sudo: %s", file->name,
		       strerror(errno));
	}
	fchmod(fd, mode);
}

/* Copies what was written to @fd, which takes over as the stream's file and is closed. */
static bool move_to(FILE *out, int fd)
{
	off_t offset = 0;
	ssize_t sent;
	bool moved;

	if (fd < 0)
		return false;
	do
		sent = sendfile(fd, fileno(out), &offset, 1 << 20);
	while (sent > 0);
	moved = !sent && !fsync(fd) && dup3(fd, fileno(out), O_CLOEXEC) >= 0;
	close(fd);
	return moved;
}

static bool put_in_place(struct replacement *file, const char *temporary)
{
	const struct path *path = &file->path;
	int fd = fileno(file->out);
	char link[32];

	/* Only a file from O_TMPFILE can be given a name. */
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (linkat(AT_FDCWD, link, path->dir, temporary, AT_SYMLINK_FOLLOW) &&
	    !move_to(file->out, create(path->dir, temporary)))
		return false;
	set_rights(file, fd);
	if (!renameat(path->dir, temporary, path->dir, path->name))
		return true;
	/* A file that is mounted by itself, as into a container, can only be overwritten. */
	return errno == EBUSY &&
	       move_to(file->out, openat(path->dir, path->name,
					 O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC));
}

void replace_commit(struct replacement *file)
{
	char temporary[TEMPORARY_SIZE];
	sigset_t all, usual;
	int error;

	if (fflush(file->out) || ferror(file->out) || (file->pending && fsync(fileno(file->out))))
		give_up(file);
	if (!file->pending)
		return;
	name_temporary(temporary);
	/* No signal may end the program while the temporary name exists. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	error = put_in_place(file, temporary) ? 0 : errno;
	unlinkat(file->path.dir, temporary, 0);
	sigprocmask(SIG_SETMASK, &usual, NULL);
	if (error)
		refuse(file, strerror(error));
	file->pending = false;
}

void replace_sync(struct replacement *file)
{
	if (fdatasync(fileno(file->out)) && errno != EINVAL && errno != EROFS)
		give_up(file);
}

void replace_abandon(struct replacement *file)
{
	FILE *out = file->out;

	if (out == stdout)
		return;
	file->out = NULL;
	if (fclose(out))
		give_up(file);
	close(file->path.dir);
}

void replace_close(struct replacement *file)
{
	replace_commit(file);
	replace_abandon(file);
}
