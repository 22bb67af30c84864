/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Resolves the path of an output without following a link that another user
 * could have planted. The trusted users are root, the one that this process
 * runs as, and the one who called sudo.
 */
#ifndef SP_PATH_H
#define SP_PATH_H

#include <limits.h>
#include <sys/stat.h>

#include "lib/util.h"

struct path {
	int dir;		/* O_PATH; the caller closes it */
	char name[NAME_MAX + 1];
	bool exists;
	/* The rest is valid if it exists. @name is a link only in /proc, as for /dev/stdout. */
	bool trusted;		/* no other user can have put it there */
	struct stat status;
};

/* Returns NULL, or what is wrong. The last component need not exist. */
const char *path_resolve(struct path *path, const char *text);

/* Returns false unless this process is root through sudo. */
bool sudo_caller(uid_t *uid, gid_t *gid);

#endif /* SP_PATH_H */
