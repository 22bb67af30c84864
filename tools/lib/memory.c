// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <unistd.h>

#include "lib/memory.h"

#define KIB		UINT64_C(1024)
#define MIN_SPARE	(4096 * KIB)
#define GROWTH_STEP	(256 * KIB)
#define LARGE_BLOCK	(512 * KIB)
#define UNLIMITED	UINT64_MAX

struct controller {
	const char *file_system;
	const char *name;		/* in /proc/self/cgroup and the mount's options */
	const char *limit, *usage;
	const char *reclaimable[4];	/* keys of memory.stat */
};

static const struct controller controllers[] = {
	{ "cgroup2", "", "memory.max", "memory.current",
	  { "inactive_file ", "active_file ", "slab_reclaimable " } },
	{ "cgroup", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
	  { "total_inactive_file ", "total_active_file " } },
};

static FILE *open_in(const char *directory, const char *name)
{
	char *path = xasprintf("%s/%s", directory, name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

/* The number after @key, in the first line that starts with it. */
static u64 read_number(const char *directory, const char *name, const char *key, u64 fallback)
{
	FILE *file = open_in(directory, name);
	char line[256], *end;
	u64 number;

	if (!file)
		return fallback;
	while (fgets(line, sizeof(line), file)) {
		if (strncmp(line, key, strlen(key)) != 0)
			continue;
		number = strtoull(line + strlen(key), &end, 10);
		fclose(file);
		return end == line + strlen(key) ? fallback : number;
	}
	fclose(file);
	return fallback;
}

/* An empty @word is in the empty list only. */
static bool is_listed(const char *list, const char *word)
{
	char *padded = xasprintf(",%s,", list), *wanted = xasprintf(",%s,", word);
	bool found = strstr(padded, wanted);

	free(padded);
	free(wanted);
	return found;
}

/* Returns this process's cgroup, to be freed, or NULL. A line is "ID:CONTROLLERS:PATH". */
static char *find_cgroup(const char *proc, const struct controller *controller)
{
	FILE *file = open_in(proc, "self/cgroup");
	char *line = NULL, *cgroup = NULL;
	size_t room = 0;

	if (!file)
		return NULL;
	while (!cgroup && getline(&line, &room, file) > 0) {
		char *rest = line, *names;

		strsep(&rest, ":");
		names = strsep(&rest, ":");
		if (rest && is_listed(names, controller->name))
			cgroup = xasprintf("%s", strsep(&rest, "\n"));
	}
	free(line);
	fclose(file);
	return cgroup;
}

static u64 spare_in_cgroup(const char *directory, const struct controller *controller)
{
	u64 limit = read_number(directory, controller->limit, "", UNLIMITED), used;

	if (limit == UNLIMITED)
		return UNLIMITED;
	used = read_number(directory, controller->usage, "", 0);
	for (const char *const *key = controller->reclaimable; *key; key++)
		used = excess(used, read_number(directory, "memory.stat", *key, 0));
	return excess(limit, used);
}

/* The least of the cgroup at @below, and of its ancestors up to the mount point @top. */
static u64 spare_in_ancestors(const char *top, const char *below,
			      const struct controller *controller)
{
	char *directory = xasprintf("%s%s", top, below), *slash;
	u64 spare = UNLIMITED;

	do {
		spare = min_u64(spare, spare_in_cgroup(directory, controller));
		slash = strrchr(directory + strlen(top), '/');
		if (slash)
			*slash = '\0';
	} while (slash);
	free(directory);
	return spare;
}

/*
 * @line is "ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS". In a
 * container, ROOT is the container's cgroup.
 */
static u64 spare_in_mount(char *line, const char *cgroup, const struct controller *controller)
{
	char *tail = strstr(line, " - "), *root = NULL, *top, *type;
	size_t length;

	if (!tail)
		return UNLIMITED;
	tail += strlen(" - ");
	type = strsep(&tail, " ");
	strsep(&tail, " ");
	if (!tail || !streq(type, controller->file_system) ||
	    (*controller->name && !is_listed(strsep(&tail, "\n"), controller->name)))
		return UNLIMITED;
	for (int i = 0; i < 4; i++)
		root = strsep(&line, " ");
	top = strsep(&line, " ");
	if (!top)
		return UNLIMITED;
	length = streq(root, "/") ? 0 : strlen(root);
	if (strncmp(cgroup, root, length) != 0 || (cgroup[length] && cgroup[length] != '/'))
		return UNLIMITED;
	return spare_in_ancestors(top, cgroup + length, controller);
}

static u64 spare_in_hierarchy(const char *proc, const struct controller *controller)
{
	char *cgroup = find_cgroup(proc, controller), *line = NULL;
	FILE *mounts = cgroup ? open_in(proc, "self/mountinfo") : NULL;
	u64 spare = UNLIMITED;
	size_t room = 0;

	if (mounts) {
		while (getline(&line, &room, mounts) > 0)
			spare = min_u64(spare, spare_in_mount(line, cgroup, controller));
		fclose(mounts);
	}
	free(line);
	free(cgroup);
	return spare;
}

u64 memory_spare_in(const char *proc)
{
	u64 spare = read_number(proc, "meminfo", "MemAvailable:", UNLIMITED / KIB) * KIB;

	for (size_t i = 0; i < ARRAY_SIZE(controllers); i++)
		spare = min_u64(spare, spare_in_hierarchy(proc, &controllers[i]));
	return spare;
}

u64 memory_spare(void)
{
	return memory_spare_in("/proc");
}

void memory_require(void)
{
	u64 spare = memory_spare();

	if (spare < MIN_SPARE)
		die("the host or this process's cgroup can spare only %" PRIu64
		    " KiB of memory, and a trace needs %" PRIu64, spare / KIB, MIN_SPARE / KIB);
}

/* The second number of statm is the resident pages, and the third those of files. */
static u64 anonymous_bytes(void)
{
	char line[256], *field = line;
	u64 pages[3];

	if (!read_line("/proc/self/statm", line, sizeof(line)))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
		pages[i] = strtoull(field, &field, 10);
	return excess(pages[1], pages[2]) * getpagesize();
}

bool memory_outgrown(u64 more)
{
	static u64 checked;
	u64 own = anonymous_bytes();

	if (own < checked + GROWTH_STEP)
		return false;
	checked = own;
	return own + more > memory_spare();
}

/* Otherwise glibc moves them to the heap once it has seen one freed, where they leave holes. */
void memory_return_large_blocks(void)
{
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BLOCK);
}

void memory_raise_oom_score(void)
{
	FILE *file = fopen("/proc/self/oom_score_adj", "we");

	if (!file)
		return;
	fputs("1000", file);
	fclose(file);
}
