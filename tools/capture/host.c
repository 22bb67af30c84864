// SPDX-License-Identifier: GPL-2.0
#include <fts.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "capture/host.h"

void host_describe(struct profile *profile)
{
	struct utsname system = {};

	uname(&system);
	profile->host = (struct host){
		.name = profile_add_name(profile, system.nodename, sizeof(system.nodename)),
		.release = profile_add_name(profile, system.release, sizeof(system.release)),
		.machine = profile_add_name(profile, system.machine, sizeof(system.machine)),
		.cpus = (u32)sysconf(_SC_NPROCESSORS_ONLN),
	};
}

char *host_find_hierarchy(const char *v1_controller)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	const struct mntent *mount;
	char *path = NULL;

	if (!mounts)
		return NULL;
	while (!path && (mount = getmntent(mounts))) {
		if (v1_controller ?
			    streq(mount->mnt_type, "cgroup") && hasmntopt(mount, v1_controller) :
			    streq(mount->mnt_type, "cgroup2"))
			path = xasprintf("%s", mount->mnt_dir);
	}
	endmntent(mounts);
	return path;
}

bool host_has_cpu_cgroup1(void)
{
	char *path = host_find_hierarchy("cpu");
	bool found = path;

	free(path);
	return found;
}

/* @unnamed has the inode numbers to look for. */
static void walk_hierarchy(struct profile *profile, char *top, const struct dict *unnamed)
{
	FTS *walk = fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	const FTSENT *entry;

	if (!walk)
		return;
	while ((entry = fts_read(walk))) {
		struct runq_group group = { .by = BY_CGROUP };

		if (entry->fts_info != FTS_D)
			continue;
		group.id = entry->fts_statp->st_ino;
		if (!dict_find(unnamed, &group.id, sizeof(group.id)))
			continue;
		group.name = profile_add_name(profile, entry->fts_path, entry->fts_pathlen);
		table_add(&profile->tables[TABLE_RUNQ_GROUPS], &group);
	}
	fts_close(walk);
}

void host_name_cgroups(struct profile *profile, bool v1)
{
	const struct runq_group *group;
	struct dict unnamed = {};
	char *top;

	table_for_each(group, &profile->tables[TABLE_RUNQ_GROUPS]) {
		if (group->by == BY_CGROUP && !group->name)
			dict_add(&unnamed, &group->id, sizeof(group->id));
	}
	top = unnamed.nr ? host_find_hierarchy(v1 ? "cpu" : NULL) : NULL;
	if (top)
		walk_hierarchy(profile, top, &unnamed);
	free(top);
	dict_clear(&unnamed);
}
