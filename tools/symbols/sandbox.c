// SPDX-License-Identifier: GPL-2.0
#include "sandbox.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/*
 * A process of the same user could signal the worker, so its user and group are
 * this number plus its process id. The range lies above those that distributions
 * give to accounts and containers, and below 2^31, which some programs mishandle.
 */
#define FIRST_ID	0x70000000U

/* The upper half of a register that holds an int can be anything. */
#define INT_MASK	0xffffffffU

/* ASan's allocator ends the process when the kernel refuses memory. */
#ifdef __SANITIZE_ADDRESS__
#define HAS_ASAN	true
#else
#define HAS_ASAN	false
#endif

static bool limit_data(u64 max_bytes)
{
	FILE *statm = fopen("/proc/self/statm", "re");
	char text[256] = "", *field = text;
	u64 pages = 0;
	struct rlimit limit;
	int i;

	if (!statm)
		return false;
	/* The sixth number is the data that the process has inherited. */
	if (fgets(text, sizeof(text), statm))
		for (i = 0; i < 6; i++)
			pages = strtoull(field, &field, 10);
	fclose(statm);
	if (getrlimit(RLIMIT_DATA, &limit))
		return false;
	if (limit.rlim_cur > pages * getpagesize() + max_bytes)
		limit.rlim_cur = pages * getpagesize() + max_bytes;
	limit.rlim_max = limit.rlim_cur;
	return !setrlimit(RLIMIT_DATA, &limit);
}

bool sym_sandbox_drop_privileges(u64 max_bytes)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { { 0 } };
	const uid_t id = FIRST_ID + getpid();

	if (!HAS_ASAN && !limit_data(max_bytes))
		return false;
	if ((!getuid() || !geteuid()) &&
	    (setgroups(0, NULL) || setresgid(id, id, id) || setresuid(id, id, id)))
		return false;
	return !syscall(SYS_capset, &header, none);
}

bool sym_sandbox_filter(int socket)
{
	/* A call is allowed if its argument @arg, under @mask, equals @value. */
	const struct {
		int call;
		unsigned int arg, mask, value;
	} rules[] = {
		{ SCMP_SYS(recvmsg), 0, INT_MASK, socket },
		{ SCMP_SYS(sendmsg), 0, INT_MASK, socket },
		{ SCMP_SYS(pread64) },
		{ SCMP_SYS(close) },
		{ SCMP_SYS(fstat) },
		{ SCMP_SYS(newfstatat), 3, INT_MASK, AT_EMPTY_PATH },	/* glibc's fstat() */
		{ SCMP_SYS(fcntl), 1, INT_MASK, F_GETFD },		/* elf_begin() */
		{ SCMP_SYS(fcntl), 1, INT_MASK, F_GETFL },
		{ SCMP_SYS(mmap), 2, PROT_EXEC, 0 },
		{ SCMP_SYS(mremap) },
		{ SCMP_SYS(munmap) },
		{ SCMP_SYS(brk) },
		{ SCMP_SYS(futex) },					/* pthread_once() */
		{ SCMP_SYS(sysinfo) },					/* qsort() */
		{ SCMP_SYS(restart_syscall) },
		{ SCMP_SYS(exit_group) },
#ifdef __SANITIZE_ADDRESS__
		{ SCMP_SYS(sigaltstack) },
#endif
	};
	/* Libraries try calls that they can do without, so others fail and do not kill. */
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	bool done = filter;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rules) && done; i++) {
		const struct scmp_arg_cmp condition = {
			rules[i].arg, SCMP_CMP_MASKED_EQ, rules[i].mask, rules[i].value
		};

		done = !seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, rules[i].call,
					       rules[i].mask ? 1 : 0, &condition);
	}
	/* This also sets no_new_privs. */
	done = done && !seccomp_load(filter);
	if (filter)
		seccomp_release(filter);
	return done;
}
