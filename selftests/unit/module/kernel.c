// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "unit.h"

struct seq_file kernel_log;
int kernel_references;

unsigned int bitmap_weight(const unsigned long *map, unsigned int size)
{
	unsigned int weight = 0;

	while (size--)
		weight += test_bit(size, map);
	return weight;
}

unsigned long next_set_bit(const unsigned long *map, unsigned long size, unsigned long from)
{
	while (from < size && !test_bit(from, map))
		from++;
	return from;
}

void *kmemdup(const void *from, size_t size, int gfp)
{
	return memcpy(malloc(size), from, size);
}

/* The kernel's isspace() is Latin-1. */
static bool is_kernel_space(unsigned char c)
{
	return isspace(c) || c == 0xa0;
}

char *strim(char *text)
{
	size_t len = strlen(text);

	while (len && is_kernel_space(text[len - 1]))
		text[--len] = '\0';
	while (is_kernel_space(*text))
		text++;
	return text;
}

int hex_to_bin(unsigned char c)
{
	if (!isxdigit(c))
		return -1;
	return isdigit(c) ? c - '0' : tolower(c) - 'a' + 10;
}

static int parse_digits(const char *text, u64 limit, u64 *result)
{
	char *end;
	u64 value;

	if (!isdigit((unsigned char)*text))
		return -EINVAL;
	errno = 0;
	value = strtoull(text, &end, 10);
	if (errno)
		return -ERANGE;
	if (*end && strcmp(end, "\n"))
		return -EINVAL;
	if (value > limit)
		return -ERANGE;
	*result = value;
	return 0;
}

int kstrtou64(const char *text, unsigned int base, u64 *result)
{
	expect(base == 10);
	return parse_digits(text + (*text == '+'), ULLONG_MAX, result);
}

int kstrtouint(const char *text, unsigned int base, unsigned int *result)
{
	u64 value;
	int err = parse_digits(text + (*text == '+'), UINT_MAX, &value);

	if (!err)
		*result = value;
	return err;
}

int kstrtoint(const char *text, unsigned int base, int *result)
{
	bool minus = *text == '-';
	u64 value;
	int err = parse_digits(text + (minus || *text == '+'), (u64)INT_MAX + minus, &value);

	if (!err)
		*result = minus ? -value : value;
	return err;
}

int scnprintf(char *to, size_t size, const char *format, ...)
{
	va_list args;
	int len;

	va_start(args, format);
	len = vsnprintf(to, size, format, args);
	va_end(args);
	return size ? min_t(size_t, len, size - 1) : 0;
}

void seq_printf(struct seq_file *m, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	m->count += vsnprintf(m->buf + m->count, sizeof(m->buf) - m->count, format, args);
	va_end(args);
	expect(m->count < sizeof(m->buf));
}

static void count(int *references, int change)
{
	*references += change;
	kernel_references += change;
	expect(*references >= 0);
}

struct pid *find_vpid(int nr)
{
	static struct pid pids[200];

	if (nr < 1 || nr >= 200)
		return NULL;
	pids[nr].task = (struct task_struct){ nr, nr < 100 ? nr : 1 };
	return &pids[nr];
}

struct pid *get_pid(struct pid *pid)
{
	count(&pid->references, 1);
	return pid;
}

void put_pid(struct pid *pid)
{
	count(&pid->references, -1);
}

static int open_paths;

int kern_path(const char *name, unsigned int flags, struct path *path)
{
	static struct dentry a = { 'a' }, b = { 'b' };

	path->dentry = !strcmp(name, "/cg/a") ? &a : !strcmp(name, "/cg/b") ? &b : NULL;
	if (!path->dentry && strcmp(name, "/tmp"))
		return -ENOENT;
	count(&open_paths, 1);
	return 0;
}

void path_put(const struct path *path)
{
	count(&open_paths, -1);
}

int sp_cgroup_path_of(struct sp_cgroup_path *path, struct dentry *dentry)
{
	if (!dentry)
		return -ENOTDIR;
	path->names[path->depth++] = dentry->name;
	return 0;
}
