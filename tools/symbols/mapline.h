/* SPDX-License-Identifier: GPL-2.0 */
/* One executable mapping, as /proc/PID/maps or a perf record tells of it. */
#ifndef SYM_MAPLINE_H
#define SYM_MAPLINE_H

#include "base.h"

#define SYM_MAX_BUILD_ID	32

struct sym_build_id {
	uint8_t size;
	uint8_t bytes[SYM_MAX_BUILD_ID];
};

/* What is not known is zero. Before MMAP2 records, nothing is. */
struct sym_file_id {
	uint64_t device;
	uint64_t inode;
	uint64_t generation;
};

struct sym_mapline {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct sym_file_id id;
	bool executable;
	const char *path;
};

/* @line has no newline. It is changed, and holds the path afterwards. */
bool sym_mapline_parse(char *line, struct sym_mapline *map);

void sym_path_strip_deleted(char *path);
void sym_build_id_hex(const struct sym_build_id *id, char hex[2 * SYM_MAX_BUILD_ID + 1]);

#endif /* SYM_MAPLINE_H */
