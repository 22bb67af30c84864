// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the file behind a mapping, and its debug file. A path is only a hint:
 * whatever it leads to must prove to be the file that was mapped.
 */
#include "locate.h"
#include "proc.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/fs.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <zlib.h>

#ifdef __x86_64__
#define MACHINE	EM_X86_64
#else
#define MACHINE	EM_AARCH64
#endif

#define DEBUG_DIR	"/usr/lib/debug"
#define MAX_CRC_BYTES	(1LL << 30)

/* The parent's root serves for a process in a container that is gone already. */
enum root { ROOT_PROCESS, ROOT_PARENT, ROOT_OURS, NR_ROOTS };

struct facts {
	struct sym_file_reply file;
	char debuglink[NAME_MAX + 1];
	uint32_t crc;
};

static void inspect(int fd, struct facts *facts)
{
	const char *link;
	GElf_Ehdr header;
	const void *id;
	ssize_t size;
	Elf *elf;

	memset(facts, 0, sizeof(*facts));
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf && gelf_getehdr(elf, &header)) {
		facts->file.is_elf = header.e_machine == MACHINE && gelf_getclass(elf) == ELFCLASS64;
		size = dwelf_elf_gnu_build_id(elf, &id);
		if (size > 0 && size <= SYM_MAX_BUILD_ID) {
			facts->file.build_id.size = size;
			memcpy(facts->file.build_id.bytes, id, size);
		}
		link = dwelf_elf_gnu_debuglink(elf, &facts->crc);
		if (link && !strchr(link, '/'))
			snprintf(facts->debuglink, sizeof(facts->debuglink), "%s", link);
	}
	elf_end(elf);
}

static bool same_build_id(const struct sym_build_id *a, const struct sym_build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

/* On overlayfs and btrfs, stat() gives other numbers than a mapping shows. */
static bool maps_as(int fd, const struct sym_file_id *id)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	struct sym_mapline map;
	bool same = false;
	char *line = NULL;
	size_t room = 0;
	FILE *maps;

	if (page == MAP_FAILED)
		return false;
	maps = fopen("/proc/self/maps", "re");
	while (maps && !same && getline(&line, &room, maps) > 0)
		same = sym_mapline_parse(line, &map) && map.start == (uintptr_t)page &&
		       map.id.device == id->device && map.id.inode == id->inode;
	if (maps)
		fclose(maps);
	free(line);
	munmap(page, 1);
	return same;
}

static bool same_inode(int fd, const struct stat *info, const struct sym_file_id *id)
{
	uint64_t major = (info->st_dev >> 8) & 0xfff;
	uint64_t minor = (info->st_dev & 0xff) | ((info->st_dev >> 12) & 0xfff00);
	long generation = 0;

	if (id->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    (uint32_t)generation != (uint32_t)id->generation)
		return false;
	return (info->st_ino == id->inode && (major << 32 | minor) == id->device) ||
	       maps_as(fd, id);
}

/* Returns @path_fd if it is the file that the request means, or else closes it. */
static int accept_file(int path_fd, const struct sym_request *request, bool still_mapped,
		       struct facts *facts)
{
	const struct sym_file_id *id = &request->id;
	struct stat info;
	int fd = sym_reopen(path_fd, &info);
	bool same = fd >= 0;

	if (same && !id->build_id.size) {
		/* An inode can be rewritten, and its number reused. */
		same = still_mapped || sym_ns(info.st_ctim) <= request->mapped_ns;
		same = same && (!id->inode || same_inode(fd, &info, id));
	}
	if (same) {
		inspect(fd, facts);
		facts->file.version = sym_version_of(&info);
		same = !id->build_id.size || same_build_id(&id->build_id, &facts->file.build_id);
	}
	sym_close(&fd);
	if (!same)
		sym_close(&path_fd);
	return path_fd;
}

static int open_proc_link(int proc, const char *name, const struct sym_request *request)
{
	char target[PATH_MAX] = "";

	/* With no identity to compare, the name must do. */
	if (!request->id.inode && !request->id.build_id.size) {
		if (readlinkat(proc, name, target, sizeof(target) - 1) < 0)
			return -1;
		sym_path_strip_deleted(target);
		if (strcmp(target, request->path) != 0)
			return -1;
	}
	return openat(proc, name, O_PATH | O_CLOEXEC);
}

/* Paths come first: unlike the links in /proc, they do not take the process's mmap_lock. */
static int find_file(int proc, const int *roots, const struct sym_request *request,
		     struct facts *facts)
{
	bool provable = request->id.inode || request->id.build_id.size;
	char name[64];
	int fd = -1, i;

	for (i = 0; i < NR_ROOTS && fd < 0; i++) {
		fd = accept_file(sym_open_in_root(roots[i], request->path), request, false, facts);
		if (!provable && roots[i] >= 0)
			break;
	}
	if (fd >= 0 || proc < 0)
		return fd;
	snprintf(name, sizeof(name), "map_files/%llx-%llx", (unsigned long long)request->address,
		 (unsigned long long)request->address + request->size);
	fd = accept_file(open_proc_link(proc, name, request), request, true, facts);
	return fd >= 0 ? fd : accept_file(open_proc_link(proc, "exe", request), request, true, facts);
}

