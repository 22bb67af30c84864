// SPDX-License-Identifier: GPL-2.0
/* The system call that a sleeper is in, and its arguments. */
#include <linux/fdtable.h>
#include <linux/futex.h>
#include <linux/unistd.h>

#include "lookup.h"
#include "peek.h"

struct sp_syscall {
	unsigned int nr;
	const char *name;
	bool on_file;	/* the first argument is the descriptor of what it works on */
};

#define ON_FILE(name)	{ __NR_##name, #name, true }
#define OTHER(name)	{ __NR_##name, #name }

/* Those in which tasks are commonly found waiting. */
static const struct sp_syscall syscalls[] = {
	ON_FILE(read), ON_FILE(readv), ON_FILE(pread64), ON_FILE(preadv), ON_FILE(readahead),
	ON_FILE(write), ON_FILE(writev), ON_FILE(pwrite64), ON_FILE(pwritev), ON_FILE(sendfile),
	ON_FILE(splice), ON_FILE(vmsplice), ON_FILE(tee), ON_FILE(lseek), ON_FILE(getdents64),
	ON_FILE(fsync), ON_FILE(fdatasync), ON_FILE(syncfs), ON_FILE(sync_file_range),
	ON_FILE(fallocate), ON_FILE(ftruncate), ON_FILE(fadvise64), ON_FILE(flock), ON_FILE(fcntl),
	ON_FILE(ioctl), ON_FILE(fstat), ON_FILE(fstatfs), ON_FILE(fchmod), ON_FILE(fchown),
	ON_FILE(sendto), ON_FILE(sendmsg), ON_FILE(sendmmsg), ON_FILE(connect),
	ON_FILE(recvfrom), ON_FILE(recvmsg), ON_FILE(recvmmsg),

	OTHER(accept), OTHER(accept4), OTHER(ppoll), OTHER(pselect6), OTHER(epoll_pwait),
	OTHER(futex), OTHER(semop), OTHER(semtimedop), OTHER(msgsnd), OTHER(msgrcv),
	OTHER(nanosleep), OTHER(clock_nanosleep), OTHER(wait4), OTHER(waitid),
	OTHER(openat), OTHER(close), OTHER(newfstatat), OTHER(statfs), OTHER(faccessat),
	OTHER(readlinkat), OTHER(mkdirat), OTHER(unlinkat), OTHER(renameat), OTHER(linkat),
	OTHER(symlinkat), OTHER(fchmodat), OTHER(fchownat), OTHER(utimensat), OTHER(truncate),
	OTHER(chdir), OTHER(sync), OTHER(mount), OTHER(umount2), OTHER(io_submit),
	OTHER(io_getevents), OTHER(mmap), OTHER(munmap), OTHER(mprotect), OTHER(mremap),
	OTHER(madvise), OTHER(msync), OTHER(mlock), OTHER(brk), OTHER(process_vm_readv),
	OTHER(clone), OTHER(execve), OTHER(exit), OTHER(exit_group), OTHER(unshare), OTHER(setns),
	OTHER(init_module), OTHER(finit_module), OTHER(delete_module),
#ifdef __NR_open
	ON_FILE(getdents), OTHER(open), OTHER(creat), OTHER(stat), OTHER(lstat), OTHER(access),
	OTHER(readlink), OTHER(mkdir), OTHER(rmdir), OTHER(unlink), OTHER(rename), OTHER(link),
	OTHER(chmod), OTHER(chown), OTHER(poll), OTHER(select), OTHER(epoll_wait), OTHER(vfork),
#endif
#ifdef __NR_renameat2
	OTHER(renameat2),
#endif
#ifdef __NR_preadv2
	ON_FILE(preadv2), ON_FILE(pwritev2), ON_FILE(copy_file_range),
#endif
#ifdef __NR_statx
	OTHER(statx),
#endif
};

/* Whether the call has @file in hand: itself, with flags in the low bits, or what it is for. */
static bool sp_syscall_holds(const struct sp_sleeper *sleeper, unsigned long file)
{
	unsigned long own = sp_peek_member(file, struct file, private_data);
	const unsigned long *word;

	sp_for_each_word(word, sleeper) {
		if ((*word & ~(sizeof(long) - 1)) == file || (own && *word == own))
			return true;
	}
	return false;
}

static unsigned long sp_syscall_file(const struct sp_sleeper *sleeper, unsigned int fd)
{
	unsigned long files = (unsigned long)READ_ONCE(sleeper->p->files), file;
	unsigned long table = sp_peek_member(files, struct files_struct, fdt);

	if (fd >= sp_peek_member(table, struct fdtable, max_fds))
		return 0;
	file = sp_peek_word(sp_peek_member(table, struct fdtable, fd) + fd * sizeof(long));
	/* Another thread can have closed the descriptor, and opened something else as it. */
	return get_nr_threads(sleeper->p) == 1 || sp_syscall_holds(sleeper, file) ? file : 0;
}

/* -1 outside of a call, and in one by another architecture's numbers. */
static long sp_syscall_of(const struct sp_sleeper *sleeper, unsigned long *args)
{
	if (sleeper->p->flags & (PF_KTHREAD | SP_PF_WORKER))
		return -1;
	return sp_native_syscall(&sleeper->regs, args);
}

unsigned long sp_syscall_describe(const struct sp_sleeper *sleeper, struct sp_awaited *row)
{
	unsigned long args[SP_SYSCALL_ARGS], nr = sp_syscall_of(sleeper, args);
	const struct sp_syscall *call;

	for (call = syscalls; call < syscalls + ARRAY_SIZE(syscalls); call++) {
		if (call->nr == nr) {
			strscpy(row->syscall, call->name, sizeof(row->syscall));
			return call->on_file ? sp_syscall_file(sleeper, args[0]) : 0;
		}
	}
	return 0;
}

bool sp_syscall_find_futex(const struct sp_sleeper *sleeper, struct sp_awaited *row)
{
	unsigned long args[SP_SYSCALL_ARGS];

	/* On its way in, it can wait for the mmap_lock or a page. */
	if (sp_syscall_of(sleeper, args) != __NR_futex ||
	    (sleeper->kinds & (SP_FN(MUTEX) | SP_FN_RWSEMS | SP_FN(FAULT))))
		return false;
	row->kind = SP_OBJECT_FUTEX;
	row->address = args[0];
	row->value = args[2];
	return true;
}

bool sp_syscall_find_semaphore(const struct sp_sleeper *sleeper, struct sp_awaited *row)
{
	unsigned long args[SP_SYSCALL_ARGS];
	long nr = sp_syscall_of(sleeper, args);

	if ((nr != __NR_semop && nr != __NR_semtimedop) ||
	    !(sp_task_state(sleeper->p) & TASK_INTERRUPTIBLE))
		return false;
	row->kind = SP_OBJECT_SEMAPHORE;
	row->value = args[0];
	row->address = args[1];
	return true;
}
