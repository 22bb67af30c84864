// SPDX-License-Identifier: GPL-2.0
#include "capture/names.h"
#include "model/comm.h"

#define MAX_CACHED	4096

/* To be freed. For a kworker, /proc has the workqueue of now, and not that of the row. */
static char *read_name(const char *comm, u32 pid)
{
	char *path = xasprintf("/proc/%u/comm", pid), name[128];
	bool found = read_line(path, name, sizeof(name)) && starts_with(name, comm) &&
		      !is_kworker(name);

	free(path);
	return xasprintf("%s", found ? name : comm);
}

const char *names_find(struct dict *cache, const char *comm, u32 pid)
{
	struct {
		char comm[SP_COMM_LEN];
		u32 pid;
	} key = { .pid = pid };
	struct dict_entry *entry;

	memcpy(key.comm, comm, SP_COMM_LEN - 1);
	entry = dict_find(cache, &key, sizeof(key));
	if (entry)
		return entry->pointer;
	if (cache->nr == MAX_CACHED)
		names_forget(cache);
	entry = dict_add(cache, &key, sizeof(key));
	entry->pointer = read_name(key.comm, pid);
	return entry->pointer;
}

void names_forget(struct dict *cache)
{
	char *name;

	dict_for_each_pointer(name, cache)
		free(name);
	dict_clear(cache);
}
