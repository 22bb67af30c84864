/* SPDX-License-Identifier: GPL-2.0 */
/* From a file as the kernel knows it to its path, mount and disk. No file system is asked. */
#ifndef SP_MOUNTS_H
#define SP_MOUNTS_H

#include "model/profile.h"

/* Starts as all zeros. */
struct mounts {
	bool listed;
	struct dict by_device;	/* a list of struct mount */
	struct dict disks;	/* by the path of a block device in sysfs: its disk's name */
};

/*
 * Sets the mount, source, type and device of @object. Returns the path of the file
 * that has @path within its file system, or the mount's without one. To be freed.
 */
char *mounts_locate(struct mounts *mounts, struct profile *profile, const struct sp_awaited *file,
		    const char *path, struct object *object);

/* Frees what was read, so that changes are seen from here on. */
void mounts_forget(struct mounts *mounts);

#endif /* SP_MOUNTS_H */