static bool has_crc(int fd, const struct stat *info, uint32_t expected)
{
	static unsigned char block[1 << 16];
	unsigned long crc = 0;
	off_t done = 0;
	ssize_t size;

	if (info->st_size > MAX_CRC_BYTES)
		return false;
	while (done < info->st_size && (size = pread(fd, block, sizeof(block), done)) > 0) {
		crc = crc32(crc, block, size);
		done += size;
	}
	return crc == expected;
}

/* Returns @path_fd if it is the debug file of @program, or else closes it. */
static int accept_debug_file(int path_fd, const struct facts *program)
{
	struct facts facts;
	struct stat info;
	int fd = sym_reopen(path_fd, &info);
	bool same = fd >= 0 && (info.st_ino != program->file.version.inode ||
				info.st_dev != program->file.version.device);

	if (same) {
		inspect(fd, &facts);
		same = facts.file.is_elf &&
		       (program->file.build_id.size ?
			same_build_id(&program->file.build_id, &facts.file.build_id) :
			has_crc(fd, &info, program->crc));
	}
	sym_close(&fd);
	if (!same)
		sym_close(&path_fd);
	return path_fd;
}

static int find_debug_file(int root, const char *program, const struct facts *facts)
{
	static const char *const places[][2] = {
		{ "", "" }, { "", "/.debug" }, { DEBUG_DIR, "" },
	};
	char path[2 * PATH_MAX], hex[2 * SYM_MAX_BUILD_ID + 1];
	const char *slash = strrchr(program, '/');
	int fd = -1;
	size_t i;

	if (facts->file.build_id.size) {
		sym_build_id_hex(&facts->file.build_id, hex);
		snprintf(path, sizeof(path), DEBUG_DIR "/.build-id/%.2s/%s.debug", hex, hex + 2);
		fd = accept_debug_file(sym_open_in_root(root, path), facts);
	}
	for (i = 0; i < SYM_COUNT(places) && fd < 0 && slash && facts->debuglink[0]; i++) {
		snprintf(path, sizeof(path), "%s%.*s%s/%s", places[i][0], (int)(slash - program),
			 program, places[i][1], facts->debuglink);
		fd = accept_debug_file(sym_open_in_root(root, path), facts);
	}
	return fd;
}

static int open_root(int proc)
{
	return proc < 0 ? -1 : openat(proc, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int sym_locate_file(struct sym_exchange *exchange)
{
	const struct sym_request *request = exchange->request;
	int proc = sym_proc_open(request->tgid), parent = -1;
	int roots[NR_ROOTS], fd, debug = -1, i;
	struct facts facts;

	roots[ROOT_PROCESS] = open_root(proc);
	if (roots[ROOT_PROCESS] < 0 && request->parent)
		parent = sym_proc_open(request->parent);
	roots[ROOT_PARENT] = open_root(parent);
	roots[ROOT_OURS] = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);

	fd = find_file(proc, roots, request, &facts);
	for (i = 0; i < NR_ROOTS; i++) {
		if (fd >= 0 && debug < 0)
			debug = find_debug_file(roots[i], request->path, &facts);
		sym_close(&roots[i]);
	}
	sym_close(&parent);
	sym_close(&proc);
	if (fd < 0)
		return -ENOENT;
	memcpy(exchange->reply, &facts.file, sizeof(facts.file));
	exchange->size = sizeof(facts.file);
	exchange->reply_fds[0] = fd;
	exchange->reply_fds[1] = debug;
	return 0;
}

/* elfutils' own client does the download, so that the tool links no network code. */
int sym_locate_debuginfod(struct sym_exchange *exchange)
{
	struct facts facts = { .file.build_id = exchange->request->id.build_id };
	char hex[2 * SYM_MAX_BUILD_ID + 1], path[PATH_MAX] = "";
	int output[2], status = 0;
	ssize_t size;
	pid_t child;

	sym_build_id_hex(&facts.file.build_id, hex);
	if (pipe2(output, O_CLOEXEC))
		return -errno;
	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
		dup2(output[1], STDOUT_FILENO);
		execlp("debuginfod-find", "debuginfod-find", "debuginfo", hex, (char *)NULL);
		_exit(127);
	}
	close(output[1]);
	if (child > 0)
		waitpid(child, &status, 0);
	size = read(output[0], path, sizeof(path) - 1);
	close(output[0]);
	if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
		return -ENOEXEC;
	if (size <= 0)
		return -ENOENT;
	*strchrnul(path, '\n') = '\0';
	exchange->reply_fds[0] = accept_debug_file(open(path, O_PATH | O_CLOEXEC), &facts);
	return exchange->reply_fds[0] < 0 ? -ENOENT : 0;
}
