// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <unistd.h>

#include "capture/mounts.h"

#define MINOR_BITS	20

/* A line of mountinfo, cut up. */
struct mount {
	struct mount *next;
	char *line;
	const char *root, *point, *source;
};

/* Takes the next field of *@line, and undoes its octal escapes. */
static const char *next_field(char **line)
{
	char *field = strsep(line, "\n "), *to = field;
	unsigned int byte;

	for (const char *from = field; from && *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			byte = (from[1] & 7U) << 6 | (from[2] & 7U) << 3 | (from[3] & 7U);
			*to++ = (char)byte;
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	if (to)
		*to = '\0';
	return field ?: "";
}

/* "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS" */
static void add_mount(struct mounts *mounts, const char *text)
{
	struct mount *mount = xzalloc(sizeof(*mount));
	char *line = xasprintf("%s", text);
	struct dict_entry *entry;
	const char *device;

	mount->line = line;
	next_field(&line);
	next_field(&line);
	device = next_field(&line);
	mount->root = next_field(&line);
	mount->point = next_field(&line);
	while (line && !streq(next_field(&line), "-"))
		;
	next_field(&line);
	mount->source = next_field(&line);

	entry = dict_add(&mounts->by_device, device, strlen(device));
	mount->next = entry->pointer;
	entry->pointer = mount;
}

static void list_mounts(struct mounts *mounts)
{
	FILE *file = fopen("/proc/self/mountinfo", "re");
	char *line = NULL;
	size_t room = 0;

	mounts->listed = true;
	while (file && getline(&line, &room, file) > 0)
		add_mount(mounts, line);
	free(line);
	if (file)
		fclose(file);
}

static size_t root_length(const struct mount *mount)
{
	return streq(mount->root, "/") ? 0 : strlen(mount->root);
}

/* Of the mounts that show @path, that of most of the file system; or the oldest of those. */
static const struct mount *find_mount(const struct mount *mount, const char *path)
{
	const struct mount *best = NULL;

	for (; mount; mount = mount->next) {
		size_t length = root_length(mount);

		if (*path == '/' && (strncmp(path, mount->root, length) != 0 ||
				     (path[length] && path[length] != '/')))
			continue;
		if (!best || length <= root_length(best))
			best = mount;
	}
	return best;
}

/* The link of a partition leads into the directory of its disk. */
static const char *find_disk(struct mounts *mounts, const char *link)
{
	struct dict_entry *entry = dict_add(&mounts->disks, link, strlen(link));
	char target[PATH_MAX] = "", *partition, *slash;

	if (entry->pointer)
		return entry->pointer;
	partition = xasprintf("%s/partition", link);
	slash = readlink(link, target, sizeof(target) - 1) > 0 ? strrchr(target, '/') : NULL;
	if (slash && !access(partition, F_OK)) {
		*slash = '\0';
		slash = strrchr(target, '/');
	}
	free(partition);
	entry->pointer = xasprintf("%s", slash ? slash + 1 : "");
	return entry->pointer;
}

static char *device_number(u32 device)
{
	return xasprintf("%u:%u", device >> MINOR_BITS, device & (BIT(MINOR_BITS) - 1));
}

static u32 add_disk(struct mounts *mounts, struct profile *profile, const struct sp_awaited *file)
{
	char *number = device_number(file->block_device), *link;
	const char *disk;
	u32 id;

	/* Btrfs has no one device, but is named after one. */
	if (file->block_device)
		link = xasprintf("/sys/dev/block/%s", number);
	else
		link = xasprintf("/sys/class/block/%.*s", (int)sizeof(file->fs_id), file->fs_id);
	disk = find_disk(mounts, link);
	disk = !*disk && file->block_device ? number : disk;
	id = profile_add_name(profile, disk, strlen(disk));
	free(link);
	free(number);
	return id;
}

char *mounts_locate(struct mounts *mounts, struct profile *profile, const struct sp_awaited *file,
		    const char *path, struct object *object)
{
	char *number = device_number(file->fs_device);
	const struct mount *mount;

	if (!mounts->listed)
		list_mounts(mounts);
	mount = find_mount(dict_pointer(&mounts->by_device, number, strlen(number)), path);
	free(number);

	object->device = add_disk(mounts, profile, file);
	object->fs_type = profile_add_name(profile, file->fs_type, sizeof(file->fs_type));
	/* It is of another mount namespace, or of none. */
	if (!mount && file->block_device && file->block_device != file->fs_device && !*path)
		return xasprintf("/dev/%s", profile_string(profile, object->device));
	if (!mount)
		return xasprintf("%s%s[%.*s]", path, *path ? " in " : "", (int)sizeof(file->fs_id),
				 file->fs_id);

	object->mount = profile_add_name(profile, mount->point, strlen(mount->point));
	object->source = profile_add_name(profile, mount->source, strlen(mount->source));
	if (*path == '/')
		path += root_length(mount);
	if (!*path || streq(path, "/"))
		return xasprintf("%s", mount->point);
	return xasprintf("%s%s%s", streq(mount->point, "/") ? "" : mount->point,
			 *path == '/' ? "" : "/", path);
}

void mounts_forget(struct mounts *mounts)
{
	struct mount *mount, *next;
	char *disk;

	dict_for_each_pointer(mount, &mounts->by_device) {
		for (; mount; mount = next) {
			next = mount->next;
			free(mount->line);
			free(mount);
		}
	}
	dict_for_each_pointer(disk, &mounts->disks)
		free(disk);
	dict_clear(&mounts->by_device);
	dict_clear(&mounts->disks);
	mounts->listed = false;
}
