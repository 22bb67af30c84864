/* SPDX-License-Identifier: GPL-2.0 */
/* One executable mapping, as /proc/PID/maps or a perf record tells of it. */
#ifndef SYM_MAPLINE_H
#define SYM_MAPLINE_H

#include <errno.h>
#include <sys/types.h>
#include <unistd.h>

#include "lib/util.h"

#define SYM_MAX_BUILD_ID	32

struct sym_build_id {
	uint8_t size;
	uint8_t bytes[SYM_MAX_BUILD_ID];
};

/* What is not known is zero. Before MMAP2 records, nothing is. */
struct sym_file_id {
	u64 device;
	u64 inode;
	u64 generation;
};

struct sym_mapline {
	u64 start;
	u64 end;
	u64 offset;
	struct sym_file_id id;
	bool executable;
	const char *path;
};

/* @line has no newline. It is changed, and holds the path afterwards. */
bool sym_mapline_parse(char *line, struct sym_mapline *map);

void sym_path_strip_deleted(char *path);
void sym_build_id_hex(const struct sym_build_id *id, char hex[2 * SYM_MAX_BUILD_ID + 1]);

#endif /* SYM_MAPLINE_H */
