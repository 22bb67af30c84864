// SPDX-License-Identifier: GPL-2.0
/*
 * Runs in a helper: finds the file that anonymous code was copied from, as a program
 * does to put its text on huge pages. The copy keeps its address, so the file's other
 * parts are its neighbours. Only equal contents count.
 */
#include "origin.h"
#include "proc.h"

#include <fcntl.h>

#define PIECE		4096
#define NR_SAMPLES	16

/* The line of the nearest file on one side. */
struct neighbour {
	char *line;
	struct sym_mapline map;
};

static void find_neighbours(int proc, const struct sym_request *request, struct neighbour sides[2])
{
	FILE *maps = sym_proc_stream(proc, "maps");
	struct sym_mapline map;
	char *line = NULL;
	size_t room = 0;

	while (maps && !sides[1].line && getline(&line, &room, maps) > 0) {
		struct neighbour *side;

		*strchrnul(line, '\n') = '\0';
		if (!sym_mapline_parse(line, &map) || map.path[0] != '/' ||
		    (map.end > request->address && map.start < request->address + request->size))
			continue;
		side = &sides[map.start > request->address];
		free(side->line);
		*side = (struct neighbour){ line, map };
		line = NULL;
	}
	free(line);
	if (maps)
		fclose(maps);
}

static int open_file(int proc, const struct sym_mapline *map)
{
	int path_fd, root, fd;
	struct stat info;
	char name[64];

	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, map->start, map->end);
	path_fd = openat(proc, name, O_PATH | O_CLOEXEC);
	if (path_fd < 0) {
		root = openat(proc, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
		path_fd = sym_open_in_root(root, map->path);
		close_fd(&root);
	}
	fd = sym_reopen(path_fd, &info);
	close_fd(&path_fd);
	/* The kernel's own files have no size, and reading them can have effects. */
	if (fd >= 0 && info.st_size <= PIECE)
		close_fd(&fd);
	return fd;
}

/* Padding tells nothing. All other samples must agree. */
static bool is_copy(const struct sym_request *request, int fd, u64 offset)
{
	unsigned char memory[PIECE], file[PIECE];
	bool any = false;

	for (u64 i = 0; i < NR_SAMPLES; i++) {
		u64 at = request->size / PIECE * i / NR_SAMPLES * PIECE;

		if (sym_proc_read(request->tgid, request->tgid, request->address + at, memory,
				  PIECE) != PIECE)
			return false;
		if (!memcmp(memory, memory + 1, PIECE - 1))
			continue;
		if (pread(fd, file, PIECE, (off_t)(offset + at)) != PIECE ||
		    memcmp(memory, file, PIECE) != 0)
			return false;
		any = true;
	}
	return any;
}

static bool try_neighbour(int proc, const struct sym_request *request,
			  const struct sym_mapline *map, struct sym_origin *origin)
{
	/* A linker can leave a page more between segments in memory than in the file. */
	static const u64 gaps[] = { 0, 4 << 10, 8 << 10, 64 << 10, 2 << 20 };
	int fd = open_file(proc, map);
	bool found = false;

	for (size_t i = 0; fd >= 0 && i < ARRAY_SIZE(gaps) && !found; i++) {
		origin->offset = map->offset + (request->address - map->start) +
				 (map->start < request->address ? -gaps[i] : gaps[i]);
		found = is_copy(request, fd, origin->offset);
	}
	close_fd(&fd);
	origin->id = map->id;
	snprintf(origin->path, sizeof(origin->path), "%s", map->path);
	return found;
}

int sym_find_origin(struct sym_exchange *exchange)
{
	const struct sym_request *request = exchange->request;
	int proc = sym_proc_open(request->tgid);
	struct neighbour sides[2] = {};
	bool found = false;

	if (proc < 0)
		return proc;
	find_neighbours(proc, request, sides);
	for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
		found = found || (sides[i].line &&
				  try_neighbour(proc, request, &sides[i].map, exchange->reply));
		free(sides[i].line);
	}
	close(proc);
	exchange->size = sizeof(struct sym_origin);
	return found ? 0 : -ENOENT;
}
