// SPDX-License-Identifier: GPL-2.0
#include <fts.h>
#include <sys/stat.h>

#include "capture/host.h"
#include "capture/throttle.h"

/* Between two looks, and at least so many times as long as a look takes. */
#define LOOK_PERIOD_NS	(200 * NSEC_PER_MSEC)
#define REST_FACTOR	50

struct throttles {
	char *top;
	bool v1;
	struct dict before;	/* by inode_of(): its throttled time at the last look */
	struct dict now;
	u64 next_look_ns;
	struct profile *profile;	/* NULL during the first look */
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

static u64 read_throttled_ns(const struct throttles *t, const char *directory)
{
	const char *key = t->v1 ? "throttled_time " : "throttled_usec ";
	FILE *file = open_in(directory, "cpu.stat");
	char line[128];
	u64 time = 0;

	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file)) {
		if (starts_with(line, key))
			time = strtoull(line + strlen(key), NULL, 10);
	}
	fclose(file);
	return t->v1 ? time : time * NSEC_PER_USEC;
}

/* A cgroup that is made anew at the same path is another, and counts from 0. */
static u64 inode_of(const char *directory)
{
	struct stat status;

	return stat(directory, &status) ? 0 : status.st_ino;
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

static void note_now(struct throttles *t, const char *directory)
{
	u64 ns = read_throttled_ns(t, directory), inode = ns ? inode_of(directory) : 0;
	const struct dict_entry *before = dict_find(&t->before, &inode, sizeof(inode));

	if (!ns)
		return;
	dict_add(&t->now, &inode, sizeof(inode))->value = ns;
	/* Old kernels use an inode's number again, and then only a fall tells. */
	t->row.throttled_ns = before && before->value <= ns ? ns - before->value : ns;
	if (!t->row.throttled_ns || !t->profile)
		return;
	t->row.cgroup = profile_add_name(t->profile, directory, strlen(directory));
	walk(t, directory, add_members);
}

static void look(struct throttles *t)
{
	walk(t, t->top, note_now);
	dict_clear(&t->before);
	t->before = t->now;
	t->now = (struct dict){};
}

struct throttles *throttles_begin(struct profile *profile)
{
	bool v1 = host_has_cpu_cgroup1();
	char *top = host_find_hierarchy(v1);
	struct throttles *t;

	if (!top)
		return NULL;
	t = xzalloc(sizeof(*t));
	t->top = top;
	t->v1 = v1;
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
	free(t->top);
	free(t);
}
