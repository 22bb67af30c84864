/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A history folder: recordings named by a sequence number, of which the oldest
 * are deleted. No file of another name is touched.
 */
#ifndef SP_FOLDER_H
#define SP_FOLDER_H

#include <dirent.h>

#include "lib/util.h"

struct folder;

/* As scandir(), for the recordings, oldest first. */
int folder_list(const char *name, struct dirent ***names);

bool folder_has_recorder(const char *name);

/* Makes the folder if need be, and locks it against other recorders. Errors end the program. */
struct folder *folder_open(const char *name, u64 max_bytes, u64 keep_ns);
/* Makes room, and appends a chunk. Returns false, and has said why, if it was dropped. */
bool folder_append(struct folder *folder, const char *member, size_t size);
void folder_close(struct folder *folder);

#endif /* SP_FOLDER_H */
