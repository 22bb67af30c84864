// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/replace.h"

static __noreturn void give_up(const struct replacement *file)
{
	int error = errno;

	if (file->temporary)
		unlink(file->temporary);
	die("cannot write to %s: %s", file->out == stdout ? "standard output" : file->name,
	    strerror(error));
}

/* The kernel follows the links, as it refuses those that others have planted. */
static char *find_target(const struct replacement *file)
{
	int fd = open(file->name, O_PATH | O_CLOEXEC);
	char *target = NULL, link[32];
	struct stat status;

	if (fd < 0 && errno == ENOENT)
		return xasprintf("%s", file->name);
	if (fd < 0 || fstat(fd, &status))
		give_up(file);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (S_ISREG(status.st_mode))
		target = realpath(link, NULL);
	close(fd);
	return target;
}

static int create_temporary(struct replacement *file)
{
	const char *slash = strrchr(file->target, '/');
	char *path = xasprintf("%.*s.schedprobe-XXXXXX",
			       slash ? (int)(slash + 1 - file->target) : 0, file->target);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		give_up(file);
	file->temporary = path;
	return fd;
}

void replace_prepare(struct replacement *file, const char *name)
{
	*file = (struct replacement){ name, .out = streq(name, "-") ? stdout : NULL };
	if (file->out)
		return;
	file->target = find_target(file);
	if (!file->target) {
		file->out = fopen(name, "we");
		if (!file->out)
			give_up(file);
		return;
	}
	close(create_temporary(file));
	unlink(file->temporary);
	free(file->temporary);
	file->temporary = NULL;
}

/* That of the old file, or what a new one would get. */
static mode_t mode_of(const char *path)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	return stat(path, &status) ? 0666 & ~mask : status.st_mode & 0777;
}

FILE *replace_begin(struct replacement *file)
{
	int fd;

	signal(SIGXFSZ, SIG_IGN);
	if (!file->target)
		return file->out;
	fd = create_temporary(file);
	/* Some file systems have no modes. */
	fchmod(fd, mode_of(file->target));
	file->out = fdopen(fd, "w");
	if (!file->out)
		give_up(file);
	return file->out;
}

void replace_commit(struct replacement *file)
{
	FILE *out = file->out;

	if (fflush(out) || ferror(out) || (file->target && fsync(fileno(out))))
		give_up(file);
	if (out != stdout) {
		file->out = NULL;
		if (fclose(out))
			give_up(file);
	}
	if (file->target && rename(file->temporary, file->target))
		give_up(file);
	free(file->temporary);
	free(file->target);
}
