// SPDX-License-Identifier: GPL-2.0
/* The memory that can be spared, on made-up hosts. */
#include "example.h"
#include "lib/dict.h"
#include "lib/memory.h"

#define MEMINFO	"echo 'MemFree: 1 kB\nMemAvailable:  1000 kB' >meminfo;"
#define V2	"echo 0::/a/b >self/cgroup;" \
		"echo '1 2 0:1 / top rw shared:3 - cgroup2 none rw' >self/mountinfo;"

static const struct {
	const char *name, *script;
	u64 spare;
} hosts[] = {
	{ "no cgroup", MEMINFO, 1024000 },
	{ "no limit", MEMINFO V2 "echo max >top/a/b/memory.max", 1024000 },
	{ "the host has less", MEMINFO V2 "echo 9000000 >top/a/b/memory.max", 1024000 },
	{ "an ancestor has less", MEMINFO V2
	  "cd top/a; echo 900 >b/memory.max; echo 1000 >memory.max; echo 700 >memory.current", 300 },
	{ "the page cache can be spared", MEMINFO V2
	  "cd top/a/b; echo 1000 >memory.max; echo 1000 >memory.current;"
	  "echo 'anon 600\nshmem 50\ninactive_file 300\nactive_file 50' >memory.stat", 350 },
	{ "over the limit", MEMINFO V2
	  "cd top/a/b; echo 1000 >memory.max; echo 2000 >memory.current", 0 },
	{ "v1, in a container", MEMINFO
	  "echo '3:cpu:/\n2:blkio,memory:/docker/x/a\n0::/' >self/cgroup;"
	  "echo '1 2 0:1 /docker/x top rw - cgroup none rw,blkio,memory' >self/mountinfo;"
	  "cd top/a; echo 1000 >memory.limit_in_bytes; echo 800 >memory.usage_in_bytes;"
	  "echo 'inactive_file 1\ntotal_inactive_file 100' >memory.stat", 300 },
	{ "another container's mount", MEMINFO
	  "echo 2:memory:/docker/xy >self/cgroup; echo 1 >top/memory.limit_in_bytes;"
	  "echo '1 2 0:1 /docker/x top rw - cgroup none rw,memory' >self/mountinfo", 1024000 },
};

static void run(char *command)
{
	if (system(command))
		die("failed: %s", command);
	free(command);
}

TEST(spare_memory)
{
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		run(xasprintf("rm -rf self top; mkdir -p self top/a/b; %s", hosts[i].script));
		expect(memory_spare_in(".") == hosts[i].spare, hosts[i].name);
	}
}

/* The tool's memory stays flat only if what has gone leaves its tables. */
TEST(dict_removes, 1)
{
	bool present[200] = {};
	struct dict dict = {};

	for (int i = 0; i < 20000; i++) {
		u32 key = random_below(ARRAY_SIZE(present));
		struct dict_entry *entry = dict_find(&dict, &key, sizeof(key));

		expect(!!entry == present[key] && (!entry || dict.entries[entry->id] == entry));
		if (entry)
			dict_remove(&dict, entry);
		else
			dict_add(&dict, &key, sizeof(key));
		present[key] = !entry;
	}
	dict_clear(&dict);
}
