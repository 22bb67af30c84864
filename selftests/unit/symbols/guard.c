// SPDX-License-Identifier: GPL-2.0
/*
 * The linker puts these in front of snap's parsers. A process that calls one
 * outside the sandbox crashes, and so fails the test. With NO_SECCOMP set, the
 * kernel seems to lack seccomp, and with NO_NSTGID that line of a status. With
 * FAKE_ROOT set, /etc is looked for below that.
 */
#include "wrap.h"

#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

static void assert_confined(void)
{
	assert(open("/", O_RDONLY) < 0 && errno == EPERM);
	assert(socket(AF_UNIX, SOCK_DGRAM, 0) < 0 && errno == EPERM);
	assert(kill(0, 0) < 0 && errno == EPERM);
	assert(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
}

Elf *__wrap_elf_begin(int fd, Elf_Cmd command, Elf *archive)
{
	assert_confined();
	return __real_elf_begin(fd, command, archive);
}

Elf *__wrap_elf_memory(char *bytes, size_t size)
{
	assert_confined();
	return __real_elf_memory(bytes, size);
}

uLong __wrap_crc32(uLong crc, const Bytef *bytes, uInt size)
{
	assert_confined();
	return __real_crc32(crc, bytes, size);
}

void __wrap_sym_jitmap_read(struct sym_jitmap *map, int fd)
{
	assert_confined();
	__real_sym_jitmap_read(map, fd);
}

int __wrap_seccomp_load(scmp_filter_ctx filter)
{
	return getenv("NO_SECCOMP") ? -EINVAL : __real_seccomp_load(filter);
}

static const char *moved(const char *path)
{
	static char longer[PATH_MAX];

	if (!starts_with(path, "/etc/") || !getenv("FAKE_ROOT"))
		return path;
	snprintf(longer, sizeof(longer), "%s%s", getenv("FAKE_ROOT"), path);
	return longer;
}

int __wrap_scandir(const char *path, struct dirent ***list, int (*filter)(const struct dirent *),
		   int (*compare)(const struct dirent **, const struct dirent **))
{
	return __real_scandir(moved(path), list, filter, compare);
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
	return __real_fopen(moved(path), mode);
}

int __wrap_sym_proc_status(pid_t tgid, pid_t tid, struct sym_status *status)
{
	int err = __real_sym_proc_status(tgid, tid, status);

	if (getenv("NO_NSTGID"))
		status->inner_tgid = 0;
	return err;
}
