// SPDX-License-Identifier: GPL-2.0
#include <fts.h>
#include <sys/stat.h>

#include "capture/host.h"
#include "capture/throttle.h"

/* Between two looks, and at least so many times as long as a look takes. */
#define LOOK_PERIOD_NS	(200 * NSEC_PER_MSEC)
#define REST_FACTOR	50

#define NO_NUMBER	UINT64_MAX

enum controller { CONTROLLER_CPU, CONTROLLER_MEMORY, CONTROLLER_FREEZER, NR_CONTROLLERS };
enum counter_id { THROTTLED_TIME, THROTTLED_PERIODS, REFAULTS };

struct throttles {
	struct {
		char *top;	/* NULL if the host has none */
		bool v1;
	} trees[NR_CONTROLLERS];
	struct dict before;	/* by counter and inode: its value at the last look */
	struct dict now;
	u64 next_look_ns;
	struct profile *profile;	/* NULL during the first look */
	bool v1;		/* of the tree at hand */
	struct throttle row;
};

typedef void visit_fn(struct throttles *t, const char *directory);

static void walk(struct throttles *t, const char *top, visit_fn *visit)
{
	FTS *tree = fts_open((char *[]){ (char *)top, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT, NULL);
	const FTSENT *entry;

	if (!tree)
		return;
	while ((entry = fts_read(tree))) {
		if (entry->fts_info == FTS_D)
			visit(t, entry->fts_path);
	}
	fts_close(tree);
}

static FILE *open_in(const char *directory, const char *name)
{
	char *path = xasprintf("%s/%s", directory, name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

/* The @nth number after @key, on the last line that starts with that; or NO_NUMBER. */
static u64 read_number(const char *directory, const char *name, const char *key, int nth)
{
	FILE *file = open_in(directory, name);
	u64 number = NO_NUMBER;
	char line[128], *text, *end;

	while (file && fgets(line, sizeof(line), file)) {
		if (!starts_with(line, key))
			continue;
		text = line + strlen(key);
		for (int i = 0; i < nth; i++)
			text = strchrnul(text + 1, ' ');
		number = strtoull(text, &end, 10);
		number = end == text ? NO_NUMBER : number;
	}
	if (file)
		fclose(file);
	return number;
}

static u64 read_value(const char *directory, const char *name)
{
	return read_number(directory, name, "", 0);
}

/* By how much a cgroup's counter has risen; with @known_only, 0 if this is its first value. */
static u64 rise(struct throttles *t, enum counter_id id, const char *directory, u64 value,
		bool known_only)
{
	const struct dict_entry *before;
	u64 key[2] = { id };
	struct stat status;

	/* A cgroup that is made anew at the same path is another, and counts from 0. */
	if (value == NO_NUMBER || (!value && !known_only) || stat(directory, &status))
		return 0;
	key[1] = status.st_ino;
	dict_add(&t->now, key, sizeof(key))->value = value;
	before = dict_find(&t->before, key, sizeof(key));
	/* Old kernels use an inode's number again, and then only a fall tells. */
	if (before && before->value <= value)
		return value - before->value;
	return known_only ? 0 : value;
}

static void add_members(struct throttles *t, const char *directory)
{
	FILE *file = open_in(directory, t->v1 ? "tasks" : "cgroup.threads");
	char line[32];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		t->row.tid = (u32)strtoul(line, NULL, 10);
		if (t->row.tid)
			table_add(&t->profile->tables[TABLE_THROTTLES], &t->row);
	}
	fclose(file);
}

/* Adds @row for each thread in or below @directory. Frees @limit. */
static void add_cgroup(struct throttles *t, const char *directory, struct throttle row, char *limit)
{
	if (t->profile) {
		t->row = row;
		t->row.cgroup = profile_add_name(t->profile, directory, strlen(directory));
		t->row.limit = profile_add_string(t->profile, limit);
		walk(t, directory, add_members);
	}
	free(limit);
}

static void note_cpu(struct throttles *t, const char *directory)
{
	u64 time = read_number(directory, "cpu.stat", t->v1 ? "throttled_time " : "throttled_usec ",
			       0);
	u64 ns = rise(t, THROTTLED_TIME, directory, time, false) * (t->v1 ? 1 : NSEC_PER_USEC);
	struct throttle row = { .kind = LIMIT_CPU, .throttled_ns = ns };
	u64 periods, quota_us, period_us;

	/* Most cgroups were never throttled, and need no second read. */
	if (!time || time == NO_NUMBER)
		return;
	periods = rise(t, THROTTLED_PERIODS, directory,
		       read_number(directory, "cpu.stat", "nr_throttled ", 0), false);
	if (!ns && !periods)
		return;
	quota_us = read_value(directory, t->v1 ? "cpu.cfs_quota_us" : "cpu.max");
	period_us = read_number(directory, t->v1 ? "cpu.cfs_period_us" : "cpu.max", "", !t->v1);
	if (quota_us == NO_NUMBER || period_us == NO_NUMBER) {
		add_cgroup(t, directory, row, xzalloc(1));
		return;
	}
	row.periods_ns = periods * period_us * NSEC_PER_USEC;
	row.quota_ns = periods * quota_us * NSEC_PER_USEC;
	add_cgroup(t, directory, row, xasprintf("%g ms in every %g ms", (double)quota_us / 1000,
						(double)period_us / 1000));
}

static void note_memory(struct throttles *t, const char *directory)
{
	u64 high = t->v1 ? NO_NUMBER : read_value(directory, "memory.high");
	u64 max = read_value(directory, t->v1 ? "memory.limit_in_bytes" : "memory.max");
	u64 limit = min_u64(high, max), refaults;

	/* Without a limit, v1 has the largest multiple of a page. */
	if (limit > INT64_MAX / 2 ||
	    read_value(directory, t->v1 ? "memory.usage_in_bytes" : "memory.current") <
		    limit / 4 * 3)
		return;
	/* Later kernels have a line for anonymous pages, and then one for files. */
	refaults = read_number(
		directory, "memory.stat",
		t->v1 ? "total_workingset_refault_file " : "workingset_refault_file ", 0);
	if (refaults == NO_NUMBER)
		refaults = read_number(directory, "memory.stat", "workingset_refault ", 0);
	/* Old kernels say only how many pages it gave up, which is at least as many. */
	if (refaults == NO_NUMBER)
		refaults = read_number(directory, "memory.stat", "total_pgpgout ", 0);
	add_cgroup(t, directory, (struct throttle){
			.kind = high < max ? LIMIT_MEMORY_HIGH : LIMIT_MEMORY_MAX,
			.refaults = rise(t, REFAULTS, directory, refaults, true),
		   }, xasprintf("%.5g MiB", (double)limit / MIB));
}

static void note_frozen(struct throttles *t, const char *directory)
{
	if (read_value(directory, t->v1 ? "freezer.self_freezing" : "cgroup.freeze") == 1)
		add_cgroup(t, directory, (struct throttle){ .kind = LIMIT_FROZEN }, xzalloc(1));
}

static void walk_tree(struct throttles *t, enum controller id, visit_fn *visit)
{
	t->v1 = t->trees[id].v1;
	if (t->trees[id].top)
		walk(t, t->trees[id].top, visit);
}

static bool is_any_frozen(const struct profile *profile)
{
	const struct awaited_row *row;

	table_for_each(row, &profile->tables[TABLE_AWAITED]) {
		if (row->object.kind == SP_OBJECT_FREEZER)
			return true;
	}
	return false;
}

static void look(struct throttles *t)
{
	char *unified;

	walk_tree(t, CONTROLLER_CPU, note_cpu);
	walk_tree(t, CONTROLLER_MEMORY, note_memory);
	dict_clear(&t->before);
	t->before = t->now;
	t->now = (struct dict){};
	if (!t->profile || !is_any_frozen(t->profile))
		return;

	/* Cgroup v2 can freeze whether or not v1 has its freezer too. */
	walk_tree(t, CONTROLLER_FREEZER, note_frozen);
	unified = t->v1 ? host_find_hierarchy(NULL) : NULL;
	t->v1 = false;
	if (unified)
		walk(t, unified, note_frozen);
	free(unified);
}

struct throttles *throttles_begin(struct profile *profile)
{
	static const char *const names[NR_CONTROLLERS] = { "cpu", "memory", "freezer" };
	struct throttles *t = xzalloc(sizeof(*t));

	for (int i = 0; i < NR_CONTROLLERS; i++) {
		t->trees[i].top = host_find_hierarchy(names[i]);
		t->trees[i].v1 = t->trees[i].top;
		if (!t->trees[i].v1)
			t->trees[i].top = host_find_hierarchy(NULL);
	}
	look(t);
	t->profile = profile;
	return t;
}

void throttles_update(struct throttles *t, bool last)
{
	u64 began_ns = monotonic_ns();

	if (began_ns < t->next_look_ns && !last)
		return;
	look(t);
	t->next_look_ns = began_ns + max_u64((monotonic_ns() - began_ns) * REST_FACTOR,
					     LOOK_PERIOD_NS);
}

void throttles_free(struct throttles *t)
{
	if (!t)
		return;
	dict_clear(&t->before);
	for (int i = 0; i < NR_CONTROLLERS; i++)
		free(t->trees[i].top);
	free(t);
}
