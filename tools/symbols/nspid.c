// SPDX-License-Identifier: GPL-2.0
/*
 * Runs in a helper. Before 4.1, and on RHEL 7, a process's status lacks its id in its
 * own namespace. So this looks for the same process in its container's /proc.
 */
#include "nspid.h"
#include "proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#define MAX_PROCESSES	32768

/* What reads the same in every /proc. */
struct identity {
	u64 pid_namespace;
	u64 started;
	u64 code;
	u64 stack;
};

static u64 namespace_of(int dir, const char *path)
{
	struct stat info;

	return fstatat(dir, path, &info, 0) ? 0 : info.st_ino;
}

static bool identify(int proc, struct identity *identity)
{
	u64 fields[SYM_STAT_FIELDS];

	if (!sym_proc_stat(proc, fields))
		return false;
	*identity = (struct identity){
		namespace_of(proc, "ns/pid"), fields[SYM_STAT_STARTED], fields[SYM_STAT_CODE],
		fields[SYM_STAT_STACK],
	};
	return true;
}

/* Children that were forked within one tick look alike, and then none is taken. */
static pid_t find_only(DIR *processes, const struct identity *wanted)
{
	struct dirent *entry;
	pid_t found = 0;

	for (int i = 0; i < MAX_PROCESSES && (entry = readdir(processes)); i++) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		struct identity identity;
		bool same;
		int proc;

		if (pid <= 0)
			continue;
		proc = openat(dirfd(processes), entry->d_name,
			      O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		same = identify(proc, &identity) && !memcmp(&identity, wanted, sizeof(identity));
		close_fd(&proc);
		if (same && found)
			return 0;
		if (same)
			found = pid;
	}
	return found;
}

pid_t sym_find_inner_tgid(int proc, int root)
{
	struct identity wanted;
	struct statfs info;
	DIR *processes;
	pid_t found;
	int fd;

	if (!identify(proc, &wanted) ||
	    wanted.pid_namespace == namespace_of(AT_FDCWD, "/proc/self/ns/pid"))
		return 0;
	fd = openat(root, "proc", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	/* It must be the /proc of that very namespace, whose first process then is in it. */
	if (fd < 0 || fstatfs(fd, &info) || info.f_type != PROC_SUPER_MAGIC ||
	    namespace_of(fd, "1/ns/pid") != wanted.pid_namespace) {
		close_fd(&fd);
		return 0;
	}
	processes = fdopendir(fd);
	if (!processes) {
		close(fd);
		return 0;
	}
	found = find_only(processes, &wanted);
	closedir(processes);
	return found;
}
