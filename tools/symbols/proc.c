// SPDX-License-Identifier: GPL-2.0
#include "proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/uio.h>

#define MAX_LINKS	40
#define MAX_DEPTH	128
#define PIECE		4096
#define MAX_PIECES	64

static void parse_status_line(const char *line, struct sym_status *status)
{
	const char *last = strrchr(line, '\t');

	if (!last)
		return;
	if (starts_with(line, "State:"))
		status->state = last[1];
	else if (starts_with(line, "Tgid:"))
		status->tgid = (pid_t)strtol(last, NULL, 10);
	else if (starts_with(line, "NStgid:"))
		status->inner_tgid = (pid_t)strtol(last, NULL, 10);
	else if (starts_with(line, "Uid:"))
		status->uid = strtoul(last, NULL, 10);
	else if (starts_with(line, "voluntary_ctxt_switches:") ||
		 starts_with(line, "nonvoluntary_ctxt_switches:"))
		status->switches += strtoull(last, NULL, 10);
}

int sym_proc_status(pid_t tgid, pid_t tid, struct sym_status *status)
{
	char path[64], *line = NULL;
	size_t room = 0;
	FILE *file;

	memset(status, 0, sizeof(*status));
	snprintf(path, sizeof(path), "/proc/%d/task/%d/status", tgid, tid);
	file = fopen(path, "re");
	if (!file)
		return -ESRCH;
	while (getline(&line, &room, file) > 0)
		parse_status_line(line, status);
	free(line);
	fclose(file);
	return status->state ? 0 : -ESRCH;
}

bool sym_proc_is_ours(void)
{
	char self[32] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

static int open_live_thread(long tid)
{
	char path[32], byte;
	int dir;

	snprintf(path, sizeof(path), "/proc/%ld", tid);
	dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (dir >= 0 && readlinkat(dir, "root", &byte, 1) < 0)
		close_fd(&dir);
	return dir;
}

int sym_proc_open(pid_t tgid)
{
	int dir = open_live_thread(tgid);
	struct dirent *entry;
	char path[32];
	DIR *threads;

	if (dir >= 0)
		return dir;
	snprintf(path, sizeof(path), "/proc/%d/task", tgid);
	threads = opendir(path);
	if (!threads)
		return -ESRCH;
	while (dir < 0 && (entry = readdir(threads)))
		dir = open_live_thread(strtol(entry->d_name, NULL, 10));
	closedir(threads);
	return dir < 0 ? -ESRCH : dir;
}

FILE *sym_proc_stream(int proc, const char *name)
{
	int fd = proc < 0 ? -1 : openat(proc, name, O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (!file)
		close_fd(&fd);
	return file;
}

bool sym_proc_stat(int proc, u64 fields[SYM_STAT_FIELDS])
{
	FILE *file = sym_proc_stream(proc, "stat");
	const char *p = NULL;
	char text[1024] = "";

	if (!file)
		return false;
	if (fread(text, 1, sizeof(text) - 1, file))
		p = strrchr(text, ')');
	fclose(file);
	for (int i = 3; p && i < SYM_STAT_FIELDS; i++) {
		p = strchr(p + 1, ' ');
		fields[i] = p ? strtoull(p, NULL, 10) : 0;
	}
	return p;
}

/* The end of the stack is not known, and a read stops short only between pieces. */
static ssize_t read_memory(pid_t tid, u64 address, void *to, size_t size)
{
	struct iovec local = { to, 0 }, remote[MAX_PIECES];
	size_t nr, length;

	for (nr = 0; nr < MAX_PIECES && local.iov_len < size; nr++) {
		length = PIECE - address % PIECE;
		if (length > size - local.iov_len)
			length = size - local.iov_len;
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		remote[nr] = (struct iovec){ (void *)address, length };
		address += length;
		local.iov_len += length;
	}
	return process_vm_readv(tid, &local, 1, remote, nr, 0);
}

/* For kernels without that call. It comes second because it can read a device. */
static ssize_t read_mem_file(pid_t tgid, u64 address, void *to, size_t size)
{
	int proc = sym_proc_open(tgid);
	FILE *mem = sym_proc_stream(proc, "mem");
	ssize_t done;

	close_fd(&proc);
	if (!mem)
		return -1;
	done = pread(fileno(mem), to, size, (off_t)address);
	fclose(mem);
	return done;
}

ssize_t sym_proc_read(pid_t tgid, pid_t tid, u64 address, void *to, size_t size)
{
	ssize_t done = read_memory(tid, address, to, size);

	return done < 0 && errno == ENOSYS ? read_mem_file(tgid, address, to, size) : done;
}

int sym_reopen(int fd, struct stat *info)
{
	char path[32];

	/* Opening a FIFO would block, and opening a device can have any effect. */
	if (fd < 0 || fstat(fd, info) || !S_ISREG(info->st_mode))
		return -EINVAL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

struct sym_version sym_version_of(const struct stat *info)
{
	return (struct sym_version){
		info->st_dev, info->st_ino, info->st_size, timespec_ns(info->st_mtim)
	};
}

struct path_walk {
	int dirs[MAX_DEPTH];	/* from the root, which is the caller's, to where we are */
	int depth;
	int links;
	char rest[2 * PATH_MAX];
};

static void climb_to(struct path_walk *walk, int depth)
{
	while (walk->depth > depth && walk->depth > 0)
		close(walk->dirs[walk->depth--]);
}

/* Puts the text of a link before @after, which is what remains of the path. */
static int expand_link(struct path_walk *walk, int link, const char *after)
{
	size_t tail = strlen(after) + 1;
	char target[PATH_MAX];
	ssize_t length = readlinkat(link, "", target, sizeof(target));

	if (length <= 0 || ++walk->links > MAX_LINKS || length + 1 + tail > sizeof(walk->rest))
		return -ELOOP;
	memmove(walk->rest + length + 1, after, tail);
	memcpy(walk->rest, target, length);
	walk->rest[length] = '/';
	if (target[0] == '/')
		climb_to(walk, 0);
	return 0;
}

static int walk_path(struct path_walk *walk)
{
	char *rest = walk->rest, *name;
	struct stat info;
	int fd, err;

	while ((name = strsep(&rest, "/"))) {
		if (!*name || !strcmp(name, "."))
			continue;
		if (!strcmp(name, "..")) {
			climb_to(walk, walk->depth - 1);
			continue;
		}
		if (walk->depth == MAX_DEPTH - 1)
			return -ENAMETOOLONG;
		fd = openat(walk->dirs[walk->depth], name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		if (fd < 0)
			return -ENOENT;
		if (fstat(fd, &info) || !S_ISLNK(info.st_mode)) {
			walk->dirs[++walk->depth] = fd;
			continue;
		}
		err = expand_link(walk, fd, rest ? rest : "");
		close(fd);
		if (err)
			return err;
		rest = walk->rest;
	}
	return 0;
}

int sym_open_in_root(int root, const char *path)
{
	struct path_walk walk = { .dirs = { root } };
	int fd;

	if (root < 0)
		return -ENOENT;
	snprintf(walk.rest, sizeof(walk.rest), "%s", path);
	fd = walk_path(&walk);
	if (!fd)
		fd = fcntl(walk.dirs[walk.depth], F_DUPFD_CLOEXEC, 0);
	climb_to(&walk, 0);
	return fd;
}
