// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/path.h"

#define MAX_LINKS	40

static bool read_id(const char *variable, u32 *id)
{
	const char *text = getenv(variable);
	unsigned long value;
	char *end;

	if (!text)
		return false;
	value = strtoul(text, &end, 10);
	*id = (u32)value;
	return end != text && !*end && value < UINT32_MAX;
}

bool sudo_caller(uid_t *uid, gid_t *gid)
{
	return !geteuid() && read_id("SUDO_UID", uid) && read_id("SUDO_GID", gid);
}

static bool is_trusted_user(uid_t user)
{
	uid_t uid;
	gid_t gid;

	return !user || user == geteuid() || (sudo_caller(&uid, &gid) && user == uid);
}

/* Many systems give each user a group of their own, and let it write to their directories. */
static bool is_trusted_group(gid_t group)
{
	uid_t uid;
	gid_t gid;

	return !group || group == getegid() || (sudo_caller(&uid, &gid) && group == gid);
}

/*
 * The owner of an entry is not enough. Whoever controls its directory can
 * rename root's links there, and anybody may be able to make a hard link.
 */
static bool is_trusted_entry(int dir, const struct stat *entry)
{
	struct stat parent;

	if (fstat(dir, &parent) || !is_trusted_user(parent.st_uid) ||
	    !is_trusted_user(entry->st_uid))
		return false;
	/* Nobody else may write to it, or else it must be sticky. */
	if (!(parent.st_mode & (is_trusted_group(parent.st_gid) ? 0002 : 0022)))
		return true;
	return (parent.st_mode & S_ISVTX) && entry->st_nlink == 1;
}

/* The links of /proc lead to open files, which their text need not name. */
static bool is_in_proc(const struct stat *link)
{
	struct stat self;

	return !lstat("/proc/self", &self) && self.st_dev == link->st_dev;
}

static bool enter(struct path *path, const char *name, int flags)
{
	int dir = openat(path->dir, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (dir < 0)
		return false;
	if (path->dir >= 0)
		close(path->dir);
	path->dir = dir;
	return true;
}

/* The text of a link is read from the very inode that was checked. */
static bool examine(struct path *path, char target[PATH_MAX])
{
	int fd = openat(path->dir, path->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	ssize_t length = 0;

	path->exists = fd >= 0;
	if (fd < 0)
		return false;
	if (fstat(fd, &path->status))
		length = -1;
	else if (S_ISLNK(path->status.st_mode))
		length = readlinkat(fd, "", target, PATH_MAX - 1);
	close(fd);
	if (length < 0)
		return false;
	target[length] = '\0';
	path->trusted = is_trusted_entry(path->dir, &path->status);
	return true;
}

/* Consumes *@text, which is allocated memory and grows by the text of each link. */
static const char *walk(struct path *path, char **text)
{
	char target[PATH_MAX], *rest = *text, *name;
	int links = 0;

	while ((name = strsep(&rest, "/"))) {
		if (!*name)
			name = rest && name == *text ? "/" : ".";
		if (rest && enter(path, name, O_NOFOLLOW))
			continue;
		if (strlen(name) > NAME_MAX)
			return strerror(ENAMETOOLONG);
		snprintf(path->name, sizeof(path->name), "%s", name);
		if (!examine(path, target))
			return errno == ENOENT && !rest ? NULL : strerror(errno);
		if (!S_ISLNK(path->status.st_mode))
			return rest ? strerror(ENOTDIR) : NULL;
		if (!path->trusted)
			return "another user could have planted a link in that path; give the real path";
		if (++links > MAX_LINKS)
			return strerror(ELOOP);
		if (!is_in_proc(&path->status)) {
			rest = xasprintf("%s%s%s", target, rest ? "/" : "", rest ? rest : "");
			free(*text);
			*text = rest;
		} else if (rest && !enter(path, name, 0)) {
			return strerror(errno);
		}
	}
	return NULL;
}

const char *path_resolve(struct path *path, const char *text)
{
	char *copy = xasprintf("%s", text);
	const char *fault;

	*path = (struct path){ .dir = AT_FDCWD };
	fault = enter(path, *text == '/' ? "/" : ".", 0) ? walk(path, &copy) : strerror(errno);
	free(copy);
	return fault;
}
