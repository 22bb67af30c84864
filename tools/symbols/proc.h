/* SPDX-License-Identifier: GPL-2.0 */
/* Reading /proc. Functions that return an int return a negative errno on failure. */
#ifndef SYM_PROC_H
#define SYM_PROC_H

#include "protocol.h"

#include <sys/stat.h>

struct sym_status {
	char state;
	pid_t tgid;
	pid_t inner_tgid;	/* in the process's own namespace; 0 if the kernel does not say */
	uid_t uid;
	u64 switches;
};

/* Takes no lock of the task, and so is safe in the tool itself. */
int sym_proc_status(pid_t tgid, pid_t tid, struct sym_status *status);

/* Whether /proc goes by the same process ids as we do. */
bool sym_proc_is_ours(void);

/* Opens the directory of a thread that has not exited, which the leader may have. */
int sym_proc_open(pid_t tgid);

/* Opens a file of that directory. Returns NULL on failure. */
FILE *sym_proc_stream(int proc, const char *name);

/* The numbers in its file "stat", as proc(5) counts them, from the third on. */
enum { SYM_STAT_STARTED = 22, SYM_STAT_CODE = 26, SYM_STAT_STACK = 28, SYM_STAT_FIELDS };
bool sym_proc_stat(int proc, u64 fields[SYM_STAT_FIELDS]);

/* Reads a process's memory, as pread() would. */
ssize_t sym_proc_read(pid_t tgid, pid_t tid, u64 address, void *to, size_t size);

/* Opens for reading what an O_PATH descriptor names, if it is a regular file. */
int sym_reopen(int fd, struct stat *info);
struct sym_version sym_version_of(const struct stat *info);

/* Opens @path with O_PATH as if @root were the root: no link and no ".." leaves it. */
int sym_open_in_root(int root, const char *path);

#endif /* SYM_PROC_H */
