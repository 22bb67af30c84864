// SPDX-License-Identifier: GPL-2.0
/*
 * Runs in a helper: finds the file behind a mapping, and its debug file. A path
 * is only a hint: whatever it leads to must prove to be the file that was mapped.
 */
#include "locate.h"
#include "helper.h"
#include "proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <sys/wait.h>

#ifndef OVERLAYFS_SUPER_MAGIC
#define OVERLAYFS_SUPER_MAGIC	0x794c7630
#endif

#define DEBUG_DIR	"/usr/lib/debug"
#define CONFIG_DIR	"/etc/debuginfod"
#define MAX_CRC_BYTES	(1LL << 30)

/* The parent's root serves for a process in a container that is gone already. */
enum root { ROOT_PROCESS, ROOT_PARENT, ROOT_OURS, NR_ROOTS };

/* What led to a file. */
enum lead {
	LEAD_PATH,
	LEAD_LINK,		/* of the process's, in /proc: the file is mapped now */
	LEAD_NAMED_LINK,	/* which also shows the mapping's path */
};

/* The program or library whose debug file is wanted. */
struct program {
	struct sym_helper *worker;
	struct sym_version version;
	struct sym_facts facts;
};

/* The file may have taken over the worker, so its answer is checked. */
static int inspect(struct sym_helper *worker, int fd, struct sym_facts *facts)
{
	const struct sym_request request = { .question = SYM_ASK_FACTS };
	int err = sym_worker_call(worker, &request, (int[]){ fd, -1 }, facts, sizeof(*facts));

	if (err)
		return err;
	if (facts->build_id.size > SYM_MAX_BUILD_ID)
		return -ECHILD;
	facts->debuglink[NAME_MAX] = '\0';
	if (strchr(facts->debuglink, '/'))
		facts->debuglink[0] = '\0';
	return 0;
}

static long file_system_of(int fd)
{
	struct statfs info;

	return fstatfs(fd, &info) ? 0 : info.f_type;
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
	u64 major = (info->st_dev >> 8) & 0xfff;
	u64 minor = (info->st_dev & 0xff) | ((info->st_dev >> 12) & 0xfff00);
	long generation = 0;

	if (id->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    (u32)generation != (u32)id->generation)
		return false;
	return (info->st_ino == id->inode && (major << 32 | minor) == id->device) ||
	       maps_as(fd, id);
}

static bool is_mapped_file(int fd, const struct stat *info, const struct sym_request *request,
			   enum lead lead)
{
	/* An inode can be rewritten, and its number reused. */
	bool unchanged = timespec_ns(info->st_ctim) <= request->mapped_ns;
	const struct sym_file_id *id = &request->id;

	if (!unchanged && lead == LEAD_PATH)
		return false;
	if (!id->inode || same_inode(fd, info, id))
		return true;
	/*
	 * On some kernels from 6.8 on, perf tells of the file beneath an overlay and
	 * /proc does not. The overlay shows the low bits of that file's inode number,
	 * unless it was copied up.
	 */
	return file_system_of(fd) == OVERLAYFS_SUPER_MAGIC &&
	       ((u32)info->st_ino == (u32)id->inode ||
		(unchanged && lead == LEAD_NAMED_LINK));
}

/* Returns @path_fd if it is the file that the request means, or else closes it. */
static int accept_file(int path_fd, const struct sym_request *request, enum lead lead)
{
	struct stat info;
	int fd = sym_reopen(path_fd, &info);

	if (fd < 0 || !is_mapped_file(fd, &info, request, lead))
		close_fd(&path_fd);
	close_fd(&fd);
	return path_fd;
}

static int follow_proc_link(int proc, const char *name, const struct sym_request *request)
{
	char target[PATH_MAX] = "";
	bool named;

	if (readlinkat(proc, name, target, sizeof(target) - 1) < 0)
		return -1;
	sym_path_strip_deleted(target);
	named = !strcmp(target, request->path);
	/* With no inode to compare, the name must do. */
	if (!named && !request->id.inode)
		return -1;
	return accept_file(openat(proc, name, O_PATH | O_CLOEXEC), request,
			   named ? LEAD_NAMED_LINK : LEAD_LINK);
}

/* Paths come first: unlike the links in /proc, they do not take the process's mmap_lock. */
static int find_file(int proc, const int *roots, const struct sym_request *request)
{
	char name[64];
	int fd = -1, i;

	for (i = 0; i < NR_ROOTS && fd < 0; i++) {
		fd = accept_file(sym_open_in_root(roots[i], request->path), request, LEAD_PATH);
		if (!request->id.inode && roots[i] >= 0)
			break;
	}
	if (fd >= 0 || proc < 0)
		return fd;
	snprintf(name, sizeof(name), "map_files/%llx-%llx", (unsigned long long)request->address,
		 (unsigned long long)request->address + request->size);
	fd = follow_proc_link(proc, name, request);
	return fd >= 0 ? fd : follow_proc_link(proc, "exe", request);
}

static int inspect_program(int path_fd, struct program *program)
{
	struct stat info;
	int fd = sym_reopen(path_fd, &info), err;

	if (fd < 0)
		return -ENOENT;
	program->version = sym_version_of(&info);
	err = inspect(program->worker, fd, &program->facts);
	close(fd);
	return err;
}

static bool has_crc(int fd, const struct stat *info, const struct program *program)
{
	const struct sym_request request = { .question = SYM_ASK_CRC, .size = info->st_size };
	u32 crc;

	return info->st_size <= MAX_CRC_BYTES &&
	       !sym_worker_call(program->worker, &request, (int[]){ fd, -1 }, &crc, sizeof(crc)) &&
	       crc == program->facts.debuglink_crc;
}

