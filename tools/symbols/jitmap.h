/* SPDX-License-Identifier: GPL-2.0 */
/* The /tmp/perf-PID.map in which a JIT compiler names its code. */
#ifndef SYM_JITMAP_H
#define SYM_JITMAP_H

#include <errno.h>
#include <sys/types.h>
#include <unistd.h>

#include "lib/util.h"

/* A larger map gives no names. */
#define SYM_JITMAP_MAX_BYTES	(128 << 20)
#define SYM_JITMAP_MAX_ENTRIES	(2 << 20)

struct sym_jit_entry {
	u64 start;
	u64 end;
	u64 reach;		/* the highest @end up to here, once sorted */
	size_t name;		/* in @names; the higher, the later it was written */
};

struct sym_jitmap {
	struct sym_jit_entry *entries;
	size_t nr, room, nr_sorted;
	char *names;
	size_t names_size, names_room;
	u64 position;	/* of the first line that was not taken */
	u32 fingerprint;	/* of what comes before that */
	bool skipping;		/* that is within an overlong line */
	bool overflowed;
	bool no_memory;		/* is why it overflowed */
};

/* Takes the whole lines of @text, and returns how much is done with. */
size_t sym_jitmap_parse(struct sym_jitmap *map, char *text, size_t size);

/* False if the file was written anew, as a JVM does each time. */
bool sym_jitmap_is_continued(const struct sym_jitmap *map, int fd);

/* Reads what was appended since the last call. */
void sym_jitmap_read(struct sym_jitmap *map, int fd);

/* Code is replaced in place, so the latest entry for an address wins. */
const char *sym_jitmap_find(struct sym_jitmap *map, u64 address, u64 *start);
void sym_jitmap_free(struct sym_jitmap *map);

#endif /* SYM_JITMAP_H */