static bool is_debug_file(int fd, const struct stat *info, const struct program *program)
{
	long file_system = file_system_of(fd);
	struct sym_facts facts;

	/* A user's link can lead to a file that is the kernel's memory, or a device's. */
	if (!info->st_size || file_system == PROC_SUPER_MAGIC || file_system == SYSFS_MAGIC)
		return false;
	if (info->st_ino == program->version.inode && info->st_dev == program->version.device)
		return false;
	if (inspect(program->worker, fd, &facts) || !facts.is_elf)
		return false;
	if (program->facts.build_id.size)
		return same_build_id(&program->facts.build_id, &facts.build_id);
	return has_crc(fd, info, program);
}

/* Returns @path_fd if it is the debug file of @program, or else closes it. */
static int accept_debug_file(int path_fd, const struct program *program)
{
	struct stat info;
	int fd = sym_reopen(path_fd, &info);

	if (fd < 0 || !is_debug_file(fd, &info, program))
		close_fd(&path_fd);
	close_fd(&fd);
	return path_fd;
}

static int find_debug_file(int root, const char *name, const struct program *program)
{
	static const char *const places[][2] = {
		{ "", "" }, { "", "/.debug" }, { DEBUG_DIR, "" },
	};
	char path[2 * PATH_MAX], hex[2 * SYM_MAX_BUILD_ID + 1];
	const char *slash = strrchr(name, '/');
	const struct sym_facts *facts = &program->facts;
	int fd = -1;
	size_t i;

	if (facts->build_id.size) {
		sym_build_id_hex(&facts->build_id, hex);
		snprintf(path, sizeof(path), DEBUG_DIR "/.build-id/%.2s/%s.debug", hex, hex + 2);
		fd = accept_debug_file(sym_open_in_root(root, path), program);
	}
	for (i = 0; i < ARRAY_SIZE(places) && fd < 0 && slash && facts->debuglink[0]; i++) {
		snprintf(path, sizeof(path), "%s%.*s%s/%s", places[i][0], (int)(slash - name),
			 name, places[i][1], facts->debuglink);
		fd = accept_debug_file(sym_open_in_root(root, path), program);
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
	int roots[NR_ROOTS], fd, debug = -1, err, i;
	struct program program = { .worker = exchange->worker };
	struct sym_file_reply *reply = exchange->reply;

	roots[ROOT_PROCESS] = open_root(proc);
	if (roots[ROOT_PROCESS] < 0 && request->parent)
		parent = sym_proc_open(request->parent);
	roots[ROOT_PARENT] = open_root(parent);
	roots[ROOT_OURS] = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);

	fd = find_file(proc, roots, request);
	err = inspect_program(fd, &program);
	for (i = 0; i < NR_ROOTS; i++) {
		if (!err && debug < 0)
			debug = find_debug_file(roots[i], request->path, &program);
		close_fd(&roots[i]);
	}
	close_fd(&parent);
	close_fd(&proc);
	if (err) {
		close_fd(&fd);
		return err;
	}
	reply->version = program.version;
	reply->build_id = program.facts.build_id;
	reply->is_elf = program.facts.is_elf;
	exchange->size = sizeof(*reply);
	exchange->reply_fds[0] = fd;
	exchange->reply_fds[1] = debug;
	return 0;
}

static void append_words(char **text, const char *name, const char *separator)
{
	char *path = xasprintf(CONFIG_DIR "/%s", name), word[4096];
	FILE *file = fopen(path, "re");

	while (file && fscanf(file, "%4095s", word) == 1)
		append(text, "%s%s", **text ? separator : "", word);
	if (file)
		fclose(file);
	free(path);
}

/* Unless @variable is set, sets it from the system's files, as a login does. sudo drops it. */
static void take_setting(const char *variable, const char *suffix, const char *separator)
{
	struct dirent **files;
	int nr = getenv(variable) ? -1 : scandir(CONFIG_DIR, &files, NULL, alphasort);
	char *value;

	if (nr < 0)
		return;
	value = xzalloc(1);
	for (int i = 0; i < nr; i++) {
		if (files[i]->d_name[0] != '.' && ends_with(files[i]->d_name, suffix))
			append_words(&value, files[i]->d_name, separator);
		free(files[i]);
	}
	free(files);
	if (*value)
		setenv(variable, value, 1);
	free(value);
}

static bool has_servers(void)
{
	const char *urls;

	take_setting("DEBUGINFOD_URLS", ".urls", " ");
	take_setting("DEBUGINFOD_IMA_CERT_PATH", ".certpath", ":");
	urls = getenv("DEBUGINFOD_URLS");
	return urls && *urls;
}

/* elfutils' own client does the download, so that the tool links no network code. */
int sym_locate_debuginfod(struct sym_exchange *exchange)
{
	const struct program program = {
		.worker = exchange->worker, .facts.build_id = exchange->request->build_id
	};
	char hex[2 * SYM_MAX_BUILD_ID + 1], path[PATH_MAX] = "";
	char *const argv[] = { "debuginfod-find", "debuginfo", hex, NULL };
	int output[2], status = 0;
	ssize_t size;
	pid_t child;

	if (!has_servers())
		return -EDESTADDRREQ;
	sym_build_id_hex(&program.facts.build_id, hex);
	if (pipe2(output, O_CLOEXEC))
		return -errno;
	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
		dup2(output[1], STDOUT_FILENO);
		/* It runs as root, so PATH is not searched. */
		execv("/usr/bin/debuginfod-find", argv);
		execv("/usr/local/bin/debuginfod-find", argv);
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
	exchange->reply_fds[0] = accept_debug_file(open(path, O_PATH | O_CLOEXEC), &program);
	return exchange->reply_fds[0] < 0 ? -ENOENT : 0;
}
